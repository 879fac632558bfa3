package mobs

import (
	"errors"
	"slices"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/combat"
	"github.com/worlddb/worldd/space"
)

const (
	// thoughtsPerSecond is how often a mob decides what to do.
	thoughtsPerSecond = 4
	// thoughtsPerStroll is how often an idle mob sets off somewhere: on average, once in five seconds.
	thoughtsPerStroll = 5 * thoughtsPerSecond
	// maxFoes bounds the attackers that a mob remembers.
	maxFoes = 16
)

// brain is the component with a mob's state of mind. A living mob is returning home, hunting its prey, or idle.
type brain struct {
	// Home is where the mob was spawned, and Goal is where its last search for a path led.
	Home, Goal space.Vec
	// Prey is the fighter that it hunts, or 0.
	Prey worldd.Entity
	// Foes are those who have struck it since it was last home, earliest first.
	Foes []worldd.Entity
	// Returning is set while it walks home after a hunt.
	Returning bool
	// Origin is the originHash that it was spawned with.
	Origin uint32
}

// onHit makes a mob remember its attacker and fight back. If the hit is fatal, it rolls the mob's loot.
func (m *Mobs) onHit(tx *worldd.Tx, hit combat.Hit) {
	mind, isMob := m.brain.Get(tx, hit.Target)
	if !isMob || hit.Change >= 0 {
		return
	}
	mind.Foes = slices.DeleteFunc(mind.Foes, func(foe worldd.Entity) bool { return !tx.Alive(foe) })
	if len(mind.Foes) < maxFoes && !slices.Contains(mind.Foes, hit.By) {
		mind.Foes = append(mind.Foes, hit.By)
	}
	if mind.Prey == 0 {
		mind.Prey = hit.By
	}
	m.brain.Set(tx, hit.Target, mind)
	m.tally(tx, hit)
	if hit.Fatal {
		m.reward(tx, hit.Target, m.claimant(tx, hit, mind.Foes))
	}
}

// thinkAll is the system that lets the mobs think. Their ids spread them over the ticks.
func (m *Mobs) thinkAll(tx *worldd.Tx) error {
	period := max(int64(time.Second/thoughtsPerSecond/tx.TickLength()), 1)
	for mob := range m.all.All(tx) {
		// A mob that the game has attached to something moves with that, and not by its own will.
		if (int64(mob)+tx.Tick())%period != 0 || tx.Parent(mob) != 0 {
			continue
		}
		// A refusal must not undo the thoughts of the zone's other mobs. It would come again at every thought, so the
		// mob makes way for a new one.
		err := tx.Try(func() error {
			m.think(tx, mob)
			return nil
		})
		if err != nil {
			tx.Despawn(mob)
		}
	}
	return nil
}

// think decides what one mob does next.
func (m *Mobs) think(tx *worldd.Tx, mob worldd.Entity) {
	b := m.breedOf(tx, mob)
	mind, _ := m.brain.Get(tx, mob)
	vitals, _ := m.combat.Vitals.Get(tx, mob)
	dead := vitals.Health == 0
	kindDropped := b.Health == 0
	if kindDropped || (dead && isDueToRespawn(tx, vitals, b)) {
		tx.Despawn(mob)
		return
	}

	switch {
	case dead || m.combat.Casting.Has(tx, mob):
		// It stays as it is.
	case mind.Returning:
		m.goHome(tx, mob, &mind, b)
	case mind.Prey != 0:
		if stillHunting := m.hunt(tx, mob, &mind, b); !stillHunting {
			mind.Prey = m.nextPrey(tx, mob, mind, b)
			mind.Returning = mind.Prey == 0
		}
	case tx.Terrain().Height(tx.Position(mob)) == space.Wall:
		// Something has been built over it, so in a few seconds it makes way for a mob with another home.
		if tx.Rand().IntN(thoughtsPerStroll) == 0 {
			tx.Despawn(mob)
			return
		}
	default:
		mind.Prey = m.nearestPrey(tx, mob, mind, b)
		if mind.Prey == 0 && b.Wander > 0 && tx.Rand().IntN(thoughtsPerStroll) == 0 {
			stroll(tx, mob, mind.Home, metres(b.Wander))
		}
	}
	m.brain.Set(tx, mob, mind)
}

// isDueToRespawn reports whether a corpse has lain for its breed's whole respawn time.
func isDueToRespawn(tx *worldd.Tx, vitals combat.Vitals, b breed) bool {
	deadFor := time.Duration(tx.Tick()-vitals.Died) * tx.TickLength()
	return deadFor >= time.Duration(b.Respawn)*time.Second
}

