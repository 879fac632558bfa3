package node

import (
	"errors"
	"io"
	"math"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	"github.com/worlddb/worldd/internal/commit/cluster"
	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/raftstore"
	"github.com/worlddb/worldd/replay"
)

const (
	// standaloneTimeout is Raft's least. With nobody to hear from, waiting only delays the start.
	standaloneTimeout = 5 * time.Millisecond
	// diskStall is how long an append may take before the leader lets another take over.
	diskStall = time.Second
)

func raftConfig(id cluster.ID, timeout time.Duration, log hclog.Logger) *raft.Config {
	c := raft.DefaultConfig()
	c.LocalID = raft.ServerID(id)
	c.Logger = log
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

func (n *Node) startRaft(vote *raftstore.Vote) (err error) {
	snapshots := &raftstore.Snapshots{Shelf: n.dir.Shelf, Install: n.install, OnDamage: n.suspectDamage}
	recovered, _ := n.Committed.Position()
	snapshots.StartAt(recovered)
	c := n.config.Cluster
	if c == nil {
		_, transport := raft.NewInmemTransport(cluster.Standalone.Route())
		n.raft, err = raft.NewRaft(raftConfig(n.id, n.config.electionTimeout(), raftstore.Logger(n.log, hclog.Off)), fsm{n}, n.store, vote, snapshots, transport)
		return err
	}
	caller, err := cluster.NewCaller(c.Key, c.Name, n.hello)
	if err != nil {
		return err
	}
	started := make(chan struct{})
	defer close(started)
	n.network = cluster.NewNetwork(caller, c.Listener, n.admit, n.log)
	n.network.Misdialled = n.misdialled
	snapshots.Abandon = n.network.DropIncoming
	transport := n.network.Transport(n.id, raftstore.Logger(n.log, hclog.Off))
	n.transport = transport
	transport.Stalled = func() bool { return n.store.Appending() > diskStall }
	transport.Replicating = func(term uint64, follower cluster.ID) bool {
		<-started
		_, member := n.members().Find(follower)
		return member && n.raft.State() == raft.Leader && n.raft.CurrentTerm() == term
	}
	config := raftConfig(n.id, n.config.electionTimeout(), raftstore.Logger(n.log, hclog.Error))
	n.raft, err = raft.NewRaft(config, fsm{n}, n.store, vote, snapshots, transport)
	if err != nil {
		return errors.Join(err, transport.Close())
	}
	n.network.Start()
	n.workers.Go(n.watchLeader)
	n.workers.Go(n.watchCluster)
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
		f.fail(err)
		return nil
	}
	switch applied.Verdict {
	case replay.Rejected:
		f.Metrics.RejectedBatches.Inc()
	case replay.Corrected:
		f.noteCorrection(applied.At)
	case replay.HashAgrees, replay.HashDiffers:
		f.noteHashCheck(applied)
	}
	f.dir.Journal.SetCommitted(log.Index)
	return applied
}

func (n *Node) noteHashCheck(applied engine.Applied) {
	differs := applied.Verdict == replay.HashDiffers
	n.Metrics.HashChecks.Inc()
	n.diverged.Store(differs)
	if differs {
		n.raiseAlarm(alarmDiverged, "this node's state differs from the leader's; compare with worldctl cluster status, and rebuild the odd one out")
	} else {
		n.clearAlarm(alarmDiverged)
	}
}

func (fsm) Snapshot() (raft.FSMSnapshot, error) { return nil, errors.ErrUnsupported }

// Restore has nothing left to do: the checkpoint was installed as it came in.
func (fsm) Restore(io.ReadCloser) error { return nil }
