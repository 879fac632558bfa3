package storage

import (
	"fmt"
	"time"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/system/disk"
)

// Rewrite writes a checkpoint whose files contain nothing that was deleted or replaced before the call.
func (k *Keeper) Rewrite() error {
	if err := k.makeRoomToRewrite(); err != nil {
		return err
	}
	// The oldest checkpoint keeps the segment of its last entry from being pruned. In an idle world, only an empty batch
	// moves that entry on.
	if e := k.Epoch(); e != nil {
		_ = e.Barrier() // a new leader writes an entry too
	}
	k.checkpoints.mu.Lock()
	defer k.checkpoints.mu.Unlock()
	if k.Life.Err() != nil {
		return engine.ErrUnavailable
	}

	// The store only learns of the latest deletions from a checkpoint, so one is written first.
	if at, _ := k.Committed.Position(); at.Index != k.checkpoints.latest().index {
		if _, err := k.writeCheckpoint(); err != nil {
			return err
		}
	}

	err := k.Committed.Rewrite(k.Life)
	if disk.IsDamage(err) {
		k.SuspectDamage(err)
	}
	if err != nil {
		return err
	}
	_, err = k.writeCheckpoint()
	return err
}

// makeRoomToRewrite frees the space that a second store and its twin need, so that a rewrite does not fill the disk.
func (k *Keeper) makeRoomToRewrite() error {
	k.checkpoints.mu.Lock()
	defer k.checkpoints.mu.Unlock()
	room := k.measureRoom()
	needed := 2*k.checkpoints.latest().bytes + room.Full
	// A store cannot outgrow a disk that is half free, since it and its twin are in the other half.
	if room.Free >= needed || room.Free >= room.Total/2 || k.Life.Err() != nil {
		return nil
	}
	k.retainWithRoom(0, needed)
	if free := k.measureRoom().Free; free < needed {
		return fmt.Errorf("it needs %s of free disk, and there is %s", mebibytes(needed), mebibytes(free))
	}
	return nil
}

// RewrittenAt returns the time of the last rewrite. Nothing deleted before it is left in the newest checkpoint's files.
func (k *Keeper) RewrittenAt() time.Time { return k.checkpoints.latest().rewritten }
