package timekeeper

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/worlddb/worldd/internal/commit/cluster"
	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/system/clock"
	"github.com/worlddb/worldd/replay"
)

// dueCorrection returns the correction that sets the world's clock back to the system's time, if it is far ahead. A
// correction is due only if a recent leap explains the lead, or if the operator has vouched for the system's time.
func (k *Keeper) dueCorrection() (correction replay.Correction, due bool) {
	system := k.clock.System()
	now := k.clock.Now()
	if k.config.Stepped != nil || now.Sub(system) <= clock.MaxSlew {
		return correction, false
	}
	at, _ := k.Committed.Position()
	correction, due = at.ExplainLead(now, system)
	if system.Sub(k.config.Trusted).Abs() < trustWindow {
		if !due {
			correction = replay.Correction{AfterSeq: at.Seq, TimeMicros: system.UnixMicro()}
		}
		return correction, true
	}

	since := k.differsSince.Load()
	hasLasted := since != nil && time.Since(*since) >= leadPatience
	isRealLead := hasLasted || now.Sub(system) >= obviousLead
	return correction, due && isRealLead && !k.membersConfirmWorldTime()
}

// membersConfirmWorldTime reports whether the system clocks of most members that answer agree with the world's clock.
func (k *Keeper) membersConfirmWorldTime() bool {
	answers := k.askMembersQuickly()
	agreeing := 0
	for _, hello := range answers {
		if hello.SystemTime.Sub(k.Now()).Abs() <= clock.MaxSlew {
			agreeing++
		}
	}
	return agreeing > len(answers)/2
}

// askMembersQuickly returns the hellos of the members that answer, including this node. A single node gets none.
func (k *Keeper) askMembersQuickly() (answers []cluster.Hello) {
	ctx, cancel := context.WithTimeout(k.Life, 2*k.group.ElectionTimeout())
	defer cancel()
	members, _ := k.group.ProbeMembers(ctx) // it fails only outside a cluster
	for _, m := range members {
		if m.Answer.Err == nil {
			answers = append(answers, m.Answer.Hello)
		}
	}
	return answers
}

// Settle prepares the clock before an epoch's first batch, and proposes a correction if one is due. It returns an error
// if the epoch must end, as it must after a correction.
func (k *Keeper) Settle(propose engine.Propose) error {
	if k.config.Stepped != nil {
		return nil
	}
	if k.group.Network() != nil && (k.guessed.Load() || k.Now().Sub(k.lastStamp()) > clock.MaxSlew) {
		k.adoptMembersClock()
	}
	k.resumeClock()

	correction, due := k.dueCorrection()
	if !due {
		return nil
	}
	at, _ := k.Committed.Position()
	wait := propose(replay.EncodeCorrection(at.Epoch, correction))
	applied, err := wait()
	if err == nil && applied.Verdict == replay.Corrected {
		lead := time.UnixMicro(at.TimeMicros).Sub(time.UnixMicro(correction.TimeMicros))
		k.Alarms.RaiseEvent(alarmClockCorrected, fmt.Sprintf(
			"the world's clock was ahead by %v, and has been set back to the system's; "+
				"the times in its history have been corrected", lead.Round(time.Second)))
	}
	return cmp.Or(err, errClockCorrected)
}

// NoteCorrection sets the clock back when the node has applied a correction entry.
func (k *Keeper) NoteCorrection(at replay.Position) {
	corrected := time.UnixMicro(at.TimeMicros)
	system := k.clock.System()
	// A node that is catching up also applies old corrections, which its clock does not need.
	if k.clock.Now().Sub(system) > clock.MaxSlew && system.After(corrected.Add(-clock.MaxSlew)) {
		k.clock.Set(system)
	}
}

// adoptMembersClock takes the median of the members' times, so that they outvote a clock that would make the stamps
// leap.
func (k *Keeper) adoptMembersClock() {
	var times []time.Time
	for _, hello := range k.askMembersQuickly() {
		if !hello.Time.IsZero() {
			times = append(times, hello.Time)
		}
	}
	if len(times) == 0 {
		return
	}
	slices.SortFunc(times, time.Time.Compare)
	k.followClock(times[(len(times)-1)/2])
}
