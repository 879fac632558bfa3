package mobs_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/combat"
	"github.com/worlddb/worldd/kit/mobs"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/worlddtest"
	"github.com/worlddb/worldd/worlddtest/kittest"
)

const manifest = `
name = "test"
map = "a.tmj"
start = "town"
currencies = {gold = {}}
items = {pelt = {stack = 20}}
zones.town = {min = [0, 0], max = [60, 30], spawn = [55, 25]}
zones.isle = {min = [0, 33], max = [60, 60]}
zones.crypt = {instance = true, map = "a.tmj", min = [0, 0], max = [60, 30]}
[game]
combat = {abilities = ["shot", "jab"], regen_percent = 0}
abilities.shot = {range = 40, damage = 50}
abilities.jab = {range = 40, damage = 1}
abilities.bite = {range = 2, damage = 5, cooldown = 1}
mobs.wolf = {health = 30, ability = "bite", speed = 5, leash = 20, respawn = 10, loot = [
	{kind = "pelt", min = 2}, {currency = "gold", min = 3}]}
`

// The map has a pixel for a metre. The wolf's home is at 20, 20.
const testMap = `{"orientation": "orthogonal", "tilewidth": 1, "tileheight": 1,
	"layers": [{"type": "objectgroup", "objects": [
	{"id": 1, "type": "spawn", "x": 20, "y": 20, "properties": [{"name": "mob", "value": "wolf"}]}]}]}`

type Tx = worldd.Tx

type rig struct {
	kittest.Rig
	combat *combat.Combat
	mobs   *mobs.Mobs
	ann    *worlddtest.Player
	wolf   worldd.Entity
	deeds  []rules.Deed
	doers  []string // of the deeds
	sides  map[string]string
}

// newRig starts a world with one player. The changes are pairs: a part of the manifest or the map, and its replacement.
func newRig(t *testing.T, changes ...string) *rig {
	t.Parallel()
	change := strings.NewReplacer(changes...).Replace
	g := worldd.NewGameFS(fstest.MapFS{
		"world.toml": {Data: []byte(change(manifest))},
		"a.tmj":      {Data: []byte(change(testMap))},
	})
	r := &rig{Rig: kittest.Rig{T: t}, combat: combat.Add(g, nil)}
	r.mobs = mobs.Add(g, r.combat)
	rules.Of(g).OnDeed(func(_ *Tx, account string, deed rules.Deed) error {
		r.doers = append(r.doers, account)
		r.deeds = append(r.deeds, deed)
		return nil
	})
	rules.Of(g).AddSides(func(_ *Tx, account string) string { return r.sides[account] })
	r.World = worlddtest.New(t, g)
	r.ann = r.Join("ann")
	r.Step(1)
	r.wolf = r.wolves()[0]
	return r
}

func (r *rig) wolves() (all []worldd.Entity) {
	r.Do(func(tx *Tx) {
		tx.In("town", func() {
			for wolf := range r.mobs.Kind.All(tx) {
				all = append(all, wolf)
			}
		})
	})
	return all
}

func (r *rig) place(x, z int) {
	r.Do(func(tx *Tx) { tx.Teleport(r.ann.Entity, space.Metres(x, 0, z)) })
}

func (r *rig) health(e worldd.Entity) (health int32) {
	r.Do(func(tx *Tx) {
		vitals, _ := r.combat.Vitals.Get(tx, e)
		health = vitals.Health
	})
	return health
}

// use has the player use an ability on a mob, and returns why the mob evaded it, if it did.
func (r *rig) use(ability string, mob worldd.Entity) string {
	r.T.Helper()
	_, err := worlddtest.Call(r.ann, r.combat.Use, combat.Order{Ability: ability, Target: mob})
	r.Expect(err, nil)
	hits := worlddtest.Heard(r.ann, r.combat.Hit)
	return hits[len(hits)-1].Evaded
}
