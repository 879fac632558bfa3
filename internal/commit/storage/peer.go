package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/replay/raftconf"
	"github.com/worlddb/worldd/snapshot"
)

const (
	// CheckpointPath is where another node asks for a copy of this node's newest checkpoint.
	CheckpointPath = "/checkpoint"
	// peerCheckpointTimeout bounds the transfer of that copy.
	peerCheckpointTimeout = 30 * time.Minute
)

// fetchBase asks each other member in turn for a checkpoint that this node's journal continues.
func (k *Keeper) fetchBase() (recovery.Base, error) {
	failure := recovery.ErrNoBase
	for _, m := range k.group.List() {
		if m.ID == k.group.ID() {
			continue
		}
		base, err := k.fetchBaseFrom(m)
		if err == nil {
			return base, nil
		}
		failure = errors.Join(failure, fmt.Errorf("fetch a checkpoint from node %s: %w", m.ID.Name(), err))
	}
	return recovery.Base{}, failure
}

// fetchBaseFrom downloads a member's newest checkpoint, and returns a base from which this node can replay.
func (k *Keeper) fetchBaseFrom(m raftconf.Member) (recovery.Base, error) {
	ctx, cancel := context.WithTimeout(k.Life, peerCheckpointTimeout)
	defer cancel()
	reply, err := k.group.Network().Post(ctx, m, CheckpointPath, "")
	if err != nil {
		return recovery.Base{}, err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return recovery.Base{}, fmt.Errorf("it answers %s", reply.Status)
	}
	checkpoint, err := k.Dir.Checkpoints.Receive(reply.Body)
	if err != nil {
		return recovery.Base{}, err
	}

	// The peer may have been a little ahead, so wait for this node to reach the checkpoint.
	at, _ := k.Committed.Position()
	deadline := time.Now().Add(engine.StallTimeout)
	for at.Index < checkpoint.Position.Index && time.Now().Before(deadline) && k.Pause(peerPoll) {
		at, _ = k.Committed.Position()
	}
	base, err := k.Dir.FindBase(at.Index)
	if err != nil {
		return base, errors.Join(err, k.Dir.Checkpoints.Remove(checkpoint.ID))
	}
	return base, nil
}

// ServeCheckpoint answers another node's request at CheckpointPath.
func (k *Keeper) ServeCheckpoint(w http.ResponseWriter) {
	// If the deadline cannot be extended, the server's own deadline applies.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(peerCheckpointTimeout))
	stream, err := k.streamCheckpoint()
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	defer stream.Close()
	stream.OnDamage = k.SuspectDamage
	_, _ = io.Copy(w, stream) // the receiver checks what it gets
}

// streamCheckpoint opens a stream of a checkpoint of the world as it is now.
func (k *Keeper) streamCheckpoint() (*snapshot.Stream, error) {
	// The wait for the lock is bounded: two damaged nodes that ask each other would each be holding it.
	deadline := time.Now().Add(engine.StallTimeout)
	for !k.checkpoints.mu.TryLock() {
		if time.Now().After(deadline) || !k.Pause(peerPoll) {
			return nil, errors.New("this node is busy with its checkpoints")
		}
	}
	defer k.checkpoints.mu.Unlock()

	info, err := k.freshCheckpoint()
	if err != nil {
		return nil, err
	}
	checkpoint, err := k.Dir.Checkpoints.Read(info.ID)
	if err != nil {
		return nil, err
	}
	return k.Dir.Checkpoints.Stream(checkpoint)
}
