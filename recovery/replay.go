package recovery

import (
	"errors"
	"io"
	"math"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/replay/raftconf"
)

// replay applies the committed entries. On a sole voter, every intact entry is committed. Any other node knows only its
// watermark and its checkpoints, since Raft stores no commit index.
func (d *Dir) replay(p loadPlan, l *Loaded) error {
	if l.From != nil && l.From.Received {
		continues, err := d.Journal.Has(l.State.Index, l.State.Term)
		l.staleLog = !continues && err == nil
		if l.staleLog {
			l.setJournalEnd(l.State.Position)
			return nil
		}
	}

	entries := d.Journal.NewReader()
	defer entries.Close()
	_, last := d.Journal.Bounds()
	if stopped, err := d.replayUntil(p, l, entries, d.knownCommitted(), last); stopped || err != nil {
		return err
	}

	// Whether the rest is committed depends on the last configuration, so read on without applying anything.
	end := l.State.Position
	if err := advanceToEnd(&end, entries); err != nil {
		return err
	}
	l.setJournalEnd(end)
	soleVoter := l.Members.IsSoleVoter(d.identity.Node)
	if !soleVoter {
		l.Unconfirmed = end.Seq - l.State.Seq
	}
	if l.State.Index > last {
		return disk.Damaged(d.path("journal"), "it ends at entry %d, and a checkpoint shows that it reached entry %d",
			last, l.State.Index)
	}
	if !soleVoter && !p.keepUnconfirmed {
		return nil
	}
	_, err := d.replayUntil(p, l, entries, end.Index, last)
	return err
}

// knownCommitted returns the index up to which entries are known to be committed. Outside a cluster there is no bound.
func (d *Dir) knownCommitted() uint64 {
	if d.identity.Node == "" {
		return math.MaxUint64
	}
	index := d.Journal.Committed()
	checkpoints, _ := d.Checkpoints.List() // the load has listed them already, and would have reported a failure
	for _, c := range checkpoints {
		index = max(index, c.Position.Index)
	}
	return index
}

// advanceToEnd moves a position past all the remaining entries, or up to the first error.
func advanceToEnd(at *replay.Position, entries replay.Entries) error {
	for {
		e, err := entries.Read(at.Index + 1)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if _, _, err := at.Advance(e); err != nil {
			return err
		}
	}
}

func (l *Loaded) setJournalEnd(end replay.Position) {
	l.Members = raftconf.DecodeMembers(end.Members)
	l.LastTerm = end.Term
	l.LastIndex = end.Index
}

// replayUntil applies the entries up to index until, or to their end. It reports whether it stopped at a transaction
// that the plan leaves out. The index last is used only to report progress.
func (d *Dir) replayUntil(p loadPlan, l *Loaded, entries replay.Entries, until, last uint64) (bool, error) {
	state := l.State
	start := l.State.Index
	spilled := l.State.Seq
	for state.Index < until {
		e, err := entries.Read(state.Index + 1)
		switch {
		case errors.Is(err, io.EOF):
			return false, nil
		case disk.IsDamage(err) && p.leavesOut != nil && p.leavesOut(state.Seq+1, state.TimeMicros):
			return true, nil // the damage is in what is left out
		case err != nil:
			return false, err
		}
		before := state.Position
		if stop, err := p.apply(state, e); stop || err != nil {
			l.stoppedAfter = new(before)
			return stop, err
		}
		if state.Seq-spilled >= spillEvents || state.World.RecentBytes() >= spillBytes {
			if err := l.spill(p); err != nil {
				return false, err
			}
			spilled = state.Seq
		}
		d.Progress("replaying the journal", int64(state.Index-start), int64(last-start))
	}
	return false, nil
}

// spill frees the memory of the cold rows that the replay has written. It moves them to the store, or drops them if the
// load may not write.
func (l *Loaded) spill(p loadPlan) (err error) {
	w := l.State.World
	w.SealRecent()
	if p.writeTo == nil {
		l.coldDropped = true
	} else if err := l.Store.Spill(w.Image()); err != nil {
		return err
	}
	w.Evict(w.Seq())
	return nil
}

// apply applies one entry, and reports whether it stopped at a transaction that the plan leaves out.
func (p loadPlan) apply(state *replay.State, e journal.Entry) (stop bool, err error) {
	leavesOut := p.leavesOut
	if leavesOut != nil {
		leavesOut = func(seq uint64, stampMicros int64) bool {
			return p.leavesOut(seq, p.corrections.Time(seq, stampMicros))
		}
	}
	_, stop, err = state.ApplyUntil(e, leavesOut)
	if err == nil && !stop && p.visit != nil {
		err = p.visit(state)
	}
	return stop, err
}

// corrections returns the clock's corrections: those in the newest checkpoint, and those in the journal after it, as
// far as the journal can be read.
func (d *Dir) corrections() replay.Corrections {
	var at replay.Position
	checkpoints, _ := d.Checkpoints.List() // the load reports a failure
	if len(checkpoints) > 0 {
		at = checkpoints[0].Position
	}
	entries := d.Journal.NewReader()
	defer entries.Close()
	_ = advanceToEnd(&at, entries) // the load reports damage that matters
	return at.Corrections
}
