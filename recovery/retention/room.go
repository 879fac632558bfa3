package retention

import "github.com/worlddb/worldd/internal/system/disk"

// Level says how short of room a disk is.
type Level int

// These are the levels, from the best to the worst.
const (
	// Ample leaves retention to the limits of age and size.
	Ample Level = iota
	// Tight gives up what ledger history does not need: old motion, older checkpoints and the twins of history files.
	Tight
	// Critical gives up the oldest ledger history as well.
	Critical
	// Full refuses writes.
	Full
)

const (
	// maxFloorBytes is the most free space that a disk can have and still count as Full.
	maxFloorBytes = 256 << 20

	// A segment takes one part in segmentsPerDisk of the disk, within these bounds.
	segmentsPerDisk = 128
	maxSegmentBytes = 64 << 20
	minSegmentBytes = 32 << 10
)

// Room is a measurement of a disk, in bytes.
type Room struct {
	Free, Total int64
	// These are the amounts of free space below which each Level begins.
	Tight, Critical, Full int64
}

// Measure returns the room on a directory's disk. The levels leave space to compact a checkpoint of checkpointBytes.
func Measure(fsys disk.FS, dir string, checkpointBytes int64) (Room, error) {
	free, total, err := fsys.Space(dir)
	floor := min(total/20, maxFloorBytes)
	return Room{
		Free:     free,
		Total:    total,
		Tight:    min(total/3, 4*floor+2*checkpointBytes),
		Critical: min(total/4, 2*floor+checkpointBytes),
		Full:     floor,
	}, err
}

// Level returns the level that the free space is at.
func (r Room) Level() Level {
	switch {
	case r.Free < r.Full:
		return Full
	case r.Free < r.Critical:
		return Critical
	case r.Free < r.Tight:
		return Tight
	}
	return Ample
}

// SegmentBytes returns the size that journal segments should have on the disk. The newest segment cannot be pruned, so
// a small disk needs small segments.
func (r Room) SegmentBytes() int64 {
	if r.Total == 0 {
		return maxSegmentBytes
	}
	return min(max(r.Total/segmentsPerDisk, minSegmentBytes), maxSegmentBytes)
}
