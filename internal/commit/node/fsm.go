package node

import (
	"errors"
	"io"

	"github.com/hashicorp/raft"
	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/raftstore"
	"github.com/worlddb/worldd/replay"
)

// fsm is the committed world as Raft's state machine.
type fsm struct{ *Node }

// ApplyBatch implements raft.BatchingFSM, through which Raft also delivers configuration entries with their terms.
func (f fsm) ApplyBatch(logs []*raft.Log) []any {
	results := make([]any, len(logs))
	for i, log := range logs {
		results[i] = f.Apply(log)
	}
	return results
}

// Apply implements raft.FSM. It returns an engine.Applied, or nil after an error that has stopped the node.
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

// noteHashCheck records whether this node's state hash matched the leader's, and keeps the alarm up to date.
func (n *Node) noteHashCheck(applied engine.Applied) {
	differs := applied.Verdict == replay.HashDiffers
	n.Metrics.HashChecks.Inc()
	n.diverged.Store(differs)
	if differs {
		n.Alarms.Raise(alarmDiverged, "this node's state differs from the leader's; "+
			"compare with worldctl cluster status, and rebuild the odd one out")
	} else {
		n.Alarms.Clear(alarmDiverged)
	}
}

// Snapshot implements raft.FSM. Raft takes no snapshots here, since the node writes its own checkpoints.
func (fsm) Snapshot() (raft.FSMSnapshot, error) { return nil, errors.ErrUnsupported }

// Restore implements raft.FSM. It has nothing to do, since the checkpoint was installed while it was received.
func (fsm) Restore(io.ReadCloser) error { return nil }
