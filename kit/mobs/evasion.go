package mobs

import (
	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/space"
)

// wakingDistance is how near a player must be to a mob in another zone for that zone to be surely awake.
const wakingDistance = 64 * space.Metre

// evasion returns why a mob takes no harm from an attacker, or "" if it does. A mob can be harmed only by an attacker
// that it could strike back, so that there is no kill without risk.
func (m *Mobs) evasion(tx *worldd.Tx, by, mob worldd.Entity) string {
	mind, isMob := m.brain.Get(tx, mob)
	if !isMob {
		return ""
	}
	b := m.breedOf(tx, mob)
	mayBeAsleep := tx.ZoneOf(mob) != tx.ZoneOf(by) && !tx.InRange(mob, by, wakingDistance)
	switch {
	case mind.Returning:
		return "it is on its way home"
	case mayBeAsleep || !m.canHunt(tx, mob, by, mind, b):
		return "you are too far from its home"
	case !m.canReach(tx, mob, by, b):
		return "it cannot reach you"
	}
	return ""
}

// canReach reports whether a mob can strike a target from where it stands, or can walk to the target.
func (m *Mobs) canReach(tx *worldd.Tx, mob, target worldd.Entity, b breed) bool {
	if ability, _ := m.combat.Ability(tx, b.Ability); canStrike(tx, mob, target, ability) {
		return true
	}
	if b.Speed == 0 {
		return false
	}
	_, found := waypoint(groundOf(tx), tx.Position(mob), tx.Position(target))
	return found
}
