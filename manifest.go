package worldd

import (
	"encoding/json"
	"io/fs"
	"iter"
	"slices"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
)

// Manifest is a world's, with all that it includes.
type Manifest struct{ core *sim.Manifest }

// Check has a manifest tested as a whole, before a server takes it: that loot names items that exist, say. An error stops the start.
func (g *Game) Check(check func(Manifest) error) {
	g.rules().AddCheck(func(m *sim.Manifest) error { return check(Manifest{m}) })
}

// Optional turns the game's commands, systems, hooks and checks off in a world whose manifest has none of its settings.
// So the stock server also serves worlds that want no rules. Timers that are set still fire.
func (g *Game) Optional() { g.rules().SetOptional() }

// Page serves a client for browsers at /play/, from files that have an index.html, and lets guests log in; see docs/players.md.
// Unless data is nil, /play/data.json is what it makes of the world's manifest. Anyone can read both.
func (g *Game) Page(files fs.FS, data func(Manifest) any) {
	p := &sim.Page{Files: files}
	if data != nil {
		p.Data = func(m *sim.Manifest) any { return data(Manifest{m}) }
	}
	g.rules().SetPage(p)
}

// Manifest returns the world's.
func (tx *Tx) Manifest() Manifest { return Manifest{tx.core().Manifest()} }

// In returns the values that a manifest has. Their slices and maps are shared, and must not be changed.
func (s Settings[T]) In(m Manifest) T { return *m.core.Settings(s.settings).(*T) }

// Name returns the world's.
func (m Manifest) Name() string { return m.core.Name }

// Section returns the table [game.name] as JSON, without defaults, or nil if there is none.
func (m Manifest) Section(name string) json.RawMessage { return slices.Clone(m.core.Sections[name]) }

func hasAsset(all []world.Asset, name string) bool {
	clean, _ := world.CleanID(name)
	return slices.ContainsFunc(all, func(a world.Asset) bool { return a.Name == clean && !a.Retired })
}

// HasItem reports whether there is such a kind.
func (m Manifest) HasItem(kind string) bool { return hasAsset(m.core.Items, kind) }

// HasCurrency reports whether there is one.
func (m Manifest) HasCurrency(name string) bool { return hasAsset(m.core.Currencies, name) }

// HasTemplate reports whether there is such a zone, with instance = true.
func (m Manifest) HasTemplate(name string) bool {
	return slices.ContainsFunc(m.core.Zones, func(z world.ZoneSpec) bool { return z.Name == name && z.Instance && !z.Retired })
}

// Objects gives those of a class on all the maps, each after the name of its map's template, which is "" for the open world. They have no height.
func (m Manifest) Objects(class string) iter.Seq2[string, MapObject] {
	return func(yield func(string, MapObject) bool) {
		for _, spec := range m.core.Maps {
			for _, o := range spec.Objects {
				if o.Class == class && !yield(spec.Template, mapObject(o)) {
					return
				}
			}
		}
	}
}
