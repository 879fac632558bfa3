package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/worlddb/worldd/internal/commit/cluster"
	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/replay"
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
func (n *Node) repairCheckpoints() (found disk.Findings, err error) {
	n.checkpoints.mu.Lock()
	defer n.checkpoints.mu.Unlock()
	if n.life.Err() != nil {
		return found, nil
	}
	found, broken, err := n.mendFromTwins()
	if err != nil {
		return found, err
	}
	ids, err := n.dir.Shelf.IDs()
	if err != nil {
		return found, err
	}
	if n.isNewestCheckpointGone(ids) {
		found.Lost = append(found.Lost, disk.Damaged(n.dir.Shelf.Path(n.checkpoints.latest().ID), "the checkpoint and its twin are missing"))
	}
	storeDamage := n.storeDamage(&snapshot.Checker{FS: n.dir.FS, Budget: snapshot.CheckAll})
	switch {
	case storeDamage != nil:
		found.Lost = append(found.Lost, storeDamage)
		err = n.reloadStore()
	case len(found.Lost) > 0:
		_, err = n.writeCheckpoint()
	}
	n.Committed.ResumeFilter()
	if err != nil || len(found.Lost) == 0 {
		return found, err
	}
	for _, id := range broken {
		if err := n.dir.Shelf.Remove(id); err != nil {
			return found, err
		}
	}
	n.retain(retentionPatience)
	return disk.Findings{Repaired: found.All()}, nil
}

// mendFromTwins returns the ids of the checkpoints that it cannot mend.
func (n *Node) mendFromTwins() (found disk.Findings, broken []string, err error) {
	ids, err := n.dir.Shelf.IDs()
	if err != nil {
		return found, nil, err
	}
	for i, id := range ids {
		var own disk.Findings
		c, err := n.dir.Shelf.Read(id)
		if err == nil && i == 0 {
			own, err = n.twinCheckpoint(c, snapshot.CheckAll)
		} else if err == nil {
			own, err = n.dir.Shelf.Mend(c, snapshot.CheckAll)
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
func (n *Node) reloadStore() error {
	at, _ := n.Committed.Position()
	base, err := n.dir.FindBase(at.Index)
	if errors.Is(err, recovery.ErrNoBase) && n.network != nil {
		base, err = n.fetchBase()
	}
	if err != nil {
		return err
	}
	var written *snapshot.Checkpoint
	err = n.Committed.Replace(func(index uint64, hash string) (*snapshot.Store, *replay.State, error) {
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
		n.fail(fmt.Errorf("load the world again after damage: %w", err))
		return err
	}
	_, applied := n.Committed.Position()
	n.checkpoints.mark(written, applied)
	n.secureCheckpoint(written)
	return nil
}

// fetchBase asks each other member in turn for a checkpoint that this node's journal continues.
func (n *Node) fetchBase() (recovery.Base, error) {
	failure := recovery.ErrNoBase
	for _, m := range n.members() {
		if m.ID == n.id {
			continue
		}
		base, err := n.fetchBaseFrom(m)
		if err == nil {
			return base, nil
		}
		failure = errors.Join(failure, fmt.Errorf("fetch a checkpoint from node %s: %w", m.ID.Name(), err))
	}
	return recovery.Base{}, failure
}

func (n *Node) fetchBaseFrom(m cluster.Member) (recovery.Base, error) {
	ctx, cancel := context.WithTimeout(n.life, peerCheckpointTimeout)
	defer cancel()
	reply, err := n.network.Post(ctx, m, CheckpointPath, "")
	if err != nil {
		return recovery.Base{}, err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return recovery.Base{}, fmt.Errorf("it answers %s", reply.Status)
	}
	c, err := n.dir.Shelf.Receive(reply.Body)
	if err != nil {
		return recovery.Base{}, err
	}
	// The peer may have been a little ahead.
	at, _ := n.Committed.Position()
	for deadline := time.Now().Add(engine.StallTimeout); at.Index < c.Position.Index && time.Now().Before(deadline) && n.pause(leaderPoll); {
		at, _ = n.Committed.Position()
	}
	base, err := n.dir.FindBase(at.Index)
	if err != nil {
		return base, errors.Join(err, n.dir.Shelf.Remove(c.ID))
	}
	return base, nil
}

// ServeCheckpoint answers another node's request at CheckpointPath.
func (n *Node) ServeCheckpoint(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(peerCheckpointTimeout)) // without it, the server's own holds
	stream, err := n.streamCheckpoint()
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	defer stream.Close()
	stream.OnDamage = n.suspectDamage
	_, _ = io.Copy(w, stream) // the receiver checks what it gets
}

func (n *Node) streamCheckpoint() (*snapshot.Stream, error) {
	// Two damaged nodes that asked each other would each wait with this lock.
	for deadline := time.Now().Add(engine.StallTimeout); !n.checkpoints.mu.TryLock(); {
		if time.Now().After(deadline) || !n.pause(leaderPoll) {
			return nil, errors.New("this node is busy with its checkpoints")
		}
	}
	defer n.checkpoints.mu.Unlock()
	info, err := n.freshCheckpoint()
	if err != nil {
		return nil, err
	}
	c, err := n.dir.Shelf.Read(info.ID)
	if err != nil {
		return nil, err
	}
	return n.dir.Shelf.Stream(c)
}
