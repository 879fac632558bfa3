package storage

import (
	"cmp"
	"fmt"
	"time"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/recovery/retention"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/snapshot"
)

const (
	// catchUpBytes is how much of the journal is sent to a follower that lags. Beyond that, a checkpoint is quicker.
	catchUpBytes  = 256 << 20
	retentionPoll = time.Minute
	// tightPoll replaces retentionPoll while the disk is short of room, or a pass has left work undone.
	tightPoll = 250 * time.Millisecond
	// retentionPatience bounds how long retention's less urgent work may hold up a checkpoint.
	retentionPatience = time.Second
)

func (k *Keeper) isRetentionDue() bool {
	poll := retentionPoll
	if k.disk.unfinished.Load() || k.DiskFull.Load() || k.measureRoom().Level() >= retention.Tight {
		poll = tightPoll
	}
	return time.Since(*k.disk.retainedAt.Load()) >= poll
}

// newRetentionPass returns a pass over a data directory, with the node's limits.
func (k *Keeper) newRetentionPass(d *recovery.Dir, history replay.History) *retention.Pass {
	pass := &retention.Pass{
		Checkpoints:     d.Checkpoints,
		History:         history,
		Limits:          k.config.History,
		KeepCheckpoints: cmp.Or(k.config.Checkpoints.Keep, DefaultCheckpoints.Keep),
		Now:             k.config.Now(),
		SinkSeq:         retention.NoHold,
		ArchiveIndex:    retention.NoHold,
	}
	// Until the sink and the archive have reported their progress, they may need any of the history.
	if k.config.HasSink {
		pass.SinkSeq = 0
	}
	if k.config.HasArchive {
		pass.ArchiveIndex = 0
	}
	return pass
}

// retain deletes the checkpoints and the history that need not or cannot be kept. The caller holds checkpoints.mu.
func (k *Keeper) retain(patience time.Duration) { k.retainWithRoom(patience, 0) }

// retainWithRoom is like retain, and also deletes history, if there is enough, to have wanted bytes free.
func (k *Keeper) retainWithRoom(patience time.Duration, wanted int64) {
	pass := k.newRetentionPass(k.Dir, k.History())
	pass.Wanted = wanted
	if k.config.HasArchive {
		pass.ArchiveIndex = k.config.ArchiveIndex()
	}
	if k.Sink != nil {
		seq, needs := k.Sink.NeedsJournalAfter()
		pass.SinkSeq = retention.NoHold
		if needs {
			pass.SinkSeq = seq
		}
	}

	outcome, err := pass.Run(patience)
	if age := k.config.History.Age; err == nil && age > 0 && k.isReadyMember() {
		err = k.Dir.RemoveSetAside(k.config.Now().Add(-age))
	}
	if disk.IsDamage(err) {
		k.SuspectDamage(err)
	} else if err != nil && k.Life.Err() == nil {
		k.Log.Error("cannot remove old checkpoints or history", "error", err)
	}

	k.noteCheckpoints(outcome.Checkpoints)
	k.reportMissingTwin(outcome.Checkpoints)
	k.noteHorizons()
	k.reportRetention(outcome)
	k.disk.wantsCheckpoint.Store(outcome.WantsCheckpoint)
	k.disk.unfinished.Store(outcome.Unfinished)
	k.disk.retainedAt.Store(new(time.Now()))
	k.actOnRoom(outcome.Room)
}

// isReadyMember reports whether the node is in a cluster, and ready to serve.
func (k *Keeper) isReadyMember() bool { return k.group.Network() != nil && k.router.Ready() }

// noteCheckpoints tells the history and Raft which checkpoints are kept.
func (k *Keeper) noteCheckpoints(kept []*snapshot.Checkpoint) {
	var positions []replay.Position
	for _, c := range kept {
		positions = append(positions, c.Position)
	}
	k.checkpoints.kept.Store(&positions)
	var floor uint64
	if len(kept) > 0 {
		worthSending := k.Dir.Journal.FirstWithin(max(catchUpBytes, kept[0].Bytes()))
		floor = min(worthSending-1, kept[0].Position.Index)
	}
	k.raftLog.SetCheckpoints(positions, floor)
}

// reportMissingTwin keeps an alarm raised while the newest checkpoint has no twin because the disk is full.
func (k *Keeper) reportMissingTwin(kept []*snapshot.Checkpoint) {
	if len(kept) == 0 || !k.disk.twinFailed.Load() || k.Dir.Checkpoints.HasTwin(kept[0].ID) {
		k.Alarms.Clear(alarmNoTwin)
		return
	}
	k.Alarms.Raise(alarmNoTwin, fmt.Sprintf(
		"the disk has no room for the newest checkpoint's twin, of up to %s; "+
			"until it has, the journal is kept in its place and grows",
		mebibytes(kept[0].Bytes())))
}

// reportRetention logs the history that a pass had to delete early.
func (k *Keeper) reportRetention(outcome retention.Outcome) {
	if outcome.DroppedHistory {
		k.disk.droppedAt.Store(new(time.Now()))
		k.Log.Warn("the disk is nearly full, so the oldest history was deleted before its time",
			"free_bytes", outcome.Room.Free)
	}
	if outcome.OverranSink {
		k.Metrics.SinkOverruns.Inc()
		k.Log.Error("the disk is nearly full, so history that the sink has not read was pruned; SQL will lack it",
			"free_bytes", outcome.Room.Free)
	}
}

// MakeRoomToStart frees space on a nearly full disk before recovery writes to it. If that is not enough, recovery
// reports the error.
func (k *Keeper) MakeRoomToStart(d *recovery.Dir) {
	checkpoints, _ := d.Checkpoints.List()
	room, err := retention.Measure(d.FS, d.Dir, 0)
	if err != nil || room.Level() < retention.Critical {
		return
	}
	// A checkpoint from the leader may be ahead of the journal. That journal must stay as it is until recovery has
	// replaced it.
	if _, last := d.Journal.Bounds(); len(checkpoints) > 0 && checkpoints[0].Position.Index <= last {
		history := replay.History{Journal: d.Journal, Files: d.HistoryFiles, End: checkpoints[0].Position}
		outcome, err := k.newRetentionPass(d, history).Run(0)
		if err != nil {
			k.Log.Warn("cannot free the disk before the start", "error", err)
		}
		k.reportRetention(outcome)
		room = outcome.Room
	}
	retention.DrawForStart(d.FS, d.Dir, room)
}
