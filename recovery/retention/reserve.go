package retention

import (
	"path/filepath"

	"github.com/worlddb/worldd/internal/system/disk"
)

const (
	// reserveFile holds zeros. On a full disk, the node shrinks it for the few writes that it needs to serve reads.
	reserveFile = "reserve"
	// The reserve takes one part in reserveDivisor of the disk, and at most maxReserveBytes.
	reserveDivisor  = 32
	maxReserveBytes = 8 << 20
	// startBytes is how much a start writes besides a new segment.
	startBytes = 64 << 10
	// startSegmentBytes is the largest size of the journal's first segment after a start.
	startSegmentBytes = 1 << 20
)

// FillReserve brings the reserve to its full size, if the disk can spare the room.
func FillReserve(fsys disk.FS, dir string, room Room) error {
	path := filepath.Join(dir, reserveFile)
	size := min(room.Total/reserveDivisor, maxReserveBytes)
	if room.Free-size < room.Critical || disk.CheckSize(fsys, path, size) == nil {
		return nil
	}
	return disk.WriteZeros(fsys, path, size)
}

// DrawOnReserve shrinks the reserve by the given number of bytes, or to nothing if it is smaller.
func DrawOnReserve(fsys disk.FS, dir string, bytes int64) {
	f, err := fsys.OpenWrite(filepath.Join(dir, reserveFile))
	if err != nil {
		return // there is no reserve
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil {
		_ = f.Truncate(max(info.Size()-bytes, 0)) // the write that needs the room reports a failure
	}
}

// DrawForStart shrinks the reserve by the room that a start lacks on a full disk.
func DrawForStart(fsys disk.FS, dir string, room Room) {
	needed := min(room.SegmentBytes(), startSegmentBytes) + startBytes
	if room.Free < needed && room.Level() == Full {
		DrawOnReserve(fsys, dir, needed-room.Free)
	}
}
