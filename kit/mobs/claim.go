package mobs

import (
	"slices"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/combat"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/space"
)

// claimReach is how near an attacker must be to a mob's death to get the loot, unless the mob's leash is longer.
const claimReach = 30 * space.Metre

// maxSides bounds the sides whose damage a mob remembers.
const maxSides = 64

// share is the damage that one side of a contest has done to a mob since the mob was last home.
type share struct {
	Side   string
	Damage int64
	// Last struck last for the side. It can stand for a side whose players came too late to be among the mob's foes.
	Last worldd.Entity
}

// sideOf returns the side on which a fighter competes, or "".
func (m *Mobs) sideOf(tx *worldd.Tx, fighter worldd.Entity) string {
	if !tx.Alive(fighter) {
		return ""
	}
	if account, _ := tx.Owner(fighter); account != "" {
		return m.rules.SideOf(tx, account)
	}
	return ""
}

// tally adds a hit to the share of the attacker's side, if it has one.
func (m *Mobs) tally(tx *worldd.Tx, hit combat.Hit) {
	side := m.sideOf(tx, hit.By)
	if side == "" {
		return
	}
	shares, _ := m.shares.Get(tx, hit.Target)
	own := share{Side: side, Damage: -int64(hit.Change), Last: hit.By}
	if i := slices.IndexFunc(shares, func(s share) bool { return s.Side == side }); i >= 0 {
		own.Damage += shares[i].Damage
		shares[i] = own
	} else if len(shares) < maxSides {
		shares = append(shares, own)
	}
	m.shares.Set(tx, hit.Target, shares)
}

// claimant returns who gets a mob's loot, of the attackers that are still at the fight. That is the earliest of them.
// If sides compete, it is the earliest of the side that has done the most damage, so that one blow cannot take a kill
// from a rival.
func (m *Mobs) claimant(tx *worldd.Tx, fatal combat.Hit, foes []worldd.Entity) worldd.Entity {
	shares, _ := m.shares.Get(tx, fatal.Target)
	attackers := slices.Clone(foes)
	damage := map[string]int64{}
	for _, s := range shares {
		attackers = append(attackers, s.Last)
		damage[s.Side] = s.Damage
	}

	best := fatal.By
	most := int64(-1)
	for _, attacker := range attackers {
		if done := damage[m.sideOf(tx, attacker)]; done > most && m.isAtFight(tx, fatal, attacker) {
			best = attacker
			most = done
		}
	}
	return best
}

// isAtFight reports whether an attacker is there at a mob's death. A dead attacker counts only in the open world, since
// rising takes it out of an instance, and the loot would be nobody's.
func (m *Mobs) isAtFight(tx *worldd.Tx, fatal combat.Hit, attacker worldd.Entity) bool {
	if attacker == fatal.By {
		return true
	}
	reach := max(metres(m.breedOf(tx, fatal.Target).Leash), claimReach)
	isInstance := goods.MapOf(tx.ZoneOf(fatal.Target)) != ""
	return tx.InRange(fatal.Target, attacker, reach) && (!isInstance || m.rules.CheckEntityCanAct(tx, attacker) == nil)
}
