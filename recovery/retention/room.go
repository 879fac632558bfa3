package retention

import "github.com/worlddb/worldd/internal/system/disk"

// Level says how short of room a disk is.
type Level int

// The levels, from the best to the worst.
const (
	// Ample leaves retention to its limits alone.
	Ample Level = iota
	// Tight gives up what the ledger's history does not need: old motion, older checkpoints and second copies of history.
	Tight
	// Critical gives up the oldest history as well.
	Critical
	// Full refuses writes.
	Full
)

const (
	maxFloorBytes   = 256 << 20
	maxSegmentBytes = 64 << 20
	minSegmentBytes = 32 << 10
)

// Room is the free space of a disk, and the free bytes below which each level begins.
type Room struct {
	Free, Total           int64
	Tight, Critical, Full int64
}

// Measure returns the room on a directory's disk. The levels leave space to compact a checkpoint of that size.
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

// SegmentBytes returns the size of journal segments for the disk. The newest segment cannot be pruned, so a small disk needs small ones.
func (r Room) SegmentBytes() int64 {
	if r.Total == 0 {
		return maxSegmentBytes
	}
	return min(max(r.Total/128, minSegmentBytes), maxSegmentBytes)
}
