package realm

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/rules"
)

// The shapes that the page can draw. Their art is in page/src/art.
var (
	iconShapes = []string{
		"sword", "shield", "helm", "crown", "shirt", "glove", "trousers", "boot", "ring", "amulet",
		"flask", "stone", "hide", "bone", "sack", "arc", "flame", "star", "cross",
	}
	creatureShapes = []string{"wolf", "boar", "spider", "skeleton", "wraith"}
)

var hexColour = regexp.MustCompile(`^(#[0-9a-fA-F]{6})?$`)

// look says how the page shows an item, an ability, a mob or a shop. Every field is optional.
type look struct {
	Title  string  `json:"title"`
	Shape  string  `json:"shape"`
	Colour string  `json:"colour"`
	Size   float64 `json:"size"`
}

// looks is the table [game.looks]. Each map is keyed by the name of the thing that is shown.
type looks struct {
	Items     map[string]look `json:"items"`
	Abilities map[string]look `json:"abilities"`
	Mobs      map[string]look `json:"mobs"`
	Shops     map[string]look `json:"shops"`
}

// addLooks declares [game.looks]. The server checks those settings, and uses the items' titles in messages.
func addLooks(g *worldd.Game) {
	settings := worldd.NewSettings(g, "looks", looks{})
	rules.Of(g).AddTitles(func(m worldd.Manifest, kind string) string { return settings.In(m).Items[kind].Title })
	g.Check(func(m worldd.Manifest) error {
		all := settings.In(m)
		return cmp.Or(
			checkLooks(m, "items", all.Items, iconShapes),
			checkLooks(m, "abilities", all.Abilities, iconShapes),
			checkLooks(m, "mobs", all.Mobs, creatureShapes),
			checkLooks(m, "shops", all.Shops, nil),
		)
	})
}

// checkLooks checks that each look of a section is for something that the manifest defines, and that the page can draw
// it with one of the given shapes.
func checkLooks(m worldd.Manifest, section string, all map[string]look, shapes []string) error {
	isDefined := m.HasItem
	if section != "items" {
		var defined map[string]json.RawMessage
		_ = json.Unmarshal(m.Section(section), &defined) // the section's own module has already decoded it
		isDefined = func(name string) bool { return defined[name] != nil }
	}
	return goods.CheckEach("looks."+section, all, func(name string, l look) error {
		switch {
		case !isDefined(name):
			return fmt.Errorf("the %s have none of that name", section)
		case l.Shape != "" && !slices.Contains(shapes, l.Shape):
			choices := cmp.Or(strings.Join(shapes, ", "), "none")
			return fmt.Errorf("there is no shape %q; here there can be: %s", l.Shape, choices)
		case !hexColour.MatchString(l.Colour):
			return errors.New(`a colour has six digits, as in "#8d939c"`)
		case l.Size != 0 && (l.Size < 0.25 || l.Size > 4):
			return errors.New("a size is from 0.25 to 4")
		}
		return nil
	})
}
