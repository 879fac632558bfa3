package sim

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/worlddb/worldd/internal/manifest"
	"github.com/worlddb/worldd/internal/shape"
	"github.com/worlddb/worldd/world"
)

// Settings is a section of the manifest's [game], or with no name its own keys.
type Settings struct {
	Section string
	// Decode gives the value, from the defaults and then a JSON object. Strict, it refuses unknown keys.
	Decode func(text []byte, strict bool) (any, error)
	index  int
}

// AddSettings declares a section.
func (r *Rules) AddSettings(s *Settings) {
	r.claim("section of settings", strings.TrimSuffix("game."+s.Section, "."))
	s.index, r.settings = len(r.settings), append(r.settings, s)
}

func (r *Rules) decodeSettings(c world.Catalog, strict bool) ([]any, error) {
	all := map[string]json.RawMessage{}
	_ = json.Unmarshal(c.Game, &all) // an object, or nothing
	own := maps.Clone(all)
	for _, s := range r.settings {
		delete(own, s.Section)
	}
	all[""], _ = json.Marshal(own) // it has just been read
	values := make([]any, len(r.settings))
	for i, s := range r.settings {
		var err error
		if values[i], err = s.Decode(all[s.Section], strict); err != nil {
			return nil, fmt.Errorf("[%s]: %w", strings.TrimSuffix("game."+s.Section, "."), err)
		}
	}
	return values, nil
}

// Starter returns the catalog that a new world begins with.
func (r *Rules) Starter() (world.Catalog, error) {
	return r.ReadManifest(manifest.FromFS(r.Files), manifest.File)
}

// ReadManifest returns a catalog that fits the game.
func (r *Rules) ReadManifest(open manifest.Open, file string) (world.Catalog, error) {
	catalog, err := manifest.Read(open, file)
	if err != nil {
		return catalog, err
	} else if _, err := r.decodeSettings(catalog, true); err != nil {
		return catalog, fmt.Errorf("%s: %w", file, err)
	}
	return catalog, nil
}

// Unplaced returns the zones for which the game has a hook, and that the catalog lacks or has as another kind.
func (r *Rules) Unplaced(c world.Catalog) (zones []string) {
	note := func(name string, needsInstance bool) {
		if name != "" && !slices.ContainsFunc(c.Zones, func(z world.ZoneSpec) bool { return z.Name == name && !z.Retired && (z.Instance || !needsInstance) }) {
			zones = append(zones, name)
		}
	}
	for h := range r.hooks {
		note(h.Zone, h.Moment == OnClose)
	}
	slices.Sort(zones)
	return slices.Compact(zones)
}

// storedType is a type that the world has values of.
type storedType struct {
	version int
	shape   *shape.Shape
}

// readTypes returns the world's types by id, and the id of each kind that is among them.
// It refuses a game that could not read what an earlier release of it has stored.
func (r *Rules) readTypes(w *world.World) (stored []storedType, ids []int64, err error) {
	stored, ids = make([]storedType, 1), make([]int64, len(r.kinds))
	for id := int64(1); ; id++ {
		t, found := w.Type(id)
		if !found {
			return stored, ids, err
		}
		s, parseErr := shape.Parse(t.Shape)
		if parseErr != nil {
			return nil, nil, fmt.Errorf("read the stored %s %s: %w", t.Of, t.Name, parseErr)
		}
		stored = append(stored, storedType{t.Version, s})
		for _, k := range r.kinds {
			if k.Of != t.Of || k.Name != t.Name {
				continue
			}
			if k.is(t) {
				ids[k.index] = id
			}
			err = errors.Join(err, k.checkStored(stored[id]))
		}
	}
}

func (k *Kind) is(t world.Type) bool {
	return k.Version == t.Version && k.Audience == t.Audience && slices.Equal(k.Shape, t.Shape)
}

func (k *Kind) checkStored(t storedType) error {
	u, upgraded := k.upgrades[t.version]
	switch {
	case k.Of == OfNotice || t.version > k.Version: // only a handler that meets a later version fails
	case t.version == k.Version:
		if err := k.shape.Takes(t.shape); err != nil && k.Of == OfTimer {
			return fmt.Errorf("the arguments of the timer %s do not fit those that are stored: %w; give the field or the timer a new name", k.Name, err)
		} else if err != nil {
			return fmt.Errorf("the component %s does not fit what is stored: %w; declare a worldd.Upgrade from version %d", k.Name, err, t.version)
		}
	case !upgraded:
		return fmt.Errorf("the component %s was stored at version %d, and the game has no worldd.Upgrade from that", k.Name, t.version)
	default:
		if err := u.shape.Takes(t.shape); err != nil {
			return fmt.Errorf("the upgrade of the component %s from version %d does not fit what is stored: %w", k.Name, t.version, err)
		}
	}
	return nil
}

// CheckWorld returns an error if the game could not read what the world has stored.
func (r *Rules) CheckWorld(w *world.World) error {
	_, _, err := r.readTypes(w)
	return err
}
