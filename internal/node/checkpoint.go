package node

import (
	"cmp"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd/internal/disk"
	"github.com/worlddb/worldd/internal/engine"
	"github.com/worlddb/worldd/internal/recovery"
	"github.com/worlddb/worldd/internal/replay"
	"github.com/worlddb/worldd/internal/snapshot"
)

// CheckpointPolicy says when checkpoints are taken, and how many stay.
type CheckpointPolicy struct {
	Events   uint64        // since the last one
	Interval time.Duration // since the last one, if anything has happened
	Keep     int
}

// DefaultCheckpoints keeps the replay after a crash to about a second.
var DefaultCheckpoints = CheckpointPolicy{Events: 500_000, Interval: 5 * time.Minute, Keep: 3}

const (
	// checkpointBytes of log also call for a checkpoint, however few events they are.
	checkpointBytes = 256 << 20
	// recentBytes of cold rows do too, since only a checkpoint takes them out of memory.
	recentBytes     = 64 << 20
	catchUpBytes    = 256 << 20
	checkpointPoll  = 100 * time.Millisecond
	checkpointRetry = 5 * time.Second
	retentionPoll   = time.Minute
)

// CheckpointInfo names a checkpoint.
type CheckpointInfo struct {
	ID   string
	Seq  uint64
	Hash string
}

type checkpointMark struct {
	CheckpointInfo
	index   uint64
	at      time.Time
	applied int64 // the bytes of log that had been applied
}

type checkpoints struct {
	mu   sync.Mutex // held while one is written, or old ones are removed
	last atomic.Pointer[checkpointMark]
	kept atomic.Pointer[[]replay.Position]
}

func (c *checkpoints) start(loaded *recovery.Loaded) {
	c.last.Store(&checkpointMark{at: time.Now()})
	c.kept.Store(&[]replay.Position{})
	if loaded.From != nil {
		c.mark(loaded.From, 0)
	}
}

func (c *checkpoints) mark(cp *snapshot.Checkpoint, applied int64) {
	c.last.Store(&checkpointMark{CheckpointInfo{cp.ID, cp.Position.Seq, cp.Hash}, cp.Position.Index, time.Now(), applied})
}

func (c *checkpoints) latest() checkpointMark       { return *c.last.Load() }
func (c *checkpoints) positions() []replay.Position { return *c.kept.Load() }

func (n *Node) keepCheckpointing() {
	policy := n.config.Checkpoints
	poll := time.NewTicker(checkpointPoll)
	defer poll.Stop()
	var notBefore time.Time
	pruneAt := time.Now().Add(retentionPoll)
	for now := time.Now(); ; {
		last := n.checkpoints.latest()
		at, applied := n.Committed.Position()
		var recent int64
		_ = n.Committed.View(func(s *replay.State) error { recent = s.World.RecentBytes(); return nil })
		due := recent >= recentBytes || at.Seq-last.Seq >= cmp.Or(policy.Events, DefaultCheckpoints.Events) || applied-last.applied >= checkpointBytes ||
			at.Seq > last.Seq && now.Sub(last.at) >= cmp.Or(policy.Interval, DefaultCheckpoints.Interval)
		if due && now.After(notBefore) {
			if _, err := n.Checkpoint(); err != nil && n.life.Err() == nil {
				n.log.Error("cannot write a checkpoint; the journal has everything, but memory and restart time grow until one is written", "error", err)
				notBefore = time.Now().Add(checkpointRetry)
			}
		} else if now.After(pruneAt) {
			n.checkpoints.mu.Lock()
			n.prune()
			n.checkpoints.mu.Unlock()
			pruneAt = now.Add(retentionPoll)
		}
		select {
		case now = <-poll.C:
		case <-n.life.Done():
			return
		}
	}
}

// Checkpoint returns a checkpoint of the world as it is now, which it writes unless the last one is that.
func (n *Node) Checkpoint() (CheckpointInfo, error) {
	c := &n.checkpoints
	c.mu.Lock()
	defer c.mu.Unlock()
	if n.life.Err() != nil {
		return CheckpointInfo{}, engine.ErrUnavailable
	}
	if at, _ := n.Committed.Position(); at.Index == c.latest().index {
		return c.latest().CheckpointInfo, nil
	}
	return n.writeCheckpoint()
}

// keepErasing rewrites the store as each interval begins on the calendar, so that restarts do not put it off.
func (n *Node) keepErasing(last time.Time) {
	interval := n.config.EraseInterval
	for n.pause(min(interval, retentionPoll)) {
		if now := time.Now(); now.Truncate(interval).After(last) && n.Ready() {
			if err := n.Erase(); err == nil {
				last = now
			} else if n.life.Err() == nil && !errors.Is(err, engine.ErrLongRead) {
				n.log.Error("cannot rewrite the checkpoint store, so its files may still have deleted data", "error", disk.Explain(err))
			}
		}
	}
}

// Erase writes a checkpoint whose files have nothing that was deleted or replaced before it.
func (n *Node) Erase() error {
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
	if err == nil {
		_, err = n.writeCheckpoint()
	}
	return err
}

func (n *Node) writeCheckpoint() (CheckpointInfo, error) {
	c := &n.checkpoints
	_, applied := n.Committed.Position()
	began := time.Now()
	cp, pause, err := n.Committed.Checkpoint()
	n.Metrics.CheckpointPause.Observe(pause.Seconds())
	if err != nil {
		n.Metrics.CheckpointFailures.Inc()
		return CheckpointInfo{}, disk.Explain(err)
	}
	n.Metrics.CheckpointSeconds.Observe(time.Since(began).Seconds())
	n.log.Info("wrote a checkpoint", "id", cp.ID, "seq", cp.Position.Seq, "took", time.Since(began).Round(time.Millisecond))
	c.mark(cp, applied)
	n.prune()
	return c.latest().CheckpointInfo, nil
}

// prune removes old checkpoints, and then the history that retention and the oldest one left allow.
func (n *Node) prune() {
	all, err := n.dir.Shelf.List()
	keep := cmp.Or(n.config.Checkpoints.Keep, DefaultCheckpoints.Keep)
	first, _ := n.dir.Journal.Bounds()
	var positions []replay.Position
	for i, cp := range all {
		// A timeline's base stays as long as the journal continues it, but does not hold the journal back.
		if cp.Position.Index+1 >= first && (i < keep || cp.IsBase()) {
			positions = append(positions, cp.Position)
		} else if err == nil {
			err = n.dir.Shelf.Remove(cp.ID)
		}
	}
	n.checkpoints.kept.Store(&positions)
	// Until there are enough checkpoints, the journal's start stands in for the missing ones.
	var needed uint64
	if len(positions) >= keep {
		needed = positions[keep-1].Index
	}
	if err == nil {
		err = n.pruneJournal(needed)
	}
	var floor uint64
	if len(all) > 0 {
		// A node that is further behind than this is quicker to catch up from a checkpoint.
		floor = min(n.dir.Journal.FirstWithin(max(catchUpBytes, all[0].Bytes()))-1, all[0].Position.Index)
	}
	n.store.SetCheckpoints(positions, floor)
	if err != nil && n.life.Err() == nil {
		n.log.Error("cannot remove old checkpoints or history", "error", err)
	}
}
