package realm

import (
	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/space"
)

// landmark is a map object that the page shows to players. Its lengths are millimetres.
type landmark struct {
	Class string       `json:"class"`
	Name  string       `json:"name"`
	Map   string       `json:"map"`
	X     space.Length `json:"x"`
	Z     space.Length `json:"z"`
	Width space.Length `json:"width"`
	Depth space.Length `json:"depth"`
}

// guide returns what the page needs of the manifest, to be served as /play/data.json. Anyone can read that, so it
// leaves out the loot tables and the spawns.
func guide(m worldd.Manifest) any {
	data := map[string]any{"name": m.Name(), "landmarks": landmarks(m)}
	for _, name := range publicSections {
		if section := m.Section(name); section != nil {
			data[name] = section
		} else {
			data[name] = struct{}{}
		}
	}
	return data
}

// publicSections are the tables under [game] that the page is given.
var publicSections = []string{
	"looks", "combat", "abilities", "gear", "potions", "recipes", "banners", "mail", "auction",
	"market", "friends", "guilds", "boards", "quests", "daily", "match", "chat",
}

func landmarks(m worldd.Manifest) []landmark {
	all := []landmark{}
	for _, class := range []string{"place", "shop", "portal", "dungeon"} {
		for template, object := range m.Objects(class) {
			all = append(all, landmark{
				Class: class,
				Name:  object.Name,
				Map:   template,
				X:     object.Position.X,
				Z:     object.Position.Z,
				Width: object.Size.X,
				Depth: object.Size.Z,
			})
		}
	}
	return all
}
