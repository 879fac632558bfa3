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
	checkpointPoll  = 100 * time.Millisecond
	checkpointRetry = 5 * time.Second
	// quickCheckBytes of a new checkpoint's tables, and of their twins, are read before anything older goes.
	quickCheckBytes = 16 << 20
)

// CheckpointInfo names a checkpoint.
type CheckpointInfo struct {
	ID   string
	Seq  uint64
	Hash string
}

type checkpointMark struct {
	CheckpointInfo
	index uint64
	bytes int64
	// rewritten is the time before which nothing that was deleted is left in its files.
	rewritten time.Time
	at        time.Time
	applied   int64 // the bytes of log that had been applied
}

type checkpoints struct {
	mu   sync.Mutex // held while one is written, or old ones are removed
	last atomic.Pointer[checkpointMark]
	kept atomic.Pointer[[]replay.Position]
}

func (c *checkpoints) start(loaded *recovery.Loaded, now time.Time) {
	c.last.Store(&checkpointMark{at: time.Now(), rewritten: now})
	c.kept.Store(&[]replay.Position{})
	if loaded.From != nil {
		c.mark(loaded.From, 0)
	}
}

func (c *checkpoints) mark(cp *snapshot.Checkpoint, applied int64) {
	c.last.Store(&checkpointMark{
		CheckpointInfo: CheckpointInfo{cp.ID, cp.Position.Seq, cp.Hash},
		index:          cp.Position.Index,
		bytes:          cp.Bytes(),
		rewritten:      time.UnixMicro(cp.RewrittenMicros),
		at:             time.Now(),
		applied:        applied,
	})
}

func (c *checkpoints) latest() checkpointMark       { return *c.last.Load() }
func (c *checkpoints) positions() []replay.Position { return *c.kept.Load() }

// keepCheckpointing writes a checkpoint when one is due, and otherwise lets retention run.
func (k *Keeper) keepCheckpointing() {
	var notBefore time.Time
	for k.Pause(checkpointPoll) {
		k.watchRoom()
		if k.isCheckpointDue() && time.Now().After(notBefore) {
			_, err := k.Checkpoint()
			if err != nil && k.Life.Err() == nil {
				k.Alarms.Raise(alarmCheckpointFailed, fmt.Sprintf("cannot write a checkpoint; the journal has everything, but memory and restart time grow until one is written: %v", err))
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
	return at.Seq > last.Seq && time.Since(last.at) >= cmp.Or(policy.Interval, DefaultCheckpoints.Interval)
}

// Checkpoint returns a checkpoint of the world as it is now, which it writes unless the last one is that.
func (k *Keeper) Checkpoint() (CheckpointInfo, error) {
	k.checkpoints.mu.Lock()
	defer k.checkpoints.mu.Unlock()
	return k.freshCheckpoint()
}

// freshCheckpoint is Checkpoint for a caller that holds the checkpoints' lock.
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
		return CheckpointInfo{}, disk.Explain(err)
	}
	k.Metrics.CheckpointSeconds.Observe(time.Since(began).Seconds())
	k.Log.Info("wrote a checkpoint", "id", cp.ID, "seq", cp.Position.Seq, "took", time.Since(began).Round(time.Millisecond))
	c.mark(cp, applied)
	k.Alarms.Clear(alarmCheckpointFailed)
	k.secureCheckpoint(cp)
	return c.latest().CheckpointInfo, nil
}

// secureCheckpoint gives a new checkpoint its twin, which lets retention delete what the checkpoint replaces.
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

// twinCheckpoint makes a checkpoint's twin, and repairs each from the other. It reads tables up to budget bytes.
func (k *Keeper) twinCheckpoint(cp *snapshot.Checkpoint, budget int64) (found disk.Findings, err error) {
	err = k.Dir.Shelf.MakeTwin(cp)
	k.disk.twinFailed.Store(disk.IsFull(err))
	if disk.IsDamage(err) {
		return disk.Findings{Lost: []error{err}}, nil
	}
	if err == nil {
		found, err = k.Dir.Shelf.Mend(cp, budget)
	}
	if err == nil && len(found.Lost) == 0 {
		err = k.Dir.Shelf.RemoveSetAside()
	}
	return found, err
}
