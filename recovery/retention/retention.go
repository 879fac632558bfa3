// Package retention decides which files a data directory keeps, and deletes the others.
//
// It keeps these invariants:
//
//   - The journal from the newest checkpoint that has a twin is never deleted, nor are its twins. So the present state
//     always has two copies.
//   - A segment's ledger transactions go into a history file before the segment, or its twin, is deleted. Only a disk
//     that has no room for that file breaks this.
//   - Ledger history goes last: by its age, when history files alone pass the size limit, or when nothing else frees
//     enough of a disk that is nearly full.
package retention

import (
	"math"
	"slices"
	"time"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/snapshot"
)

// A quiet world's segment is closed once it has lasted this share of the age limit, so that its start can be pruned in time.
const segmentsInAge = 8

// Pass is one round of retention. Nothing else may add or remove checkpoints or history files while it runs.
type Pass struct {
	Shelf   snapshot.Shelf
	History replay.History
	Limits  journal.Retention
	// Checkpoints is how many to keep.
	Checkpoints int
	// Now is by the world's clock.
	Now time.Time
	// SinkSeq and ArchiveIndex are how far the sink has read, and the first entry that the archive lacks.
	// What they still need goes only when the disk is nearly full. Without such a reader, the field is NoHold.
	SinkSeq, ArchiveIndex uint64

	// Wanted is room that the caller needs. Below it, the disk counts as nearly full.
	Wanted int64

	kept    []*snapshot.Checkpoint // newest first
	room    Room
	outcome Outcome
}

// NoHold is the hold of a reader that needs nothing.
const NoHold = math.MaxUint64

// Outcome says what a pass has left.
type Outcome struct {
	// Checkpoints are those that are kept, newest first.
	Checkpoints []*snapshot.Checkpoint
	Room        Room
	// Unfinished is set if the pass ran out of time.
	Unfinished bool
	// WantsCheckpoint is set if the disk is tight, and a new checkpoint would let a segment go.
	WantsCheckpoint bool
	// DroppedHistory is set if ledger history within the limits went for want of room.
	DroppedHistory bool
	// OverranSink is set if that was history which the sink had not read.
	OverranSink bool
}

// step deletes or writes one thing, and reports whether it did.
type step func() (bool, error)

// Run frees what the disk needs, and then applies the limits until the time is up.
func (p *Pass) Run(patience time.Duration) (Outcome, error) {
	deadline := time.Now().Add(patience)
	err := p.run(deadline)
	p.outcome.Checkpoints = p.kept
	p.outcome.Room = p.room
	spans := p.History.Journal.Spans()
	if p.room.Level() >= Tight && len(spans) > 0 {
		p.outcome.WantsCheckpoint = len(p.kept) == 0 || spans[len(spans)-1].Next > p.kept[0].Position.Index+1
	}
	return p.outcome, err
}

func (p *Pass) run(deadline time.Time) (err error) {
	p.kept, err = p.Shelf.List()
	if err != nil {
		return err
	}
	// This also deletes what a crash left of an earlier pass.
	if err := p.History.Journal.Prune(0); err != nil {
		return err
	}
	for {
		if err := p.measure(); err != nil {
			return err
		}
		steps := []step{p.removeSurplusCheckpoint}
		if p.room.Level() >= Tight {
			steps = append(steps, p.stepsForRoom()...)
		}
		if time.Now().Before(deadline) {
			steps = append(steps, p.stepsForLimits()...)
		}
		did, err := firstThatWorks(steps)
		if !did || err != nil {
			p.outcome.Unfinished = err == nil && !time.Now().Before(deadline)
			return err
		}
	}
}

// firstThatWorks passes over a step that the disk has no room for, since a later one may make some.
func firstThatWorks(steps []step) (bool, error) {
	for _, try := range steps {
		did, err := try()
		if disk.IsFull(err) {
			continue
		}
		if did || err != nil {
			return did, err
		}
	}
	return false, nil
}

func (p *Pass) measure() (err error) {
	var checkpointBytes int64
	if len(p.kept) > 0 {
		checkpointBytes = p.kept[0].Bytes()
	}
	p.room, err = Measure(p.Shelf.FS, p.Shelf.DataDir, checkpointBytes)
	p.room.Critical = max(p.room.Critical, p.Wanted)
	p.room.Tight = max(p.room.Tight, p.Wanted)
	return err
}

// newestTwinned returns the place in kept of the newest checkpoint that has a twin, or -1.
func (p *Pass) newestTwinned() int {
	return slices.IndexFunc(p.kept, func(c *snapshot.Checkpoint) bool { return p.Shelf.HasTwin(c.ID) })
}

// neededForRepair returns the first entry without which the present state would have only one copy.
func (p *Pass) neededForRepair() uint64 {
	if i := p.newestTwinned(); i >= 0 {
		return p.kept[i].Position.Index
	}
	return 0
}

// neededByCheckpoints returns the first entry that the kept checkpoints need.
// Until there are enough of them, the journal's start stands in for the missing ones.
func (p *Pass) neededByCheckpoints() uint64 {
	if len(p.kept) < p.Checkpoints {
		return 0
	}
	return min(p.kept[p.Checkpoints-1].Position.Index, p.neededForRepair())
}

// removeSurplusCheckpoint removes one that is too many, or that the journal no longer continues.
// A timeline's base stays as long as the journal continues it, but does not hold the journal back.
func (p *Pass) removeSurplusCheckpoint() (bool, error) {
	first, _ := p.History.Journal.Bounds()
	twinned := p.newestTwinned()
	for i, c := range p.kept {
		surplus := i >= p.Checkpoints && !c.IsBase() && twinned >= 0 && i > twinned
		if surplus || c.Position.Index+1 < first {
			return true, p.removeCheckpoint(i)
		}
	}
	return false, nil
}

func (p *Pass) removeCheckpoint(i int) error {
	err := p.Shelf.Remove(p.kept[i].ID)
	p.kept = slices.Delete(slices.Clone(p.kept), i, i+1)
	return err
}

// oldestSpan returns the oldest span of the journal, if it has no entry from keep on.
func (p *Pass) oldestSpan(keep uint64) (journal.Span, bool) {
	spans := p.History.Journal.Spans()
	if len(spans) == 0 || spans[0].Next > keep {
		return journal.Span{}, false
	}
	return spans[0], true
}

// pruneOldestSpan moves the oldest span's ledger to a history file and deletes the span, if it has no entry from keep on.
func (p *Pass) pruneOldestSpan(keep uint64) (bool, error) {
	span, found := p.oldestSpan(keep)
	if !found {
		return false, nil
	}
	if err := p.History.KeepLedger(span.Next); err != nil {
		return false, err
	}
	return true, p.History.Journal.Prune(span.Next)
}

// dropOldestTwin has a history file take the place of the oldest segment's twin.
func (p *Pass) dropOldestTwin() (bool, error) {
	span, found := p.oldestTwinnedSpan()
	if !found {
		return false, nil
	}
	if err := p.History.KeepLedger(span.Next); err != nil {
		return false, err
	}
	return true, p.History.Journal.DropTwins(span.Next)
}

// oldestTwinnedSpan returns the oldest span that has a twin which the present state does not need.
func (p *Pass) oldestTwinnedSpan() (journal.Span, bool) {
	needed := p.neededForRepair()
	for _, span := range p.History.Journal.Spans() {
		if span.Next <= needed && span.TwinBytes > 0 {
			return span, true
		}
	}
	return journal.Span{}, false
}
