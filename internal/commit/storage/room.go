package storage

import (
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/recovery/retention"
	"github.com/worlddb/worldd/replay"
)

const (
	// CheckpointCopies is how many times its own size a row needs on disk: in a checkpoint, in its twin, and as much again
	// to compact the two.
	CheckpointCopies = 4
	// roomPoll is how often a write that has met a full disk is tried again.
	roomPoll = 50 * time.Millisecond
	// reserveDraw is how many bytes of the disk's reserve are released for each such try.
	reserveDraw = 128 << 10
	// blockedPatience is how long writes must keep meeting a full disk for that to count as lasting.
	// A gap of this length between two such writes ends the blockage.
	blockedPatience = time.Second
)

// diskState is what the node knows of its disk, and of the last pass of retention.
type diskState struct {
	wantsCheckpoint atomic.Bool
	unfinished      atomic.Bool
	retainedAt      atomic.Pointer[time.Time]
	// blocked is the latest run of writes that met a full disk. A quota can cause one on a disk that looks free.
	blocked atomic.Pointer[blockage]
	// droppedAt is when history was last deleted early to make room.
	droppedAt atomic.Pointer[time.Time]
	horizons  atomic.Pointer[horizons]
	// twinFailed is set if the last try to make a checkpoint's twin found no room.
	twinFailed atomic.Bool
	// handingOver is set while the leadership is being handed to a node with room.
	handingOver atomic.Bool
}

// blockage is a run of writes that met a full disk, with the times of the first and the last.
type blockage struct{ first, last time.Time }

func (b *blockage) isCurrent() bool { return b != nil && time.Since(b.last) < blockedPatience }

// isLasting distinguishes a disk that stays full from a burst of writes that has outrun retention.
func (b *blockage) isLasting() bool { return b.isCurrent() && b.last.Sub(b.first) >= blockedPatience }

// measureRoom measures the disk. A disk that cannot be measured is assumed to have room, since a write will tell.
func (k *Keeper) measureRoom() retention.Room {
	room, _ := retention.Measure(k.Dir.FS, k.Dir.Dir, k.checkpoints.latest().bytes)
	return room
}

// watchRoom stops writes before the disk is completely full. Only a pass of retention lets them resume.
func (k *Keeper) watchRoom() {
	if k.measureRoom().Level() == retention.Full {
		k.DiskFull.Store(true)
	}
}

// actOnRoom stops or resumes writes, updates the disk's alarms and refills the reserve, given the room that retention
// has left.
func (k *Keeper) actOnRoom(room retention.Room) {
	// The margin keeps writes from stopping and starting with each transaction.
	resumeAt := room.Full + room.Full/4
	isShort := room.Level() == retention.Full || k.DiskFull.Load() && room.Free < resumeAt
	isBlocked := k.disk.blocked.Load().isLasting()
	k.DiskFull.Store(isShort || isBlocked)
	switch {
	case isShort:
		k.Alarms.Raise(alarmDiskFull, fmt.Sprintf(
			"the disk has only %s free, and nothing more can be pruned; writes are refused until it has %s",
			mebibytes(room.Free), mebibytes(resumeAt)))
	case isBlocked:
		k.Alarms.Raise(alarmDiskFull, fmt.Sprintf(
			"the disk has no room for the next write, though it shows %s free; it may have a quota",
			mebibytes(room.Free)))
	default:
		k.Alarms.Clear(alarmDiskFull)
	}
	if isShort || isBlocked {
		k.handOverToNodeWithRoom()
	}

	dropped := k.disk.droppedAt.Load()
	switch {
	case dropped != nil && time.Since(*dropped) < host.EventAlarmTime && room.Free < 2*room.Tight:
		k.Alarms.Raise(alarmDiskLow,
			"the disk is too small for --history-age and --history-size, so the oldest history is deleted early")
	case room.Level() >= retention.Critical:
		k.Alarms.Raise(alarmDiskLow, fmt.Sprintf("the disk has only %v free; writes will be refused below %v",
			mebibytes(room.Free), mebibytes(room.Full)))
	default:
		k.Alarms.Clear(alarmDiskLow)
	}

	if err := retention.FillReserve(k.Dir.FS, k.Dir.Dir, room); err != nil {
		k.Log.Warn("cannot set disk space aside", "error", err)
	}
}

// handOverToNodeWithRoom hands the leadership over in the background, if another node can take writes.
func (k *Keeper) handOverToNodeWithRoom() {
	if k.group.Network() == nil || !k.Leads() {
		return
	}
	if underWay := k.disk.handingOver.Swap(true); underWay {
		return
	}
	go func() {
		defer k.disk.handingOver.Store(false)
		_ = k.group.HandOver(k.Life, "") // the next pass tries again
	}()
}

// AwaitRoom pauses a write that has met a full disk, and reports whether to try it again. While the node is starting,
// it returns false at once.
func (k *Keeper) AwaitRoom() bool {
	k.DiskFull.Store(true)
	if !k.started.Load() {
		return false
	}
	// A follower leaves the reserve alone, since it would spend all of it on the leader's new entries.
	if _, leader := k.router.Names(); leader == "" || leader == k.group.ID().Name() {
		retention.DrawOnReserve(k.Dir.FS, k.Dir.Dir, reserveDraw)
	}
	run := &blockage{first: time.Now(), last: time.Now()}
	if earlier := k.disk.blocked.Load(); earlier.isCurrent() {
		run.first = earlier.first
	}
	k.disk.blocked.Store(run)
	return k.Pause(roomPoll)
}

func mebibytes(bytes int64) string { return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20)) }

// SpareBytes returns the free bytes that neither retention nor the next checkpoint will need.
func (k *Keeper) SpareBytes() int64 {
	// While a checkpoint is being written, its rows have left memory before its twin is on the disk.
	k.checkpoints.mu.Lock()
	defer k.checkpoints.mu.Unlock()
	room := k.measureRoom()
	if room.Total == 0 {
		return math.MaxInt64 // the disk cannot be measured
	}

	var pending int64
	_ = k.Committed.View(func(s *replay.State) error {
		pending = CheckpointCopies * s.World.RecentBytes()
		return nil
	})
	last := k.checkpoints.latest()
	if last.bytes > 0 && !k.Dir.Checkpoints.HasTwin(last.ID) {
		pending += last.bytes
	}
	// On a small disk, the tight level alone leaves too little to compact a large checkpoint and its twin.
	keptFree := max(room.Tight, 2*(room.Full+last.bytes))
	return room.Free - keptFree - pending
}
