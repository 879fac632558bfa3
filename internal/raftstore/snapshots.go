package raftstore

import (
	"errors"
	"io"

	"github.com/hashicorp/raft"
	"github.com/worlddb/worldd/replay"
)

// Snapshots is a raft.SnapshotStore.
//
// Recovery has loaded the world before Raft starts, so Raft is told of a snapshot at
// the recovered position. It then reads and applies only what comes after.
type Snapshots struct {
	Recovered replay.Position
}

var errStandalone = errors.New("a standalone node exchanges no snapshots")

func meta(id string, p replay.Position) *raft.SnapshotMeta {
	return &raft.SnapshotMeta{
		Version: raft.SnapshotVersionMax, ID: id, Index: p.Index, Term: p.Term,
		Configuration: Members(p.Members), ConfigurationIndex: p.MembersIndex,
	}
}

func (s *Snapshots) List() ([]*raft.SnapshotMeta, error) {
	return []*raft.SnapshotMeta{meta("recovered", s.Recovered)}, nil
}

func (*Snapshots) Open(string) (*raft.SnapshotMeta, io.ReadCloser, error) {
	return nil, nil, errStandalone
}

func (*Snapshots) Create(raft.SnapshotVersion, uint64, uint64, raft.Configuration, uint64, raft.Transport) (raft.SnapshotSink, error) {
	return nil, errStandalone
}
