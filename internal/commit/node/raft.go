package node

import (
	"errors"
	"math"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/raftstore"
	"github.com/worlddb/worldd/journal/vote"
	"github.com/worlddb/worldd/replay/raftconf"
)

const (
	alarmDiverged = "diverged"

	// diskStall is how long an append may take before the leader lets another node take over.
	diskStall = time.Second
	// enqueueTimeout is how long a proposal waits for a place in Raft's queue. It must outlast a pause of the
	// process: Raft may choose a timeout that has passed over a queue that has room, and that ends the epoch.
	enqueueTimeout = 2 * time.Second
)

// raftConfig returns Raft's settings. Raft's log records below logLevel are written at debug level.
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
	c.BatchApplyCh = true                  // without it, a single proposer gets no group commit
	c.MaxAppendEntries = 32
	c.ShutdownOnRemove = false
	// Recovery, checkpoints and retention are the node's own work.
	c.NoSnapshotRestoreOnStart = true
	c.SnapshotThreshold = math.MaxUint64
	c.TrailingLogs = math.MaxUint64
	return c
}

// startRaft starts Raft at the recovered position. A single node uses a transport that connects to nothing.
func (n *Node) startRaft(votes *vote.Store) error {
	snapshots := &raftstore.Snapshots{
		Checkpoints: n.Dir.Checkpoints,
		Install:     n.Storage.Install,
		OnDamage:    n.Storage.SuspectDamage,
	}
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

// startClusterRaft connects the node to its peers, and starts Raft over that network.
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
		<-started // Raft may call this before n.raft is set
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

// propose is the node's engine.Propose.
func (n *Node) propose(entry []byte) func() (engine.Applied, error) {
	// The queue has room for all that an epoch has in flight. If it is full, Raft is stuck.
	future := n.raft.Apply(entry, enqueueTimeout)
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
