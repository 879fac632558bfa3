// Package portal takes players from one portal to another on the same map.
//
// A portal is a map object of the class "portal". Its property "to" names the portal that it leads to. A portal without
// that property is only a destination.
package portal

import (
	"encoding/json"
	"fmt"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/space"
)

// reach is how near a player must be to a portal.
const reach = 5 * space.Metre

// Portal is the portal module, which [Add] returns.
type Portal struct {
	// Use ("portal.use") takes the caller through a portal within 5 m. If there is none, it is refused as "too_far".
	// The game's rules can refuse it too, as "dead" or "in_fight".
	Use worldd.Command[struct{}, struct{}]

	rules *rules.Rules
}

// Add declares the module on a game. It has no settings.
func Add(g *worldd.Game) *Portal {
	g.Check(func(m worldd.Manifest) error {
		return goods.CheckObjects(m, "portal", func(template string, o worldd.MapObject) error {
			_, _, err := destination(m, template, o)
			return err
		})
	})
	p := &Portal{rules: rules.Of(g)}
	p.Use = worldd.NewCommand(g, "portal.use", p.use)
	return p
}

// destination returns the position that a portal leads to, and whether it leads anywhere.
func destination(m worldd.Manifest, template string, from worldd.MapObject) (at space.Vec, leads bool, _ error) {
	var properties struct{ To string }
	if err := json.Unmarshal(from.Properties, &properties); err != nil {
		return at, false, fmt.Errorf("its property to must be a string, with another portal's name: it has %s",
			from.Properties)
	}
	if properties.To == "" {
		return at, false, nil
	}
	found := 0
	for onMap, o := range m.Objects("portal") {
		if onMap == template && o.Name == properties.To {
			at = o.Position
			found++
		}
	}
	if found != 1 {
		return at, false, fmt.Errorf("it leads to %q, and the map has %d portals of that name", properties.To, found)
	}
	return at, true, nil
}

func (p *Portal) use(tx *worldd.Tx, none struct{}) (struct{}, error) {
	if err := p.rules.CheckCanTravel(tx, tx.Player()); err != nil {
		return none, err
	}
	for o := range goods.ObjectsNear(tx, "portal", reach) {
		if at, leads, _ := destination(tx.Manifest(), goods.MapOf(tx.Zone()), o); leads {
			at.Y = tx.Cell(at).Height
			tx.Teleport(tx.Player(), at)
			p.rules.Did(tx, tx.Account(), rules.Deed{Verb: "travel", Count: 1})
			return none, nil
		}
	}
	return none, worldd.Refuse("too_far", "you must be within %d m of a portal, and not behind a wall", reach/space.Metre)
}
