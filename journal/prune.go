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

// Span is the least part of the journal that Prune can take: a segment that is no longer written.
type Span struct {
	// Next is the index that follows its entries.
	Next      uint64
	TwinBytes int64
	Bytes     int64
	// Damaged is set if a record is known to be lost.
	Damaged bool
}

// Spans returns what could be pruned, oldest first. Their Next rises strictly, so Prune(Next) takes exactly the spans up to one.
func (j *Journal) Spans() (spans []Span) {
	j.mu.Lock()
	defer j.mu.Unlock()
	var span Span
	for i, next := range j.segments[1:] {
		seg := j.segments[i]
		span.Bytes += seg.end
		span.Damaged = span.Damaged || seg.hasLoss || seg.damage != nil
		if seg.twin != noTwin {
			span.TwinBytes += seg.end
		}
		// A segment whose header is lost does not tell where it begins, so it goes with the one before it.
		if next.damage != nil {
			continue
		}
		// So does one that is empty, or that a cut has superseded.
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

// NewestFirst returns the index with which the segment that is being written begins.
func (j *Journal) NewestFirst() uint64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.newest().first
}

// segmentsBefore returns the oldest segments, as far as they have no entry from keep on.
func (j *Journal) segmentsBefore(keep uint64) []*segment {
	j.mu.Lock()
	defer j.mu.Unlock()
	count := 0
	for i, next := range j.segments[1:] {
		if next.first > keep {
			break
		}
		if next.damage == nil {
			count = i + 1
		}
	}
	return j.segments[:count]
}

// Prune removes the segments that have no entry from keep on. It needs no free space, and works before StartWriting too.
func (j *Journal) Prune(keep uint64) error {
	j.maintenance.Lock()
	defer j.maintenance.Unlock()
	oldest, err := j.forget(keep)
	if err != nil {
		return err
	}
	// Unlinking can be slow, so appends do not wait for it. This also finds what a crash left.
	return j.removeFilesBefore(oldest)
}

// forget takes segments out of the journal and returns the number of the oldest that stays.
func (j *Journal) forget(keep uint64) (uint64, error) {
	j.writing.Lock()
	defer j.writing.Unlock()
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
		// HEAD needs a block, so here the files go first. A crash in between only has them reported as lost.
		if err := j.removeFilesBefore(oldest); err != nil {
			return 0, err
		}
		err = j.writeHead(oldest)
	}
	return oldest, err
}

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
