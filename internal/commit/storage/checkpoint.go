package storage

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/snapshot"
)

// CheckpointPolicy says when checkpoints are taken, and how many are kept.
type CheckpointPolicy struct {
	// Events is the number of events after which a checkpoint is due.
	Events uint64
	// Interval is the time after which a checkpoint is due, if there has been any event.
	Interval time.Duration
	Keep     int
}

// DefaultCheckpoints keeps the replay after a crash to about a second.
var DefaultCheckpoints = CheckpointPolicy{Events: 500_000, Interval: 5 * time.Minute, Keep: 3}

const (
	// checkpointBytes is the amount of log after which a checkpoint is due, however few events it holds.
	checkpointBytes = 256 << 20
	// recentBytes is the amount of cold rows in memory at which a checkpoint is due, since only that evicts them.
	recentBytes     = 64 << 20
	checkpointPoll  = 100 * time.Millisecond
	checkpointRetry = 5 * time.Second
	// quickCheckBytes is how much of a new checkpoint's tables and twins is read back before anything older is deleted.
	quickCheckBytes = 16 << 20
)

// CheckpointInfo identifies a checkpoint.
type CheckpointInfo struct {
	ID   string
	Seq  uint64
	Hash string
}

// checkpointMark is what the node remembers of its newest checkpoint.
type checkpointMark struct {
	CheckpointInfo
	index uint64
	bytes int64
	// rewritten is the time of the last rewrite. Nothing deleted before it is left in the checkpoint's files.
	rewritten time.Time
	at        time.Time // when the mark was made
	applied   int64     // the bytes of log that had been applied by then
	// isForgetting is set if the store needs more checkpoints to delete the rows of forgotten keys.
	isForgetting bool
}

// checkpoints tracks the newest checkpoint, and the positions of all that are kept.
type checkpoints struct {
	mu   sync.Mutex // held while a checkpoint is written, or stored files are repaired or removed
	last atomic.Pointer[checkpointMark]
	kept atomic.Pointer[[]replay.Position]
}

// start marks the checkpoint that recovery has loaded, if there is one.
func (c *checkpoints) start(loaded *recovery.Loaded, now time.Time) {
	c.last.Store(&checkpointMark{at: time.Now(), rewritten: now})
	c.kept.Store(&[]replay.Position{})
	if loaded.From != nil {
		c.mark(loaded.From, 0)
	}
}

// mark records cp as the newest checkpoint.
func (c *checkpoints) mark(cp *snapshot.Checkpoint, applied int64) {
	c.last.Store(&checkpointMark{
		CheckpointInfo: CheckpointInfo{ID: cp.ID, Seq: cp.Position.Seq, Hash: cp.Hash},
		index:          cp.Position.Index,
		bytes:          cp.Bytes(),
		rewritten:      time.UnixMicro(cp.RewrittenMicros),
		at:             time.Now(),
		applied:        applied,
		isForgetting:   cp.Forgetting.IsUnfinished(),
	})
}

func (c *checkpoints) latest() checkpointMark       { return *c.last.Load() }
func (c *checkpoints) positions() []replay.Position { return *c.kept.Load() }

// checkpointLoop writes a checkpoint or runs retention whenever either is due, until the node stops.
func (k *Keeper) checkpointLoop() {
	var notBefore time.Time
	for k.Pause(checkpointPoll) {
		k.watchRoom()
		if k.isCheckpointDue() && time.Now().After(notBefore) {
			_, err := k.Checkpoint()
			if err != nil && k.Life.Err() == nil {
				k.Alarms.Raise(alarmCheckpointFailed, fmt.Sprintf("cannot write a checkpoint; "+
					"the journal has everything, but memory and restart time grow until one is written: %v", err))
				notBefore = time.Now().Add(checkpointRetry)
			}
		}
		if k.isRetentionDue() {
			k.checkpoints.mu.Lock()
			k.retain(retentionPatience)
			k.checkpoints.mu.Unlock()
		}
	}
}

