package journal

import (
	"errors"
	"io"
	"sort"
	"sync/atomic"

	"github.com/worlddb/worldd/internal/system/disk"
)

const (
	// waypointBytes is the distance between waypoints, and so about the most that a read by index has to skip.
	waypointBytes = 64 << 10

	// A scanner's reads grow from readAheadMin to readAheadMax bytes.
	readAheadMin = 8 << 10
	readAheadMax = 512 << 10
)

// segment is one file of the journal, with its twin. Journal.mu guards end, waypoints, twin and hasLoss.
type segment struct {
	header
	path       string
	twinPath   string // empty in a journal without twins
	twin       twinState
	twinListed atomic.Bool // the twin's directory entry is known to be on the disk
	end        int64       // the offset at which the valid records end
	waypoints  []waypoint  // a sparse index of the part that has been written or read

	headerDamage  error // set if the header is lost in both copies
	hasLoss       bool  // Scrub has found a record that neither copy has intact
	coveredDamage error // damage that Open met, and got past by reading the twin
}

// waypoint is the offset of a record in a segment, and the index of the next entry from there on.
type waypoint struct {
	index uint64
	off   int64
}

// addWaypoint remembers where an entry starts, if that is far enough past the last waypoint.
func (s *segment) addWaypoint(index uint64, off int64) {
	if n := len(s.waypoints); n == 0 || off >= s.waypoints[n-1].off+waypointBytes {
		s.waypoints = append(s.waypoints, waypoint{index, off})
	}
}

// waypointBefore returns the last known place from which a scan reaches the entry at index.
func (s *segment) waypointBefore(index uint64) waypoint {
	i := sort.Search(len(s.waypoints), func(i int) bool { return s.waypoints[i].index > index })
	if i == 0 {
		return waypoint{s.first, headerBytes}
	}
	return s.waypoints[i-1]
}

// readHeader returns the header of one copy of a segment, and the size of that file.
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
