package journal

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/worlddb/worldd/internal/system/disk"
)

// scanner reads the records of one copy of a segment in order. It opens the file when it first needs it.
type scanner struct {
	fs        disk.FS
	seg       *segment
	path      string
	file      disk.File
	pos       waypoint // of the next record
	buf       []byte   // the file's bytes from bufOffset on
	bufOffset int64

	twin          *scanner // if set, it is asked for each record that is damaged in this copy
	coveredDamage error    // the first damage that the twin made up for
}

// newScanner returns a scanner at the segment's first record, which falls back on the segment's twin.
func (s *segment) newScanner(fsys disk.FS) *scanner {
	own := &scanner{fs: fsys, seg: s, path: s.path, pos: waypoint{s.first, headerBytes}}
	if s.twinPath != "" {
		own.twin = &scanner{fs: fsys, seg: s, path: s.twinPath}
	}
	return own
}

func (s *scanner) close() {
	if s.file != nil {
		_ = s.file.Close() // it was only read
		s.file = nil
	}
	s.buf = s.buf[:0]
	if s.twin != nil {
		s.twin.close()
	}
}

// peek returns n bytes at off, or nil if the segment ends before them. It never reads ahead past end, where the writer
// may still be at work.
func (s *scanner) peek(off int64, n int, end int64) ([]byte, error) {
	if off+int64(n) > end {
		return nil, nil
	}
	if off < s.bufOffset || off+int64(n) > s.bufOffset+int64(len(s.buf)) {
		if s.file == nil {
			f, err := disk.OpenToCheck(s.fs, s.path, nil)
			if err != nil {
				return nil, err
			}
			s.file = f
		}
		readAhead := max(readAheadMin, min(2*cap(s.buf), readAheadMax))
		size := int(min(int64(max(n, readAhead)), end-off))
		if cap(s.buf) > 2*max(size, readAheadMax) {
			s.buf = nil // one large entry must not make a long-lived reader keep its memory
		}
		s.buf = slices.Grow(s.buf[:0], size)[:size]
		got, err := s.file.ReadAt(s.buf, off)
		s.buf = s.buf[:got]
		s.bufOffset = off
		if got < n && errors.Is(err, io.EOF) {
			return nil, nil
		}
		if got < n {
			return nil, disk.AsDamage(s.path, err)
		}
	}
	return s.buf[off-s.bufOffset:][:n:n], nil
}

// next returns the next record, from the twin if it is damaged in this copy. Its data is valid until the next call.
func (s *scanner) next(end int64) (record, error) {
	r, err := s.nextInFile(end)
	if err == nil || s.twin == nil || !disk.IsDamage(err) {
		return r, err
	}
	s.twin.pos = s.pos
	r, twinErr := s.twin.nextInFile(end)
	if twinErr != nil {
		return record{}, err
	}
	s.pos = s.twin.pos
	s.coveredDamage = cmp.Or(s.coveredDamage, err)
	return r, nil
}

// nextInFile is next without the fallback on the twin.
func (s *scanner) nextInFile(end int64) (record, error) {
	b, err := s.peek(s.pos.off, recordHeaderBytes, end)
	if b == nil {
		return record{}, s.recordError(err, "is cut short")
	}
	r, length, crc, ok := decodeRecordHeader(b, s.seg.salt, s.pos.off)
	if !ok || r.Index != s.pos.index {
		return record{}, s.recordError(nil, "has a wrong header checksum")
	}
	b, err = s.peek(s.pos.off, recordHeaderBytes+length, end)
	if b == nil {
		return record{}, s.recordError(err, "is cut short")
	}
	r.Data = b[recordHeaderBytes:]
	if disk.Checksum(0, r.Data) != crc {
		return record{}, s.recordError(nil, "has a wrong checksum")
	}
	s.pos.off += r.size()
	if !r.isMark {
		s.pos.index++
	}
	return r, nil
}

// skipDamage moves to the next record whose header is good, and reports whether there is one.
func (s *scanner) skipDamage(end int64) (bool, error) {
	for off := s.pos.off + 1; ; off++ {
		b, err := s.peek(off, recordHeaderBytes, end)
		if b == nil {
			return false, err
		}
		if r, _, _, ok := decodeRecordHeader(b, s.seg.salt, off); ok {
			s.pos = waypoint{r.Index, off}
			return true, nil
		}
	}
}

// recordError returns readErr if it is set, and otherwise a DamageError for the record at the scanner's position.
func (s *scanner) recordError(readErr error, what string) error {
	if readErr != nil {
		return readErr
	}
	return &disk.DamageError{Path: s.path, Offset: s.pos.off, Cause: fmt.Sprintf("entry %d %s", s.pos.index, what)}
}

// searchRest looks beyond the bad record at the scanner's position for a record that vouches for it. It also returns
// the end of the bytes that are not zero, as far as it has read.
func (s *scanner) searchRest(end int64) (vouched bool, written int64, err error) {
	const step = 4096
	var zeros [step + recordHeaderBytes]byte
	written = s.pos.off
	for off := s.pos.off; off < end; off += step {
		b, err := s.peek(off, int(min(int64(len(zeros)), end-off)), end)
		if err != nil {
			return false, 0, err
		}
		if bytes.Equal(b, zeros[:len(b)]) {
			continue
		}
		written = off + int64(len(bytes.TrimRight(b, "\x00")))
		for i := 0; i+recordHeaderBytes <= len(b); i++ {
			if r, _, _, ok := decodeRecordHeader(b[i:], s.seg.salt, off+int64(i)); ok && r.synced > s.pos.off {
				return true, written, nil
			}
		}
	}
	return false, written, nil
}
