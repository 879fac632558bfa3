// Package timekeeper keeps the world's time, which stamps transactions and judges timers and tickets.
//
// The stamps never go back, but by a correction that the journal records. The world's time follows the system's clock
// only where a wrong clock cannot poison the journal.
package timekeeper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd/internal/commit/cluster"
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
	// trustWindow is how far from the start of the day that --trust-clock names the system's time may be.
	trustWindow = 48 * time.Hour
	// A lead of under plainLead may be a passing mistake of time zone, so it is corrected only once it has lasted leadPatience.
	plainLead    = 48 * time.Hour
	leadPatience = 15 * time.Minute
)

var errClockCorrected = errors.New("the world's clock is being corrected")

// Config says how far the system's clock is believed.
type Config struct {
	// Trusted is the day on which the operator vouches for the system's clock, or zero.
	Trusted time.Time
	// Stepped, if set, replaces the clock, for a test that moves the time by itself.
	Stepped func() time.Time
	// SystemError lets a test put the system's clock wrong.
	SystemError func() time.Duration
}

// Keeper is one node's clock.
type Keeper struct {
	*host.Host
	config Config
	group  *membership.Group
	clock  *clock.Clock
	// guessed is set while the clock runs on from the last stamp, because the system's time was before that at the start.
	guessed atomic.Bool
	// differsSince is when the system's time moved far from the clock's, or nil while it is near.
	differsSince atomic.Pointer[time.Time]
}

// New returns a clock that begins at the system's time.
func New(h *host.Host, group *membership.Group, config Config) *Keeper {
	return &Keeper{Host: h, config: config, group: group, clock: clock.New(config.SystemError)}
}

// Resume makes the clock go on from the last stamp of the world that the node has recovered.
func (k *Keeper) Resume() { k.guessed.Store(k.resumeClock() > clock.MaxSlew) }

// SystemTime returns the time by the system's clock.
func (k *Keeper) SystemTime() time.Time { return k.clock.System() }

// FollowLeader is for a follower that has caught up. A leader's last stamp is never older than a heartbeat.
func (k *Keeper) FollowLeader() { k.followClock(k.lastStamp()) }

// Now returns the time by the world's clock, which stamps transactions and judges timers and tickets.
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

// resumeClock keeps time going forward from the journal's last stamp, if the clock is before that.
// It returns by how much it was.
func (k *Keeper) resumeClock() time.Duration {
	last := k.lastStamp()
	behind := last.Sub(k.clock.Now())
	if behind > 0 {
		k.clock.Set(last)
	}
	return behind
}

// Run slews the clock, and keeps the gaps between stamps short while this node leads.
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

// Heartbeat commits an empty batch in a quiet world. A longer gap in the stamps then is downtime, or a jump of the clock.
func (k *Keeper) Heartbeat(e *engine.Epoch) {
	if k.config.Stepped == nil && k.Now().Sub(k.lastStamp()) >= replay.Heartbeat && !k.DiskFull.Load() {
		_ = e.Barrier() // the next poll tries again
	}
}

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
	k.Alarms.Raise(alarmClock, fmt.Sprintf("the system's clock says %s and the world's says %s, which the node keeps to. Set the system's clock; or if that is right, %s",
		system.Format(time.RFC3339), k.Now().UTC().Format(time.RFC3339), remedy))
}

// dueCorrection returns the correction that brings a world's clock which is far ahead back to the system's time.
// Either a recent leap must explain the lead, or the operator must have vouched for the system's time.
func (k *Keeper) dueCorrection() (c replay.Correction, due bool) {
	system := k.clock.System()
	now := k.clock.Now()
	if k.config.Stepped != nil || now.Sub(system) <= clock.MaxSlew {
		return c, false
	}
	at, _ := k.Committed.Position()
	c, due = at.ExplainLead(now, system)
	if system.Sub(k.config.Trusted).Abs() < trustWindow {
		if !due {
			c = replay.Correction{AfterSeq: at.Seq, TimeMicros: system.UnixMicro()}
		}
		return c, true
	}
	since := k.differsSince.Load()
	hasLasted := since != nil && time.Since(*since) >= leadPatience
	return c, due && (hasLasted || now.Sub(system) >= plainLead) && !k.membersKeepWorldsTime()
}

// membersKeepWorldsTime reports whether the world's clock is right by the system's clocks of most members that answer.
func (k *Keeper) membersKeepWorldsTime() bool {
	answers := k.askMembersQuickly()
	agreeing := 0
	for _, a := range answers {
		if a.SystemTime.Sub(k.Now()).Abs() <= clock.MaxSlew {
			agreeing++
		}
	}
	return agreeing > len(answers)/2
}

// askMembersQuickly returns the hellos of the members that answer, this node among them. A single node has none.
func (k *Keeper) askMembersQuickly() (answers []cluster.Hello) {
	ctx, cancel := context.WithTimeout(k.Life, 2*k.group.ElectionTimeout())
	defer cancel()
	members, _ := k.group.Ask(ctx) // it fails only outside a cluster
	for _, m := range members {
		if m.Answer.Err == nil {
			answers = append(answers, m.Answer.Hello)
		}
	}
	return answers
}

// Settle comes before an epoch's first batch. It returns an error if the epoch must end.
func (k *Keeper) Settle(propose engine.Propose) error {
	if k.config.Stepped != nil {
		return nil
	}
	if k.group.Network() != nil && (k.guessed.Load() || k.Now().Sub(k.lastStamp()) > clock.MaxSlew) {
		k.adoptMembersClock()
	}
	k.resumeClock()
	c, due := k.dueCorrection()
	if !due {
		return nil
	}
	at, _ := k.Committed.Position()
	applied, err := propose(replay.EncodeCorrection(at.Epoch, c))()
	if err == nil && applied.Verdict == replay.Corrected {
		k.Alarms.RaiseEvent(alarmClockCorrected, fmt.Sprintf("the world's clock was ahead by %v, and has been set back to the system's; the times in its history have been corrected",
			time.UnixMicro(at.TimeMicros).Sub(time.UnixMicro(c.TimeMicros)).Round(time.Second)))
	}
	return cmp.Or(err, errClockCorrected)
}

// NoteCorrection sets the clock back on each node that applies a correction.
func (k *Keeper) NoteCorrection(at replay.Position) {
	corrected := time.UnixMicro(at.TimeMicros)
	system := k.clock.System()
	// A node that catches up applies old corrections too, when its clock needs none.
	if k.clock.Now().Sub(system) > clock.MaxSlew && system.After(corrected.Add(-clock.MaxSlew)) {
		k.clock.Set(system)
	}
}

// adoptMembersClock lets the other nodes outvote a clock that is about to make the stamps leap.
func (k *Keeper) adoptMembersClock() {
	var times []time.Time
	for _, a := range k.askMembersQuickly() {
		if !a.Time.IsZero() {
			times = append(times, a.Time)
		}
	}
	if len(times) == 0 {
		return
	}
	slices.SortFunc(times, time.Time.Compare)
	k.followClock(times[(len(times)-1)/2])
}

// followClock takes the cluster's time if this node's is far from it, so that a failover does not move the stamps.
func (k *Keeper) followClock(shared time.Time) {
	if k.config.Stepped == nil && k.clock.Now().Sub(shared).Abs() > clock.MaxSlew {
		k.clock.Set(shared)
	}
	k.guessed.Store(false)
}

// KnownTime returns the clock's time for the other nodes, or zero if that is a guess.
func (k *Keeper) KnownTime() time.Time {
	if k.guessed.Load() {
		return time.Time{}
	}
	return k.Now()
}
