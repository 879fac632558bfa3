package journal

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/worlddb/worldd/internal/system/disk"
)

// Create durably makes a journal in dir that begins at index first, with the entries if there are any.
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
		// HEAD only shows that no segment is missing. With one damaged file, the listing shows that too.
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

// listSegments returns the number of each segment and of each twin.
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

// readSegment reads a segment's header. Until its records are known, end is the size of its longer file.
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
		s.covered = err
		err = nil
	}
	if number == h.Newest {
		s.covered = cmp.Or(s.covered, s.checkLength())
	}
	s.end = max(s.end, twinSize)
	return s, err
}

// checkLength is for the newest segment, which keeps its zeros until another follows it.
func (s *segment) checkLength() error {
	if s.end >= s.size {
		return nil
	}
	return &disk.DamageError{Path: s.path, Offset: s.end, Cause: fmt.Sprintf("the file ends here but had %d bytes", s.size)}
}

// readSegments reads the headers, newest first: each tells where the one before it ends.
func (j *Journal) readSegments(h head) error {
	var after *segment
	for number := h.Newest; number >= max(h.Oldest, 1); number-- {
		s, err := j.readSegment(number, h)
		if err != nil {
			if !disk.IsDamage(err) {
				return err
			}
			if after == nil {
				j.endDamage = cmp.Or(j.endDamage, err)
				continue
			}
			// What it held is unknown, so it supersedes everything before it.
			s = &segment{header: header{number: number, first: 1}, path: s.path, damage: err}
		} else if after != nil && after.damage == nil {
			s.end = after.previousEnd
		}
		j.segments = append(j.segments, s)
		after = s
		if s.flags&flagBase != 0 {
			break
		}
	}
	if after == nil {
		return cmp.Or(j.endDamage, disk.Damaged(filepath.Join(j.dir, headFile), "it names no segment"))
	}
	slices.Reverse(j.segments)
	return nil
}

// scanNewest finds the end of the newest segment, and tells a torn tail from damage.
func (j *Journal) scanNewest(synced int64) error {
	seg := j.newest()
	if seg.covered == nil {
		j.endDamage = cmp.Or(j.endDamage, seg.checkLength())
	}
	s := seg.scanBoth(j.fs)
	defer s.close()
	committed := seg.committed
	j.synced = max(synced, headerBytes)
	var written int64
	for more := true; more; {
		seg.note(s.at.index, s.at.off)
		r, bad := s.next(seg.end)
		committed = max(committed, r.committed)
		j.synced = max(j.synced, r.synced)
		if bad == nil {
			continue
		}
		if !disk.IsDamage(bad) {
			return bad
		}
		vouched, end, err := s.searchRest(seg.end)
		if disk.IsDamage(err) && s.twin != nil {
			// The file is missing or unreadable from here on, so the twin tells where the records end.
			s.covered = cmp.Or(s.covered, err)
			s.twin.at = s.at
			vouched, end, err = s.twin.searchRest(seg.end)
		}
		if err != nil {
			return err
		}
		written = end
		if !vouched && j.synced <= s.at.off {
			break // the end, or a torn tail
		}
		more, err = s.skipDamage(written + recordHeaderBytes)
		if err != nil && !disk.IsDamage(err) {
			return err
		}
		if more {
			j.holes = append(j.holes, bad)
		} else {
			j.endDamage = cmp.Or(j.endDamage, bad)
		}
	}
	seg.end = s.at.off
	j.last = s.at.index - 1
	j.torn = written - s.at.off
	seg.covered = cmp.Or(seg.covered, s.covered)
	j.committed.Store(committed)
	return nil
}

// searchRest looks past the first bad record for one written after that place was
// synced. It also returns the end of the bytes that are not zero.
func (s *scanner) searchRest(end int64) (vouched bool, written int64, err error) {
	const step = 4096
	var zeros [step + recordHeaderBytes]byte
	written = s.at.off
	for off := s.at.off; off < end; off += step {
		b, err := s.peek(off, int(min(int64(len(zeros)), end-off)), end)
		if err != nil {
			return false, 0, err
		}
		if bytes.Equal(b, zeros[:len(b)]) {
			continue
		}
		written = off + int64(len(bytes.TrimRight(b, "\x00")))
		for i := 0; i+recordHeaderBytes <= len(b); i++ {
			if r, _, _, ok := decodeRecordHeader(b[i:], s.seg.salt, off+int64(i)); ok && r.synced > s.at.off {
				return true, written, nil
			}
		}
	}
	return false, written, nil
}

// StartWriting makes what Open found durable, and begins a new segment after it.
func (j *Journal) StartWriting() error {
	j.writing.Lock()
	defer j.writing.Unlock()
	if j.endDamage != nil {
		return j.endDamage
	}
	if seg := j.newest(); seg.covered != nil {
		// Damage that both files have is in holes, and the other records stay readable where they are.
		if err := j.rebuild(seg, seg.path, max(seg.end, seg.size)); err != nil && !disk.IsDamage(err) {
			return j.fail(err)
		}
	}
	if err := j.settle(); err != nil {
		return j.fail(err)
	}
	return j.fail(j.roll(j.last+1, 0))
}

// settle writes the records that nothing vouches for again, and syncs them. After
// a failed sync they can be in the page cache alone, where another sync would leave them.
func (j *Journal) settle() error {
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
