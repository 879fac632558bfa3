package node

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/worlddb/worldd/internal/commit/raftstore"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/recovery"
)

// recover opens the data directory. A member of a cluster that cannot repair its own files rebuilds from its peers.
func (n *Node) recover() (*recovery.Loaded, error) {
	opts := n.recoveryOptions()
	c := n.config.Cluster
	if c != nil && c.Rebuild {
		if err := n.rebuild(opts); err != nil {
			return nil, err
		}
	}
	loaded, err := n.load(opts)
	if c == nil || !disk.IsDamage(err) || !recovery.MayRebuildUnasked(opts) || n.rebuild(opts) != nil {
		return loaded, err
	}
	n.raiseEventAlarm(alarmDamageRepaired, fmt.Sprintf("this node could not repair its own files, so it has set them aside and rebuilds from its peers: %v", cause(err)))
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
		Dir: c.Dir, FS: c.FS, Logger: n.log, OnDamage: n.suspectDamage, MakeRoom: n.makeRoomToStart,
		Journal: journal.Options{
			SegmentBytes: c.SegmentBytes,
			AwaitRoom:    n.awaitRoom,
			OnFailure:    n.fail,
			OnSync: func(bytes int, took time.Duration) {
				n.Metrics.JournalWritten.Add(float64(bytes))
				n.Metrics.SyncSeconds.Observe(took.Seconds())
			},
		},
	}
}

func (n *Node) load(opts recovery.Options) (loaded *recovery.Loaded, err error) {
	began := time.Now()
	n.dir, loaded, err = recovery.Start(opts, n.config.Cluster != nil, n.vetLoaded)
	if err == nil {
		n.logRecovery(loaded, time.Since(began))
	}
	return loaded, err
}

// vetLoaded refuses a world that does not fit the manifest, the game or the cluster.
func (n *Node) vetLoaded(id recovery.Identity, l *recovery.Loaded) error {
	next, _, err := n.reviseCatalog(l.State.World.Catalog())
	if err != nil {
		return err
	}
	if err := l.State.World.CheckMaps(next); err != nil {
		return err
	}
	if err := n.config.Game.CheckWorld(l.State.World); err != nil {
		return err
	}
	return n.vet(id, l)
}

func (n *Node) start(loaded *recovery.Loaded) error {
	vote, err := raftstore.OpenVote(n.dir.FS, n.dir.Dir, func(err error) {
		n.dir.Journal.Stop(err)
		n.fail(err)
	})
	if err != nil {
		return err
	}
	vote.AwaitRoom = n.awaitRoom
	n.vote = vote
	_, last := n.dir.Journal.Bounds()
	if err := n.enrol(loaded, vote.Resume(last)); err != nil {
		return err
	}
	n.retain(0)
	return n.startRaft(vote)
}

// explain adds the next step to an error of the disk.
func (n *Node) explain(err error) error {
	if _, explained := errors.AsType[*recovery.Unrecoverable](err); n.config.Cluster != nil && disk.IsDamage(err) && !explained {
		return fmt.Errorf("%w\n%s", err, recovery.RebuildAdvice)
	}
	return disk.Explain(err)
}

func (n *Node) logRecovery(l *recovery.Loaded, took time.Duration) {
	n.reportRepairs(disk.Findings{Repaired: slices.AppendSeq(l.Repaired, maps.Values(l.Damaged))})
	for _, err := range n.dir.Journal.Lost() {
		n.log.Warn("some history is lost; the state does not depend on it", "error", err)
	}
	if torn := n.dir.Journal.TornBytes(); torn > 0 {
		n.log.Info("left out the journal's torn tail, which had not been acknowledged", "bytes", torn)
	}
	from := "none"
	if l.From != nil {
		from = l.From.ID
	}
	n.log.Info("recovered", "seq", l.State.Seq, "checkpoint", from, "replayed", l.Replayed, "took", took.Round(time.Millisecond))
}
