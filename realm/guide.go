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
	"github.com/worlddb/worldd/space"
)

// The shapes that the page can draw, in page/src/art.
var (
	iconShapes     = strings.Fields("sword shield helm crown shirt glove trousers boot ring amulet flask stone hide bone sack arc flame star cross")
	creatureShapes = strings.Fields("wolf boar spider skeleton wraith")
)

// look is how the page shows something. All of it can be left out.
type look struct {
	Title  string  `json:"title"`
	Shape  string  `json:"shape"`
	Colour string  `json:"colour"`
	Size   float64 `json:"size"`
}

type looks struct {
	Items     map[string]look `json:"items"`
	Abilities map[string]look `json:"abilities"`
	Mobs      map[string]look `json:"mobs"`
	Shops     map[string]look `json:"shops"`
}

var hexColour = regexp.MustCompile(`^(#[0-9a-fA-F]{6})?$`)

func checkLooks(m worldd.Manifest, section string, all map[string]look, shapes []string) error {
	var defined map[string]json.RawMessage
	_ = json.Unmarshal(m.Section(section), &defined) // its module has read it
	return goods.CheckEach("looks."+section, all, func(name string, l look) error {
		switch {
		case section == "items" && !m.HasItem(name) || section != "items" && defined[name] == nil:
			return fmt.Errorf("the %s have none of that name", section)
		case l.Shape != "" && !slices.Contains(shapes, l.Shape):
			return fmt.Errorf("there is no shape %q; here there can be: %s", l.Shape, cmp.Or(strings.Join(shapes, ", "), "none"))
		case !hexColour.MatchString(l.Colour):
			return errors.New(`a colour has six digits, as in "#8d939c"`)
		case l.Size != 0 && (l.Size < 0.25 || l.Size > 4):
			return errors.New("a size is from 0.25 to 4")
		}
		return nil
	})
}

func addLooks(g *worldd.Game) {
	settings := worldd.NewSettings(g, "looks", looks{})
	g.Check(func(m worldd.Manifest) error {
		l := settings.In(m)
		return cmp.Or(checkLooks(m, "items", l.Items, iconShapes), checkLooks(m, "abilities", l.Abilities, iconShapes),
			checkLooks(m, "mobs", l.Mobs, creatureShapes), checkLooks(m, "shops", l.Shops, nil))
	})
}

// landmark is an object of a map that players are shown. Lengths are millimetres.
type landmark struct {
	Class string       `json:"class"`
	Name  string       `json:"name"`
	Map   string       `json:"map"`
	X     space.Length `json:"x"`
	Z     space.Length `json:"z"`
	Width space.Length `json:"width"`
	Depth space.Length `json:"depth"`
}

// guide is what the page knows of the manifest. Anyone can read it, so it has no loot tables and no spawns.
func guide(m worldd.Manifest) any {
	landmarks := []landmark{}
	for _, class := range []string{"place", "shop", "portal", "dungeon"} {
		for template, o := range m.Objects(class) {
			landmarks = append(landmarks, landmark{class, o.Name, template, o.Position.X, o.Position.Z, o.Size.X, o.Size.Z})
		}
	}
	all := map[string]any{"name": m.Name(), "landmarks": landmarks}
	for _, section := range []string{"looks", "combat", "abilities", "gear", "potions", "recipes", "banners", "mail", "auction"} {
		all[section] = m.Section(section)
		if m.Section(section) == nil {
			all[section] = struct{}{}
		}
	}
	return all
}