func (k *Keeper) isCheckpointDue() bool {
	policy := k.config.Checkpoints
	last := k.checkpoints.latest()
	at, applied := k.Committed.Position()
	var recent int64
	_ = k.Committed.View(func(s *replay.State) error {
		recent = s.World.RecentBytes()
		return nil
	})
	switch {
	case recent >= recentBytes, applied-last.applied >= checkpointBytes:
		return true
	case at.Seq-last.Seq >= cmp.Or(policy.Events, DefaultCheckpoints.Events):
		return true
	case k.disk.wantsCheckpoint.Load():
		return at.Index > last.index
	}
	// In a quiet world, the leader's heartbeats move the index on.
	hasWork := at.Seq > last.Seq || last.isForgetting && at.Index > last.index
	return hasWork && time.Since(last.at) >= cmp.Or(policy.Interval, DefaultCheckpoints.Interval)
}

// Checkpoint returns a checkpoint of the world as it is now. It writes one, unless the newest is up to date.
func (k *Keeper) Checkpoint() (CheckpointInfo, error) {
	k.checkpoints.mu.Lock()
	defer k.checkpoints.mu.Unlock()
	return k.freshCheckpoint()
}

// freshCheckpoint is Checkpoint for a caller that holds checkpoints.mu.
func (k *Keeper) freshCheckpoint() (CheckpointInfo, error) {
	c := &k.checkpoints
	if k.Life.Err() != nil {
		return CheckpointInfo{}, engine.ErrUnavailable
	}
	if at, _ := k.Committed.Position(); at.Index == c.latest().index {
		return c.latest().CheckpointInfo, nil
	}
	return k.writeCheckpoint()
}

// writeCheckpoint writes a checkpoint and its twin. The caller holds checkpoints.mu.
func (k *Keeper) writeCheckpoint() (CheckpointInfo, error) {
	c := &k.checkpoints
	_, applied := k.Committed.Position()
	began := time.Now()
	cp, pause, err := k.Committed.Checkpoint()
	k.Metrics.CheckpointPause.Observe(pause.Seconds())
	if err != nil {
		k.Metrics.CheckpointFailures.Inc()
		if disk.IsDamage(err) || errors.Is(err, fs.ErrNotExist) {
			k.SuspectDamage(err)
		}
		return CheckpointInfo{}, disk.ExplainFull(err)
	}

	k.Metrics.CheckpointSeconds.Observe(time.Since(began).Seconds())
	k.Log.Info("wrote a checkpoint", "id", cp.ID, "seq", cp.Position.Seq,
		"took", time.Since(began).Round(time.Millisecond))
	c.mark(cp, applied)
	k.Alarms.Clear(alarmCheckpointFailed)
	k.secureCheckpoint(cp)
	return c.latest().CheckpointInfo, nil
}

// secureCheckpoint gives a new checkpoint its twin, and then lets retention delete what the checkpoint replaces.
func (k *Keeper) secureCheckpoint(cp *snapshot.Checkpoint) {
	found, err := k.twinCheckpoint(cp, quickCheckBytes)
	k.ReportRepairs(found)
	if len(found.Lost) > 0 {
		k.SuspectDamage(found.Lost[0])
		return
	}
	if err != nil {
		k.Log.Warn("cannot copy a checkpoint, so the journal before it stays", "id", cp.ID, "error", err)
	}
	k.retain(retentionPatience)
}

// twinCheckpoint makes a checkpoint's twin, and repairs each copy from the other. It checks at most budget bytes of
// tables.
func (k *Keeper) twinCheckpoint(cp *snapshot.Checkpoint, budget int64) (found disk.Findings, err error) {
	err = k.Dir.Checkpoints.MakeTwin(cp)
	k.disk.twinFailed.Store(disk.IsFull(err))
	if disk.IsDamage(err) {
		return disk.Findings{Lost: []error{err}}, nil
	}
	if err == nil {
		found, err = k.Dir.Checkpoints.Repair(cp, budget)
	}
	if err == nil && len(found.Lost) == 0 {
		err = k.Dir.Checkpoints.RemoveSetAside()
	}
	return found, err
}
