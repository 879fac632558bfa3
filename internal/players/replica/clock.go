package replica

import (
	"math"
	"time"
)

const (
	// A clock runs faster or slower by up to the fraction slew to meet its target. It jumps to a target that is more
	// than jumpMillis away.
	slew       = 0.1
	jumpMillis = 300
	// The least delayed packet of the last one to two sampleWindows tells the server's time.
	sampleWindow = time.Second
	// Nothing is extrapolated beyond coastMillis after the last packet.
	coastMillis = 3000
)

func millis(d time.Duration) Millis { return Millis(d) / Millis(time.Millisecond) }

// clock follows the game's time smoothly. It read base at setAt, and works its correction in from then on.
type clock struct {
	setAt            time.Duration
	base, correction Millis
}

func (c *clock) at(now time.Duration) Millis {
	passed := millis(now - c.setAt)
	maxCorrection := slew * max(passed, 0)
	return c.base + passed + min(max(c.correction, -maxCorrection), maxCorrection)
}

// aim tells the clock what it should read. With jump it is set at once, however small the difference.
func (c *clock) aim(now time.Duration, target Millis, jump bool) {
	current := c.at(now)
	*c = clock{setAt: now, base: current, correction: target - current}
	if jump || math.Abs(c.correction) > jumpMillis {
		*c = clock{setAt: now, base: target}
	}
}

// clocks are the times at which a client draws: other entities a little in the past, and the player ahead, where its
// inputs will have taken it.
type clocks struct {
	delay       time.Duration
	others, own clock
	// offsets are the highest values of the game's time minus the local time, in this window and in the last.
	offsets  [2]Millis
	windowAt time.Duration
	newest   Millis // the time of the last packet's tick
	isSet    bool
	isLate   bool // the last packet came much later than the offsets predict
}

// observe adjusts the clocks to a packet that has just come. lead is the time that an input needs to reach the leader.
func (c *clocks) observe(tickMillis int64, now, lead time.Duration) {
	c.newest = Millis(tickMillis)
	offset := c.newest - millis(now)
	// One late packet was only delayed. Two mean that the game's clock has stood still, as in a failover.
	wasLate := c.isLate
	c.isLate = offset < max(c.offsets[0], c.offsets[1])-jumpMillis/2
	switch {
	case !c.isSet || c.isLate && wasLate || now-c.windowAt > 3*sampleWindow:
		c.offsets = [2]Millis{offset, offset}
		c.windowAt = now
		c.isLate = false
	case now-c.windowAt > sampleWindow:
		c.offsets = [2]Millis{offset, c.offsets[0]}
		c.windowAt = now
	default:
		c.offsets[0] = max(c.offsets[0], offset)
	}
	server := c.ServerTime(now)
	c.others.aim(now, server-millis(c.delay), !c.isSet)
	c.own.aim(now, server+millis(lead), !c.isSet)
	c.isSet = true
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

// shift moves the clocks by a time.
func (c *clocks) shift(by Millis) {
	c.others.base += by
	c.own.base += by
	c.offsets[0] += by
	c.offsets[1] += by
	c.newest += by
}
