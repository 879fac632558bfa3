// Package clock gives a node a time that does not jump when the system's clock does.
//
// A Clock is set once and then advances with the monotonic clock. If the system's time is near, Adjust slews the
// Clock toward it: the Clock runs a little fast or slow until the two agree. A Clock never goes back, except by Set.
package clock

import (
	"sync"
	"sync/atomic"
	"time"
)

const (
	// MaxSlew is the greatest difference from the system's time that a clock makes up by itself.
	MaxSlew = 15 * time.Minute
	// A clock that is slewing runs fast or slow by one part in slewDivisor.
	slewDivisor = 10
	// minSuspension is how much the measure of suspended time must grow by to count. Less than that is only jitter.
	minSuspension = time.Second
)

// Clock is a node's source of time. It is safe for concurrent use.
type Clock struct {
	systemError func() time.Duration // see New

	mu         sync.Mutex // held to replace the trajectory
	trajectory atomic.Pointer[trajectory]
	suspended  time.Duration // how much of suspendedTime has been accounted for
}

// trajectory says how the clock advances from one moment on. It never changes once it is in use.
type trajectory struct {
	start      time.Time     // only its monotonic reading is used
	startValue time.Time     // what the clock read at start
	slew       time.Duration // the difference that is made up from then on, at the fixed rate
}

func (t *trajectory) read(monotonic time.Time) time.Time {
	elapsed := monotonic.Sub(t.start)
	limit := elapsed / slewDivisor
	slewed := min(max(t.slew, -limit), limit)
	return t.startValue.Add(elapsed + slewed)
}

// New returns a clock that is set to the system's time. Tests pass systemError, whose result is added to every reading
// of the system's time. Other callers pass nil.
func New(systemError func() time.Duration) *Clock {
	c := &Clock{systemError: systemError, suspended: suspendedTime()}
	now := time.Now()
	c.trajectory.Store(&trajectory{start: now, startValue: c.systemAt(now)})
	return c
}

// System returns the system's time.
func (c *Clock) System() time.Time { return c.systemAt(time.Now()) }

// systemAt returns the system's time from a result of time.Now. The caller takes the monotonic time from the same
// result, so no delay comes between the two.
func (c *Clock) systemAt(now time.Time) time.Time {
	if c.systemError != nil {
		now = now.Add(c.systemError())
	}
	return now.Round(0)
}

// Now returns the clock's time. It has no monotonic reading.
func (c *Clock) Now() time.Time { return c.trajectory.Load().read(time.Now()) }

// Set steps the clock to a time.
func (c *Clock) Set(to time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.trajectory.Store(&trajectory{start: time.Now(), startValue: to.Round(0)})
}

// Adjust compares the clock with the system's clock, and slews toward it if they differ by at most MaxSlew. It returns
// how far the system's clock is ahead.
func (c *Clock) Adjust() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	next := &trajectory{start: time.Now()}
	next.startValue = c.trajectory.Load().read(next.start)
	// Go's monotonic clock stands still while the machine is suspended, so that time is added here.
	if slept := suspendedTime() - c.suspended; slept > minSuspension {
		next.startValue = next.startValue.Add(slept)
		c.suspended += slept
	}
	ahead := c.systemAt(next.start).Sub(next.startValue)
	if ahead.Abs() <= MaxSlew {
		next.slew = ahead
	}
	c.trajectory.Store(next)
	return ahead
}
