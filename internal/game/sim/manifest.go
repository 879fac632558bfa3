package sim

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"reflect"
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

const settingsCategory = "section"

// AddSettings declares a section of settings.
func (r *Rules) AddSettings(s *Settings) {
	r.reserveName(settingsCategory, s.tableName())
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

	declared []*Settings
	values   []any // indexed by Settings.index
}

// Settings returns the decoded value of a section.
func (m *Manifest) Settings(section *Settings) any { return m.values[section.index] }

// Interpret decodes the game's settings from a world's catalog. It ignores unknown keys.
func (r *Rules) Interpret(catalog world.Catalog) (*Manifest, error) {
	r, err := r.For(catalog)
	if err != nil {
		return nil, err
	}
	return r.interpret(catalog, false)
}

// begin ends the declarations, and returns the rules and the manifest of a world that has this catalog.
func (r *Rules) begin(catalog world.Catalog) (*Rules, *Manifest, error) {
	r.inUse.Store(true)
	r, err := r.For(catalog)
	if err != nil {
		return nil, nil, err
	}
	manifest, err := r.interpret(catalog, false)
	return r, manifest, err
}

// readSections returns the members of a catalog's [game].
func readSections(catalog world.Catalog) map[string]json.RawMessage {
	sections := map[string]json.RawMessage{}
	_ = json.Unmarshal(catalog.Game, &sections) // Game is either an object or empty
	return sections
}

// isInactiveWith reports whether the rules are optional, and none of the members of [game] is theirs.
func (r *Rules) isInactiveWith(sections map[string]json.RawMessage) bool {
	return r.optional && !slices.ContainsFunc(r.settings, func(s *Settings) bool {
		return sections[s.Section] != nil || s.Section == "" && len(sections) > 0
	})
}

func (r *Rules) interpret(catalog world.Catalog, strict bool) (*Manifest, error) {
	m := &Manifest{Catalog: catalog, Sections: readSections(catalog), values: make([]any, len(r.settings))}

	m.declared = r.settings
	unclaimed := maps.Clone(m.Sections)
	var declared []string
	for _, s := range r.settings {
		delete(unclaimed, s.Section)
		declared = append(declared, s.Section)
	}
	hasCatchAll := slices.Contains(declared, "")
	m.Inactive = r.isInactiveWith(m.Sections)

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
	return manifest.Gather(open, file, r.readAndCheck)
}

func (r *Rules) readAndCheck(open manifest.Open, file string) (world.Catalog, error) {
	catalog, err := manifest.Read(open, file)
	if err != nil {
		return catalog, err
	}
	r, err = r.For(catalog)
	if err != nil {
		return catalog, err
	}
	catalog.Tables, err = r.withScriptTables(catalog.Tables)
	if err != nil {
		return catalog, manifest.Blame(open, file, err)
	}
	if err := r.checkCatalog(catalog); err != nil {
		return catalog, manifest.Blame(open, file, err)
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
	for hook := range r.activeIn(catalog).hooks {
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

// activeIn returns the rules that apply in a world with this catalog. If its script cannot run, which whoever runs the
// rules will report, those are the game's own.
func (r *Rules) activeIn(catalog world.Catalog) *Rules {
	if scripted, err := r.For(catalog); err == nil {
		r = scripted
	}
	if r.isInactiveWith(readSections(catalog)) {
		return &Rules{}
	}
	return r
}

// NewSettings returns a section whose values have a Go type. The manifest's table is decoded over the defaults, which
// are JSON. If the type has a method Check() error, a manifest must pass that.
func NewSettings(section string, goType reflect.Type, defaults []byte) *Settings {
	decode := func(text []byte, strict bool) (any, error) {
		// Going through JSON makes a deep copy of the defaults.
		value := reflect.New(goType).Interface()
		if err := json.Unmarshal(defaults, value); err != nil {
			return value, err
		}
		if len(text) > 0 {
			if err := DecodeJSON(string(text), value, strict); err != nil {
				return value, err
			}
		}
		if checker, ok := value.(interface{ Check() error }); ok && strict {
			return value, checker.Check()
		}
		return value, nil
	}
	return &Settings{Section: section, Decode: decode}
}
