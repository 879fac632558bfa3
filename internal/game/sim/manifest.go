package sim

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/worlddb/worldd/internal/game/manifest"
	"github.com/worlddb/worldd/world"
)

// Settings declares a section of the manifest's [game] table.
type Settings struct {
	// Section names a sub-table of [game]. The empty name stands for the keys that belong to no other section.
	Section string
	// Decode returns the section's value: its defaults, overridden by a JSON object. If strict is set, an unknown key
	// is an error.
	Decode func(text []byte, strict bool) (any, error)

	index int // the section's index in Rules.settings
}

// tableName returns the section's full name in the manifest, such as "game.shop".
func (s *Settings) tableName() string { return strings.TrimSuffix("game."+s.Section, ".") }

// AddSettings declares a section of settings.
func (r *Rules) AddSettings(s *Settings) {
	r.reserveName("section of settings", s.tableName())
	s.index = len(r.settings)
	r.settings = append(r.settings, s)
}

// AddCheck declares a check that a manifest must pass.
func (r *Rules) AddCheck(check func(*Manifest) error) {
	r.CheckNotInUse()
	r.checks = append(r.checks, check)
}

// SetOptional makes the rules inactive in any world whose manifest has none of their settings.
func (r *Rules) SetOptional() {
	r.CheckNotInUse()
	r.optional = true
}

// Manifest is a catalog together with the game's decoded settings.
type Manifest struct {
	world.Catalog
	// Sections holds the members of [game] by name. Under "" it holds an object of those that no section declares.
	Sections map[string]json.RawMessage
	// Inactive is set if the rules are optional and do not apply to this world. No command, system or hook then runs.
	Inactive bool

	values []any // indexed by Settings.index
}

// Settings returns the decoded value of a section.
func (m *Manifest) Settings(section *Settings) any { return m.values[section.index] }

// Interpret decodes the game's settings from a world's catalog. It ignores unknown keys.
func (r *Rules) Interpret(catalog world.Catalog) (*Manifest, error) {
	return r.interpret(catalog, false)
}

func (r *Rules) interpret(catalog world.Catalog, strict bool) (*Manifest, error) {
	m := &Manifest{Catalog: catalog, Sections: map[string]json.RawMessage{}, values: make([]any, len(r.settings))}
	_ = json.Unmarshal(catalog.Game, &m.Sections) // Game is either an object or empty

	unclaimed := maps.Clone(m.Sections)
	var declared []string
	for _, s := range r.settings {
		delete(unclaimed, s.Section)
		declared = append(declared, s.Section)
	}
	hasCatchAll := slices.Contains(declared, "")
	hasOwnSettings := len(m.Sections) > 0 && (hasCatchAll || len(unclaimed) < len(m.Sections))
	m.Inactive = r.optional && !hasOwnSettings

	hasUnknownKeys := len(unclaimed) > 0 && len(declared) > 0 && !hasCatchAll
	if strict && !m.Inactive && hasUnknownKeys {
		slices.Sort(declared)
		first := slices.Min(slices.Collect(maps.Keys(unclaimed)))
		return nil, fmt.Errorf("[game]: unknown key %q; here there can be: %s", first, strings.Join(declared, ", "))
	}

	m.Sections[""], _ = json.Marshal(unclaimed) // cannot fail: the values have just been parsed
	for i, s := range r.settings {
		value, err := s.Decode(m.Sections[s.Section], strict)
		if err != nil {
			return nil, fmt.Errorf("[%s]: %w", s.tableName(), err)
		}
		m.values[i] = value
	}
	return m, nil
}

// Files returns the files that the game was built with. It is a method because an exported field would also be a field
// of the public worldd.Game.
func (r *Rules) Files() fs.FS { return r.files }

// StarterCatalog returns the catalog that a new world begins with, which comes from the game's own manifest.
func (r *Rules) StarterCatalog() (world.Catalog, error) {
	return r.ReadManifest(manifest.FromFS(r.files), manifest.File)
}

// ReadManifest reads a manifest, checks it against the game's settings and checks, and returns its catalog.
func (r *Rules) ReadManifest(open manifest.Open, file string) (world.Catalog, error) {
	catalog, err := manifest.Read(open, file)
	if err != nil {
		return catalog, err
	}
	if err := r.checkCatalog(catalog); err != nil {
		return catalog, fmt.Errorf("%s: %w", file, err)
	}
	return catalog, nil
}

func (r *Rules) checkCatalog(catalog world.Catalog) error {
	m, err := r.interpret(catalog, true)
	if err != nil || m.Inactive {
		return err
	}
	for _, check := range r.checks {
		if err := check(m); err != nil {
			return err
		}
	}
	return nil
}

// MissingZones returns, sorted, the zones whose hooks can never run with a catalog: the zone is missing or retired, or
// it has a close hook and is not a template of instances.
func (r *Rules) MissingZones(catalog world.Catalog) (zones []string) {
	if m, err := r.Interpret(catalog); err == nil && m.Inactive {
		return nil
	}
	for hook := range r.hooks {
		canRunHook := func(z world.ZoneSpec) bool {
			return z.Name == hook.Zone && !z.Retired && (z.Instance || hook.Moment != OnClose)
		}
		if hook.Zone != "" && !slices.ContainsFunc(catalog.Zones, canRunHook) {
			zones = append(zones, hook.Zone)
		}
	}
	slices.Sort(zones)
	return slices.Compact(zones)
}
