package raftstore

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/replay/raftconf"
	"github.com/worlddb/worldd/snapshot"
)

// receiveIdle is how long a leader may fall silent in the middle of a checkpoint.
const receiveIdle = 10 * time.Second

// Snapshots is a raft.SnapshotStore over the checkpoints. Raft only sends and receives them.
type Snapshots struct {
	Shelf snapshot.Shelf
	// Install takes a streamed checkpoint into use. Raft's main loop waits meanwhile.
	Install func(io.Reader) error
	// Abandon cuts the connection that a checkpoint comes on, which frees that loop.
	Abandon  func()
	OnDamage func(error)

	recovered atomic.Pointer[replay.Position]
}

// StartAt makes the next List tell of a snapshot at the recovered position. Recovery
// has loaded the world before Raft starts, so Raft then applies only what comes after.
func (s *Snapshots) StartAt(recovered replay.Position) { s.recovered.Store(&recovered) }

func meta(id string, p replay.Position) *raft.SnapshotMeta {
	return &raft.SnapshotMeta{
		Version: raft.SnapshotVersionMax, ID: id, Index: p.Index, Term: p.Term,
		Configuration: raftconf.DecodeMembers(p.Members).Configuration(), ConfigurationIndex: p.MembersIndex,
	}
}

func (s *Snapshots) List() (metas []*raft.SnapshotMeta, err error) {
	if at := s.recovered.Swap(nil); at != nil && at.Index > 0 {
		return []*raft.SnapshotMeta{meta("recovered", *at)}, nil
	}
	checkpoints, err := s.Shelf.List()
	for _, c := range checkpoints {
		metas = append(metas, meta(c.ID, c.Position))
	}
	return metas, err
}

// installedID stands for a checkpoint that Install has taken into use, so that nothing is left to restore.
const installedID = "installed"

func (s *Snapshots) Open(id string) (*raft.SnapshotMeta, io.ReadCloser, error) {
	if id == installedID {
		return &raft.SnapshotMeta{ID: id}, http.NoBody, nil
	}
	c, err := s.Shelf.Read(id)
	if err != nil {
		return nil, nil, err
	}
	stream, err := s.Shelf.Stream(c)
	if disk.IsDamage(err) {
		s.OnDamage(err)
	}
	if err != nil {
		return nil, nil, err
	}
	stream.OnDamage = s.OnDamage
	m := meta(id, c.Position)
	m.Size = stream.Size
	return m, stream, nil
}

func (s *Snapshots) Create(raft.SnapshotVersion, uint64, uint64, raft.Configuration, uint64, raft.Transport) (raft.SnapshotSink, error) {
	r, w := io.Pipe()
	in := &incoming{pipe: w, done: make(chan error, 1), idle: time.AfterFunc(receiveIdle, s.Abandon)}
	go func() {
		err := s.Install(r)
		r.CloseWithError(err)
		in.done <- err
	}()
	return in, nil
}

// incoming is a checkpoint that the leader is sending.
type incoming struct {
	pipe *io.PipeWriter
	done chan error
	idle *time.Timer
}

func (in *incoming) ID() string { return installedID }

func (in *incoming) Write(p []byte) (int, error) {
	in.idle.Stop()
	defer in.idle.Reset(receiveIdle)
	return in.pipe.Write(p)
}

func (in *incoming) Close() error {
	in.idle.Stop()
	if err := errors.Join(in.pipe.Close(), <-in.done); err != nil {
		return fmt.Errorf("install a checkpoint: %w", err)
	}
	return nil
}

func (in *incoming) Cancel() error { return in.Close() }
