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

// replay applies the committed entries. On a sole voter that is every intact one. Any
// other node cannot know more than its watermark, since Raft stores no commit index.
func (d *Dir) replay(p plan, l *Loaded) error {
	if l.From != nil && l.From.Received {
		continues, err := d.Journal.Has(l.State.Index, l.State.Term)
		l.staleLog = !continues && err == nil
		if l.staleLog {
			l.Members = raftconf.DecodeMembers(l.State.Members)
			l.LastTerm = l.State.Term
			l.LastIndex = l.State.Index
			return nil
		}
	}
	entries := d.Journal.NewReader()
	defer entries.Close()
	until := uint64(math.MaxUint64)
	_, last := d.Journal.Bounds()
	if d.identity.Node != "" {
		until = d.Journal.Committed()
		checkpoints, _ := d.Shelf.List() // the load has read the shelf already
		for _, c := range checkpoints {
			until = max(until, c.Position.Index)
		}
	}
	if stopped, err := d.replayUntil(p, l, entries, until, last); stopped || err != nil {
		return err
	}
	end := l.State.Position
	for {
		e, err := entries.Read(end.Index + 1)
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			_, _, err = end.Advance(e)
		}
		if err != nil {
			return err
		}
	}
	l.Members = raftconf.DecodeMembers(end.Members)
	l.LastTerm = end.Term
	l.LastIndex = end.Index
	sole := l.Members.IsSoleVoter(d.identity.Node)
	if !sole {
		l.Unconfirmed = end.Seq - l.State.Seq
	}
	if l.State.Index > last {
		return disk.Damaged(d.path("journal"), "it ends at entry %d, and a checkpoint shows that it reached entry %d", last, l.State.Index)
	}
	if !sole && !p.unconfirmed {
		return nil
	}
	_, err := d.replayUntil(p, l, entries, end.Index, last)
	return err
}

// replayUntil reports whether it stopped at a transaction that the plan leaves out.
func (d *Dir) replayUntil(p plan, l *Loaded, entries replay.Entries, until, last uint64) (stopped bool, err error) {
	state := l.State
	start := l.State.Index
	spilled := l.State.Seq
	for state.Index < until {
		e, err := entries.Read(state.Index + 1)
		switch {
		case errors.Is(err, io.EOF):
			return false, nil
		case disk.IsDamage(err) && p.beyond != nil && p.beyond(state.Seq+1, state.TimeMicros):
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

// spill frees the memory of the keys that have been replayed. A load that may not write drops them.
func (l *Loaded) spill(p plan) (err error) {
	w := l.State.World
	w.Seal()
	if p.writeTo == nil {
		l.coldDropped = true
	} else if err := l.Store.Spill(w.Image()); err != nil {
		return err
	}
	w.Evict(w.Seq())
	return nil
}

func (p plan) apply(state *replay.State, e journal.Entry) (stop bool, err error) {
	beyond := p.beyond
	if beyond != nil {
		beyond = func(seq uint64, stampMicros int64) bool { return p.beyond(seq, p.corrections.Time(seq, stampMicros)) }
	}
	_, stop, err = state.ApplyUntil(e, beyond)
	if err == nil && !stop && p.visit != nil {
		err = p.visit(state)
	}
	return stop, err
}

// corrections returns those of the newest checkpoint, and those in the journal after it as far as that can be read.
func (d *Dir) corrections() replay.Corrections {
	var at replay.Position
	if checkpoints, _ := d.Shelf.List(); len(checkpoints) > 0 { // the load reports a shelf that cannot be read
		at = checkpoints[0].Position
	}
	entries := d.Journal.NewReader()
	defer entries.Close()
	for {
		e, err := entries.Read(at.Index + 1)
		if err == nil {
			_, _, err = at.Advance(e)
		}
		if err != nil {
			return at.Corrections
		}
	}
}
