package deploy

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/schema"
)

// Change is one difference between two catalogs.
type Change struct {
	// What is the kind of thing, such as "currency", "setting" or "command".
	What, Name string
	// Action is "added", "removed" or "changed".
	Action string
	// From and To describe the thing, where there is something to say.
	From, To string
}

// thing names a part of a catalog.
type thing struct{ what, name string }

// inventory describes each part of a catalog.
type inventory map[thing]string

// compare lists what differs between two catalogs, sorted by kind and name.
func compare(rules *sim.Rules, stored, next world.Catalog) (changes []Change) {
	before := takeInventory(rules, stored)
	after := takeInventory(rules, next)
	all := maps.Clone(before)
	maps.Copy(all, after)
	for part := range all {
		from, existed := before[part]
		to, exists := after[part]
		change := Change{What: part.what, Name: part.name, Action: "changed", From: from, To: to}
		if !existed {
			change.Action = "added"
		} else if !exists {
			change.Action = "removed"
		}
		if existed != exists || from != to {
			changes = append(changes, change)
		}
	}
	slices.SortFunc(changes, func(a, b Change) int {
		return cmp.Or(strings.Compare(a.What, b.What), strings.Compare(a.Name, b.Name))
	})
	return changes
}

func takeInventory(rules *sim.Rules, c world.Catalog) inventory {
	parts := inventory{}
	for _, declaration := range rules.Declarations(c) {
		what, name, _ := strings.Cut(strings.Replace(declaration, "reserved account ", "account ", 1), " ")
		if what != "section" && what != "table" { // the settings and the tables themselves are listed
			parts[thing{what, name}] = ""
		}
	}
	if c.Script != nil {
		for _, module := range c.Script.Modules {
			parts[thing{"script", module.Path}] = fingerprint(module)
		}
	}

	numbers := map[string]int64{
		"version": c.Version, "tick_rate": c.TickRate, "max_players": c.MaxPlayers, "key_days": c.KeyDays,
	}
	for name, n := range numbers {
		if n != 0 {
			parts[thing{"setting", name}] = fmt.Sprint(n)
		}
	}
	if c.Start != "" {
		parts[thing{"setting", "start"}] = c.Start
	}
	parts.addSettings(c.Game)
	parts.addAssets("currency", "max", c.Currencies)
	parts.addAssets("item", "stack", c.Items)
	parts.addGround(c)
	for _, table := range c.Tables {
		parts.addTable(table)
	}
	return parts
}

// fingerprint stands for a value that is too long to show.
func fingerprint(values ...any) string {
	text, _ := json.Marshal(values) // they are parts of a catalog, which has been marshalled
	return fmt.Sprintf("#%.4x", sha256.Sum256(text))
}

// addSettings adds each value of [game] under its full key.
func (parts inventory) addSettings(settings json.RawMessage) {
	decoder := json.NewDecoder(bytes.NewReader(settings))
	decoder.UseNumber()
	var game map[string]any
	_ = decoder.Decode(&game) // it is either an object or empty

	var add func(key string, value any)
	add = func(key string, value any) {
		if table, isTable := value.(map[string]any); isTable && len(table) > 0 {
			for name, member := range table {
				add(key+"."+name, member)
			}
			return
		}
		text, _ := json.Marshal(value) // it has just been decoded
		parts[thing{"setting", key}] = string(text)
	}
	for name, value := range game {
		add("game."+name, value)
	}
}

func (parts inventory) addAssets(what, limitKey string, assets []world.Asset) {
	for _, asset := range assets {
		if !asset.Retired {
			parts[thing{what, asset.Name}] = fmt.Sprintf("%s %d", limitKey, asset.Max)
		}
	}
}

func (parts inventory) addGround(c world.Catalog) {
	metres := func(length space.Length) float64 { return float64(length) / float64(space.Metre) }
	point := func(v space.Vec) string { return fmt.Sprintf("[%g, %g]", metres(v.X), metres(v.Z)) }
	for _, z := range c.Zones {
		if z.Retired {
			continue
		}
		text := fmt.Sprintf("%s to %s, spawn %s", point(z.Min), point(z.Max), point(z.Spawn))
		if z.Assets != 0 {
			text += fmt.Sprintf(", assets %d", z.Assets)
		}
		parts[thing{"zone", z.Name}] = text
	}
	for _, m := range c.Maps {
		parts[thing{"map", cmp.Or(m.Template, "(open world)")}] = fmt.Sprintf("%g m tiles %s, %d objects %s",
			metres(m.CellSize), fingerprint(m.Digest, m.Legend), len(m.Objects), fingerprint(m.Objects))
	}
}

func (parts inventory) addTable(table schema.Table) {
	if table.Retired {
		return
	}
	parts[thing{"table", table.Name}] = ""
	for _, field := range table.Fields {
		if !field.Retired {
			parts[thing{"field", table.Name + "." + field.Name}] = string(field.Type)
		}
	}
	for _, index := range table.Indexes {
		text := strings.Join(index.Fields, ", ")
		if index.Unique {
			text = "unique " + text
		}
		parts[thing{"index", table.Name + "." + index.Name}] = text
	}
}
