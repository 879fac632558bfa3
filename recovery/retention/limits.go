package retention

import (
	"slices"
	"time"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/replay"
)

// stepsForLimits returns what the limits of age and size call for, in the order in which it is tried.
func (p *Pass) stepsForLimits() []step {
	steps := []step{p.pruneDamagedSpan, p.keepLedgerOfSingleSpan, p.restoreTwinOfFile}
	if p.Limits.Age > 0 {
		steps = append(steps, p.removeAgedFile, p.pruneAgedSpan, p.closeQuietSegment)
	}
	if p.Limits.Bytes == 0 {
		return steps
	}
	own, twins := p.History.Ledger.Bytes()
	// The journal that checkpoints need may pass the limit by itself. History files do not pay for that.
	if own+twins > p.Limits.Bytes {
		steps = append(steps, p.History.Ledger.DropOldestTwin, p.removeReadFile)
	}
	if own+twins+p.journalBytes() > p.Limits.Bytes {
		steps = append(steps, p.dropOldestTwin, func() (bool, error) { return p.pruneOldestSpan(p.neededByAll()) })
	}
	return steps
}

func (p *Pass) journalBytes() int64 {
	total := p.History.Journal.Bytes()
	for _, span := range p.History.Journal.Spans() {
		total += span.TwinBytes
	}
	return total
}

// neededByAll returns the first entry that a checkpoint or the archive needs. The sink can read history files instead.
func (p *Pass) neededByAll() uint64 { return min(p.neededByCheckpoints(), p.ArchiveIndex) }

// keepLedgerOfSingleSpan gives a second copy to the ledger of an old span that has no twin, as all of format 1 are.
func (p *Pass) keepLedgerOfSingleSpan() (bool, error) {
	if p.room.Level() >= Tight {
		return false, nil
	}
	needed := p.neededForRepair()
	done := p.History.LedgerEnd().Index + 1
	pending := slices.DeleteFunc(p.History.Journal.Spans(), func(s journal.Span) bool { return s.Next <= done || s.Next > needed })
	if !slices.ContainsFunc(pending, func(s journal.Span) bool { return s.TwinBytes < s.Bytes }) {
		return false, nil
	}
	err := p.History.KeepLedger(pending[0].Next)
	return p.History.LedgerEnd().Index+1 > done, err
}

// restoreTwinOfFile gives the newest history file that has lost its twin another, once there is plenty of room again.
func (p *Pass) restoreTwinOfFile() (bool, error) {
	own, twins := p.History.Ledger.Bytes()
	for _, f := range slices.Backward(p.History.Ledger.Files()) {
		if f.HasTwin {
			continue
		}
		if p.room.Free-f.Bytes < 2*p.room.Tight || p.Limits.Bytes > 0 && own+twins+f.Bytes > p.Limits.Bytes {
			return false, nil
		}
		err := p.History.Ledger.MakeTwin(f)
		if !disk.IsDamage(err) { // the scrubber reports that
			return true, err
		}
	}
	return false, nil
}

// pruneDamagedSpan works toward deleting a damaged span whose ledger is in a history file. Only its motion is lost.
func (p *Pass) pruneDamagedSpan() (bool, error) {
	spans := p.History.Journal.Spans()
	i := slices.IndexFunc(spans, func(s journal.Span) bool { return s.Damaged })
	if i < 0 || spans[i].Next > p.History.LedgerEnd().Index+1 || p.hasLedgerGap() {
		return false, nil
	}
	return p.pruneOldestSpan(min(spans[i].Next, p.neededForRepair()))
}

// hasLedgerGap reports whether the history files lack some of what the journal has, or had before its damage.
func (p *Pass) hasLedgerGap() bool {
	reached := p.History.OldestInJournal().Seq
	for _, f := range p.History.Ledger.Files() {
		if f.After > reached {
			return true
		}
		reached = max(reached, f.Last)
	}
	return false
}

func (p *Pass) isOlderThan(age time.Duration, stampMicros int64) bool {
	return p.History.End.RunningSince(stampMicros, p.Now) > age
}

func (p *Pass) pruneAgedSpan() (bool, error) {
	span, found := p.oldestSpan(p.neededByAll())
	if !found || !p.isOlderThan(p.Limits.Age, p.History.StampFrom(span.Next)) {
		return false, nil
	}
	return p.pruneOldestSpan(span.Next)
}

// removeAgedFile judges a file that has no time of its own by the next one.
func (p *Pass) removeAgedFile() (bool, error) {
	files := p.History.Ledger.Files()
	i := slices.IndexFunc(files, func(f replay.LedgerFile) bool { return f.LastMicros != 0 })
	if i < 0 {
		return false, nil
	}
	stamp := p.History.End.Corrections.Time(files[i].Last, files[i].LastMicros)
	if !p.isOlderThan(p.Limits.Age, stamp) {
		return false, nil
	}
	return p.removeReadFile()
}

// removeReadFile removes the oldest history file, unless the sink has yet to read it.
func (p *Pass) removeReadFile() (bool, error) {
	files := p.History.Ledger.Files()
	if len(files) == 0 || files[0].Last > p.SinkSeq {
		return false, nil
	}
	return p.removeOldestFile()
}

// removeOldestFile leaves a file whose span the journal still has, since the next pass would write it again.
func (p *Pass) removeOldestFile() (bool, error) {
	files := p.History.Ledger.Files()
	first, _ := p.History.Journal.Bounds()
	if len(files) == 0 || files[0].Index >= first || len(files) == 1 && files[0].After == files[0].Last {
		return false, nil
	}
	return true, p.History.Ledger.RemoveOldest()
}

// closeQuietSegment begins a new segment when the one that is being written has grown old.
func (p *Pass) closeQuietSegment() (bool, error) {
	j := p.History.Journal
	first := j.NewestFirst()
	if first > p.History.End.Index || !p.isOlderThan(p.Limits.Age/segmentsInAge, p.History.StampFrom(first)) {
		return false, nil
	}
	return true, j.Roll()
}
