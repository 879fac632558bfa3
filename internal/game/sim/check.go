package sim

import (
	"errors"
	"fmt"
	"slices"

	"github.com/worlddb/worldd/internal/game/shape"
	"github.com/worlddb/worldd/world"
)

// Unplaced returns the zones for which the game has a hook, and that the catalog lacks or has as another kind.
func (r *Rules) Unplaced(c world.Catalog) (zones []string) {
	note := func(name string, needsInstance bool) {
		if name != "" && !slices.ContainsFunc(c.Zones, func(z world.ZoneSpec) bool { return z.Name == name && !z.Retired && (z.Instance || !needsInstance) }) {
			zones = append(zones, name)
		}
	}
	if m, err := r.Interpret(c); err == nil && m.Resting {
		return nil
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
	stored = make([]storedType, 1)
	ids = make([]int64, len(r.kinds))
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
			if k.Is(t) {
				ids[k.index] = id
			}
			err = errors.Join(err, k.checkStored(stored[id]))
		}
	}
}

func (k *Kind) Is(t world.Type) bool {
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
