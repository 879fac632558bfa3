package storage

import (
	"errors"
	"io"

	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/recovery/retention"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/snapshot"
)

// Install receives the leader's checkpoint, and uses it in place of the entries that this node has missed.
func (k *Keeper) Install(stream io.Reader) error {
	k.checkpoints.mu.Lock()
	defer k.checkpoints.mu.Unlock()
	if k.Life.Err() != nil {
		return host.ErrClosed
	}
	k.Log.Info("receiving a checkpoint from the leader")
	checkpoint, err := k.Dir.Checkpoints.Receive(stream)
	if err != nil {
		return disk.ExplainFull(err)
	}

	// A checkpoint that comes late must not take the world back.
	if at, _ := k.Committed.Position(); checkpoint.Position.Index <= at.Index {
		return k.Dir.Checkpoints.Remove(checkpoint.ID)
	}
	// On a full disk the new segment would wait for room, while holding the lock that retention needs to make room.
	if k.measureRoom().Level() == retention.Full {
		return errors.Join(host.ErrDiskFull, k.Dir.Checkpoints.Remove(checkpoint.ID))
	}

	// The checkpoint is already durable, so after a crash from here on, recovery finishes the installation.
	err = k.raftLog.ContinueFrom(checkpoint.Position)
	if err == nil {
		err = k.Committed.Replace(func(uint64, string) (*snapshot.Store, *replay.State, error) {
			return k.Dir.Checkpoints.Open(checkpoint, snapshot.Options{Logger: k.Log, OnDamage: k.SuspectDamage})
		})
	}
	if err != nil {
		k.Fail(err)
		return err
	}

	_, applied := k.Committed.Position()
	k.checkpoints.mark(checkpoint, applied)
	k.secureCheckpoint(checkpoint)
	k.Log.Info("installed the leader's checkpoint",
		"id", checkpoint.ID, "seq", checkpoint.Position.Seq, "bytes", checkpoint.Bytes())
	return nil
}
