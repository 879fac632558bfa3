package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/replay/raftconf"
	"github.com/worlddb/worldd/snapshot"
)

const (
	// CheckpointPath is where another node asks for a copy of this node's newest checkpoint.
	CheckpointPath = "/checkpoint"
	// peerCheckpointTimeout bounds the transfer of that copy.
	peerCheckpointTimeout = 30 * time.Minute
)

// repairCheckpoints makes the checkpoints and the running store whole: from their twins if it can, otherwise by
// replaying the journal on an older checkpoint, and at last from a peer's checkpoint.
func (k *Keeper) repairCheckpoints() (found disk.Findings, err error) {
	k.checkpoints.mu.Lock()
	defer k.checkpoints.mu.Unlock()
	if k.Life.Err() != nil {
		return found, nil
	}
	found, broken, err := k.mendFromTwins()
	if err != nil {
		return found, err
	}
	ids, err := k.Dir.Shelf.IDs()
	if err != nil {
		return found, err
	}
	if k.isNewestCheckpointGone(ids) {
		found.Lost = append(found.Lost, disk.Damaged(k.Dir.Shelf.Path(k.checkpoints.latest().ID), "the checkpoint and its twin are missing"))
	}
	storeDamage := k.storeDamage(&snapshot.Checker{FS: k.Dir.FS, Budget: snapshot.CheckAll})
	switch {
	case storeDamage != nil:
		found.Lost = append(found.Lost, storeDamage)
		err = k.reloadStore()
	case len(found.Lost) > 0:
		_, err = k.writeCheckpoint()
	}
	k.Committed.ResumeFilter()
	if err != nil || len(found.Lost) == 0 {
		return found, err
	}
	for _, id := range broken {
		if err := k.Dir.Shelf.Remove(id); err != nil {
			return found, err
		}
	}
	k.retain(retentionPatience)
	return disk.Findings{Repaired: found.All()}, nil
}

// mendFromTwins returns the ids of the checkpoints that it cannot mend.
func (k *Keeper) mendFromTwins() (found disk.Findings, broken []string, err error) {
	ids, err := k.Dir.Shelf.IDs()
	if err != nil {
		return found, nil, err
	}
	for i, id := range ids {
		var own disk.Findings
		c, err := k.Dir.Shelf.Read(id)
		if err == nil && i == 0 {
			own, err = k.twinCheckpoint(c, snapshot.CheckAll)
		} else if err == nil {
			own, err = k.Dir.Shelf.Mend(c, snapshot.CheckAll)
		}
		if disk.IsDamage(err) {
			own.Lost = append(own.Lost, err)
		} else if err != nil && !disk.IsFull(err) {
			return found, broken, err
		}
		if len(own.Lost) > 0 {
			broken = append(broken, id)
		}
		found.Add(own)
	}
	return found, broken, nil
}

// reloadStore replaces the world in memory and its store with ones that replay gives. Commits wait meanwhile.
func (k *Keeper) reloadStore() error {
	at, _ := k.Committed.Position()
	base, err := k.Dir.FindBase(at.Index)
	if errors.Is(err, recovery.ErrNoBase) && k.group.Network() != nil {
		base, err = k.fetchBase()
	}
	if err != nil {
		return err
	}
	var written *snapshot.Checkpoint
	err = k.Committed.Replace(func(index uint64, hash string) (*snapshot.Store, *replay.State, error) {
		loaded, checkpoint, err := base.Reload(index)
		if err != nil {
			return nil, nil, err
		}
		if checkpoint.Hash != hash {
			return nil, nil, errors.Join(fmt.Errorf("replay gives the hash %s at entry %d, and the node had %s", checkpoint.Hash, index, hash), loaded.Store.Close())
		}
		written = checkpoint
		return loaded.Store, loaded.State, nil
	})
	if err != nil {
		k.Fail(fmt.Errorf("load the world again after damage: %w", err))
		return err
	}
	_, applied := k.Committed.Position()
	k.checkpoints.mark(written, applied)
	k.secureCheckpoint(written)
	return nil
}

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
	c, err := k.Dir.Shelf.Receive(reply.Body)
	if err != nil {
		return recovery.Base{}, err
	}
	// The peer may have been a little ahead.
	at, _ := k.Committed.Position()
	for deadline := time.Now().Add(engine.StallTimeout); at.Index < c.Position.Index && time.Now().Before(deadline) && k.Pause(peerPoll); {
		at, _ = k.Committed.Position()
	}
	base, err := k.Dir.FindBase(at.Index)
	if err != nil {
		return base, errors.Join(err, k.Dir.Shelf.Remove(c.ID))
	}
	return base, nil
}

// ServeCheckpoint answers another node's request at CheckpointPath.
func (k *Keeper) ServeCheckpoint(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(peerCheckpointTimeout)) // without it, the server's own holds
	stream, err := k.streamCheckpoint()
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	defer stream.Close()
	stream.OnDamage = k.SuspectDamage
	_, _ = io.Copy(w, stream) // the receiver checks what it gets
}

func (k *Keeper) streamCheckpoint() (*snapshot.Stream, error) {
	// Two damaged nodes that asked each other would each wait with this lock.
	for deadline := time.Now().Add(engine.StallTimeout); !k.checkpoints.mu.TryLock(); {
		if time.Now().After(deadline) || !k.Pause(peerPoll) {
			return nil, errors.New("this node is busy with its checkpoints")
		}
	}
	defer k.checkpoints.mu.Unlock()
	info, err := k.freshCheckpoint()
	if err != nil {
		return nil, err
	}
	c, err := k.Dir.Shelf.Read(info.ID)
	if err != nil {
		return nil, err
	}
	return k.Dir.Shelf.Stream(c)
}
