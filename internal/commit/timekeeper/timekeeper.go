// Package timekeeper keeps the world's time, which stamps transactions and decides when timers and tickets expire.
//
// The stamps never go back, except by a correction that the journal records. The world's time follows the system's
// clock only where a wrong clock cannot put wrong stamps into the journal.
package timekeeper

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/internal/commit/membership"
	"github.com/worlddb/worldd/internal/system/clock"
	"github.com/worlddb/worldd/replay"
)

const (
	alarmClock          = "clock"
	alarmClockCorrected = "clock_corrected"

	clockPoll = time.Second
	// trustWindow is how far the system's time may be from the start of the day that --trust-clock names.
	trustWindow = 48 * time.Hour
	// A world's clock that is ahead by less than obviousLead may be explained by a passing mistake of time zone, so it is
	// corrected only once the lead has lasted for leadPatience.
	obviousLead  = 48 * time.Hour
	leadPatience = 15 * time.Minute
)

var errClockCorrected = errors.New("the world's clock is being corrected")

// Config says how far the system's clock is trusted.
type Config struct {
	// Trusted is the day on which the operator vouches for the system's clock, or zero.
	Trusted time.Time
	// Stepped, if set, replaces the clock, for a test that moves the time by itself.
	Stepped func() time.Time
	// SystemError lets a test offset the system's clock.
	SystemError func() time.Duration
}

// Keeper keeps one node's copy of the world's clock.
type Keeper struct {
	*host.Host
	config Config
	group  *membership.Group
	clock  *clock.Clock
	// guessed is set while the clock runs on from the last stamp, because at the start the system's time was earlier than
	// that stamp.
	guessed atomic.Bool
	// differsSince is when the system's time moved far from the world's. It is nil while the two are close.
	differsSince atomic.Pointer[time.Time]
}

// New returns a keeper whose clock begins at the system's time.
func New(h *host.Host, group *membership.Group, config Config) *Keeper {
	return &Keeper{Host: h, config: config, group: group, clock: clock.New(config.SystemError)}
}

// Resume moves the clock up to the last stamp of the world that the node has recovered, if it is behind that stamp.
func (k *Keeper) Resume() {
	behind := k.resumeClock()
	k.guessed.Store(behind > clock.MaxSlew)
}

// SystemTime returns the time by the system's clock.
func (k *Keeper) SystemTime() time.Time { return k.clock.System() }

// FollowLeader takes the leader's time on a follower that has caught up. The last stamp serves for that, since it is
// never older than one heartbeat.
func (k *Keeper) FollowLeader() { k.followClock(k.lastStamp()) }

// Now returns the time by the world's clock.
func (k *Keeper) Now() time.Time {
	if k.config.Stepped != nil {
		return k.config.Stepped()
	}
	return k.clock.Now()
}

// lastStamp returns the time of the last committed batch.
func (k *Keeper) lastStamp() time.Time {
	at, _ := k.Committed.Position()
	return time.UnixMicro(at.TimeMicros)
}

// resumeClock moves the clock up to the journal's last stamp, if it is behind that stamp. It returns how far behind the
// clock was.
func (k *Keeper) resumeClock() time.Duration {
	last := k.lastStamp()
	behind := last.Sub(k.clock.Now())
	if behind > 0 {
		k.clock.Set(last)
	}
	return behind
}

// Run slews the clock towards the system's, until the node stops. While the node leads, Run also commits heartbeats,
// and ends the epoch when a correction is due, so that the next epoch makes it.
func (k *Keeper) Run() {
	for ok := true; ok; ok = k.Pause(clockPoll) {
		k.checkClock()
		e := k.Epoch()
		if e == nil {
			continue
		}
		if _, due := k.dueCorrection(); due {
			_ = e.Drain() // the epoch ends either way
			e.End(errClockCorrected)
		} else {
			k.Heartbeat(e)
		}
	}
}

// Heartbeat commits an empty batch if the world has been idle for replay.Heartbeat. A longer gap in the stamps
// therefore means downtime, or a jump of the clock.
func (k *Keeper) Heartbeat(e *engine.Epoch) {
	if k.config.Stepped == nil && k.Now().Sub(k.lastStamp()) >= replay.Heartbeat && !k.DiskFull.Load() {
		_ = e.Barrier() // the next poll tries again
	}
}

// checkClock slews the clock, and keeps an alarm raised while the system's time is too far away for that.
func (k *Keeper) checkClock() {
	ahead := k.clock.Adjust()
	if ahead > clock.MaxSlew && k.guessed.Load() {
		k.clock.Set(k.clock.System())
		ahead = 0
	}
	if ahead.Abs() <= clock.MaxSlew {
		k.guessed.Store(false)
		k.differsSince.Store(nil)
		k.Alarms.Clear(alarmClock)
		return
	}

	k.differsSince.CompareAndSwap(nil, new(time.Now()))
	system := k.clock.System().UTC()
	remedy := "restart the node; in a cluster, stop all nodes and then start them"
	if ahead < 0 {
		remedy = "restart the node, or in a cluster each node, with --trust-clock " + system.Format(time.DateOnly)
	}
	k.Alarms.Raise(alarmClock, fmt.Sprintf(
		"the system's clock says %s and the world's says %s, which the node keeps to. "+
			"Set the system's clock; or if that is right, %s",
		system.Format(time.RFC3339), k.Now().UTC().Format(time.RFC3339), remedy))
}

// followClock takes the cluster's time if this node's is far from it, so that a failover does not move the stamps.
func (k *Keeper) followClock(shared time.Time) {
	if k.config.Stepped == nil && k.clock.Now().Sub(shared).Abs() > clock.MaxSlew {
		k.clock.Set(shared)
	}
	k.guessed.Store(false)
}

// KnownTime returns the world's time to report to the other nodes, or zero if it is only a guess.
func (k *Keeper) KnownTime() time.Time {
	if k.guessed.Load() {
		return time.Time{}
	}
	return k.Now()
}
