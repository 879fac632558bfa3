package engine

import (
	"slices"
	"time"

	"github.com/worlddb/worldd/world"
)

// maxWakeTime is how long one call may go on waking accounts. Its requests that still need a wake then get
// ErrOverloaded.
const maxWakeTime = 2 * time.Second

// wakeAll wakes a sleeper, and also every other account that the first request names. Otherwise that request would run
// again for each of them.
func (c *call) wakeAll(sleeper string, requests []world.Request) error {
	for _, account := range slices.AppendSeq([]string{sleeper}, requests[0].Accounts()) {
		if err := c.wake(account, requests); err != nil {
			return err
		}
	}
	return nil
}

// wake wakes an account if it is hibernated. If its blob must be fetched, the blobs for the given requests are fetched
// along with it.
func (c *call) wake(account string, requests []world.Request) error {
	if c.firstWake.IsZero() {
		c.firstWake = time.Now()
	}
	// The lock is released at times, and the account may meanwhile wake, or wake and hibernate again.
	for c.proceed() {
		s, err := c.working.FindSleeper(storedRows{c.committed}, account)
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

		c.fetchAhead(s, requests)
		if c.fetchErr == nil && s.Blob == nil {
			return s.Check()
		}
	}
	return ErrUnavailable
}

// fetchAhead fetches a sleeper's blob, together with the blobs that the next requests will need.
// It releases the lock while it waits.
func (c *call) fetchAhead(first *world.Sleeper, requests []world.Request) {
	var notAwake []string
	for i := 0; i < min(len(requests), world.PageSleepers) && len(notAwake) < world.PageSleepers; i++ {
		for account := range requests[i].Accounts() {
			if account != first.Account && !c.working.IsAwake(account) {
				notAwake = append(notAwake, account)
			}
		}
	}
	c.fetchWith(first, notAwake)
}

// fetchWith fetches a sleeper's blob, together with those of other accounts that are in the vault.
// It releases the lock while it waits.
func (c *call) fetchWith(first *world.Sleeper, others []string) {
	c.leaveLane()
	c.flushIfIdle()
	c.mu.Unlock()
	defer c.mu.Lock()

	sleepers := []*world.Sleeper{first}
	bytes := first.Size
	for i := 0; i < len(others) && bytes < world.PageBytes; i++ {
		// Fetching ahead is only a guess, so an error can wait until the account's own turn.
		if s, _ := world.LookupSleeper(c.committed, others[i]); s != nil && s.Vaulted {
			sleepers = append(sleepers, s)
			bytes += s.Size
		}
	}

	c.fetchErr = c.committed.fetchBlobs(sleepers)
	c.blobs = map[world.BlobSum][]byte{}
	for _, s := range sleepers {
		c.blobs[s.Sum] = s.Blob
	}
}
