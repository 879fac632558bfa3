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

// segmentsPerAgeLimit makes a quiet world close its segment once that has lasted this fraction of the age limit, so
// that the segment's first entries can be pruned in time.
const segmentsPerAgeLimit = 8

// Pass is one round of retention. Nothing else may add or remove checkpoints or history files while it runs.
type Pass struct {
	Checkpoints snapshot.Checkpoints
	History     replay.History
	Limits      journal.Retention
	// KeepCheckpoints is how many checkpoints to keep.
	KeepCheckpoints int
	// Now is the time by the world's clock.
	Now time.Time
	// SinkSeq is how far the sink has read, and ArchiveIndex is the first entry that the archive lacks. What they still
	// need is deleted only when the disk is nearly full. A node without a sink, or an archive, gives NoHold.
	SinkSeq, ArchiveIndex uint64

	// Wanted is how many free bytes the caller needs. With less than that, the disk counts as Critical.
	Wanted int64

	kept    []*snapshot.Checkpoint // newest first
	room    Room
	outcome Outcome
}

// NoHold is the value of Pass.SinkSeq or Pass.ArchiveIndex that holds nothing back.
const NoHold = math.MaxUint64

// Outcome is the result of a pass.
type Outcome struct {
	// Checkpoints are the checkpoints that are kept, newest first.
	Checkpoints []*snapshot.Checkpoint
	Room        Room
	// Unfinished is set if the pass ran out of time.
	Unfinished bool
	// WantsCheckpoint is set if the disk is tight, and a new checkpoint would allow a segment to be pruned.
	WantsCheckpoint bool
	// DroppedHistory is set if ledger history that was within the limits has been deleted for lack of room.
	DroppedHistory bool
	// OverranSink is set if the sink had not yet read some of that history.
	OverranSink bool
}

// step deletes or writes one thing, and reports whether it did.
type step func() (bool, error)

// Run frees the room that the disk needs, however long that takes. It applies the limits only until the time budget is
// used up.
func (p *Pass) Run(budget time.Duration) (Outcome, error) {
	deadline := time.Now().Add(budget)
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
	p.kept, err = p.Checkpoints.List()
	if err != nil {
		return err
	}
	// This prunes no entry. It deletes the files that a crash left behind in an earlier pass.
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

// firstThatWorks runs the steps until one does something. It skips a step that the disk has no room for, since a later
// step may make room.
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

// measure updates p.room.
func (p *Pass) measure() (err error) {
	var checkpointBytes int64
	if len(p.kept) > 0 {
		checkpointBytes = p.kept[0].Bytes()
	}
	p.room, err = Measure(p.Checkpoints.FS, p.Checkpoints.DataDir, checkpointBytes)
	p.room.Critical = max(p.room.Critical, p.Wanted)
	p.room.Tight = max(p.room.Tight, p.Wanted)
	return err
}

// newestTwinned returns the index in p.kept of the newest checkpoint that has a twin, or -1.
func (p *Pass) newestTwinned() int {
	return slices.IndexFunc(p.kept, func(c *snapshot.Checkpoint) bool { return p.Checkpoints.HasTwin(c.ID) })
}

// neededForRepair returns the first entry that must be kept for the present state to have two copies.
func (p *Pass) neededForRepair() uint64 {
	if i := p.newestTwinned(); i >= 0 {
		return p.kept[i].Position.Index
	}
	return 0
}

// neededByCheckpoints returns the first entry that the kept checkpoints need. Until there are as many checkpoints as
// are to be kept, the whole journal stands in for the missing ones.
func (p *Pass) neededByCheckpoints() uint64 {
	if len(p.kept) < p.KeepCheckpoints {
		return 0
	}
	return min(p.kept[p.KeepCheckpoints-1].Position.Index, p.neededForRepair())
}

// removeSurplusCheckpoint removes a checkpoint that is one too many, or that the journal no longer continues. A
// timeline's base stays as long as the journal continues it, but does not keep the journal from being pruned.
func (p *Pass) removeSurplusCheckpoint() (bool, error) {
	first, _ := p.History.Journal.Bounds()
	twinned := p.newestTwinned()
	for i, c := range p.kept {
		olderThanTwinned := twinned >= 0 && i > twinned
		surplus := i >= p.KeepCheckpoints && !c.IsBase() && olderThanTwinned
		if surplus || c.Position.Index+1 < first {
			return true, p.removeCheckpoint(i)
		}
	}
	return false, nil
}

func (p *Pass) removeCheckpoint(i int) error {
	err := p.Checkpoints.Remove(p.kept[i].ID)
	p.kept = slices.Delete(slices.Clone(p.kept), i, i+1)
	return err
}

// oldestSpan returns the oldest span of the journal, if all its entries are before index keep.
func (p *Pass) oldestSpan(keep uint64) (journal.Span, bool) {
	spans := p.History.Journal.Spans()
	if len(spans) == 0 || spans[0].Next > keep {
		return journal.Span{}, false
	}
	return spans[0], true
}

// pruneOldestSpan copies the oldest span's ledger history to a history file and deletes the span, if all its entries
// are before index keep.
func (p *Pass) pruneOldestSpan(keep uint64) (bool, error) {
	span, found := p.oldestSpan(keep)
	if !found {
		return false, nil
	}
	if err := p.History.WriteHistoryFiles(span.Next); err != nil {
		return false, err
	}
	return true, p.History.Journal.Prune(span.Next)
}

// dropOldestTwin replaces the oldest twin of a segment with a history file.
func (p *Pass) dropOldestTwin() (bool, error) {
	span, found := p.oldestTwinnedSpan()
	if !found {
		return false, nil
	}
	if err := p.History.WriteHistoryFiles(span.Next); err != nil {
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
