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
	// catchUpBytes of the journal are sent to a follower that lags. Beyond them, a checkpoint is quicker.
	catchUpBytes  = 256 << 20
	retentionPoll = time.Minute
	// tightPoll takes its place while the disk is short of room.
	tightPoll = 250 * time.Millisecond
	// retentionPatience bounds the time for which work that can wait holds up a checkpoint.
	retentionPatience = time.Second
)

func (k *Keeper) isRetentionDue() bool {
	poll := retentionPoll
	if k.disk.unfinished.Load() || k.DiskFull.Load() || k.measureRoom().Level() >= retention.Tight {
		poll = tightPoll
	}
	return time.Since(*k.disk.retainedAt.Load()) >= poll
}

func (k *Keeper) newRetentionPass(d *recovery.Dir, history replay.History) *retention.Pass {
	pass := &retention.Pass{
		Shelf:        d.Shelf,
		History:      history,
		Limits:       k.config.History,
		Checkpoints:  cmp.Or(k.config.Checkpoints.Keep, DefaultCheckpoints.Keep),
		Now:          k.config.Now(),
		SinkSeq:      retention.NoHold,
		ArchiveIndex: retention.NoHold,
	}
	// Until they have said how far they are, the sink and the archive may need anything.
	if k.config.HasSink {
		pass.SinkSeq = 0
	}
	if k.config.HasArchive {
		pass.ArchiveIndex = 0
	}
	return pass
}

// retain deletes the checkpoints and the history that need not or cannot be kept. The caller holds the checkpoints' lock.
func (k *Keeper) retain(patience time.Duration) { k.retainWithRoom(patience, 0) }

// retainWithRoom also frees so many bytes, if history has them.
func (k *Keeper) retainWithRoom(patience time.Duration, wanted int64) {
	pass := k.newRetentionPass(k.Dir, k.History())
	pass.Wanted = wanted
	if k.config.HasArchive {
		pass.ArchiveIndex = k.config.ArchiveIndex()
	}
	if k.Sink != nil {
		seq, needs := k.Sink.Needs()
		pass.SinkSeq = retention.NoHold
		if needs {
			pass.SinkSeq = seq
		}
	}
	outcome, err := pass.Run(patience)
	if age := k.config.History.Age; err == nil && age > 0 && k.group.Network() != nil && k.router.Ready() {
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
	k.judgeRoom(outcome.Room)
}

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

func (k *Keeper) reportMissingTwin(kept []*snapshot.Checkpoint) {
	if len(kept) == 0 || !k.disk.twinFailed.Load() || k.Dir.Shelf.HasTwin(kept[0].ID) {
		k.Alarms.Clear(alarmNoTwin)
		return
	}
	k.Alarms.Raise(alarmNoTwin, fmt.Sprintf("the disk has no room for the newest checkpoint's twin, of up to %s; until it has, the journal is kept in its place and grows",
		mebibytes(kept[0].Bytes())))
}

func (k *Keeper) reportRetention(outcome retention.Outcome) {
	if outcome.DroppedHistory {
		k.disk.droppedAt.Store(new(time.Now()))
		k.Log.Warn("the disk is nearly full, so the oldest history was deleted before its time", "free_bytes", outcome.Room.Free)
	}
	if outcome.OverranSink {
		k.Metrics.SinkOverruns.Inc()
		k.Log.Error("the disk is nearly full, so history that the sink has not read was pruned; SQL will lack it", "free_bytes", outcome.Room.Free)
	}
}

// MakeRoomToStart frees a tight disk before the start writes to it. What it cannot do, the start reports.
func (k *Keeper) MakeRoomToStart(d *recovery.Dir) {
	checkpoints, _ := d.Shelf.List()
	room, err := retention.Measure(d.FS, d.Dir, 0)
	if err != nil || room.Level() < retention.Critical {
		return
	}
	// A received checkpoint may be ahead of the journal, which then must stay as it is until recovery has replaced it.
	if _, last := d.Journal.Bounds(); len(checkpoints) > 0 && checkpoints[0].Position.Index <= last {
		history := replay.History{Journal: d.Journal, Ledger: d.Ledger, End: checkpoints[0].Position}
		outcome, err := k.newRetentionPass(d, history).Run(0)
		if err != nil {
			k.Log.Warn("cannot free the disk before the start", "error", err)
		}
		k.reportRetention(outcome)
		room = outcome.Room
	}
	retention.DrawForStart(d.FS, d.Dir, room)
}

// horizons are the times from which history is kept. They are zero in a world that has no transaction yet.
type horizons struct{ ledger, journal time.Time }

// noteHorizons looks up where the history begins.
func (k *Keeper) noteHorizons() {
	history := k.History()
	inJournal := history.OldestInJournal().Seq
	k.oldest.Store(inJournal)
	timeAfter := func(seq uint64) time.Time {
		at, known := history.TimeAfter(seq)
		if !known && history.End.Seq > 0 {
			return time.UnixMicro(history.End.TimeMicros)
		}
		return at
	}
	k.disk.horizons.Store(&horizons{ledger: timeAfter(history.Oldest().Seq), journal: timeAfter(inJournal)})
}

// Horizons returns the times from which the ledger's history, and the whole journal, are kept.
func (k *Keeper) Horizons() (ledger, journal time.Time) {
	if k.disk.horizons.Load().ledger.IsZero() {
		k.noteHorizons()
	}
	known := k.disk.horizons.Load()
	if known.ledger.IsZero() {
		return k.config.Now(), k.config.Now()
	}
	return known.ledger, known.journal
}