// goHome walks a mob toward its home. Once it is there, or if it finds no way, it is put at home, healed, and forgets
// its foes.
func (m *Mobs) goHome(tx *worldd.Tx, mob worldd.Entity, mind *brain, b breed) {
	arrived := tx.Position(mob).Flat().Near(mind.Home.Flat(), space.Metre)
	if !arrived && b.Speed > 0 && walkToward(tx, mob, mind, mind.Home) {
		return
	}
	*mind = brain{Home: mind.Home, Origin: mind.Origin}
	m.shares.Remove(tx, mob)
	tx.Teleport(mob, mind.Home)
	tx.SetSpeed(mob, metres(b.Speed), 0)
	m.combat.Enlist(tx, mob, Team, b.Stats)
}

// stroll sends a mob to a random point within a radius of its home.
func stroll(tx *worldd.Tx, mob worldd.Entity, home space.Vec, radius space.Length) {
	random := func() space.Length { return space.Length(tx.Rand().Int32N(int32(2*radius))) - radius }
	offset := space.Vec{X: random(), Z: random()}
	offset = offset.WithLength(min(offset.Length(), radius))
	if target := home.Add(offset); tx.IsInWorld(target) {
		tx.WalkTo(mob, target)
	}
}

// canHunt reports whether a target is a living enemy of the mob, within the leash of the mob's home.
func (m *Mobs) canHunt(tx *worldd.Tx, mob, target worldd.Entity, mind brain, b breed) bool {
	vitals, _ := m.combat.Vitals.Get(tx, target)
	if vitals.Health <= 0 || vitals.Team == Team {
		return false
	}
	// This range is longer than any leash. InRange serves to rule out a target in another instance.
	return tx.InRange(mob, target, 1000*space.Metre) && tx.Position(target).Near(mind.Home, metres(b.Leash))
}

// nearestPrey returns the nearest enemy that the mob sees and can hunt, or 0.
func (m *Mobs) nearestPrey(tx *worldd.Tx, mob worldd.Entity, mind brain, b breed) (prey worldd.Entity) {
	at := tx.Position(mob)
	nearest := metres(b.Sight)
	for other := range tx.Near(at, nearest) {
		distance := tx.Position(other).Sub(at).Length()
		if distance < nearest && m.canHunt(tx, mob, other, mind, b) && combat.Sees(tx, mob, other) {
			prey = other
			nearest = distance
		}
	}
	return prey
}

// nextPrey returns another foe for a mob that has lost its prey, or 0. If the mob simply went home, one player could
// heal a mob that others are fighting, by running away.
//
// If the last prey was unreachable, the next must be reachable in a straight line. Otherwise two players on a rock
// could keep the mob from ever going home.
func (m *Mobs) nextPrey(tx *worldd.Tx, mob worldd.Entity, mind brain, b breed) worldd.Entity {
	// A hunt for prey that can still be hunted has ended only because there was no path.
	wasUnreachable := m.canHunt(tx, mob, mind.Prey, mind, b)
	for _, foe := range mind.Foes {
		if foe == mind.Prey || !m.canHunt(tx, mob, foe, mind, b) {
			continue
		}
		if !wasUnreachable || canWalkStraight(groundOf(tx), tx.Position(mob), tx.Position(foe)) {
			return foe
		}
	}
	return 0
}

// hunt attacks the mob's prey, or walks toward it. It reports whether the hunt goes on.
func (m *Mobs) hunt(tx *worldd.Tx, mob worldd.Entity, mind *brain, b breed) bool {
	if !m.canHunt(tx, mob, mind.Prey, *mind, b) {
		return false
	}
	ability, _ := m.combat.Ability(tx, b.Ability)
	if !canStrike(tx, mob, mind.Prey, ability) {
		return b.Speed > 0 && walkToward(tx, mob, mind, tx.Position(mind.Prey))
	}

	if isMoving(tx, mob) {
		tx.WalkTo(mob, tx.Position(mob)) // stops it
	}
	order := combat.Order{Ability: b.Ability}
	if ability.Range > 0 {
		order.Target = mind.Prey
	}
	// If the ability is not ready, the mob tries again at its next thought. Without mana it could never answer again, so
	// it goes home, where its mana returns.
	refusal, isRefusal := errors.AsType[*worldd.Refusal](m.combat.Begin(tx, mob, order))
	return !isRefusal || refusal.GameCode != "no_mana"
}

// canStrike reports whether a mob's ability reaches a target from where the mob stands.
func canStrike(tx *worldd.Tx, mob, target worldd.Entity, ability combat.Ability) bool {
	return tx.InRange(mob, target, ability.Reach()) && combat.Sees(tx, mob, target)
}

func isMoving(tx *worldd.Tx, mob worldd.Entity) bool { return tx.Velocity(mob) != space.Vec{} }

// walkToward sends a mob along a path to a goal, and reports whether there is a path. It searches again only when the
// mob has stopped, or the goal has moved.
func walkToward(tx *worldd.Tx, mob worldd.Entity, mind *brain, goal space.Vec) bool {
	if isMoving(tx, mob) && goal.Near(mind.Goal, space.Metre) {
		return true
	}
	next, found := waypoint(groundOf(tx), tx.Position(mob), goal)
	mind.Goal = goal
	tx.WalkTo(mob, next)
	return found
}
