package storage

import (
	"errors"
	"fmt"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/snapshot"
)

// repairCheckpoints repairs the checkpoints and the running store. It uses their twins if it can, otherwise a replay of
// the journal on an older checkpoint, and as a last resort a peer's checkpoint.
func (k *Keeper) repairCheckpoints() (found disk.Findings, err error) {
	k.checkpoints.mu.Lock()
	defer k.checkpoints.mu.Unlock()
	if k.Life.Err() != nil {
		return found, nil
	}
	found, broken, err := k.repairFromTwins()
	if err != nil {
		return found, err
	}
	ids, err := k.Dir.Checkpoints.IDs()
	if err != nil {
		return found, err
	}
	if k.isNewestCheckpointGone(ids) {
		path := k.Dir.Checkpoints.Path(k.checkpoints.latest().ID)
		found.Lost = append(found.Lost, disk.Damaged(path, "the checkpoint and its twin are missing"))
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

	// A new checkpoint has replaced what was lost.
	for _, id := range broken {
		if err := k.Dir.Checkpoints.Remove(id); err != nil {
			return found, err
		}
	}
	k.retain(retentionPatience)
	return disk.Findings{Repaired: found.All()}, nil
}

// repairFromTwins repairs each checkpoint from its twin. It returns the ids of those that it cannot repair as broken.
func (k *Keeper) repairFromTwins() (found disk.Findings, broken []string, err error) {
	ids, err := k.Dir.Checkpoints.IDs()
	if err != nil {
		return found, nil, err
	}
	for i, id := range ids {
		var findings disk.Findings
		checkpoint, err := k.Dir.Checkpoints.Read(id)
		if err == nil && i == 0 {
			findings, err = k.twinCheckpoint(checkpoint, snapshot.CheckAll)
		} else if err == nil {
			findings, err = k.Dir.Checkpoints.Repair(checkpoint, snapshot.CheckAll)
		}
		if disk.IsDamage(err) {
			findings.Lost = append(findings.Lost, err)
		} else if err != nil && !disk.IsFull(err) {
			return found, broken, err
		}
		if len(findings.Lost) > 0 {
			broken = append(broken, id)
		}
		found.Add(findings)
	}
	return found, broken, nil
}

// reloadStore rebuilds the world in memory and its store by replay, and checks that the hash is unchanged. Commits wait
// meanwhile.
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
			err := fmt.Errorf("replay gives the hash %s at entry %d, and the node had %s", checkpoint.Hash, index, hash)
			return nil, nil, errors.Join(err, loaded.Store.Close())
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
