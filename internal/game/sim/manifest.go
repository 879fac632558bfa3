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

// AddCheck declares a test that a manifest must pass.
func (r *Rules) AddCheck(check func(*Manifest) error) {
	r.change()
	r.checks = append(r.checks, check)
}

// SetOptional lets the rules rest in a world that has none of their settings.
func (r *Rules) SetOptional() {
	r.change()
	r.optional = true
}

// Page is a game's client for browsers. Data may be nil.
type Page struct {
	Files fs.FS
	Data  func(*Manifest) any
}

// SetPage declares it.
func (r *Rules) SetPage(p *Page) {
	r.claim("page", "play")
	if _, err := fs.Stat(p.Files, "index.html"); err != nil {
		Misdeclared("the page needs an index.html at the top of its files: %v", err)
	}
	r.page = p
}

// Page returns it, or nil.
func (r *Rules) Page() *Page { return r.page }

// Manifest is a catalog as the game reads it.
type Manifest struct {
	world.Catalog
	// Sections has the members of [game].
	Sections map[string]json.RawMessage
	// Resting is set if the rules do not apply.
	Resting bool
	values  []any
}

// Settings returns a section's value.
func (m *Manifest) Settings(s *Settings) any { return m.values[s.index] }

// Interpret returns a world's catalog with the game's settings.
func (r *Rules) Interpret(c world.Catalog) (*Manifest, error) { return r.interpret(c, false) }

func (r *Rules) interpret(c world.Catalog, strict bool) (*Manifest, error) {
	m := &Manifest{Catalog: c, Sections: map[string]json.RawMessage{}, values: make([]any, len(r.settings))}
	_ = json.Unmarshal(c.Game, &m.Sections) // an object, or nothing
	own := maps.Clone(m.Sections)
	var known []string
	for _, s := range r.settings {
		delete(own, s.Section)
		known = append(known, s.Section)
	}
	takesAll := slices.Contains(known, "")
	m.Resting = r.optional && (len(m.Sections) == 0 || len(own) == len(m.Sections) && !takesAll)
	if strict && !m.Resting && len(own) > 0 && len(known) > 0 && !takesAll {
		slices.Sort(known)
		return nil, fmt.Errorf("[game]: unknown key %q; here there can be: %s", slices.Min(slices.Collect(maps.Keys(own))), strings.Join(known, ", "))
	}
	m.Sections[""], _ = json.Marshal(own) // it has just been read
	for i, s := range r.settings {
		var err error
		m.values[i], err = s.Decode(m.Sections[s.Section], strict)
		if err != nil {
			return nil, fmt.Errorf("[%s]: %w", strings.TrimSuffix("game."+s.Section, "."), err)
		}
	}
	return m, nil
}

// Files returns the game's own. It is a method, since a field would also be one of worldd.Game.
func (r *Rules) Files() fs.FS { return r.files }

// Starter returns the catalog that a new world begins with.
func (r *Rules) Starter() (world.Catalog, error) {
	return r.ReadManifest(manifest.FromFS(r.files), manifest.File)
}

// ReadManifest returns a catalog that fits the game.
func (r *Rules) ReadManifest(open manifest.Open, file string) (world.Catalog, error) {
	catalog, err := manifest.Read(open, file)
	if err != nil {
		return catalog, err
	}
	m, err := r.interpret(catalog, true)
	for i := 0; err == nil && !m.Resting && i < len(r.checks); i++ {
		err = r.checks[i](m)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", file, err)
	}
	return catalog, err
}
