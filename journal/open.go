package journal

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/worlddb/worldd/internal/system/disk"
)

// Create durably makes a journal in dir whose first index is first, and appends the entries if there are any.
func Create(fsys disk.FS, dir string, first uint64, entries []Entry, opts Options) error {
	if err := disk.MkdirAll(fsys, dir); err != nil {
		return err
	}
	j := newJournal(fsys, dir, opts)
	err := j.roll(first, flagBase)
	if err == nil && len(entries) > 0 {
		err = j.Append(entries)
	}
	return errors.Join(err, j.Close())
}

// Open reads the journal in dir and changes nothing; StartWriting makes it writable.
//
// It scans only the newest segment. Damage is reported by the read that meets it, so
// that what comes before can still be saved. If the journal's end is in doubt,
// reading past the last good entry gives the damage in place of io.EOF.
func Open(fsys disk.FS, dir string, opts Options) (*Journal, error) {
	j := newJournal(fsys, dir, opts)
	numbers, err := j.listSegments()
	if err != nil {
		return nil, err
	}

	var h head
	headPath := filepath.Join(dir, headFile)
	if err := disk.CheckSealed(fsys, headPath, &h); err != nil {
		if !disk.IsDamage(err) || len(numbers) == 0 {
			return nil, err
		}
		// HEAD only proves that no segment is missing. If it is the one damaged file, the listing is complete.
		j.headDamage = err
		h.Oldest = slices.Min(numbers)
	}
	// A crash can leave a segment that HEAD does not name yet.
	if len(numbers) > 0 && slices.Max(numbers) > h.Newest {
		h.Newest = slices.Max(numbers)
		h.Synced = 0
	}
	if err := j.readSegments(h); err != nil {
		return nil, err
	}
	return j, j.scanNewest(h.Synced)
}

// dirs returns the directories that hold segments.
func (j *Journal) dirs() []string {
	if j.opts.TwinDir == "" {
		return []string{j.dir}
	}
	return []string{j.dir, j.opts.TwinDir}
}

