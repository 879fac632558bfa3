package node

import (
	"errors"
	"io"
	"math"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	"github.com/worlddb/worldd/internal/engine"
	"github.com/worlddb/worldd/internal/raftstore"
	"github.com/worlddb/worldd/replay"
)

// standaloneTimeout is Raft's least. With nobody to hear from, waiting only delays the start.
const standaloneTimeout = 5 * time.Millisecond

func (n *Node) startRaft(recovered replay.Position) error {
	vote, err := raftstore.OpenVote(n.dir.FS, n.dir.Dir, func(err error) {
		n.dir.Journal.Stop(err)
		n.fail(err)
	})
	if err != nil {
		return err
	}
	c := raft.DefaultConfig()
	c.LocalID = raftstore.Standalone
	c.HeartbeatTimeout, c.ElectionTimeout, c.LeaderLeaseTimeout = standaloneTimeout, standaloneTimeout, standaloneTimeout
	c.BatchApplyCh = true // or one proposer gets no group commit
	c.NoSnapshotRestoreOnStart = true
	c.SnapshotThreshold = math.MaxUint64 // checkpoints are taken by the node, on its own terms
	c.NoLegacyTelemetry = true
	c.Logger = raftstore.Logger(n.log, hclog.Off)
	_, transport := raft.NewInmemTransport(raftstore.Standalone)
	n.store = raftstore.NewLog(n.dir.Journal)
	n.raft, err = raft.NewRaft(c, fsm{n}, n.store, vote, &raftstore.Snapshots{Recovered: recovered}, transport)
	return err
}

func (n *Node) propose(entry []byte) func() (engine.Applied, error) {
	future := n.raft.Apply(entry, engine.StallTimeout)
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

func (f fsm) Apply(log *raft.Log) any {
	applied, err := f.Committed.Apply(raftstore.Entry(log))
	if err != nil {
		f.fail(err)
		return nil
	}
	if applied.Verdict == replay.Rejected {
		f.Metrics.RejectedBatches.Inc()
	}
	f.dir.Journal.SetCommitted(log.Index)
	return applied
}

func (fsm) Snapshot() (raft.FSMSnapshot, error) { return nil, errors.ErrUnsupported }
func (fsm) Restore(io.ReadCloser) error         { return errors.ErrUnsupported }
