package combat

import "github.com/worlddb/worldd"

// IsInFight reports whether a living player has done or taken damage within the last few seconds, as the setting fight
// says. Such a player cannot travel, and stays in the world if it logs out.
func (c *Combat) IsInFight(tx *worldd.Tx, player worldd.Entity) bool {
	ends, _ := c.fightEnds.Get(tx, player)
	return tx.Tick() < ends
}

// prolongFight notes that a fighter has done or taken damage. Only a player's fights are recorded.
func (c *Combat) prolongFight(tx *worldd.Tx, fighter worldd.Entity) {
	if isPlayer(tx, fighter) {
		c.fightEnds.Set(tx, fighter, tickAfter(tx, c.settings.Get(tx).Fight))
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
