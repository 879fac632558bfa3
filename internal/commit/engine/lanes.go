package engine

import (
	"fmt"
	"runtime"
	"time"
)

// Lanes share the working world fairly among callers. A transaction's work is not known until it is done, so:
//
//   - A call begins in no lane, and may do quickWork there. Most calls need no more.
//   - A call that goes on takes turns of turnWork in the bulk lane.
//   - A transaction that passes its allowance is undone, and runs again in the next lane. The heavy lane has no
//     allowance.
//
// A lane has one holder at a time. So however many large calls there are, a small call finds at most two of them ahead
// of it at the lock.
const (
	quickWork = 256
	bulkWork  = 4096
	// maxLaneWait is how long one call waits for lanes in total. Its remaining requests then get errLaneBusy.
	maxLaneWait = 2 * time.Second
	// maxCooldown bounds the time for which the heavy lane stays empty after a transaction.
	maxCooldown = time.Second
)

var errLaneBusy = fmt.Errorf("%w (large transactions are taking turns): try again with the same key", ErrOverloaded)

// lane is a queue in front of the epoch's lock.
type lane struct {
	allowance int // the most work that one transaction may do
	// free has a value while nobody holds the lane.
	free chan cooldown
}

// cooldown is what the next holder of a lane must wait for: a time, and the acceptance of a batch if that is set.
type cooldown struct {
	until time.Time
	batch *batch
}

func newLane(allowance int) *lane {
	l := &lane{allowance: allowance, free: make(chan cooldown, 1)}
	l.free <- cooldown{}
	return l
}

// allowance returns the work that the call's next transaction may do.
func (c *call) allowance() int {
	if c.lane == nil {
		return quickWork
	}
	return c.lane.allowance
}

// nextLane returns the lane for a transaction that has passed its allowance.
func (c *call) nextLane() *lane {
	if c.lane == nil {
		return c.bulkLane
	}
	return c.heavyLane
}

// takeTurn waits until the call may run a transaction. needed is the lane that the transaction is known to need, or
// nil.
func (c *call) takeTurn(needed *lane) error {
	done := c.working.Work() - c.turnStart
	switch {
	case needed != nil && needed == c.lane:
		return nil
	case needed != nil:
		return c.queueFor(needed)
	case done >= turnWork:
		return c.queueFor(c.bulkLane)
	case c.lane != nil || done < quickWork:
		return nil
	}
	select {
	case <-c.bulkLane.free: // nobody waits there, so the call's first turn goes on
		c.lane = c.bulkLane
		return nil
	default:
		return c.queueFor(c.bulkLane)
	}
}

// queueFor gives up the call's lane and the lock, waits for lane l, and takes the lock again. The call holds the lock
// afterwards even if there is an error.
func (c *call) queueFor(l *lane) error {
	c.leaveLane()
	c.flushIfIdle()
	c.mu.Unlock()

	began := time.Now()
	err := c.acquire(l)
	c.spent.waited += time.Since(began)
	runtime.Gosched() // or the call would take the lock back before a waiter has woken

	c.mu.Lock()
	c.turnStart = c.working.Work()
	if err == nil {
		c.lane = l
		c.laneSince = time.Now()
	}
	return err
}

// acquire takes a lane once it is free and has cooled down. The caller does not hold the lock.
func (c *call) acquire(l *lane) error {
	select {
	case pending := <-l.free:
		c.waitOut(pending)
		return nil
	default:
	}

	var timeout <-chan time.Time
	if !c.spent.mustFinish {
		timeout = time.After(maxLaneWait - c.spent.waited)
	}
	select {
	case pending := <-l.free:
		c.waitOut(pending)
		return nil
	case <-timeout:
		return errLaneBusy
	case <-c.ended:
		return ErrUnavailable
	}
}

// waitOut waits until a cooldown is over.
func (c *call) waitOut(pending cooldown) {
	if pending.batch != nil {
		select {
		case <-pending.batch.accepted:
		case <-c.ended:
		}
	}
	time.Sleep(time.Until(pending.until))
}

// leaveLane gives up the call's lane, if it has one. The heavy lane then cools down for as long as it was held, and
// until its transaction is committed. So heavy work gets at most half of the time, and has at most one transaction in
// the log's queue.
func (c *call) leaveLane() {
	switch c.lane {
	case nil:
		return
	case c.heavyLane:
		c.flushIfIdle()
		held := time.Since(c.laneSince)
		c.lane.free <- cooldown{until: time.Now().Add(min(held, maxCooldown)), batch: c.newest()}
	default:
		c.lane.free <- cooldown{}
	}
	c.lane = nil
}
