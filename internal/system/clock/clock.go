// Package clock gives a node a time that the system's clock cannot make jump.
//
// A Clock is set once and then advances with the monotonic clock. Adjust slews it toward the system's time if that is
// near, and otherwise leaves it alone. It never goes back, except by Set.
package clock

import (
	"sync"
	"sync/atomic"
	"time"
)

const (
	// MaxSlew is the greatest difference from the system's time that a clock makes up by itself.
	MaxSlew = 15 * time.Minute
	// While it slews, a clock runs fast or slow by one part in slewShare.
	slewShare = 10
)

// Clock is safe for concurrent use.
type Clock struct {
	systemError func() time.Duration

	mu        sync.Mutex // held to replace the course
	course    atomic.Pointer[course]
	suspended time.Duration
}

// course says how the clock advances from one moment on.
type course struct {
	began time.Time // only its monotonic reading is used
	at    time.Time // what the clock read then
	// slew is made up from then on, at the fixed rate.
	slew time.Duration
}

func (c *course) read(monotonic time.Time) time.Time {
	elapsed := monotonic.Sub(c.began)
	most := elapsed / slewShare
	return c.at.Add(elapsed + min(max(c.slew, -most), most))
}

// New returns a clock that is set to the system's time. A test puts that wrong by a function, which is otherwise nil.
func New(systemError func() time.Duration) *Clock {
	c := &Clock{systemError: systemError, suspended: suspendedTime()}
	now := time.Now()
	c.course.Store(&course{began: now, at: c.systemAt(now)})
	return c
}

// System returns the system's time.
func (c *Clock) System() time.Time { return c.systemAt(time.Now()) }

// systemAt takes the system's time from the same reading as the monotonic one, so that no delay comes between them.
func (c *Clock) systemAt(now time.Time) time.Time {
	if c.systemError != nil {
		now = now.Add(c.systemError())
	}
	return now.Round(0)
}

// Now returns the clock's time. It has no monotonic reading.
func (c *Clock) Now() time.Time { return c.course.Load().read(time.Now()) }

// Set steps the clock to a time.
func (c *Clock) Set(to time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.course.Store(&course{began: time.Now(), at: to.Round(0)})
}

// Adjust compares the clock with the system's, and slews if they are near. It returns how far the system's is ahead.
func (c *Clock) Adjust() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	next := &course{began: time.Now()}
	next.at = c.course.Load().read(next.began)
	// Go's monotonic clock stands still while the machine sleeps. The two readings jitter, so a little is no sleep.
	if slept := suspendedTime() - c.suspended; slept > time.Second {
		next.at = next.at.Add(slept)
		c.suspended += slept
	}
	ahead := c.systemAt(next.began).Sub(next.at)
	if ahead.Abs() <= MaxSlew {
		next.slew = ahead
	}
	c.course.Store(next)
	return ahead
}
