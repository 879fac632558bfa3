package retention

import (
	"path/filepath"

	"github.com/worlddb/worldd/internal/system/disk"
)

const (
	// ReserveFile holds zeros, which the node gives up for the few writes that it needs to serve reads on a full disk.
	ReserveFile     = "reserve"
	maxReserveBytes = 8 << 20
	// startBytes are what a start writes beside a new segment.
	startBytes = 64 << 10
	// The journal's first segment after a start is no larger than this.
	startSegmentBytes = 1 << 20
)

// FillReserve gives the reserve its whole size, if the disk can spare that.
func FillReserve(fsys disk.FS, dir string, room Room) error {
	path := filepath.Join(dir, ReserveFile)
	size := min(room.Total/32, maxReserveBytes)
	if room.Free-size < room.Critical || disk.CheckSize(fsys, path, size) == nil {
		return nil
	}
	return disk.WriteZeros(fsys, path, size)
}

// DrawOnReserve frees about so many bytes, as far as the reserve has them.
func DrawOnReserve(fsys disk.FS, dir string, bytes int64) {
	f, err := fsys.OpenWrite(filepath.Join(dir, ReserveFile))
	if err != nil {
		return // there is none
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil {
		_ = f.Truncate(max(info.Size()-bytes, 0)) // the write that needs the room reports a failure
	}
}

// DrawForStart frees what a start lacks.
func DrawForStart(fsys disk.FS, dir string, room Room) {
	needed := min(room.SegmentBytes(), startSegmentBytes) + startBytes
	if room.Free < needed && room.Level() == Full {
		DrawOnReserve(fsys, dir, needed-room.Free)
	}
}
