package node

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/worlddb/worldd/internal/commit/archiver"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/journal/vote"
	"github.com/worlddb/worldd/recovery"
)

// recover opens the data directory. A member of a cluster that cannot repair its own files rebuilds from its peers.
func (n *Node) recover() (*recovery.Loaded, error) {
	opts := n.recoveryOptions()
	c := n.config.Cluster
	if c != nil && c.Rebuild {
		if err := n.Members.Rebuild(opts); err != nil {
			return nil, err
		}
	}
	loaded, err := n.load(opts)
	if c == nil || !disk.IsDamage(err) || !recovery.MayRebuildUnasked(opts) || n.Members.Rebuild(opts) != nil {
		return loaded, err
	}
	n.Storage.ReportRebuild(cause(err))
	return n.load(opts)
}

// cause leaves the operator's next step out of an error of recovery.
func cause(err error) error {
	if unrecoverable, is := errors.AsType[*recovery.Unrecoverable](err); is {
		return unrecoverable.Cause
	}
	return err
}

func (n *Node) recoveryOptions() recovery.Options {
	c := n.config
	return recovery.Options{
		Dir: c.Dir, FS: c.FS, Logger: n.Log, OnDamage: n.Storage.SuspectDamage, MakeRoom: n.Storage.MakeRoomToStart,
		Journal: journal.Options{
			SegmentBytes: c.SegmentBytes,
			AwaitRoom:    n.Storage.AwaitRoom,
			OnFailure:    n.Fail,
			OnSync: func(bytes int, took time.Duration) {
				n.Metrics.JournalWritten.Add(float64(bytes))
				n.Metrics.SyncSeconds.Observe(took.Seconds())
			},
		},
	}
}

func (n *Node) load(opts recovery.Options) (loaded *recovery.Loaded, err error) {
	began := time.Now()
	n.Dir, loaded, err = recovery.Start(opts, n.config.Cluster != nil, n.vetLoaded)
	if err == nil {
		n.logRecovery(loaded, time.Since(began))
	}
	return loaded, err
}

// vetLoaded refuses a world that does not fit the manifest, the game or the cluster.
func (n *Node) vetLoaded(id recovery.Identity, l *recovery.Loaded) error {
	next, _, err := n.Catalog.Revise(l.State.World.Catalog())
	if err != nil {
		return err
	}
	if err := l.State.World.CheckMaps(next); err != nil {
		return err
	}
	if err := n.config.Game.CheckWorld(l.State.World); err != nil {
		return err
	}
	return n.Members.Vet(id, l)
}

func (n *Node) start(loaded *recovery.Loaded) error {
	votes, err := vote.Open(n.Dir.FS, n.Dir.Dir, func(err error) {
		n.Dir.Journal.Stop(err)
		n.Fail(err)
	})
	if err != nil {
		return err
	}
	votes.AwaitRoom = n.Storage.AwaitRoom
	_, last := n.Dir.Journal.Bounds()
	if err := n.Members.Enrol(loaded, votes.Resume(last)); err != nil {
		return err
	}
	n.Storage.Resume(loaded, n.raftLog, votes)
	return n.startRaft(votes)
}

func (n *Node) logRecovery(l *recovery.Loaded, took time.Duration) {
	n.Storage.ReportRepairs(disk.Findings{Repaired: slices.AppendSeq(l.Repaired, maps.Values(l.Damaged))})
	for _, err := range n.Dir.Journal.Lost() {
		n.Log.Warn("some history is lost; the state does not depend on it", "error", err)
	}
	if torn := n.Dir.Journal.TornBytes(); torn > 0 {
		n.Log.Info("left out the journal's torn tail, which had not been acknowledged", "bytes", torn)
	}
	from := "none"
	if l.From != nil {
		from = l.From.ID
	}
	n.Log.Info("recovered", "seq", l.State.Seq, "checkpoint", from, "replayed", l.Replayed, "took", took.Round(time.Millisecond))
}

// CheckNotOldCopy refuses a single node whose archive is ahead of it. It changes nothing, and must come before Open.
func CheckNotOldCopy(config Config) error {
	if config.Archive == "" || config.Cluster != nil {
		return nil // a follower may lag behind a shared archive
	}
	return archiver.CheckNotOldCopy(config.FS, config.Dir, config.Archive)
}
