package mobs_test

import (
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/combat"
	"github.com/worlddb/worldd/kit/mobs"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/worlddtest"
)

// gather puts players beside the wolf of the town, or of a new instance of the crypt.
func (r *rig) gather(zone worldd.Zone, accounts ...string) (players []*worlddtest.Player) {
	if zone == "crypt" {
		r.Do(func(tx *Tx) { zone = tx.OpenInstance("crypt") })
	}
	for _, account := range accounts {
		p := r.Join(account)
		r.Do(func(tx *Tx) {
			tx.Enter(p.Entity, zone)
			tx.Teleport(p.Entity, space.Metres(21, 0, 20))
		})
		players = append(players, p)
	}
	r.Advance(2 * time.Second)
	r.Do(func(tx *Tx) {
		tx.In(zone, func() {
			for wolf := range r.mobs.Kind.All(tx) {
				r.wolf = wolf
			}
		})
	})
	return players
}

// strike has a player use an ability on the wolf, and waits until it could use another.
func (r *rig) strike(p *worlddtest.Player, ability string) {
	r.T.Helper()
	_, err := worlddtest.Call(p, r.combat.Use, combat.Order{Ability: ability, Target: r.wolf})
	r.Expect(err, nil)
	r.Advance(time.Second / 2)
}

func (r *rig) loot(p *worlddtest.Player) error {
	_, err := worlddtest.Call(p, r.mobs.Take, mobs.Corpse{Corpse: r.wolf})
	return err
}

func TestInADungeonLootGoesToTheFirstStrikerWhoIsAlive(t *testing.T) {
	for name, c := range map[string]struct {
		zone   worldd.Zone
		health int32
		want   string
	}{
		"alive in a dungeon":     {"crypt", 50, "first"},
		"dead in a dungeon":      {"crypt", 0, "second"},
		"dead in the open world": {"town", 0, "first"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			players := r.gather(c.zone, "first", "second", "killer")
			r.strike(players[0], "jab")
			r.strike(players[1], "jab")
			r.Do(func(tx *Tx) {
				r.combat.Vitals.Set(tx, players[0].Entity, combat.Vitals{Health: c.health, MaxHealth: 100, Team: combat.Players})
			})
			r.strike(players[2], "shot")
			r.Expect(r.doers, []string{c.want})
			r.Expect(r.loot(players[2]), "that loot belongs to another player")
			r.Expect(r.loot(players[1]) == nil, c.want == "second")
		})
	}
}

func TestInAContestTheKillGoesToTheSideThatDidTheMostDamage(t *testing.T) {
	r := newRig(t, "damage = 50", "damage = 9")
	r.sides = map[string]string{"rival": "red", "first": "blue", "second": "blue"}
	players := r.gather("crypt", "rival", "first", "second")
	rival := players[0]

	// The rival strikes first and last, and does more than either of the others, but less than both.
	r.strike(rival, "jab")
	r.strike(players[1], "shot")
	r.strike(players[2], "shot")
	r.strike(rival, "shot")
	r.strike(rival, "shot")
	r.Expect(r.doers, "[first]")
	r.Expect(r.loot(rival), "that loot belongs to another player")
}

func TestAMobThatHasHealedForgetsTheSidesDamage(t *testing.T) {
	r := newRig(t, "damage = 50", "damage = 10")
	r.sides = map[string]string{"rival": "red", "ann": "blue"}
	rival := r.gather("town", "rival")[0]
	r.strike(rival, "shot")
	r.strike(rival, "shot")
	r.Do(func(tx *Tx) { tx.Teleport(rival.Entity, space.Metres(55, 0, 25)) })
	r.Advance(3 * time.Second)

	r.place(22, 20)
	r.gather("town", "rival")
	r.strike(rival, "shot")
	r.strike(r.ann, "shot")
	r.strike(r.ann, "shot")
	r.Expect(r.doers, "[ann]")
}
