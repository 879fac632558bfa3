package combat

import "github.com/worlddb/worldd"

// IsInFight reports whether a living player has done or taken damage within the last few seconds, as the setting fight
// says, or has healed an ally who has. Such a player cannot travel, and stays in the world if it logs out.
func (c *Combat) IsInFight(tx *worldd.Tx, player worldd.Entity) bool {
	ends, _ := c.fightEnds.Get(tx, player)
	return tx.Tick() < ends
}

// prolongFight notes that a fighter has done or taken damage. Only the fights of players and their allies are recorded.
func (c *Combat) prolongFight(tx *worldd.Tx, fighter worldd.Entity) {
	if vitals, _ := c.Vitals.Get(tx, fighter); vitals.Team == Players || isPlayer(tx, fighter) {
		c.fightEnds.Set(tx, fighter, tickAfter(tx, c.settings.Get(tx).Fight))
	}
}

// shareFight puts a healer into its patient's fight. It adds no time, or healing alone could keep a fight going.
func (c *Combat) shareFight(tx *worldd.Tx, healer, patient worldd.Entity) {
	own, _ := c.fightEnds.Get(tx, healer)
	if ends, _ := c.fightEnds.Get(tx, patient); ends > max(own, tx.Tick()) && isPlayer(tx, healer) {
		c.fightEnds.Set(tx, healer, ends)
	}
}

// checkIsAtPeace refuses a player that is in a fight as "in_fight".
func (c *Combat) checkIsAtPeace(tx *worldd.Tx, player worldd.Entity) error {
	if c.IsInFight(tx, player) {
		return worldd.Refuse("in_fight", "you cannot leave in the middle of a fight")
	}
	return nil
}

func isPlayer(tx *worldd.Tx, e worldd.Entity) bool {
	if !tx.Alive(e) {
		return false
	}
	account, _ := tx.Owner(e)
	return account != ""
}
