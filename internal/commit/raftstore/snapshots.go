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
	Checkpoints snapshot.Checkpoints
	// Install receives a streamed checkpoint and puts it into use. Raft's main loop waits meanwhile.
	Install func(io.Reader) error
	// Abandon closes the connection on which a checkpoint is arriving, which unblocks Raft's main loop.
	Abandon func()
	// OnDamage is called when a checkpoint that is being sent turns out to be damaged.
	OnDamage func(error)

	recovered atomic.Pointer[replay.Position]
}

// StartAt makes the next call of List report a snapshot at the recovered position. Recovery has loaded the world before
// Raft starts, so Raft then applies only the entries after it.
func (s *Snapshots) StartAt(recovered replay.Position) { s.recovered.Store(&recovered) }

func meta(id string, p replay.Position) *raft.SnapshotMeta {
	return &raft.SnapshotMeta{
		Version:            raft.SnapshotVersionMax,
		ID:                 id,
		Index:              p.Index,
		Term:               p.Term,
		Configuration:      raftconf.DecodeMembers(p.Members).Configuration(),
		ConfigurationIndex: p.MembersIndex,
	}
}

// List implements raft.SnapshotStore.
func (s *Snapshots) List() (metas []*raft.SnapshotMeta, err error) {
	if at := s.recovered.Swap(nil); at != nil && at.Index > 0 {
		return []*raft.SnapshotMeta{meta("recovered", *at)}, nil
	}
	checkpoints, err := s.Checkpoints.List()
	for _, c := range checkpoints {
		metas = append(metas, meta(c.ID, c.Position))
	}
	return metas, err
}

// installedID is the id of a checkpoint that Install has put into use already, so that Raft has nothing to restore.
const installedID = "installed"

// Open implements raft.SnapshotStore. It streams a checkpoint, for Raft to send to a follower.
func (s *Snapshots) Open(id string) (*raft.SnapshotMeta, io.ReadCloser, error) {
	if id == installedID {
		return &raft.SnapshotMeta{ID: id}, http.NoBody, nil
	}
	c, err := s.Checkpoints.Read(id)
	if err != nil {
		return nil, nil, err
	}
	stream, err := s.Checkpoints.Stream(c)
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

// Create implements raft.SnapshotStore. It returns a sink that pipes the leader's checkpoint into Install.
func (s *Snapshots) Create(
	raft.SnapshotVersion, uint64, uint64, raft.Configuration, uint64, raft.Transport,
) (raft.SnapshotSink, error) {
	r, w := io.Pipe()
	in := &incoming{pipe: w, done: make(chan error, 1), idle: time.AfterFunc(receiveIdle, s.Abandon)}
	go func() {
		err := s.Install(r)
		r.CloseWithError(err)
		in.done <- err
	}()
	return in, nil
}

// incoming is the raft.SnapshotSink for a checkpoint that the leader is sending.
type incoming struct {
	pipe *io.PipeWriter
	done chan error  // gets the result of Install
	idle *time.Timer // calls Abandon if the leader falls silent
}

// ID implements raft.SnapshotSink.
func (in *incoming) ID() string { return installedID }

// Write implements raft.SnapshotSink. The time that Install takes does not count as the leader's silence.
func (in *incoming) Write(p []byte) (int, error) {
	in.idle.Stop()
	defer in.idle.Reset(receiveIdle)
	return in.pipe.Write(p)
}

// Close implements raft.SnapshotSink. It waits for Install, and returns its error.
func (in *incoming) Close() error {
	in.idle.Stop()
	if err := errors.Join(in.pipe.Close(), <-in.done); err != nil {
		return fmt.Errorf("install a checkpoint: %w", err)
	}
	return nil
}

// Cancel implements raft.SnapshotSink.
func (in *incoming) Cancel() error { return in.Close() }
