package node

import (
	"errors"
	"fmt"
	"time"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/system/clock"
	"github.com/worlddb/worldd/internal/system/disk"
)

const (
	erasePoll = time.Minute
	// A rewrite that has failed is tried again after this long, and after twice as long each time up to the poll.
	eraseRetry = time.Second
	// A backup or an export holds a rewrite up. That is no failure for this long.
	longReadPatience = time.Hour
)

// keepErasing rewrites the store as each interval begins on the calendar. The checkpoints say when that last
// succeeded, so neither a restart nor a failure puts it off.
func (n *Node) keepErasing() {
	interval := n.config.EraseInterval
	poll := min(interval, erasePoll)
	retry := eraseRetry
	var done time.Time // a follower's checkpoint has only the time of the leader's last batch
	var firstTry time.Time
	n.AwaitReady(n.life)
	for wait := time.Duration(0); n.pause(wait); {
		wait = poll
		now := n.Now()
		start := now.Truncate(interval)
		// A time in the future is of a clock that has been corrected since.
		isRecent := func(t time.Time) bool { return !t.Before(start) && t.Before(now.Add(clock.MaxSlew)) }
		if isRecent(done) || isRecent(n.checkpoints.latest().rewritten) || !n.Ready() {
			continue
		}
		err := n.Erase()
		if err == nil {
			done = now
			firstTry = time.Time{}
			retry = eraseRetry
			n.clearAlarm(alarmEraseFailed)
			continue
		}
		if firstTry.IsZero() {
			firstTry = time.Now()
		}
		if n.life.Err() == nil && (!errors.Is(err, engine.ErrLongRead) || time.Since(firstTry) > longReadPatience) {
			n.raiseAlarm(alarmEraseFailed, fmt.Sprintf("cannot rewrite the checkpoint store, so its files may still have deleted data; the node keeps trying: %v", err))
		}
		wait = retry
		retry = min(2*retry, poll)
	}
}

// Erase writes a checkpoint whose files have nothing that was deleted or replaced before it.
func (n *Node) Erase() error {
	if err := n.makeRoomToRewrite(); err != nil {
		return err
	}
	// The oldest checkpoint holds back the segment of its last entry. In an idle world only this empty one moves that on.
	if e := n.leading(); e != nil {
		_ = e.Barrier() // a new leader writes an entry too
	}
	n.checkpoints.mu.Lock()
	defer n.checkpoints.mu.Unlock()
	if n.life.Err() != nil {
		return engine.ErrUnavailable
	}
	// The store learns of the last deletions from a checkpoint of its own.
	if at, _ := n.Committed.Position(); at.Index != n.checkpoints.latest().index {
		if _, err := n.writeCheckpoint(); err != nil {
			return err
		}
	}
	err := n.Committed.Rewrite(n.life)
	if disk.IsDamage(err) {
		n.suspectDamage(err)
	}
	if err == nil {
		_, err = n.writeCheckpoint()
	}
	return err
}

// makeRoomToRewrite frees what a second store and its twin need, so that a rewrite does not fill the disk.
func (n *Node) makeRoomToRewrite() error {
	n.checkpoints.mu.Lock()
	defer n.checkpoints.mu.Unlock()
	room := n.measureRoom()
	needed := 2*n.checkpoints.latest().bytes + room.Full
	// A store cannot outgrow a disk that is half free, since it and its twin are in the other half.
	if room.Free >= needed || room.Free >= room.Total/2 || n.life.Err() != nil {
		return nil
	}
	n.retainWithRoom(0, needed)
	if free := n.measureRoom().Free; free < needed {
		return fmt.Errorf("it needs %s of free disk, and there is %s", mebibytes(needed), mebibytes(free))
	}
	return nil
}
