package kit_test

import (
	"math"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/combat"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/mobs"
	"github.com/worlddb/worldd/space"
)

// crowdAbilities are the abilities of every version of the settings.
const crowdAbilities = `
[game.abilities]
strike = {range = 3, damage = 10}
blast = {shape = "sphere", radius = 5, damage = 1, mana = 10}
mend = {range = 20, heal = 15, cast = 0.1}
slay = {range = 3, damage = 2000000000}`

var _ = joinCrowd(func(r *rig) crowdPart {
	const combatTable = "[game.combat]\nabilities = ['strike', 'blast', 'mend']\nglobal_cooldown = 0\nrespawn = 0\n"
	return crowdPart{
		name: "combat",
		settings: []string{
			combatTable + "fight = 0.1\n[game.potions]\npotion = {health = 30}" + crowdAbilities,
			combatTable + "fight = 0\nhealth = 40\n[game.potions]\npotion = {health = 1, mana = 65535}" + crowdAbilities,
		},
		act: func(c *crowd, p *Player) {
			switch c.rng.IntN(6) {
			case 0:
				try(c, p, r.combat.Respawn, none{})
			case 1:
				dieInCrowd(c, p)
			case 2, 3:
				drinkInCrowd(c, p)
			default:
				fightInCrowd(c, p)
			}
		},
		finish: func(c *crowd, p *Player) { try(c, p, r.combat.Respawn, none{}) },
	}
})

// sufferInCrowd has a passing enemy use an ability on a player, if that is in the world.
func sufferInCrowd(c *crowd, p *Player, ability string) {
	c.Do(func(tx *Tx) {
		if !tx.Alive(p.Entity) {
			return
		}
		tx.In(tx.ZoneOf(p.Entity), func() {
			enemy := tx.Spawn(tx.Position(p.Entity))
			c.combat.Enlist(tx, enemy, "enemies", combat.Stats{Health: 1})
			c.note(c.combat.Use, c.combat.Begin(tx, enemy, combat.Order{Ability: ability, Target: p.Entity}))
			tx.Despawn(enemy)
		})
	})
}

// dieInCrowd kills a player, who tries some other module and then rises again.
func dieInCrowd(c *crowd, p *Player) {
	var isFrozen bool
	c.Do(func(tx *Tx) { isFrozen = tx.IsFrozen(p.Account) })
	if isFrozen {
		return // it could not respawn
	}
	sufferInCrowd(c, p, "slay")
	if part := c.parts[c.rng.IntN(len(c.parts))]; part.name != "combat" {
		part.act(c, p)
	}
	try(c, p, c.combat.Respawn, none{})
}

func drinkInCrowd(c *crowd, p *Player) {
	dose := combat.Dose{Kind: []string{"potion", "potion", "potion", "salt", ""}[c.rng.IntN(5)]}
	c.Do(func(tx *Tx) {
		_ = tx.Try(func() error { // the bag may be full
			tx.Do(worldd.CreateItem{To: p.Account, Kind: "potion"})
			return nil
		})
	})
	for _, lot := range c.somePick(p).Items {
		dose.Item = lot.Item // which is no potion, and must not be drunk
	}
	if c.rng.IntN(8) == 0 {
		dose.Item = goods.Number(math.MinInt64)
	}
	sufferInCrowd(c, p, "strike")
	try(c, p, c.combat.Drink, dose)
	try(c, p, c.combat.Respawn, none{}) // with little health, the blow has killed it
	c.Advance(100 * time.Millisecond)
}

// fightInCrowd has a player use any ability on anyone, and then try to take loot that it has or has not earned.
func fightInCrowd(c *crowd, p *Player) {
	ability := []string{"strike", "blast", "mend", "slay", ""}[c.rng.IntN(5)]
	target := []worldd.Entity{0, -1, p.Entity, c.anyone().Entity}[c.rng.IntN(4)]
	try(c, p, c.combat.Use, combat.Order{Ability: ability, Target: target})

	var corpse worldd.Entity
	c.Do(func(tx *Tx) {
		corpse = tx.Spawn(space.Metres(10, 0, 10))
		c.mobs.Loot.Set(tx, corpse, mobs.Loot{For: p.Entity, Drops: []mobs.Drop{{Currency: "gold", Amount: 1}}})
	})
	for _, looter := range []*Player{c.anyone(), p, p} {
		try(c, looter, c.mobs.Take, mobs.Corpse{Corpse: corpse})
	}
	c.Do(func(tx *Tx) { tx.Despawn(corpse) })
}
