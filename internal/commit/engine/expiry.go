package engine

import (
	"errors"
	"fmt"
	"time"

	"github.com/worlddb/worldd/world"
)

const (
	// holdsPerCommit is how many holds expire before their commit is awaited.
	holdsPerCommit = 1000
	// holdRetryDelay is the pause before the holds that could not expire are tried again.
	holdRetryDelay = 5 * time.Second
)

// stuckHolds lets expiry pass the holds whose accounts cannot be woken now, so that they do not hold up the others.
type stuckHolds struct {
	last    *world.LiveHold // the last hold that has failed to expire, or nil
	retryAt time.Time
}

// expireHolds gives back the goods of up to holdsPerCommit holds that have expired.
// It reports whether it stopped with more to do.
func (c *call) expireHolds() (more bool, err error) {
	if c.working.IsDisabled(world.AllTimers) {
		return false, nil
	}
	now := c.now()
	stuck := &c.stuckHolds
	if stuck.retryAt.Sub(now).Abs() > holdRetryDelay || !now.Before(stuck.retryAt) {
		stuck.last = nil
	}
	for range holdsPerCommit {
		hold, found := c.working.NextExpiredHold(now.UnixMicro(), stuck.last)
		if !found {
			return false, nil
		}
		cause := c.run("hold", serverActor, func(t *world.Txn) error { return t.Expire(hold) })
		switch {
		case errors.Is(cause, ErrUnavailable):
			return false, cause
		case errors.Is(cause, ErrOverloaded):
			return true, nil
		case cause != nil:
			c.game.ReportError("expiry of holds", fmt.Errorf("%s: %w", hold.Container(), cause))
			stuck.last = &hold
			stuck.retryAt = c.now().Add(holdRetryDelay)
		}
	}
	return true, nil
}

// forgetOldKeys forgets the oldest day of dated keys, once the world has run for a whole window since that day.
// Time in which it did not run is left out. So a clock that is far ahead cannot raise the floor, which never falls, to
// the dates that callers are using.
func (c *call) forgetOldKeys() error {
	end, found := c.working.OldestKeyDayEnd()
	window := c.working.KeyWindow()
	now := c.now()
	if !found || now.Sub(end) < window || c.working.IsDisabled(world.AllTimers) {
		return nil
	}
	if at, _ := c.committed.Position(); at.RunningSince(end.UnixMicro(), now) < window {
		return nil
	}
	return c.run("keys", serverActor, func(t *world.Txn) error { return t.ForgetKeys(end) })
}
