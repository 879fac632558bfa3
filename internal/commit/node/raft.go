package node

import (
	"errors"
	"io"
	"math"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/raftstore"
	"github.com/worlddb/worldd/journal/vote"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/replay/raftconf"
)

const (
	alarmDiverged = "diverged"

	// diskStall is how long an append may take before the leader lets another take over.
	diskStall = time.Second
)

func (n *Node) raftConfig(logLevel hclog.Level) *raft.Config {
	timeout := n.Members.ElectionTimeout()
	c := raft.DefaultConfig()
	c.LocalID = raft.ServerID(n.Members.ID())
	c.Logger = raftstore.Logger(n.Log, logLevel)
	c.NoLegacyTelemetry = true
	c.HeartbeatTimeout = timeout
	c.ElectionTimeout = timeout
	c.LeaderLeaseTimeout = timeout
	c.CommitTimeout = 5 * time.Millisecond // an idle follower learns of a commit this late
	c.BatchApplyCh = true                  // or one proposer gets no group commit
	c.MaxAppendEntries = 32
	c.ShutdownOnRemove = false
	// Recovery, checkpoints and retention are the node's own work.
	c.NoSnapshotRestoreOnStart = true
	c.SnapshotThreshold = math.MaxUint64
	c.TrailingLogs = math.MaxUint64
	return c
}

func (n *Node) startRaft(votes *vote.Store) error {
	snapshots := &raftstore.Snapshots{Shelf: n.Dir.Shelf, Install: n.Storage.Install, OnDamage: n.Storage.SuspectDamage}
	recovered, _ := n.Committed.Position()
	snapshots.StartAt(recovered)
	if n.Clustered {
		return n.startClusterRaft(votes, snapshots)
	}
	_, transport := raft.NewInmemTransport(raftconf.Standalone.Route())
	var err error
	n.raft, err = raft.NewRaft(n.raftConfig(hclog.Off), fsm{n}, n.raftLog, votes, snapshots, transport)
	if err != nil {
		return err
	}
	n.Members.Start(n.raft)
	return nil
}

func (n *Node) startClusterRaft(votes *vote.Store, snapshots *raftstore.Snapshots) error {
	network, err := n.Members.Connect()
	if err != nil {
		return err
	}
	snapshots.Abandon = network.DropIncoming

	started := make(chan struct{})
	defer close(started)
	transport := network.Transport(n.Members.ID(), raftstore.Logger(n.Log, hclog.Off))
	transport.Stalled = func() bool { return n.raftLog.Appending() > diskStall }
	transport.Replicating = func(term uint64, follower raftconf.ID) bool {
		<-started
		_, member := n.Members.List().Find(follower)
		return member && n.raft.State() == raft.Leader && n.raft.CurrentTerm() == term
	}
	n.transport = transport

	n.raft, err = raft.NewRaft(n.raftConfig(hclog.Error), fsm{n}, n.raftLog, votes, snapshots, transport)
	if err != nil {
		return errors.Join(err, transport.Close())
	}
	n.Members.Start(n.raft)
	n.Go(func() { n.Router.WatchLeader(n.raft) })
	return nil
}

func (n *Node) propose(entry []byte) func() (engine.Applied, error) {
	// The queue has room for all that an epoch has in flight. If it is full, Raft is stuck.
	future := n.raft.Apply(entry, 100*time.Millisecond)
	return func() (engine.Applied, error) {
		if err := future.Error(); err != nil {
			return engine.Applied{}, err
		}
		if applied, ok := future.Response().(engine.Applied); ok {
			return applied, nil
		}
		return engine.Applied{}, errors.New("the entry could not be applied")
	}
}

// fsm is Raft's view of the committed world.
type fsm struct{ *Node }

// ApplyBatch is how Raft also gives configuration entries, with their terms.
func (f fsm) ApplyBatch(logs []*raft.Log) []any {
	results := make([]any, len(logs))
	for i, log := range logs {
		results[i] = f.Apply(log)
	}
	return results
}

func (f fsm) Apply(log *raft.Log) any {
	applied, err := f.Committed.Apply(raftstore.Entry(log))
	if err != nil {
		f.Fail(err)
		return nil
	}
	switch applied.Verdict {
	case replay.Rejected:
		f.Metrics.RejectedBatches.Inc()
	case replay.Corrected:
		f.Clock.NoteCorrection(applied.At)
		f.Storage.ForgetHorizons()
	case replay.HashAgrees, replay.HashDiffers:
		f.noteHashCheck(applied)
	}
	f.Dir.Journal.SetCommitted(log.Index)
	return applied
}

func (n *Node) noteHashCheck(applied engine.Applied) {
	differs := applied.Verdict == replay.HashDiffers
	n.Metrics.HashChecks.Inc()
	n.diverged.Store(differs)
	if differs {
		n.Alarms.Raise(alarmDiverged, "this node's state differs from the leader's; compare with worldctl cluster status, and rebuild the odd one out")
	} else {
		n.Alarms.Clear(alarmDiverged)
	}
}

func (fsm) Snapshot() (raft.FSMSnapshot, error) { return nil, errors.ErrUnsupported }

// Restore has nothing left to do: the checkpoint was installed as it came in.
func (fsm) Restore(io.ReadCloser) error { return nil }
