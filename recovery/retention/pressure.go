package retention

import (
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/snapshot"
)

// stepsForRoom returns the steps that free a tight disk, the least harmful first.
func (p *Pass) stepsForRoom() []step {
	steps := []step{
		p.dropOldestTwin,
		func() (bool, error) { return p.pruneOldestSpan(p.neededByAll()) },
		func() (bool, error) { return p.pruneOldestSpan(min(p.neededForRepair(), p.ArchiveIndex)) },
		p.removeOlderCheckpoint,
		p.History.Files.DropOldestTwin,
	}
	if p.room.Level() < Critical {
		return steps
	}
	steps = append(steps, p.dropTwinWithoutHistoryFile)
	// Keep the history if deleting all of it would not free enough, as when another program is filling the disk.
	if p.room.Free+p.expendableBytes() < p.room.Critical {
		return steps
	}
	return append(steps,
		func() (bool, error) { return p.pruneOldestSpan(p.neededForRepair()) },
		p.dropOldestFile,
		func() (bool, error) { return p.dropOldestSpan(p.neededForRepair()) },
		p.makeFirstTwin,
	)
}

// removeOlderCheckpoint removes the oldest checkpoint, if a newer one has a twin.
func (p *Pass) removeOlderCheckpoint() (bool, error) {
	twinned := p.newestTwinned()
	if twinned < 0 || twinned == len(p.kept)-1 {
		return false, nil
	}
	return true, p.removeCheckpoint(len(p.kept) - 1)
}

// dropTwinWithoutHistoryFile is dropOldestTwin for a disk that has no room for the history file. The segment itself
// stays.
func (p *Pass) dropTwinWithoutHistoryFile() (bool, error) {
	span, found := p.oldestTwinnedSpan()
	if !found {
		return false, nil
	}
	return true, p.History.Journal.DropTwins(span.Next)
}

// expendableBytes returns the size of all the history that the newest checkpoint does not need.
func (p *Pass) expendableBytes() int64 {
	total, _ := p.History.Files.Bytes()
	for _, span := range p.History.Journal.Spans() {
		if len(p.kept) > 0 && span.Next <= p.kept[0].Position.Index {
			total += span.Bytes
		}
	}
	return total
}

// dropOldestFile removes the oldest history file, even if the sink has yet to read it.
func (p *Pass) dropOldestFile() (bool, error) {
	files := p.History.Files.List()
	did, err := p.removeOldestFile()
	if did && files[0].After < files[0].Last {
		p.noteDropped(files[0].Last)
	}
	return did, err
}

// dropOldestSpan deletes the oldest span without writing a history file, if all its entries are before index keep.
func (p *Pass) dropOldestSpan(keep uint64) (bool, error) {
	span, found := p.oldestSpan(keep)
	if !found {
		return false, nil
	}
	err := p.History.Journal.Prune(span.Next)
	p.noteDropped(p.History.Oldest().Seq)
	return true, err
}

// noteDropped records in the outcome that the ledger history up to a seq has been deleted for lack of room.
func (p *Pass) noteDropped(lastSeq uint64) {
	p.outcome.DroppedHistory = true
	p.outcome.OverranSink = p.outcome.OverranSink || lastSeq > p.SinkSeq
}

// makeFirstTwin is for a disk that filled up before its newest checkpoint had a twin. It checks the checkpoint, and
// deletes just enough of the journal to make the twin at once.
func (p *Pass) makeFirstTwin() (bool, error) {
	if len(p.kept) == 0 || p.newestTwinned() == 0 {
		return false, nil
	}
	newest := p.kept[0]
	if p.room.Free+p.expendableBytes() < 2*newest.Bytes() {
		return false, nil
	}
	if err := p.Checkpoints.Check(newest, snapshot.CheckAll); err != nil {
		return false, err
	}
	for {
		err := p.Checkpoints.MakeTwin(newest)
		if !disk.IsFull(err) {
			return err == nil, err
		}
		did, err := p.dropOldestSpan(newest.Position.Index)
		if !did || err != nil {
			return false, err
		}
	}
}
