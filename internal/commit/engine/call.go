package engine

import (
	"errors"
	"runtime"
	"time"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
)

// serverActor is the actor of the transactions that the server makes by itself.
const serverActor = "worldd"

// call is the state of one caller inside the epoch. It holds the epoch's lock from enter to commit, but lets go of it
// whenever it waits.
type call struct {
	*Epoch
	// turnStart is the working world's count of work when the call's present turn began.
	turnStart int
	spent     spending
	// lane is the lane that the call holds, or nil. laneSince is when it took that lane.
	lane      *lane
	laneSince time.Time

	// firstWake is when the call began to wake accounts.
	firstWake time.Time
	// blobs has the result of the last fetch from the vault.
	blobs map[world.BlobSum][]byte
	// fetchErr is the error of that fetch. Once it is set, the call does not wait for the vault again.
	fetchErr error
}

// enter takes the lock and begins a call. It reports false, without the lock, if the epoch is draining or has ended.
func (e *Epoch) enter() (call, bool) {
	e.mu.Lock()
	if e.draining || e.Cause() != nil {
		e.mu.Unlock()
		return call{}, false
	}
	return call{Epoch: e, turnStart: e.working.Work()}, true
}

// proceed yields to the other callers if the call's turn is over, and to the tick if that is waiting. It reports
// whether a transaction can then be added to the open batch.
func (c *call) proceed() bool {
	if c.working.Work()-c.turnStart >= turnWork {
		c.mu.Unlock()
		runtime.Gosched()
		c.mu.Lock()
		c.turnStart = c.working.Work()
	}
	for c.tickWaits.Load() {
		c.progress.Wait()
	}
	return c.makeRoom() && !c.draining
}

// run executes a transaction that has no key. If that meets a sleeper, run wakes the account and tries again.
func (c *call) run(reason, actor string, run func(*world.Txn) error) (err error) {
	for c.proceed() {
		c.open.buf, err = c.working.Run(reason, actor, storedRows{c.committed}, c.open.buf, run)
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

// Run commits a transaction that has no key. A refusal is returned as the error, and is not recorded.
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

// runInternal calls execute n times, each for one of the server's own transactions, and commits them together. It stops
// at the first error.
func (e *Epoch) runInternal(n int, execute func(i int, cold world.Cold) error) error {
	c, open := e.enter()
	if !open {
		return ErrUnavailable
	}
	var err error
	for i := 0; i < n && err == nil; i++ {
		if c.proceed() {
			err = execute(i, storedRows{e.committed})
		} else {
			err = ErrUnavailable
		}
	}
	return errors.Join(err, e.commit())
}

// RunEach commits one of the server's own transactions for each of the accounts. They share a wait for the log.
func (e *Epoch) RunEach(reason string, accounts []string, run func(*world.Txn, string) error) error {
	if len(accounts) == 0 {
		return nil
	}
	return e.runInternal(len(accounts), func(i int, cold world.Cold) (err error) {
		e.open.buf, err = e.working.Run(reason, serverActor, cold, e.open.buf, func(t *world.Txn) error {
			return run(t, accounts[i])
		})
		return err
	})
}
