package engine

import (
	"slices"
	"time"

	"github.com/worlddb/worldd/world"
)

// maxWakeTime is how long one call may go on waking accounts. Its other transactions are told to come again.
const maxWakeTime = 2 * time.Second

// wakeAll wakes a sleeper and the other accounts that the first request names, or that would run again for each.
func (c *call) wakeAll(sleeper string, requests []world.Request) error {
	for _, account := range slices.AppendSeq([]string{sleeper}, requests[0].Accounts()) {
		if err := c.wake(account, requests); err != nil {
			return err
		}
	}
	return nil
}

func (c *call) wake(account string, requests []world.Request) error {
	if c.firstWake.IsZero() {
		c.firstWake = time.Now()
	}
	// The lock is let go at times, and the account may then wake, or wake and sleep again.
	for c.proceed() {
		s, err := c.working.FindSleeper(stored{c.committed}, account)
		if s == nil || err != nil {
			return err
		}
		if s.Vaulted {
			s.Blob = c.blobs[s.Sum]
		}
		switch {
		case s.Blob == nil && c.fetchErr != nil:
			return outOfReach(s, c.fetchErr)
		case c.fetchErr == nil && time.Since(c.firstWake) > maxWakeTime:
			return ErrOverloaded
		case s.Blob != nil:
			c.open.buf, err = c.working.ExecuteWake(s, c.open.buf)
			if err == nil {
				c.metrics.Wakes.Inc()
			}
			return err
		}
		c.fetch(s, requests)
		if c.fetchErr == nil && s.Blob == nil {
			return s.Check()
		}
	}
	return ErrUnavailable
}

// fetch gets a sleeper's blob, and with it those that the next requests will need. It lets go of the lock meanwhile.
func (c *call) fetch(first *world.Sleeper, requests []world.Request) {
	var away []string
	for i := 0; i < min(len(requests), world.PageSleepers) && len(away) < world.PageSleepers; i++ {
		for account := range requests[i].Accounts() {
			if account != first.Account && !c.working.IsAwake(account) {
				away = append(away, account)
			}
		}
	}
	c.leaveLane()
	c.flushIfIdle()
	c.mu.Unlock()
	defer c.mu.Lock()
	wanted := []*world.Sleeper{first}
	for i, bytes := 0, first.Size; i < len(away) && bytes < world.PageBytes; i++ {
		// This is a guess, so an error can wait until the account's turn.
		if s, _ := world.LookupSleeper(c.committed, away[i]); s != nil && s.Vaulted {
			wanted = append(wanted, s)
			bytes = bytes + s.Size
		}
	}
	c.fetchErr = c.committed.fetch(wanted)
	c.blobs = map[world.BlobSum][]byte{}
	for _, s := range wanted {
		c.blobs[s.Sum] = s.Blob
	}
}
