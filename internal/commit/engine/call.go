package engine

import (
	"errors"
	"runtime"
	"time"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
)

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

// run is World.Run, and wakes the accounts that it needs.
func (c *call) run(reason, actor string, run func(*world.Txn) error) (err error) {
	for c.proceed() {
		c.open.buf, err = c.working.Run(reason, actor, stored{c.committed}, c.open.buf, run)
		asleep, is := errors.AsType[*world.Asleep](err)
		if !is {
			return err
		}
		if err := c.wake(asleep.Account, nil); err != nil {
			return err
		}
	}
	return ErrUnavailable
}

// Run commits a transaction that has no key. A refusal is its error, and is not recorded.
func (e *Epoch) Run(reason, actor string, run func(*sim.Sim, *world.Txn) error) error {
	c, open := e.enter()
	if !open {
		return ErrUnavailable
	}
	err := c.run(reason, actor, func(t *world.Txn) error { return run(e.game, t) })
	if commitErr := e.commit(); commitErr != nil {
		return commitErr
	}
	return err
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

// RunEach commits one of the server's own transactions for each of the accounts. They share a wait for the log.
func (e *Epoch) RunEach(reason string, accounts []string, run func(*world.Txn, string) error) error {
	if len(accounts) == 0 {
		return nil
	}
	return e.own(len(accounts), func(i int, cold world.Cold) (err error) {
		e.open.buf, err = e.working.Run(reason, "worldd", cold, e.open.buf, func(t *world.Txn) error { return run(t, accounts[i]) })
		return err
	})
}
