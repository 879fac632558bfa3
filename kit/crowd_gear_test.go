package kit_test

import (
	"math"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/gear"
	"github.com/worlddb/worldd/kit/goods"
)

var _ = joinCrowd(func(r *rig) crowdPart {
	return crowdPart{
		name: "gear",
		settings: []string{
			"[game.gear]\nrelic = {slot = 'neck', stats = {health = 20}}\nsalt = {slot = 'ring'}",
			"[game.gear]\nrelic = {slot = 'ring', stats = {health = -500}}\nsalt = {slot = 'ring'}",
			"[game.gear]\nsalt = {slot = 'neck', stats = {power = 2000000000}}",
		},
		act: func(c *crowd, p *Player) {
			command := []worldd.Command[gear.Ref, none]{r.gear.Equip, r.gear.Unequip}[c.rng.IntN(2)]
			ids := []goods.Number{0, -1, math.MaxInt64}
			c.Do(func(tx *Tx) {
				ids = ids[:3]
				for _, item := range append(tx.Items(p.Account), wornBy(tx, p)...) {
					ids = append(ids, goods.Number(item.ID))
				}
				for _, item := range append(wornBy(tx, p), wornBy(tx, c.players[0])...) {
					ids = append(ids, goods.Number(item.ID))
				}
			})
			try(c, p, command, gear.Ref{Item: ids[c.rng.IntN(len(ids))]})
		},
		explain: func(c *crowd, tx *Tx) (claims []claim) {
			for _, p := range c.players {
				worn := goods.Amounts{}
				for _, item := range wornBy(tx, p) {
					worn[item.Kind]++ // a slot holds one item, and never a stack
				}
				claims = append(claims, claim{holder: p.Account + "/" + gear.Container, goods: worn, owners: []string{p.Account}})
			}
			return claims
		},
		finish: func(c *crowd, p *Player) {
			var worn []worldd.Item
			c.Do(func(tx *Tx) { worn = wornBy(tx, p) })
			for _, item := range worn {
				try(c, p, r.gear.Unequip, gear.Ref{Item: goods.Number(item.ID)})
			}
		},
	}
})

func wornBy(tx *Tx, p *Player) []worldd.Item {
	if holder := p.Account + "/" + gear.Container; tx.Exists(holder) {
		return tx.Items(holder)
	}
	return nil
}
