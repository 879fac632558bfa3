package replica

import (
	"math"
	"time"
)

const (
	// A clock runs up to slew faster or slower to meet its aim, and is set if that is over jumpMillis away.
	slew       = 0.1
	jumpMillis = 300
	// The least delayed packet of the last one to two sampleWindows tells the server's time.
	sampleWindow = time.Second
	// Nothing is extrapolated beyond coastMillis after the last packet.
	coastMillis = 3000
)

func millis(d time.Duration) Millis { return Millis(d) / Millis(time.Millisecond) }

// clock follows the game's time without a jolt.
type clock struct {
	setAt            time.Duration
	base, correction Millis
}

func (c *clock) at(now time.Duration) Millis {
	passed := millis(now - c.setAt)
	return c.base + passed + min(max(c.correction, -slew*max(passed, 0)), slew*max(passed, 0))
}

func (c *clock) aim(now time.Duration, target Millis, jump bool) {
	current := c.at(now)
	*c = (clock{now, current, target - current})
	if jump || math.Abs(c.correction) > jumpMillis {
		*c = clock{now, target, 0}
	}
}

// clocks are the times at which a client draws: others a little in the past, and itself where its inputs will have taken it.
type clocks struct {
	delay       time.Duration
	others, own clock
	// offsets are the highest of the game's time less the local one, in this window and the last.
	offsets     [2]Millis
	windowAt    time.Duration
	newest      Millis
	known, late bool
}

func (c *clocks) observe(tickMillis int64, now, lead time.Duration) {
	c.newest = Millis(tickMillis)
	offset := c.newest - millis(now)
	// One late packet was delayed. Two mean that the game's clock has stood still, as in a failover.
	wasLate := c.late
	c.late = offset < max(c.offsets[0], c.offsets[1])-jumpMillis/2
	switch {
	case !c.known || c.late && wasLate || now-c.windowAt > 3*sampleWindow:
		c.offsets = [2]Millis{offset, offset}
		c.windowAt = now
		c.late = false
	case now-c.windowAt > sampleWindow:
		c.offsets = [2]Millis{offset, c.offsets[0]}
		c.windowAt = now
	default:
		c.offsets[0] = max(c.offsets[0], offset)
	}
	server := c.ServerTime(now)
	c.others.aim(now, server-millis(c.delay), !c.known)
	c.own.aim(now, server+millis(lead), !c.known)
	c.known = true
}

// ServerTime returns the time of the tick that could be arriving now.
func (c *clocks) ServerTime(now time.Duration) Millis {
	return millis(now) + max(c.offsets[0], c.offsets[1])
}

// OthersTime returns the time at which other entities are drawn.
func (c *clocks) OthersTime(now time.Duration) Millis {
	return min(c.others.at(now), c.newest+coastMillis)
}

// OwnTime returns the time at which the player is drawn.
func (c *clocks) OwnTime(now time.Duration) Millis { return min(c.own.at(now), c.newest+coastMillis) }
