package journal

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/worlddb/worldd/internal/system/disk"
)

const (
	// waypointBytes is about the most that a read by index has to skip.
	waypointBytes = 64 << 10
	readAheadMin  = 8 << 10
	readAheadMax  = 512 << 10
)

// segment is one file, and its twin. Journal.mu guards end, waypoints, twin and hasLoss.
type segment struct {
	header
	path       string
	twinPath   string // empty in a journal without twins
	twin       twinState
	twinListed atomic.Bool // the twin's name is known to be on the disk
	end        int64       // of the valid records
	waypoints  []waypoint  // as far as the segment has been written or read
	damage     error       // set if the header is lost in both files
	hasLoss    bool        // Scrub has found a record that no file has intact
	covered    error       // damage that Open met, and that the twin made up for
}

type waypoint struct {
	index uint64
	off   int64
}

// note remembers where an entry starts, if it is far enough past the last waypoint.
func (s *segment) note(index uint64, off int64) {
	if n := len(s.waypoints); n == 0 || off >= s.waypoints[n-1].off+waypointBytes {
		s.waypoints = append(s.waypoints, waypoint{index, off})
	}
}

// before returns the last known place from which a scan finds index.
func (s *segment) before(index uint64) waypoint {
	i := sort.Search(len(s.waypoints), func(i int) bool { return s.waypoints[i].index > index })
	if i == 0 {
		return waypoint{s.first, headerBytes}
	}
	return s.waypoints[i-1]
}

// readHeader returns the header of one file of a segment, and the file's size.
func readHeader(fsys disk.FS, path string, number uint64) (header, int64, error) {
	f, err := disk.OpenToCheck(fsys, path, nil)
	if err != nil {
		return header{}, 0, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return header{}, 0, err
	}
	b := make([]byte, headerBytes)
	n, err := f.ReadAt(b, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return header{}, info.Size(), disk.AsDamage(path, err)
	}
	h, err := decodeHeader(path, b[:n])
	if err == nil && h.number != number {
		err = disk.Damaged(path, "it holds segment %d", h.number)
	}
	return h, info.Size(), err
}

// scanner reads the records of one file of a segment in order. It opens the file when it first needs it.
type scanner struct {
	fs    disk.FS
	seg   *segment
	path  string
	file  disk.File
	at    waypoint // of the next record
	buf   []byte   // the file's bytes from bufAt on
	bufAt int64

	// twin, if set, is asked for each record that this file lacks. The first such damage is kept in covered.
	twin    *scanner
	covered error
}

// scanBoth returns a scanner of the segment that falls back on its twin.
func (s *segment) scanBoth(fsys disk.FS) *scanner {
	own := &scanner{fs: fsys, seg: s, path: s.path, at: waypoint{s.first, headerBytes}}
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

// peek returns n bytes at off, or nil if the segment ends before them. It never
// reads ahead past end, where the writer may still be at work.
func (s *scanner) peek(off int64, n int, end int64) ([]byte, error) {
	if off+int64(n) > end {
		return nil, nil
	}
	if off < s.bufAt || off+int64(n) > s.bufAt+int64(len(s.buf)) {
		if s.file == nil {
			f, err := disk.OpenToCheck(s.fs, s.path, nil)
			if err != nil {
				return nil, err
			}
			s.file = f
		}
		size := int(min(int64(max(n, readAheadMin, min(2*cap(s.buf), readAheadMax))), end-off))
		if cap(s.buf) > 2*max(size, readAheadMax) {
			s.buf = nil // one large entry must not make a long-lived reader keep its memory
		}
		s.buf = slices.Grow(s.buf[:0], size)[:size]
		got, err := s.file.ReadAt(s.buf, off)
		s.buf = s.buf[:got]
		s.bufAt = off
		if got < n && errors.Is(err, io.EOF) {
			return nil, nil
		}
		if got < n {
			return nil, disk.AsDamage(s.path, err)
		}
	}
	return s.buf[off-s.bufAt:][:n:n], nil
}

// next returns the next record, whose data is valid until the next call.
func (s *scanner) next(end int64) (record, error) {
	r, err := s.nextOwn(end)
	if err == nil || s.twin == nil || !disk.IsDamage(err) {
		return r, err
	}
	s.twin.at = s.at
	r, twinErr := s.twin.nextOwn(end)
	if twinErr != nil {
		return record{}, err
	}
	s.at = s.twin.at
	s.covered = cmp.Or(s.covered, err)
	return r, nil
}

func (s *scanner) nextOwn(end int64) (record, error) {
	b, err := s.peek(s.at.off, recordHeaderBytes, end)
	if b == nil {
		return record{}, s.damage(err, "is cut short")
	}
	r, length, crc, ok := decodeRecordHeader(b, s.seg.salt, s.at.off)
	if !ok || r.Index != s.at.index {
		return record{}, s.damage(nil, "has a wrong header checksum")
	}
	b, err = s.peek(s.at.off, recordHeaderBytes+length, end)
	if b == nil {
		return record{}, s.damage(err, "is cut short")
	}
	r.Data = b[recordHeaderBytes:]
	if disk.Checksum(0, r.Data) != crc {
		return record{}, s.damage(nil, "has a wrong checksum")
	}
	s.at.off += r.size()
	if !r.mark {
		s.at.index++
	}
	return r, nil
}

// skipDamage moves to the next record whose header is good, and reports whether there is one.
func (s *scanner) skipDamage(end int64) (bool, error) {
	for off := s.at.off + 1; ; off++ {
		b, err := s.peek(off, recordHeaderBytes, end)
		if b == nil {
			return false, err
		}
		if r, _, _, ok := decodeRecordHeader(b, s.seg.salt, off); ok {
			s.at = waypoint{r.Index, off}
			return true, nil
		}
	}
}

func (s *scanner) damage(readErr error, what string) error {
	if readErr != nil {
		return readErr
	}
	return &disk.DamageError{Path: s.path, Offset: s.at.off, Cause: fmt.Sprintf("entry %d %s", s.at.index, what)}
}
