package journal

import (
	"cmp"
	"errors"
	"io"

	"github.com/worlddb/worldd/internal/system/disk"
)

// ErrPruned reports an index before the journal's first.
var ErrPruned = errors.New("the entry is no longer in the journal")

// Reader reads entries by index, fastest in order. It is for one goroutine.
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

// locate returns the segment that holds index, its end, and a place at or before the entry.
func (j *Journal) locate(index uint64) (*segment, int64, waypoint, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if index > j.last {
		return nil, 0, waypoint{}, cmp.Or(j.endDamage, io.EOF)
	}
	for i := len(j.segments) - 1; i >= 0; i-- {
		if s := j.segments[i]; s.first <= index {
			return s, s.end, s.before(index), s.damage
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
		r.scan = seg.scanBoth(r.j.fs)
		r.scan.at = near
	}
	s := r.scan
	if s.at.index > index || s.at.off < near.off {
		s.at = near
	}
	for {
		if s.at.off >= near.off+waypointBytes {
			near = s.at
			r.j.mu.Lock()
			seg.note(near.index, near.off)
			r.j.mu.Unlock()
		}
		rec, err := s.next(end)
		if disk.IsDamage(err) {
			// Damage to an earlier record, or to a mark, does not keep this entry from being read.
			if found, skipErr := s.skipDamage(end); found && s.at.index <= index {
				continue
			} else if skipErr != nil {
				err = skipErr
			}
		}
		if err != nil {
			r.Close() // a repair replaces the file
			if _, _, _, gone := r.j.locate(index); gone != nil {
				err = gone // pruned a moment ago
			}
			return Entry{}, err
		}
		if !rec.mark && rec.Index == index {
			return rec.Entry, nil
		}
	}
}

// SegmentStarts returns, in order, the indexes that Read reaches without a scan.
func (j *Journal) SegmentStarts() (starts []uint64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, s := range j.segments {
		for len(starts) > 0 && starts[len(starts)-1] >= s.first {
			starts = starts[:len(starts)-1]
		}
		if s.first <= j.last && s.damage == nil {
			starts = append(starts, s.first)
		}
	}
	return starts
}

// Has reports whether the journal has the entry of a term at an index, or begins just after that index.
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

// FirstWithin returns the first index of the newest segments that hold at least so many bytes, or of all.
func (j *Journal) FirstWithin(bytes int64) (first uint64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	first = j.last + 1
	for i := len(j.segments) - 1; i >= 0 && bytes > 0; i-- {
		first = min(first, j.segments[i].first)
		bytes = bytes - j.segments[i].end
	}
	return first
}

// Covered returns the damage that Open got past, since a twin or the other files made up for it.
func (j *Journal) Covered() (errs []error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.headDamage != nil {
		errs = append(errs, j.headDamage)
	}
	for _, s := range j.segments {
		if s.covered != nil {
			errs = append(errs, s.covered)
		}
	}
	return errs
}

// Lost returns the damage that Open could not get past: segments whose file or header is gone, bad records in the newest, and an end in doubt.
func (j *Journal) Lost() (errs []error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, s := range j.segments {
		if s.damage != nil {
			errs = append(errs, s.damage)
		}
	}
	errs = append(errs, j.holes...)
	if j.endDamage != nil {
		errs = append(errs, j.endDamage)
	}
	return errs
}
