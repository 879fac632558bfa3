package node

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
	"github.com/worlddb/worldd/internal/system/clock"
	"github.com/worlddb/worldd/replay"
)

const (
	clockPoll = time.Second
	// trustWindow is how far from the start of the day that --trust-clock names the system's time may be.
	trustWindow = 48 * time.Hour
	// A lead of under plainLead may be a passing mistake of time zone, so it is corrected only once it has lasted leadPatience.
	plainLead    = 48 * time.Hour
	leadPatience = 15 * time.Minute
)

var errClockCorrected = errors.New("the world's clock is being corrected")

// worldClock is the node's time. It follows the system's clock only where that cannot poison the journal.
type worldClock struct {
	*clock.Clock
	// guessed is set while the clock runs on from the last stamp, because the system's time was before that at the start.
	guessed atomic.Bool
	// differsSince is when the system's time moved far from the clock's, or nil while it is near.
	differsSince atomic.Pointer[time.Time]
}

// Now returns the time by the world's clock, which stamps transactions and judges timers and tickets.
func (n *Node) Now() time.Time {
	if n.config.Stepper != nil {
		return n.config.Stepper.Now()
	}
	return n.clock.Now()
}

// lastStamp returns the time of the last committed batch.
func (n *Node) lastStamp() time.Time {
	at, _ := n.Committed.Position()
	return time.UnixMicro(at.TimeMicros)
}

// resumeClock keeps time going forward from the journal's last stamp, if the clock is before that.
// It returns by how much it was.
func (n *Node) resumeClock() time.Duration {
	last := n.lastStamp()
	behind := last.Sub(n.clock.Now())
	if behind > 0 {
		n.clock.Set(last)
	}
	return behind
}

// keepClock slews the clock, and keeps the gaps between stamps short while this node leads.
func (n *Node) keepClock() {
	for ok := true; ok; ok = n.pause(clockPoll) {
		n.checkClock()
		e := n.leading()
		if e == nil {
			continue
		}
		if _, due := n.dueCorrection(); due {
			_ = e.Drain() // the epoch ends either way
			e.End(errClockCorrected)
		} else {
			n.beat(e)
		}
	}
}

// beat commits an empty batch in a quiet world. A longer gap in the stamps then is downtime, or a jump of the clock.
func (n *Node) beat(e *engine.Epoch) {
	if n.config.Stepper == nil && n.Now().Sub(n.lastStamp()) >= replay.Heartbeat && !n.disk.full.Load() {
		_ = e.Barrier() // the next poll tries again
	}
}

func (n *Node) checkClock() {
	ahead := n.clock.Adjust()
	if ahead > clock.MaxSlew && n.clock.guessed.Load() {
		n.clock.Set(n.clock.System())
		ahead = 0
	}
	if ahead.Abs() <= clock.MaxSlew {
		n.clock.guessed.Store(false)
		n.clock.differsSince.Store(nil)
		n.clearAlarm(alarmClock)
		return
	}
	n.clock.differsSince.CompareAndSwap(nil, new(time.Now()))
	system := n.clock.System().UTC()
	remedy := "restart the node; in a cluster, stop all nodes and then start them"
	if ahead < 0 {
		remedy = "restart the node, or in a cluster each node, with --trust-clock " + system.Format(time.DateOnly)
	}
	n.raiseAlarm(alarmClock, fmt.Sprintf("the system's clock says %s and the world's says %s, which the node keeps to. Set the system's clock; or if that is right, %s",
		system.Format(time.RFC3339), n.Now().UTC().Format(time.RFC3339), remedy))
}

