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

// recover opens the data directory and loads the world. A member of a cluster that cannot repair its own files sets
// them aside, and starts empty to be rebuilt from its peers.
func (n *Node) recover() (*recovery.Loaded, error) {
	opts := n.recoveryOptions()
	c := n.config.Cluster
	if c != nil && c.Rebuild {
		if err := n.Members.Rebuild(opts); err != nil {
			return nil, err
		}
	}

	loaded, err := n.load(opts)
	mayRebuild := c != nil && disk.IsDamage(err) && recovery.MayRebuildUnasked(opts)
	if !mayRebuild {
		return loaded, err
	}
	if rebuildErr := n.Members.Rebuild(opts); rebuildErr != nil {
		return loaded, err // the damage is what the operator needs to know of
	}
	n.Storage.ReportRebuild(withoutAdvice(err))
	return n.load(opts)
}

// withoutAdvice strips the operator's next step from a recovery error.
func withoutAdvice(err error) error {
	if unrecoverable, is := errors.AsType[*recovery.Unrecoverable](err); is {
		return unrecoverable.Cause
	}
	return err
}

func (n *Node) recoveryOptions() recovery.Options {
	c := n.config
	return recovery.Options{
		Dir:      c.Dir,
		FS:       c.FS,
		Logger:   n.Log,
		OnDamage: n.Storage.SuspectDamage,
		MakeRoom: n.Storage.MakeRoomToStart,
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

// load runs recovery once, and sets n.Dir.
func (n *Node) load(opts recovery.Options) (loaded *recovery.Loaded, err error) {
	began := time.Now()
	n.Dir, loaded, err = recovery.Start(opts, n.config.Cluster != nil, n.checkLoaded)
	if err == nil {
		n.logRecovery(loaded, time.Since(began))
	}
	return loaded, err
}

// checkLoaded refuses a world that does not fit the manifest, the game or the cluster.
func (n *Node) checkLoaded(id recovery.Identity, loaded *recovery.Loaded) error {
	if err := n.Catalog.CheckStart(loaded.State.World); err != nil {
		return err
	}
	return n.Members.CheckBelongs(id, loaded)
}

// start opens the stored vote, gives the node its identity in the group, and starts Raft.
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

// logRecovery tells the operator what recovery has loaded, repaired and left out.
func (n *Node) logRecovery(loaded *recovery.Loaded, took time.Duration) {
	n.Storage.ReportRepairs(disk.Findings{Repaired: slices.AppendSeq(loaded.Repaired, maps.Values(loaded.Damaged))})
	for _, err := range n.Dir.Journal.Lost() {
		n.Log.Warn("some history is lost; the state does not depend on it", "error", err)
	}
	if torn := n.Dir.Journal.TornBytes(); torn > 0 {
		n.Log.Info("left out the journal's torn tail, which had not been acknowledged", "bytes", torn)
	}

	from := "none"
	if loaded.From != nil {
		from = loaded.From.ID
	}
	n.Log.Info("recovered", "seq", loaded.State.Seq, "checkpoint", from,
		"replayed", loaded.Replayed, "took", took.Round(time.Millisecond))
}

// CheckNotOldCopy refuses a single node whose archive is ahead of its data directory. It changes nothing, and must be
// called before Open.
func CheckNotOldCopy(config Config) error {
	if config.Archive == "" || config.Cluster != nil {
		return nil // a follower may lag behind a shared archive
	}
	return archiver.CheckNotOldCopy(config.FS, config.Dir, config.Archive)
}
