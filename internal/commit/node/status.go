package node

import (
	"time"

	"github.com/hashicorp/raft"
	"github.com/worlddb/worldd/internal/commit/cluster"
	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/internal/commit/storage"
)

// Status describes a node: its role, its stored files and its alarms.
type Status struct {
	Node, Role   string
	Checkpoint   storage.CheckpointInfo
	JournalBytes int64
	Diverged     bool
	Alarms       []host.Alarm
	// HistorySince is the time of the oldest ledger history that is kept. JournalSince is the time of the oldest event of
	// any kind.
	HistorySince, JournalSince time.Time
	DiskFreeBytes              int64
}

// Status returns the node's status.
func (n *Node) Status() Status {
	s := Status{
		Node:         n.Members.ID().Name(),
		Diverged:     n.diverged.Load(),
		Role:         "follower",
		Checkpoint:   n.Storage.LastCheckpoint(),
		JournalBytes: n.Dir.Journal.Bytes(),
	}
	if n.raft.State() == raft.Leader {
		s.Role = "leader"
	}
	s.Alarms = n.Alarms.List()
	s.DiskFreeBytes = n.diskFreeBytes()
	s.HistorySince, s.JournalSince = n.Storage.Horizons()
	return s
}

func (n *Node) diskFreeBytes() int64 {
	free, _, _ := n.Dir.FS.Space(n.Dir.Dir) // a disk that cannot be measured reports no room
	return free
}

// Lifecycle returns "booting" until the node has first been ready, then "running", and "draining" once it is stopping.
func (n *Node) Lifecycle() string {
	switch {
	case n.Retiring.Load() || n.Life.Err() != nil:
		return "draining"
	case n.booted.Load() || n.Ready():
		n.booted.Store(true)
		return "running"
	}
	return "booting"
}

// describe fills in the parts of the node's hello that report its health and its clocks.
func (n *Node) describe(h *cluster.Hello) {
	h.Ready = n.Ready() && !n.Retiring.Load() && !n.DiskFull.Load() && !n.Catalog.IsUnfit()
	h.Diverged = n.diverged.Load()
	h.Oldest = n.Storage.OldestSeq()
	h.Time = n.Clock.KnownTime()
	h.SystemTime = n.Clock.SystemTime()
	if h.Leading && n.transport != nil {
		at, _ := n.Committed.Position()
		h.Acknowledged = n.transport.Acknowledged(at.Term)
	}
}
