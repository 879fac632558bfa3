package retention

import (
	"slices"
	"time"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/replay"
)

// stepsForLimits returns the steps that the limits of age and size call for, in the order in which they are tried.
func (p *Pass) stepsForLimits() []step {
	steps := []step{p.pruneDamagedSpan, p.copyTwinlessSpan, p.restoreTwinOfFile}
	if p.Limits.Age > 0 {
		steps = append(steps, p.removeAgedFile, p.pruneAgedSpan, p.closeQuietSegment)
	}
	if p.Limits.Bytes == 0 {
		return steps
	}
	own, twins := p.History.Files.Bytes()
	// The part of the journal that checkpoints need may pass the limit by itself. History files are not deleted to make
	// up for that, but only when they alone are over the limit.
	if own+twins > p.Limits.Bytes {
		steps = append(steps, p.History.Files.DropOldestTwin, p.removeFileReadBySink)
	}
	if own+twins+p.journalBytes() > p.Limits.Bytes {
		steps = append(steps, p.dropOldestTwin, func() (bool, error) { return p.pruneOldestSpan(p.neededByAll()) })
	}
	return steps
}

// journalBytes returns the size of the journal, with the twins of its spans.
func (p *Pass) journalBytes() int64 {
	total := p.History.Journal.Bytes()
	for _, span := range p.History.Journal.Spans() {
		total += span.TwinBytes
	}
	return total
}

// neededByAll returns the first entry that a checkpoint or the archive needs. The sink does not count, since it can
// read history files instead.
func (p *Pass) neededByAll() uint64 { return min(p.neededByCheckpoints(), p.ArchiveIndex) }

// copyTwinlessSpan writes a history file when an old span has no twin, so that the span's ledger history has a second
// copy. No segment of format 1 has a twin.
func (p *Pass) copyTwinlessSpan() (bool, error) {
	if p.room.Level() >= Tight {
		return false, nil
	}
	needed := p.neededForRepair()
	done := p.History.HistoryFilesEnd().Index + 1
	pending := slices.DeleteFunc(p.History.Journal.Spans(), func(s journal.Span) bool {
		return s.Next <= done || s.Next > needed
	})
	if !slices.ContainsFunc(pending, func(s journal.Span) bool { return s.TwinBytes < s.Bytes }) {
		return false, nil
	}
	err := p.History.WriteHistoryFiles(pending[0].Next)
	return p.History.HistoryFilesEnd().Index+1 > done, err
}

// restoreTwinOfFile makes a new twin for the newest history file that lacks one, once there is plenty of room again.
func (p *Pass) restoreTwinOfFile() (bool, error) {
	own, twins := p.History.Files.Bytes()
	for _, f := range slices.Backward(p.History.Files.List()) {
		if f.HasTwin {
			continue
		}
		tooLittleRoom := p.room.Free-f.Bytes < 2*p.room.Tight
		overLimit := p.Limits.Bytes > 0 && own+twins+f.Bytes > p.Limits.Bytes
		if tooLittleRoom || overLimit {
			return false, nil
		}
		err := p.History.Files.MakeTwin(f)
		if !disk.IsDamage(err) { // a damaged file is skipped here, and the scrub reports it
			return true, err
		}
	}
	return false, nil
}

// pruneDamagedSpan prunes the oldest span if it or a later span is damaged, and the history files already have the
// damaged span's ledger history. Repeated, it deletes the damaged span, and only motion is lost.
func (p *Pass) pruneDamagedSpan() (bool, error) {
	spans := p.History.Journal.Spans()
	i := slices.IndexFunc(spans, func(s journal.Span) bool { return s.Damaged })
	if i < 0 || spans[i].Next > p.History.HistoryFilesEnd().Index+1 || p.historyFilesHaveGap() {
		return false, nil
	}
	return p.pruneOldestSpan(min(spans[i].Next, p.neededForRepair()))
}

// historyFilesHaveGap reports whether the history files lack some of what the journal has, or had before it was
// damaged.
func (p *Pass) historyFilesHaveGap() bool {
	reached := p.History.OldestInJournal().Seq
	for _, f := range p.History.Files.List() {
		if f.After > reached {
			return true
		}
		reached = max(reached, f.Last)
	}
	return false
}

// isOlderThan reports whether the world has run for longer than age since a corrected stamp.
func (p *Pass) isOlderThan(age time.Duration, stampMicros int64) bool {
	return p.History.End.RunningSince(stampMicros, p.Now) > age
}

// pruneAgedSpan prunes the oldest span if all of it is past the age limit.
func (p *Pass) pruneAgedSpan() (bool, error) {
	span, found := p.oldestSpan(p.neededByAll())
	if !found || !p.isOlderThan(p.Limits.Age, p.History.StampFrom(span.Next)) {
		return false, nil
	}
	return p.pruneOldestSpan(span.Next)
}

// removeAgedFile removes the oldest history file if it is past the age limit. If that file has no time of its own, the
// next file's time is used.
func (p *Pass) removeAgedFile() (bool, error) {
	files := p.History.Files.List()
	i := slices.IndexFunc(files, func(f replay.HistoryFile) bool { return f.LastMicros != 0 })
	if i < 0 {
		return false, nil
	}
	stamp := p.History.End.Corrections.Time(files[i].Last, files[i].LastMicros)
	if !p.isOlderThan(p.Limits.Age, stamp) {
		return false, nil
	}
	return p.removeFileReadBySink()
}

// removeFileReadBySink removes the oldest history file, unless the sink has yet to read it.
func (p *Pass) removeFileReadBySink() (bool, error) {
	files := p.History.Files.List()
	if len(files) == 0 || files[0].Last > p.SinkSeq {
		return false, nil
	}
	return p.removeOldestFile()
}

// removeOldestFile removes the oldest history file. It leaves a file whose span the journal still has, since the next
// pass would write that file again.
func (p *Pass) removeOldestFile() (bool, error) {
	files := p.History.Files.List()
	first, _ := p.History.Journal.Bounds()
	if len(files) == 0 || files[0].Index >= first {
		return false, nil
	}
	// An empty file that is the only one still says from where the journal can be read.
	if len(files) == 1 && files[0].After == files[0].Last {
		return false, nil
	}
	return true, p.History.Files.RemoveOldest()
}

// closeQuietSegment begins a new segment when the one that is being written has grown old.
func (p *Pass) closeQuietSegment() (bool, error) {
	j := p.History.Journal
	first := j.NewestFirst()
	if first > p.History.End.Index || !p.isOlderThan(p.Limits.Age/segmentsPerAgeLimit, p.History.StampFrom(first)) {
		return false, nil
	}
	return true, j.Roll()
}
