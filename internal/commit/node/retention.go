package node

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

func (n *Node) isRetentionDue() bool {
	poll := retentionPoll
	if n.disk.unfinished.Load() || n.disk.full.Load() || n.measureRoom().Level() >= retention.Tight {
		poll = tightPoll
	}
	return time.Since(*n.disk.retainedAt.Load()) >= poll
}

func (n *Node) newRetentionPass(d *recovery.Dir, history replay.History) *retention.Pass {
	pass := &retention.Pass{
		Shelf:        d.Shelf,
		History:      history,
		Limits:       n.config.History,
		Checkpoints:  cmp.Or(n.config.Checkpoints.Keep, DefaultCheckpoints.Keep),
		Now:          n.Now(),
		SinkSeq:      retention.NoHold,
		ArchiveIndex: retention.NoHold,
	}
	// Until they have said how far they are, the sink and the archive may need anything.
	if n.config.Postgres != nil {
		pass.SinkSeq = 0
	}
	if n.config.Archive != "" {
		pass.ArchiveIndex = 0
	}
	return pass
}

// retain deletes the checkpoints and the history that need not or cannot be kept. The caller holds the checkpoints' lock.
func (n *Node) retain(patience time.Duration) { n.retainWithRoom(patience, 0) }

// retainWithRoom also frees so many bytes, if history has them.
func (n *Node) retainWithRoom(patience time.Duration, wanted int64) {
	pass := n.newRetentionPass(n.dir, n.History())
	pass.Wanted = wanted
	if n.archiver != nil {
		pass.ArchiveIndex = n.archiver.next.Load()
	}
	if n.Sink != nil {
		seq, needs := n.Sink.Needs()
		pass.SinkSeq = retention.NoHold
		if needs {
			pass.SinkSeq = seq
		}
	}
	outcome, err := pass.Run(patience)
	if age := n.config.History.Age; err == nil && age > 0 && n.network != nil && n.Ready() {
		err = n.dir.RemoveSetAside(n.Now().Add(-age))
	}
	if disk.IsDamage(err) {
		n.suspectDamage(err)
	} else if err != nil && n.life.Err() == nil {
		n.log.Error("cannot remove old checkpoints or history", "error", err)
	}
	n.noteCheckpoints(outcome.Checkpoints)
	n.reportMissingTwin(outcome.Checkpoints)
	n.noteHorizons()
	n.reportRetention(outcome)
	n.disk.wantsCheckpoint.Store(outcome.WantsCheckpoint)
	n.disk.unfinished.Store(outcome.Unfinished)
	n.disk.retainedAt.Store(new(time.Now()))
	n.judgeRoom(outcome.Room)
}

// noteCheckpoints tells the history and Raft which checkpoints are kept.
func (n *Node) noteCheckpoints(kept []*snapshot.Checkpoint) {
	var positions []replay.Position
	for _, c := range kept {
		positions = append(positions, c.Position)
	}
	n.checkpoints.kept.Store(&positions)
	var floor uint64
	if len(kept) > 0 {
		worthSending := n.dir.Journal.FirstWithin(max(catchUpBytes, kept[0].Bytes()))
		floor = min(worthSending-1, kept[0].Position.Index)
	}
	n.store.SetCheckpoints(positions, floor)
}

func (n *Node) reportMissingTwin(kept []*snapshot.Checkpoint) {
	if len(kept) == 0 || !n.disk.twinFailed.Load() || n.dir.Shelf.HasTwin(kept[0].ID) {
		n.clearAlarm(alarmNoTwin)
		return
	}
	n.raiseAlarm(alarmNoTwin, fmt.Sprintf("the disk has no room for the newest checkpoint's twin, of up to %s; until it has, the journal is kept in its place and grows",
		mebibytes(kept[0].Bytes())))
}

func (n *Node) reportRetention(outcome retention.Outcome) {
	if outcome.DroppedHistory {
		n.disk.droppedAt.Store(new(time.Now()))
		n.log.Warn("the disk is nearly full, so the oldest history was deleted before its time", "free_bytes", outcome.Room.Free)
	}
	if outcome.OverranSink {
		n.Metrics.SinkOverruns.Inc()
		n.log.Error("the disk is nearly full, so history that the sink has not read was pruned; SQL will lack it", "free_bytes", outcome.Room.Free)
	}
}

// makeRoomToStart frees a tight disk before the start writes to it. What it cannot do, the start reports.
func (n *Node) makeRoomToStart(d *recovery.Dir) {
	checkpoints, _ := d.Shelf.List()
	room, err := retention.Measure(d.FS, d.Dir, 0)
	if err != nil || room.Level() < retention.Critical {
		return
	}
	// A received checkpoint may be ahead of the journal, which then must stay as it is until recovery has replaced it.
	if _, last := d.Journal.Bounds(); len(checkpoints) > 0 && checkpoints[0].Position.Index <= last {
		history := replay.History{Journal: d.Journal, Ledger: d.Ledger, End: checkpoints[0].Position}
		outcome, err := n.newRetentionPass(d, history).Run(0)
		if err != nil {
			n.log.Warn("cannot free the disk before the start", "error", err)
		}
		n.reportRetention(outcome)
		room = outcome.Room
	}
	retention.DrawForStart(d.FS, d.Dir, room)
}

// horizons are the times from which history is kept. They are zero in a world that has no transaction yet.
type horizons struct{ ledger, journal time.Time }

// noteHorizons looks up where the history begins.
func (n *Node) noteHorizons() {
	history := n.History()
	inJournal := history.OldestInJournal().Seq
	n.oldest.Store(inJournal)
	timeAfter := func(seq uint64) time.Time {
		at, known := history.TimeAfter(seq)
		if !known && history.End.Seq > 0 {
			return time.UnixMicro(history.End.TimeMicros)
		}
		return at
	}
	n.disk.horizons.Store(&horizons{ledger: timeAfter(history.Oldest().Seq), journal: timeAfter(inJournal)})
}

// horizons returns the times from which the ledger's history, and the whole journal, are kept.
func (n *Node) horizons() (ledger, journal time.Time) {
	if n.disk.horizons.Load().ledger.IsZero() {
		n.noteHorizons()
	}
	known := n.disk.horizons.Load()
	if known.ledger.IsZero() {
		return n.Now(), n.Now()
	}
	return known.ledger, known.journal
}
