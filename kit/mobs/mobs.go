// Package mobs fills a map's spawns with creatures that wander, hunt players, go home, and leave loot.
package mobs

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/combat"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/space"
)

const (
	// Team is theirs in combat.
	Team = "mobs"
	// thoughts is how often a mob decides in a second.
	thoughts = 4
	// maxFoes bounds those that it remembers.
	maxFoes = 16
)

// breed has lengths in metres, and times in seconds.
type breed struct {
	combat.Stats
	Ability string   `json:"ability"`
	Speed   uint8    `json:"speed"`
	Sight   uint8    `json:"sight"`
	Leash   uint8    `json:"leash"`
	Wander  uint8    `json:"wander"`
	Respawn uint16   `json:"respawn"`
	Loot    []chance `json:"loot"`
}

func metres(m uint8) space.Length { return space.Length(m) * space.Metre }

type breeds map[string]breed

func (all breeds) Check() error {
	for _, kind := range slices.Sorted(maps.Keys(all)) {
		b := all[kind]
		if b.Health < 1 || b.Respawn < 1 || b.Ability == "" || b.Leash <= b.Wander {
			return fmt.Errorf("%s needs health, an ability, a respawn, and a leash that is longer than its wander", kind)
		}
		for _, c := range b.Loot {
			if err := c.check(); err != nil {
				return fmt.Errorf("%s: %w", kind, err)
			}
		}
	}
	return nil
}

type brain struct {
	Home, Goal space.Vec
	Prey       worldd.Entity
	// Foes have struck it since it was last home, the first first.
	Foes      []worldd.Entity
	Returning bool
	Origin    uint32
}

// Mobs is the module.
type Mobs struct {
	Take worldd.Command[Corpse, []Drop]
	Kind worldd.Component[string]
	Loot worldd.Component[Loot]

	combat *combat.Combat
	breeds worldd.Settings[breeds]
	brain  worldd.Component[brain]
}

// Add declares the module, with the settings [game.mobs.KIND].
func Add(g *worldd.Game, c *combat.Combat) *Mobs {
	m := &Mobs{combat: c, breeds: worldd.NewSettings(g, "mobs", breeds{}), brain: worldd.NewComponent[brain](g, "mob.brain", worldd.ServerOnly)}
	m.Kind = worldd.NewComponent[string](g, "mob", worldd.Nearby)
	m.Loot = worldd.NewComponent[Loot](g, "loot", worldd.Nearby)
	m.Take = worldd.NewCommand(g, "mobs.loot", m.take)
	g.Check(m.check)
	c.OnHit(m.suffer)
	all := worldd.NewQuery(g, m.brain)
	g.System(worldd.Think, "mobs.think", func(tx *worldd.Tx) error {
		period := max(int64(time.Second/thoughts/tx.TickLength()), 1)
		for e := range all.All(tx) {
			if (int64(e)+tx.Tick())%period == 0 {
				m.think(tx, e)
			}
		}
		return nil
	})
	g.System(worldd.Act, "mobs.spawn", m.populate)
	return m
}

func (m *Mobs) check(manifest worldd.Manifest) error {
	all := m.breeds.In(manifest)
	return cmp.Or(goods.CheckEach("mobs", all, func(_ string, b breed) error {
		err := m.combat.CheckAttack(manifest, b.Ability, b.Stats)
		for _, c := range b.Loot {
			if c.Kind != "" {
				err = cmp.Or(err, goods.CheckItems(manifest, c.Kind))
			} else {
				err = cmp.Or(err, goods.CheckCurrencies(manifest, c.Currency))
			}
		}
		return err
	}), goods.CheckObjects(manifest, "spawn", func(_ string, o worldd.MapObject) error {
		_, err := readSpawn(o, all)
		return err
	}))
}

func (m *Mobs) breedOf(tx *worldd.Tx, e worldd.Entity) breed {
	kind, _ := m.Kind.Get(tx, e)
	return m.breeds.Get(tx)[kind]
}

func (m *Mobs) suffer(tx *worldd.Tx, hit combat.Hit) {
	mind, isMob := m.brain.Get(tx, hit.Target)
	if !isMob || hit.Change >= 0 {
		return
	}
	mind.Foes = slices.DeleteFunc(mind.Foes, func(e worldd.Entity) bool { return !tx.Alive(e) })
	if len(mind.Foes) < maxFoes && !slices.Contains(mind.Foes, hit.By) {
		mind.Foes = append(mind.Foes, hit.By)
	}
	if mind.Prey == 0 && !mind.Returning {
		mind.Prey = hit.By
	}
	m.brain.Set(tx, hit.Target, mind)
	if hit.Fatal {
		if drops := roll(tx.Rand(), m.breedOf(tx, hit.Target).Loot); drops != nil {
			m.Loot.Set(tx, hit.Target, Loot{m.claimant(tx, hit, mind), drops})
		}
	}
}

