package worldd

import (
	"encoding/json"
	"io/fs"
	"iter"
	"slices"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
)

// Manifest is a read-only view of a world's manifest, with every file and map that it includes.
type Manifest struct{ core *sim.Manifest }

// Check declares a test of the manifest as a whole: for example, that a loot table names only items that exist. The
// test runs before a server adopts a manifest, and an error from it stops the server from starting.
func (g *Game) Check(check func(Manifest) error) {
	g.rules().AddCheck(func(m *sim.Manifest) error { return check(Manifest{m}) })
}

// Optional turns off the game's commands, systems, hooks and checks in a world whose manifest has none of the game's
// settings. This is how the stock server also serves worlds that want no rules. Timers that are already set still fire.
func (g *Game) Optional() { g.rules().SetOptional() }

// Page makes the server offer a browser client at /play/, and lets guests log in: see docs/players.md. It panics unless
// files has an index.html at the top.
//
// If data is not nil, /play/data.json serves the JSON of what data returns for the world's manifest. Anyone can read
// both the files and that JSON.
func (g *Game) Page(files fs.FS, data func(Manifest) any) {
	page := &sim.Page{Files: files}
	if data != nil {
		page.Data = func(m *sim.Manifest) any { return data(Manifest{m}) }
	}
	g.rules().SetPage(page)
}

// Manifest returns the world's current manifest.
func (tx *Tx) Manifest() Manifest { return Manifest{tx.core().Manifest()} }

// Name returns the world's name.
func (m Manifest) Name() string { return m.core.Name }

// Section returns the table [game.NAME] as JSON, without any defaults, or nil if the manifest has no such table.
func (m Manifest) Section(name string) json.RawMessage { return slices.Clone(m.core.Sections[name]) }

// hasAsset reports whether a list of currencies or of item kinds has the name, and has not retired it.
func hasAsset(all []world.Asset, name string) bool {
	clean, _ := world.CleanID(name)
	return slices.ContainsFunc(all, func(a world.Asset) bool { return a.Name == clean && !a.Retired })
}

// HasItem reports whether the manifest defines a kind of item. A retired kind does not count.
func (m Manifest) HasItem(kind string) bool { return hasAsset(m.core.Items, kind) }

// HasCurrency reports whether the manifest defines a currency. A retired currency does not count.
func (m Manifest) HasCurrency(name string) bool { return hasAsset(m.core.Currencies, name) }

// HasTemplate reports whether the manifest has a template of that name: a zone with instance = true.
func (m Manifest) HasTemplate(name string) bool {
	return slices.ContainsFunc(m.core.Zones, func(z world.ZoneSpec) bool {
		return z.Name == name && z.Instance && !z.Retired
	})
}

// Objects iterates over the objects of a class on all the maps. Each comes with the name of its map's template, which
// is "" for the open world. Unlike those of [Tx.Objects], the positions have no height.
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
