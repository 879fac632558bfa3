package kit_test

import (
	"math"

	"github.com/worlddb/worldd/kit/craft"
	"github.com/worlddb/worldd/kit/gacha"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/shop"
)

// someCount returns 1 to most, or now and then a number that no command should accept.
func someCount(c *crowd, most int) goods.Number {
	if c.rng.IntN(8) == 0 {
		return []goods.Number{0, -1, 1 << 62, math.MaxInt64, math.MinInt64}[c.rng.IntN(5)]
	}
	return goods.Number(1 + c.rng.IntN(most))
}

// someStack returns the id of one of a player's stacks, or 0 if it has none.
func someStack(c *crowd, p *Player) (id goods.Number) {
	c.Do(func(tx *Tx) {
		if bag := tx.Items(p.Account); len(bag) > 0 {
			id = goods.Number(bag[c.rng.IntN(len(bag))].ID)
		}
	})
	return id
}

// Shops, recipes and banners deal only in goods that are not watched, and so must never touch those that are.
var _ = joinCrowd(func(r *rig) crowdPart {
	return crowdPart{
		name: "shop",
		settings: []string{`
			[game.shops.smith]
			currency = "gold"
			sells = {ore = 4}
			buys = {ore = 1, sword = 1}
			[game.recipes]
			sword = {takes = {ore = 3}, costs = {gold = 5}, gives = {sword = 1}}
			[game.banners]
			luck = {costs = {dust = 1}, prizes = [{kind = "sword", weight = 1}, {kind = "ore", weight = 3}]}`, `
			[game.shops.smith]
			currency = "gold"
			sells = {ore = 5}
			buys = {ore = 1}
			anywhere = true
			[game.recipes]
			sword = {takes = {ore = 1}, gives = {sword = 2}, may_lose = ["*"]}
			[game.banners]
			luck = {costs = {dust = 2}, pity = 2, prizes = [{kind = "ore", weight = 1, rare = true}]}`,
		},
		act: func(c *crowd, p *Player) {
			count := someCount(c, 3)
			switch c.rng.IntN(5) {
			case 0, 1:
				prices, _ := try(c, p, r.shop.Prices, shop.Ref{Shop: "smith"})
				total := 3 * count * goods.Number(prices.Sells["ore"])
				try(c, p, r.shop.Buy, shop.Purchase{Shop: "smith", Kind: "ore", Quantity: 3 * count, Total: total})
			case 2:
				for range 3 {
					lot := goods.Lot{Item: someStack(c, p), Quantity: &count}
					try(c, p, r.shop.Sell, shop.Sale{Shop: "smith", Lot: lot, Total: count})
				}
			case 3:
				try(c, p, r.craft.Recipe, craft.Ref{Recipe: "sword"})
				try(c, p, r.craft.Make, craft.Order{Recipe: "sword", Times: 1, Items: []goods.Number{someStack(c, p)}})
				try(c, p, r.craft.Make, craft.Order{Recipe: "sword", Times: count})
			case 4:
				try(c, p, r.gacha.Odds, gacha.Ref{Banner: "luck"})
				try(c, p, r.gacha.Pull, gacha.Order{Banner: "luck", Pulls: int(count)})
			}
		},
	}
})
