package kit_test

import (
	"fmt"

	"github.com/worlddb/worldd/kit/names"
	"github.com/worlddb/worldd/kit/social"
	"github.com/worlddb/worldd/worlddtest"
)

var _ = joinCrowd(func(r *rig) crowdPart {
	n := names.Add(r.game)
	wanted := []string{"Paco", "Расо", "PAC0", "Bill", "Bi11", "Marnie", "Mamie", "Zoë", "", "a/b", "two words"}
	act := func(c *crowd, p *Player) {
		switch roll := c.rng.IntN(6); {
		case roll < 4:
			try(c, p, n.Choose, names.Choice{Name: wanted[c.rng.IntN(len(wanted))]})
		case roll < 5:
			_, err := worlddtest.CallAs(c.World, p.Account, n.Assign, names.Choice{Name: fmt.Sprint("Sir ", p.Account)})
			c.note(n.Assign, err)
		default:
			_, err := worlddtest.CallAs(c.World, p.Account, n.Record, none{})
			c.note(n.Record, err)
		}
	}
	// Names hold no goods. But no two may look alike.
	explain := func(c *crowd, tx *Tx) []claim {
		skeletons := map[string]bool{}
		for _, p := range c.players {
			skeletons[social.Skeleton(tx.Name(p.Account))] = true
		}
		c.expect(len(skeletons), len(c.players))
		return nil
	}
	return crowdPart{
		name:     "names",
		settings: []string{"[game.names]", "[game.names]\nrest_days = 0", "[game.names]\nrest_days = 1"},
		act:      act,
		explain:  explain,
	}
})
