package journal

import (
	"cmp"
	"errors"
	"io"

	"github.com/worlddb/worldd/internal/system/disk"
)

// ErrPruned reports a read of an index before the journal's first entry.
var ErrPruned = errors.New("the entry is no longer in the journal")

// Reader reads entries by index, and is fastest when they are read in order. It is not safe for concurrent use.
type Reader struct {
	j    *Journal
	scan *scanner
}

// NewReader returns a reader, which the caller closes.
func (j *Journal) NewReader() *Reader { return &Reader{j: j} }

// Close releases the reader's open file. The reader can still be used.
func (r *Reader) Close() {
	if r.scan != nil {
		r.scan.close()
		r.scan = nil
	}
}

// locate returns the segment that holds index, that segment's end, and a waypoint at or before the entry.
func (j *Journal) locate(index uint64) (*segment, int64, waypoint, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if index > j.last {
		return nil, 0, waypoint{}, cmp.Or(j.endDamage, io.EOF)
	}
	for i := len(j.segments) - 1; i >= 0; i-- {
		if s := j.segments[i]; s.first <= index {
			return s, s.end, s.waypointBefore(index), s.headerDamage
		}
	}
	return nil, 0, waypoint{}, ErrPruned
}

// Read returns an entry, whose data is valid until the next Read. It returns
// io.EOF past the last entry and ErrPruned before the first.
func (r *Reader) Read(index uint64) (Entry, error) {
	seg, end, near, err := r.j.locate(index)
	if err != nil {
		return Entry{}, err
	}
	if r.scan == nil || r.scan.seg != seg {
		r.Close()
		r.scan = seg.newScanner(r.j.fs)
		r.scan.pos = near
	}
	s := r.scan
	if s.pos.index > index || s.pos.off < near.off {
		s.pos = near
	}
	for {
		if s.pos.off >= near.off+waypointBytes {
			near = s.pos
			r.j.mu.Lock()
			seg.addWaypoint(near.index, near.off)
			r.j.mu.Unlock()
		}
		rec, err := s.next(end)
		if disk.IsDamage(err) {
			// Damage to an earlier record, or to a mark, does not keep this entry from being read.
			found, skipErr := s.skipDamage(end)
			if found && s.pos.index <= index {
				continue
			}
			if skipErr != nil {
				err = skipErr
			}
		}
		if err != nil {
			r.Close() // a repair replaces the file, so the next read must open it again
			if _, _, _, gone := r.j.locate(index); gone != nil {
				err = gone // the segment was pruned during the read
			}
			return Entry{}, err
		}
		if !rec.isMark && rec.Index == index {
			return rec.Entry, nil
		}
	}
}

// SegmentStarts returns the first index of each segment that is not superseded, in order. Read reaches these entries
// without a scan.
func (j *Journal) SegmentStarts() (starts []uint64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, s := range j.segments {
		for len(starts) > 0 && starts[len(starts)-1] >= s.first {
			starts = starts[:len(starts)-1]
		}
		if s.first <= j.last && s.headerDamage == nil {
			starts = append(starts, s.first)
		}
	}
	return starts
}

// Has reports whether the journal has an entry with the given index and term, or begins just after that index.
func (j *Journal) Has(index, term uint64) (bool, error) {
	if first, _ := j.Bounds(); index+1 == first {
		return true, nil
	}
	r := j.NewReader()
	defer r.Close()
	e, err := r.Read(index)
	if errors.Is(err, io.EOF) || errors.Is(err, ErrPruned) {
		return false, nil
	}
	return e.Term == term, err
}

// FirstWithin returns the first index of the fewest newest segments that together hold at least the given number of
// bytes. If the journal is smaller than that, it returns the journal's first index.
func (j *Journal) FirstWithin(bytes int64) (first uint64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	first = j.last + 1
	for i := len(j.segments) - 1; i >= 0 && bytes > 0; i-- {
		first = min(first, j.segments[i].first)
		bytes -= j.segments[i].end
	}
	return first
}
