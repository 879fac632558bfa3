// Package mobs fills the spawns of a map with creatures that wander, hunt players, return home, and leave loot.
//
// A spawn is a map object of the class "spawn". Its property "mob" names a table [game.mobs.KIND] of the manifest, and
// its property "count" says how many mobs it has: by default 1, and at most 1,000.
package mobs

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/combat"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/space"
)

// Team is the combat team that every mob is on.
const Team = "mobs"

// breed is a table [game.mobs.KIND]. Its lengths are metres.
type breed struct {
	combat.Stats
	Ability string    `json:"ability"` // its attack
	Speed   uint8     `json:"speed"`   // per second
	Sight   uint8     `json:"sight"`   // how far it notices players; with 0 it only fights back
	Leash   uint8     `json:"leash"`   // how far from its home it hunts
	Wander  uint8     `json:"wander"`  // how far from its home it strolls
	Respawn uint16    `json:"respawn"` // the seconds for which its corpse lies, before it is replaced
	Loot    []lootRow `json:"loot"`
}

func metres(m uint8) space.Length { return space.Length(m) * space.Metre }

// breeds is the table [game.mobs].
type breeds map[string]breed

func (all breeds) Check() error {
	for _, kind := range slices.Sorted(maps.Keys(all)) {
		b := all[kind]
		incomplete := b.Health < 1 || b.Respawn < 1 || b.Ability == ""
		if incomplete || b.Leash <= b.Wander {
			return fmt.Errorf("%s needs health, an ability, a respawn, and a leash that is longer than its wander", kind)
		}
		for _, row := range b.Loot {
			if err := row.check(); err != nil {
				return fmt.Errorf("%s: %w", kind, err)
			}
		}
	}
	return nil
}

// Mobs is the mobs module, which [Add] returns.
type Mobs struct {
	// Take ("mobs.loot") moves a corpse's loot into the caller's bag, and returns what it took. What does not fit stays
	// on the corpse.
	Take worldd.Command[Corpse, []Drop]
	// Kind ("mob") is the component with a mob's kind, as in [game.mobs.KIND].
	Kind worldd.Component[string]
	// Loot ("loot") is the component of a corpse that has loot.
	Loot worldd.Component[Loot]

	combat *combat.Combat
	rules  *rules.Rules
	breeds worldd.Settings[breeds]
	brain  worldd.Component[brain]
	shares worldd.Component[[]share]
	all    worldd.Query // every mob
}

// Add declares the module on a game. Its mobs fight through the combat module c. Its settings are the manifest's tables
// [game.mobs.KIND].
func Add(g *worldd.Game, c *combat.Combat) *Mobs {
	m := &Mobs{combat: c, rules: rules.Of(g)}
	m.breeds = worldd.NewSettings(g, "mobs", breeds{})
	m.brain = worldd.NewComponent[brain](g, "mob.brain", worldd.ServerOnly)
	m.shares = worldd.NewComponent[[]share](g, "mob.shares", worldd.ServerOnly)
	m.Kind = worldd.NewComponent[string](g, "mob", worldd.Nearby)
	m.Loot = worldd.NewComponent[Loot](g, "loot", worldd.Nearby)
	m.all = worldd.NewQuery(g, m.brain)
	m.Take = worldd.NewCommand(g, "mobs.loot", m.take)
	g.Check(m.checkManifest)
	c.OnHit(m.onHit)
	c.AddEvasion(m.evasion)
	g.System(worldd.Think, "mobs.think", m.thinkAll)
	g.System(worldd.Act, "mobs.spawn", m.populate)
	return m
}

// checkManifest checks the abilities and the loot that the breeds name, and the spawns on the maps.
func (m *Mobs) checkManifest(manifest worldd.Manifest) error {
	all := m.breeds.In(manifest)
	err := goods.CheckEach("mobs", all, func(_ string, b breed) error {
		err := m.combat.CheckAttack(manifest, b.Ability, b.Stats)
		for _, row := range b.Loot {
			err = cmp.Or(err, row.checkName(manifest))
		}
		return err
	})
	if err != nil {
		return err
	}
	return goods.CheckObjects(manifest, "spawn", func(_ string, object worldd.MapObject) error {
		_, err := readSpawn(object, all)
		return err
	})
}

// breedOf returns a mob's breed, or the zero breed if the manifest has dropped its kind.
func (m *Mobs) breedOf(tx *worldd.Tx, mob worldd.Entity) breed {
	kind, _ := m.Kind.Get(tx, mob)
	return m.breeds.Get(tx)[kind]
}
