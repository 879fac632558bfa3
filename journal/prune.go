package journal

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/worlddb/worldd/internal/system/disk"
)

// Retention says how much history is kept. A zero field sets no limit.
type Retention struct {
	Age   time.Duration
	Bytes int64
}

// Span is the smallest part of the journal that Prune can remove. It is usually one segment that is no longer written.
type Span struct {
	// Next is the index that follows the span's entries.
	Next uint64
	// TwinBytes is the size of the records that have a twin.
	TwinBytes int64
	// Bytes is the size of all the span's records.
	Bytes int64
	// Damaged is set if a record is known to be lost.
	Damaged bool
}

// Spans returns the parts of the journal that could be pruned, oldest first. Their Next rises strictly, so
// Prune(span.Next) removes exactly that span and the spans before it.
func (j *Journal) Spans() (spans []Span) {
	j.mu.Lock()
	defer j.mu.Unlock()
	var span Span
	for i, next := range j.segments[1:] {
		seg := j.segments[i]
		span.Bytes += seg.end
		span.Damaged = span.Damaged || seg.hasLoss || seg.headerDamage != nil
		if seg.twin != noTwin {
			span.TwinBytes += seg.end
		}
		// A segment whose header is lost has no known first index, so it shares a span with the segment before it.
		if next.headerDamage != nil {
			continue
		}
		// A segment that is empty, or that a cut has superseded, joins the span before it.
		if n := len(spans); n > 0 && next.first <= spans[n-1].Next {
			last := &spans[n-1]
			last.Bytes += span.Bytes
			last.TwinBytes += span.TwinBytes
			last.Damaged = last.Damaged || span.Damaged
		} else {
			span.Next = next.first
			spans = append(spans, span)
		}
		span = Span{}
	}
	return spans
}

// NewestFirst returns the first index of the newest segment, which is the one being written.
func (j *Journal) NewestFirst() uint64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.newest().first
}

// segmentsBefore returns the run of oldest segments whose entries are all before index keep.
func (j *Journal) segmentsBefore(keep uint64) []*segment {
	j.mu.Lock()
	defer j.mu.Unlock()
	count := 0
	for i, next := range j.segments[1:] {
		if next.first > keep {
			break
		}
		if next.headerDamage == nil {
			count = i + 1
		}
	}
	return j.segments[:count]
}

// Prune removes the segments whose entries are all before index keep. It needs no free space, and also works before
// StartWriting.
func (j *Journal) Prune(keep uint64) error {
	j.maintenanceMu.Lock()
	defer j.maintenanceMu.Unlock()
	oldest, err := j.dropSegments(keep)
	if err != nil {
		return err
	}
	// Unlinking can be slow, so it runs without the lock that appends need. It also removes what a crash left behind.
	return j.removeFilesBefore(oldest)
}

// dropSegments takes the segments before index keep out of j.segments and HEAD. It returns the number of the oldest
// segment that stays.
func (j *Journal) dropSegments(keep uint64) (uint64, error) {
	j.writeMu.Lock()
	defer j.writeMu.Unlock()
	if err := errors.Join(j.failure, j.endDamage); err != nil {
		return 0, err
	}
	count := len(j.segmentsBefore(keep))
	oldest := j.segments[count].number
	if count == 0 {
		return oldest, nil
	}
	err := j.writeHead(oldest)
	if err != nil && !disk.IsFull(err) {
		return 0, err
	}
	j.mu.Lock()
	j.segments = slices.Clone(j.segments[count:])
	j.mu.Unlock()
	if err != nil {
		// The disk has no room for the new HEAD, so the files must go first. After a crash in between,
		// the only harm is that they are reported as lost.
		if err := j.removeFilesBefore(oldest); err != nil {
			return 0, err
		}
		err = j.writeHead(oldest)
	}
	return oldest, err
}

// removeFilesBefore deletes the segments and twins whose number is below oldest, and any unfinished rebuild.
func (j *Journal) removeFilesBefore(oldest uint64) error {
	for _, dir := range j.dirs() {
		names, err := j.fs.List(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, name := range names {
			number, isSegment := segmentNumber(name)
			if isSegment && number < oldest || strings.HasSuffix(name, rebuildSuffix) {
				if err := j.fs.Remove(filepath.Join(dir, name)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
