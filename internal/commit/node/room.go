package node

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/recovery/retention"
)

const (
	// roomPoll is how often a write that has met a full disk is tried again.
	roomPoll = 50 * time.Millisecond
	// reserveDraw is taken from the reserve for each such try.
	reserveDraw     = 128 << 10
	blockedPatience = time.Second
)

var errDiskFull = fmt.Errorf("%w: its disk is full, so it only serves reads until there is room", engine.ErrUnavailable)

// diskState is what the node knows of its disk, and of the last pass of retention.
type diskState struct {
	// full is set while writes are refused.
	full            atomic.Bool
	wantsCheckpoint atomic.Bool
	unfinished      atomic.Bool
	retainedAt      atomic.Pointer[time.Time]
	// blocked is the latest run of tries that met a full disk. A quota can cause one on a disk which looks free.
	blocked atomic.Pointer[blockage]
	// droppedAt is when history last went for want of room.
	droppedAt atomic.Pointer[time.Time]
	horizons  atomic.Pointer[horizons]
	// twinFailed is set if the last try to make a checkpoint's twin found no room.
	twinFailed atomic.Bool
	handing    atomic.Bool // the leadership is being handed to a node with room
}

// blockage is when a write first met a full disk, and when it last did.
type blockage struct{ first, last time.Time }

func (b *blockage) isCurrent() bool { return b != nil && time.Since(b.last) < blockedPatience }

// isLasting tells a disk that stays full from a burst of writes that has outrun retention.
func (b *blockage) isLasting() bool { return b.isCurrent() && b.last.Sub(b.first) >= blockedPatience }

// measureRoom takes a disk that cannot be asked to have room, since a write then tells.
func (n *Node) measureRoom() retention.Room {
	room, _ := retention.Measure(n.dir.FS, n.dir.Dir, n.checkpoints.latest().bytes)
	return room
}

// writer returns the epoch in which a new write can begin.
func (n *Node) writer() (*engine.Epoch, error) {
	e := n.leading()
	switch {
	case e == nil:
		return nil, ErrNotLeader
	case n.disk.full.Load():
		return nil, errDiskFull
	}
	return e, nil
}

// watchRoom stops writes before the disk is quite full. Only a pass of retention lets them go on.
func (n *Node) watchRoom() {
	if n.measureRoom().Level() == retention.Full {
		n.disk.full.Store(true)
	}
}

// judgeRoom acts on the room that retention has left.
func (n *Node) judgeRoom(room retention.Room) {
	// The margin keeps writes from stopping and starting with each transaction.
	resumeAt := room.Full + room.Full/4
	isShort := room.Level() == retention.Full || n.disk.full.Load() && room.Free < resumeAt
	isBlocked := n.disk.blocked.Load().isLasting()
	n.disk.full.Store(isShort || isBlocked)
	switch {
	case isShort:
		n.raiseAlarm(alarmDiskFull, fmt.Sprintf("the disk has only %s free, and nothing more can be pruned; writes are refused until it has %s", mebibytes(room.Free), mebibytes(resumeAt)))
	case isBlocked:
		n.raiseAlarm(alarmDiskFull, fmt.Sprintf("the disk has no room for the next write, though it shows %s free; it may have a quota", mebibytes(room.Free)))
	default:
		n.clearAlarm(alarmDiskFull)
	}
	if isShort || isBlocked {
		n.leaveToNodeWithRoom()
	}
	dropped := n.disk.droppedAt.Load()
	switch {
	case dropped != nil && time.Since(*dropped) < eventAlarmTime && room.Free < 2*room.Tight:
		n.raiseAlarm(alarmDiskLow, "the disk is too small for --history-age and --history-size, so the oldest history is deleted early")
	case room.Level() >= retention.Critical:
		n.raiseAlarm(alarmDiskLow, fmt.Sprintf("the disk has only %v free; writes will be refused below %v", mebibytes(room.Free), mebibytes(room.Full)))
	default:
		n.clearAlarm(alarmDiskLow)
	}
	if err := retention.FillReserve(n.dir.FS, n.dir.Dir, room); err != nil {
		n.log.Warn("cannot set disk space aside", "error", err)
	}
}

// leaveToNodeWithRoom hands the leadership over, if another node can take writes.
func (n *Node) leaveToNodeWithRoom() {
	if n.network == nil || !n.Leads() || n.disk.handing.Swap(true) {
		return
	}
	go func() {
		defer n.disk.handing.Store(false)
		_ = n.HandOver(n.life, "") // the next pass tries again
	}()
}

// awaitRoom holds a write that has met a full disk. It reports whether to try again, which a start does not wait for.
func (n *Node) awaitRoom() bool {
	n.disk.full.Store(true)
	if !n.started.Load() {
		return false
	}
	// A follower would spend the whole reserve on the leader's new entries.
	if _, leader := n.Names(); leader == "" || leader == n.id.Name() {
		retention.DrawOnReserve(n.dir.FS, n.dir.Dir, reserveDraw)
	}
	run := &blockage{first: time.Now(), last: time.Now()}
	if earlier := n.disk.blocked.Load(); earlier.isCurrent() {
		run.first = earlier.first
	}
	n.disk.blocked.Store(run)
	return n.pause(roomPoll)
}

func mebibytes(bytes int64) string { return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20)) }
