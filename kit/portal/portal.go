// Package portal takes players from one of a map's portals to another.
package portal

import (
	"encoding/json"
	"fmt"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/space"
)

// reach is how near a player must be to one.
const reach = 5 * space.Metre

// Portal is the module.
type Portal struct {
	Use worldd.Command[struct{}, struct{}]
}

// Add declares the module.
func Add(g *worldd.Game) *Portal {
	g.Check(func(m worldd.Manifest) error {
		return goods.CheckObjects(m, "portal", func(template string, o worldd.MapObject) error {
			_, _, err := farEnd(m, template, o)
			return err
		})
	})
	return &Portal{worldd.NewCommand(g, "portal.use", use)}
}

// farEnd reports whether a portal leads anywhere. One with no property to is only arrived at.
func farEnd(m worldd.Manifest, template string, from worldd.MapObject) (at space.Vec, leads bool, _ error) {
	var way struct{ To string }
	if err := json.Unmarshal(from.Properties, &way); err != nil {
		return at, false, fmt.Errorf("its property to must be a string, with another portal's name: it has %s", from.Properties)
	}
	if way.To == "" {
		return at, false, nil
	}
	found := 0
	for on, o := range m.Objects("portal") {
		if on == template && o.Name == way.To {
			at = o.Position
			found = found + 1
		}
	}
	if found != 1 {
		return at, false, fmt.Errorf("it leads to %q, and the map has %d portals of that name", way.To, found)
	}
	return at, true, nil
}

func use(tx *worldd.Tx, none struct{}) (struct{}, error) {
	for o := range goods.ObjectsNear(tx, "portal", reach) {
		if at, leads, _ := farEnd(tx.Manifest(), goods.MapOf(tx.Zone()), o); leads {
			at.Y = tx.Cell(at).Height
			tx.Teleport(tx.Player(), at)
			return none, nil
		}
	}
	return none, worldd.Refuse("too_far", "no portal is near")
}