// dueCorrection returns the correction that brings a world's clock which is far ahead back to the system's time.
// Either a recent leap must explain the lead, or the operator must have vouched for the system's time.
func (n *Node) dueCorrection() (c replay.Correction, due bool) {
	system := n.clock.System()
	now := n.clock.Now()
	if n.config.Stepper != nil || now.Sub(system) <= clock.MaxSlew {
		return c, false
	}
	at, _ := n.Committed.Position()
	c, due = at.ExplainLead(now, system)
	if system.Sub(n.config.TrustClock).Abs() < trustWindow {
		if !due {
			c = replay.Correction{AfterSeq: at.Seq, TimeMicros: system.UnixMicro()}
		}
		return c, true
	}
	since := n.clock.differsSince.Load()
	hasLasted := since != nil && time.Since(*since) >= leadPatience
	return c, due && (hasLasted || now.Sub(system) >= plainLead) && !n.membersKeepWorldsTime()
}

// membersKeepWorldsTime reports whether the world's clock is right by the system's clocks of most members that answer.
func (n *Node) membersKeepWorldsTime() bool {
	answers := n.askMembersQuickly()
	agreeing := 0
	for _, a := range answers {
		if a.SystemTime.Sub(n.Now()).Abs() <= clock.MaxSlew {
			agreeing++
		}
	}
	return agreeing > len(answers)/2
}

// askMembersQuickly returns the hellos of the members that answer, this node among them. A single node has none.
func (n *Node) askMembersQuickly() (answers []cluster.Hello) {
	ctx, cancel := context.WithTimeout(n.life, 2*n.config.electionTimeout())
	defer cancel()
	members, _ := n.Members(ctx) // it fails only outside a cluster
	for _, m := range members {
		if m.Answer.Err == nil {
			answers = append(answers, m.Answer.Hello)
		}
	}
	return answers
}

// settleClock comes before an epoch's first batch. It returns an error if the epoch must end.
func (n *Node) settleClock() error {
	if n.config.Stepper != nil {
		return nil
	}
	if n.network != nil && (n.clock.guessed.Load() || n.Now().Sub(n.lastStamp()) > clock.MaxSlew) {
		n.adoptMembersClock()
	}
	n.resumeClock()
	c, due := n.dueCorrection()
	if !due {
		return nil
	}
	at, _ := n.Committed.Position()
	applied, err := n.propose(replay.EncodeCorrection(at.Epoch, c))()
	if err == nil && applied.Verdict == replay.Corrected {
		n.raiseEventAlarm(alarmClockCorrected, fmt.Sprintf("the world's clock was ahead by %v, and has been set back to the system's; the times in its history have been corrected",
			time.UnixMicro(at.TimeMicros).Sub(time.UnixMicro(c.TimeMicros)).Round(time.Second)))
	}
	return cmp.Or(err, errClockCorrected)
}

// noteCorrection sets the clock back on each node that applies a correction.
func (n *Node) noteCorrection(at replay.Position) {
	corrected := time.UnixMicro(at.TimeMicros)
	system := n.clock.System()
	// A node that catches up applies old corrections too, when its clock needs none.
	if n.clock.Now().Sub(system) > clock.MaxSlew && system.After(corrected.Add(-clock.MaxSlew)) {
		n.clock.Set(system)
	}
	n.disk.horizons.Store(&horizons{})
}

// adoptMembersClock lets the other nodes outvote a clock that is about to make the stamps leap.
func (n *Node) adoptMembersClock() {
	var times []time.Time
	for _, a := range n.askMembersQuickly() {
		if !a.Time.IsZero() {
			times = append(times, a.Time)
		}
	}
	if len(times) == 0 {
		return
	}
	slices.SortFunc(times, time.Time.Compare)
	n.followClock(times[(len(times)-1)/2])
}

// followClock takes the cluster's time if this node's is far from it, so that a failover does not move the stamps.
func (n *Node) followClock(shared time.Time) {
	if n.config.Stepper == nil && n.clock.Now().Sub(shared).Abs() > clock.MaxSlew {
		n.clock.Set(shared)
	}
	n.clock.guessed.Store(false)
}

// knownTime returns the clock's time for the other nodes, or zero if that is a guess.
func (n *Node) knownTime() time.Time {
	if n.clock.guessed.Load() {
		return time.Time{}
	}
	return n.Now()
}
