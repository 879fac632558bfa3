package engine

import (
	"errors"
	"runtime"
	"time"

	"github.com/worlddb/worldd/world"
)

// maxWakeTime is how long one call may go on waking accounts. Its other transactions are told to come again.
const maxWakeTime = 2 * time.Second

// call is one caller's stay in the epoch, whose lock it holds.
type call struct {
	*Epoch
	turn  int // the working world's work at the start of its turn
	spent spending
	// lane is the one that it holds, or nil. It took that at laneSince.
	lane      *lane
	laneSince time.Time

	firstWake time.Time
	blobs     map[world.BlobSum][]byte
	fetchErr  error // after one, the call does not wait for the vault again
}

// enter takes the lock, unless the epoch takes no more.
func (e *Epoch) enter() (call, bool) {
	e.mu.Lock()
	if e.draining || e.Cause() != nil {
		e.mu.Unlock()
		return call{}, false
	}
	return call{Epoch: e, turn: e.working.Work()}, true
}

// proceed lets the tick and the other callers have their turn if it is due, and reports whether a transaction can be added.
func (c *call) proceed() bool {
	if c.working.Work()-c.turn >= turnWork {
		c.mu.Unlock()
		runtime.Gosched()
		c.mu.Lock()
		c.turn = c.working.Work()
	}
	for c.tickWaits.Load() {
		c.room.Wait()
	}
	return c.makeRoom() && !c.draining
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

// own commits n of the server's own transactions.
func (e *Epoch) own(n int, execute func(i int, cold world.Cold) error) error {
	c, open := e.enter()
	if !open {
		return ErrUnavailable
	}
	var err error
	for i := 0; i < n && err == nil; i++ {
		err = ErrUnavailable
		if c.proceed() {
			err = execute(i, stored{e.committed})
		}
	}
	return errors.Join(err, e.commit())
}

// Hibernate hibernates those of the accounts that have been idle since a seq. It returns,
// for each that does not exist or cannot hibernate, the reason.
func (e *Epoch) Hibernate(accounts []string, since uint64) (reasons []error, err error) {
	reasons = make([]error, len(accounts))
	return reasons, e.own(len(accounts), func(i int, cold world.Cold) (err error) {
		before := e.working.Seq()
		e.open.buf, err = e.working.ExecuteHibernate(accounts[i], since, cold, e.open.buf)
		e.metrics.Hibernations.Add(float64(e.working.Seq() - before))
		if errors.Is(err, world.ErrNotFound) || errors.Is(err, world.ErrStaysAwake) {
			reasons[i] = err
			err = nil
		}
		return err
	})
}

// DropBlobs makes the world let go of blobs that are durable in the vault.
func (e *Epoch) DropBlobs(sleepers []*world.Sleeper) error {
	return e.own(len(sleepers), func(i int, cold world.Cold) (err error) {
		e.open.buf, err = e.working.ExecuteVault(sleepers[i], cold, e.open.buf)
		return err
	})
}
