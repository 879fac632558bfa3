package engine

import (
	"fmt"
	"runtime"
	"time"
)

// Callers share the working world by the work that they ask for, which is not known until it is done:
//
//   - A call begins in no lane, and may do quickWork there. Most calls need no more.
//   - A call that goes on takes turns of turnWork in the bulk lane.
//   - A transaction that passes its allowance is undone, and runs again in the next lane. The heavy lane has no allowance.
//
// A lane has one holder. So however many large calls there are, a small one finds at most two of them before it at the lock.
const (
	quickWork = 256
	bulkWork  = 4096
	// maxLaneWait is how long one call waits for lanes in all. Its other transactions are then told to come again.
	maxLaneWait = 2 * time.Second
	// maxRest bounds the time for which the heavy lane stays empty after a transaction.
	maxRest = time.Second
)

var errLaneBusy = fmt.Errorf("%w (large transactions are taking turns): try again with the same key", ErrOverloaded)

// lane is a queue before the epoch's lock.
type lane struct {
	allowance int // the work of one transaction
	// free has a value while nobody holds the lane.
	free chan rest
}

// rest is what the next holder of a lane must wait for.
type rest struct {
	until time.Time
	batch *batch
}

func newLane(allowance int) *lane {
	l := &lane{allowance: allowance, free: make(chan rest, 1)}
	l.free <- rest{}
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

// takeTurn waits until the call may run a transaction. Needed is the lane that this is known to need, or nil.
func (c *call) takeTurn(needed *lane) error {
	done := c.working.Work() - c.turn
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

// queueFor lets go of the lock and of the call's lane, and takes another lane and the lock.
func (c *call) queueFor(l *lane) error {
	c.leaveLane()
	c.flushIfIdle()
	c.mu.Unlock()
	began := time.Now()
	err := c.await(l)
	c.spent.waited += time.Since(began)
	runtime.Gosched() // or the call would take the lock back before a waiter has woken
	c.mu.Lock()
	c.turn = c.working.Work()
	if err == nil {
		c.lane = l
		c.laneSince = time.Now()
	}
	return err
}

func (c *call) await(l *lane) error {
	select {
	case r := <-l.free:
		c.observe(r)
		return nil
	default:
	}
	var timeout <-chan time.Time
	if !c.spent.mustFinish {
		timeout = time.After(maxLaneWait - c.spent.waited)
	}
	select {
	case r := <-l.free:
		c.observe(r)
		return nil
	case <-timeout:
		return errLaneBusy
	case <-c.ended:
		return ErrUnavailable
	}
}

func (c *call) observe(r rest) {
	if r.batch != nil {
		select {
		case <-r.batch.accepted:
		case <-c.ended:
		}
	}
	time.Sleep(time.Until(r.until))
}

// leaveLane gives up the call's lane, if it has one. The heavy lane then rests for as long as it was held, and until
// its transaction is committed. So heavy work has at most half of the time, and one transaction in the log's queue.
func (c *call) leaveLane() {
	switch c.lane {
	case nil:
		return
	case c.heavyLane:
		c.flushIfIdle()
		held := time.Since(c.laneSince)
		c.lane.free <- rest{until: time.Now().Add(min(held, maxRest)), batch: c.newest()}
	default:
		c.lane.free <- rest{}
	}
	c.lane = nil
}