// listSegments returns the numbers of the segments and of the twins. They are unsorted, and may repeat.
func (j *Journal) listSegments() (numbers []uint64, err error) {
	for _, dir := range j.dirs() {
		names, err := j.fs.List(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, name := range names {
			if number, isSegment := segmentNumber(name); isSegment {
				numbers = append(numbers, number)
			}
		}
	}
	return numbers, nil
}

// readSegment reads a segment's header, from the twin if the first copy is damaged. Until the end of its records is
// known, the segment's end is the size of the longer copy.
func (j *Journal) readSegment(number uint64, h head) (*segment, error) {
	s := &segment{path: filepath.Join(j.dir, segmentName(number)), twinPath: j.twinPath(number)}
	var err error
	s.header, s.end, err = readHeader(j.fs, s.path, number)
	if s.twinPath == "" {
		return s, err
	}
	if _, statErr := j.fs.Stat(s.twinPath); statErr != nil {
		return s, err
	}

	s.twin = twinUnsure
	if number < h.UnsyncedTwin {
		s.twin = twinSynced
	}
	twinHeader, twinSize, twinErr := readHeader(j.fs, s.twinPath, number)
	if twinErr != nil {
		return s, err
	}
	if disk.IsDamage(err) {
		s.header = twinHeader
		s.coveredDamage = err
		err = nil
	}
	if number == h.Newest {
		s.coveredDamage = cmp.Or(s.coveredDamage, s.checkLength())
	}
	s.end = max(s.end, twinSize)
	return s, err
}

// checkLength returns damage if the file is shorter than when it was made. It is only for the newest segment, since a
// segment loses its zeros when another follows it.
func (s *segment) checkLength() error {
	if s.end >= s.size {
		return nil
	}
	cause := fmt.Sprintf("the file ends here but had %d bytes", s.size)
	return &disk.DamageError{Path: s.path, Offset: s.end, Cause: cause}
}

// readSegments fills j.segments. It reads the headers newest first, since each header says where the segment before it
// ends.
func (j *Journal) readSegments(h head) error {
	var successor *segment
	for number := h.Newest; number >= max(h.Oldest, 1); number-- {
		s, err := j.readSegment(number, h)
		switch {
		case err == nil:
			if successor != nil && successor.headerDamage == nil {
				s.end = successor.previousEnd
			}
		case !disk.IsDamage(err):
			return err
		case successor == nil:
			j.endDamage = cmp.Or(j.endDamage, err)
			continue
		default:
			// The segment's first index is unknown, so it must be taken to supersede every entry before it.
			s = &segment{header: header{number: number, first: 1}, path: s.path, headerDamage: err}
		}
		j.segments = append(j.segments, s)
		successor = s
		if s.flags&flagBase != 0 {
			break
		}
	}
	if successor == nil {
		return cmp.Or(j.endDamage, disk.Damaged(filepath.Join(j.dir, headFile), "it names no segment"))
	}
	slices.Reverse(j.segments)
	return nil
}

// scanNewest finds the end of the newest segment, and tells a torn tail from damage. The argument is how much of the
// segment HEAD says is on the disk.
func (j *Journal) scanNewest(synced int64) error {
	seg := j.newest()
	if seg.coveredDamage == nil {
		j.endDamage = cmp.Or(j.endDamage, seg.checkLength())
	}
	s := seg.newScanner(j.fs)
	defer s.close()
	committed := seg.committed
	j.synced = max(synced, headerBytes)

	var written int64 // the end of the bytes that are not zero
	for more := true; more; {
		seg.addWaypoint(s.pos.index, s.pos.off)
		r, bad := s.next(seg.end)
		committed = max(committed, r.committed)
		j.synced = max(j.synced, r.synced)
		if bad == nil {
			continue
		}
		if !disk.IsDamage(bad) {
			return bad
		}

		// The record is bad. It is damage if anything shows that it had been synced.
		vouched, end, err := s.searchRest(seg.end)
		if disk.IsDamage(err) && s.twin != nil {
			// The file is missing or unreadable from here on, so the twin tells where the records end.
			s.coveredDamage = cmp.Or(s.coveredDamage, err)
			s.twin.pos = s.pos
			vouched, end, err = s.twin.searchRest(seg.end)
		}
		if err != nil {
			return err
		}
		written = end
		if !vouched && j.synced <= s.pos.off {
			break // the end, or a torn tail
		}
		more, err = s.skipDamage(written + recordHeaderBytes)
		if err != nil && !disk.IsDamage(err) {
			return err
		}
		if more {
			j.damagedRecords = append(j.damagedRecords, bad)
		} else {
			j.endDamage = cmp.Or(j.endDamage, bad)
		}
	}

	seg.end = s.pos.off
	j.last = s.pos.index - 1
	j.tornBytes = written - s.pos.off
	seg.coveredDamage = cmp.Or(seg.coveredDamage, s.coveredDamage)
	j.committed.Store(committed)
	return nil
}

// StartWriting makes the entries that Open found durable, and begins a new segment after them.
func (j *Journal) StartWriting() error {
	j.writeMu.Lock()
	defer j.writeMu.Unlock()
	if j.endDamage != nil {
		return j.endDamage
	}
	if seg := j.newest(); seg.coveredDamage != nil {
		// If both copies lack a record, it is listed in damagedRecords. The other records stay readable where they are.
		if err := j.rebuild(seg, seg.path, max(seg.end, seg.size)); err != nil && !disk.IsDamage(err) {
			return j.fail(err)
		}
	}
	if err := j.resyncTail(); err != nil {
		return j.fail(err)
	}
	return j.fail(j.roll(j.last+1, 0))
}

// resyncTail opens the newest segment for writing, writes the records that nothing vouches for again, and syncs them.
// After a failed sync those records may exist only in the page cache, and another sync alone would not write them.
func (j *Journal) resyncTail() error {
	seg := j.newest()
	f, err := j.fs.OpenWrite(seg.path)
	if err != nil {
		return err
	}
	j.file = f
	tail := make([]byte, seg.end-j.synced)
	if len(tail) > 0 {
		if _, err := f.ReadAt(tail, j.synced); err != nil {
			return err
		}
		if _, err := f.WriteAt(tail, j.synced); err != nil {
			return err
		}
	}
	return f.Sync()
}

// Covered returns the damage that Open got past, because a twin or the other files made up for it.
func (j *Journal) Covered() (errs []error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.headDamage != nil {
		errs = append(errs, j.headDamage)
	}
	for _, s := range j.segments {
		if s.coveredDamage != nil {
			errs = append(errs, s.coveredDamage)
		}
	}
	return errs
}

// Lost returns the damage that Open could not get past: segments whose file or header is gone, bad records in the
// newest segment, and damage that leaves the journal's end in doubt.
func (j *Journal) Lost() (errs []error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, s := range j.segments {
		if s.headerDamage != nil {
			errs = append(errs, s.headerDamage)
		}
	}
	errs = append(errs, j.damagedRecords...)
	if j.endDamage != nil {
		errs = append(errs, j.endDamage)
	}
	return errs
}