// claimant returns the first foe that is still at the fight, alive or dead, or else the killer.
func (m *Mobs) claimant(tx *worldd.Tx, fatal combat.Hit, mind brain) worldd.Entity {
	reach := max(metres(m.breedOf(tx, fatal.Target).Leash), claimReach)
	for _, e := range mind.Foes {
		if e == fatal.By || tx.InRange(fatal.Target, e, reach) {
			return e
		}
	}
	return fatal.By
}

// nextPrey returns another foe, or 0. Otherwise one player could heal a mob that others fight, by running away.
// If the last prey could not be reached, the next must be in a straight line, so that two on a rock cannot keep it from going home.
func (m *Mobs) nextPrey(tx *worldd.Tx, e worldd.Entity, mind brain, b breed) worldd.Entity {
	blocked := m.isPrey(tx, e, mind.Prey, mind, b)
	for _, foe := range mind.Foes {
		if foe != mind.Prey && m.isPrey(tx, e, foe, mind, b) && (!blocked || straight(tx.Terrain(), tx.Position(e), tx.Position(foe))) {
			return foe
		}
	}
	return 0
}

func (m *Mobs) think(tx *worldd.Tx, e worldd.Entity) {
	b := m.breedOf(tx, e)
	mind, _ := m.brain.Get(tx, e)
	v, _ := m.combat.Vitals.Get(tx, e)
	switch {
	case b.Health == 0 || v.Health == 0 && time.Duration(tx.Tick()-v.Died)*tx.TickLength() >= time.Duration(b.Respawn)*time.Second:
		tx.Despawn(e) // also one whose kind the manifest has dropped
		return
	case v.Health == 0 || m.combat.Casting.Has(tx, e):
	case mind.Returning:
		if tx.Position(e).Flat().Near(mind.Home.Flat(), space.Metre) || !walk(tx, e, &mind, mind.Home) {
			mind = brain{Home: mind.Home, Origin: mind.Origin}
			tx.Teleport(e, mind.Home)
			tx.SetSpeed(e, metres(b.Speed), 0)
			m.combat.Enlist(tx, e, Team, b.Stats)
		}
	case mind.Prey != 0:
		if !m.hunt(tx, e, &mind, b) {
			mind.Prey = m.nextPrey(tx, e, mind, b)
			mind.Returning = mind.Prey == 0
		}
	default:
		mind.Prey = m.perceive(tx, e, mind, b)
		if mind.Prey == 0 && b.Wander > 0 && tx.Rand().IntN(5*thoughts) == 0 {
			offset := func() space.Length {
				return space.Length(tx.Rand().Int32N(int32(2*metres(b.Wander)))) - metres(b.Wander)
			}
			way := space.Vec{X: offset(), Z: offset()}
			tx.WalkTo(e, mind.Home.Add(way.WithLength(min(way.Length(), metres(b.Wander)))))
		}
	}
	m.brain.Set(tx, e, mind)
}

// isPrey reports whether a player is alive, in the mob's space and within its leash.
func (m *Mobs) isPrey(tx *worldd.Tx, e, player worldd.Entity, mind brain, b breed) bool {
	v, _ := m.combat.Vitals.Get(tx, player)
	return v.Health > 0 && v.Team != Team && tx.InRange(e, player, 1000*space.Metre) && tx.Position(player).Near(mind.Home, metres(b.Leash))
}

// perceive returns the nearest prey in sight, or 0.
func (m *Mobs) perceive(tx *worldd.Tx, e worldd.Entity, mind brain, b breed) (prey worldd.Entity) {
	at := tx.Position(e)
	least := metres(b.Sight)
	for other := range tx.Near(at, least) {
		if d := tx.Position(other).Sub(at).Length(); d < least && m.isPrey(tx, e, other, mind, b) && combat.Sees(tx, e, other) {
			prey = other
			least = d
		}
	}
	return prey
}

// hunt reports whether the mob goes on with it.
func (m *Mobs) hunt(tx *worldd.Tx, e worldd.Entity, mind *brain, b breed) bool {
	if !m.isPrey(tx, e, mind.Prey, *mind, b) {
		return false
	}
	a, _ := m.combat.Ability(tx, b.Ability)
	if !tx.InRange(e, mind.Prey, a.Reach()) || !combat.Sees(tx, e, mind.Prey) {
		return walk(tx, e, mind, tx.Position(mind.Prey))
	}
	if tx.Velocity(e) != (space.Vec{}) {
		tx.WalkTo(e, tx.Position(e))
	}
	order := combat.Order{Ability: b.Ability}
	if a.Range > 0 {
		order.Target = mind.Prey
	}
	_ = m.combat.Begin(tx, e, order) // it waits for what is not ready
	return true
}

// walk reports whether there is a way. It searches anew only when the mob has stopped, or its goal has moved.
func walk(tx *worldd.Tx, e worldd.Entity, mind *brain, goal space.Vec) bool {
	if tx.Velocity(e) != (space.Vec{}) && goal.Near(mind.Goal, space.Metre) {
		return true
	}
	next, found := waypoint(tx.Terrain(), tx.Position(e), goal)
	mind.Goal = goal
	tx.WalkTo(e, next)
	return found
}
