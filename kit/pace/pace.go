// Package pace limits how often a character can do something that costs it nothing, but costs the world or other
// players.
package pace

import (
	"time"

	"github.com/worlddb/worldd"
)

// Credit is a rate limit for each character. It is measured in time: commands spend it, and a second of it comes back
// each second.
type Credit struct {
	// burst is the most credit that a character can have.
	burst time.Duration
	// fullAt is when the character will have all its credit again, in Unix milliseconds.
	fullAt worldd.Component[int64]
}

// New declares a rate limit, which is stored in a component of the given name.
func New(g *worldd.Game, name string, burst time.Duration) Credit {
	return Credit{burst: burst, fullAt: worldd.NewComponent[int64](g, name, worldd.ServerOnly)}
}

// Spend takes cost from the credit of the handler's player. If too little is left, it returns the refusal "too_fast". A
// service that calls for an account that is not in the world pays nothing.
func (c Credit) Spend(tx *worldd.Tx, cost time.Duration) error {
	if tx.Account() == "" || tx.PlayerOf(tx.Account()) == 0 {
		return nil
	}
	now := tx.Now().UnixMilli()
	fullAt, _ := c.fullAt.Get(tx, tx.Player())
	limit := now + c.burst.Milliseconds()
	// A time beyond the limit means that the clock has been set back since it was stored.
	if fullAt < now || fullAt > limit {
		fullAt = now
	}
	fullAt += cost.Milliseconds()
	if fullAt > limit {
		return worldd.Refuse("too_fast", "wait a moment")
	}
	c.fullAt.Set(tx, tx.Player(), fullAt)
	return nil
}
