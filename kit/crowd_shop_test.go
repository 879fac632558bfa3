package kit_test

import "github.com/worlddb/worldd/kit/shop"

var _ = joinCrowd(func(r *rig) crowdPart {
	return crowdPart{
		name:     "shop",
		settings: []string{"[game.shops.smith]\ncurrency = 'gold'\nsells = {ore = 4}\nbuys = {ore = 1}"},
		act:      func(c *crowd, p *Player) { try(c, p, r.shop.Prices, shop.Ref{Shop: "smith"}) },
	}
})
