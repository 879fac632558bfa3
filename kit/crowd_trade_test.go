package kit_test

import (
	"math"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/trade"
)

var _ = joinCrowd(func(*rig) crowdPart {
	return crowdPart{
		name:     "trade",
		settings: []string{"[game.trade]", "[game.trade]\nrange = 0.5"},
		act:      tradeAtRandom,
		explain: func(c *crowd, tx *Tx) []claim {
			for player, window := range c.trade.Window.All(tx) {
				mirror, _ := c.trade.Window.Get(tx, window.With)
				if window.Open && (mirror.With != player || mirror.Revision != window.Revision) {
					c.t.Errorf("the windows %+v and %+v do not match", window, mirror)
				}
			}
			return nil // what is on offer stays in the bags
		},
	}
})

func tradeAtRandom(c *crowd, p *Player) {
	other := c.anyone()
	accept := func(side *Player) {
		try(c, side, c.trade.Accept, trade.Terms{Revision: get(c.rig, c.trade.Window, side.Entity).Revision})
	}
	switch c.rng.IntN(8) {
	case 0:
		try(c, p, c.trade.Cancel, none{})
	case 1:
		try(c, other, c.trade.Ask, trade.Partner{With: p.Entity})
		try(c, p, c.trade.Decline, trade.Partner{With: other.Entity})
	case 2:
		try(c, p, c.trade.Ask, trade.Partner{With: worldd.Entity(c.rng.IntN(20) - 2)})
		try(c, p, c.trade.Offer, money("pearls", math.MaxInt64))
		try(c, p, c.trade.Offer, money("pearls", -1))
	case 3:
		accept(p)
	default:
		try(c, p, c.trade.Ask, trade.Partner{With: other.Entity})
		try(c, other, c.trade.Ask, trade.Partner{With: p.Entity})
		try(c, p, c.trade.Offer, c.somePick(p))
		try(c, other, c.trade.Offer, c.somePick(other))
		accept(other)
		if c.rng.IntN(3) > 0 {
			accept(p)
		}
	}
}
