package node

import (
	"errors"
	"io"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/recovery/retention"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/snapshot"
)

// install takes the leader's checkpoint in place of the entries that this node has missed.
func (n *Node) install(stream io.Reader) error {
	n.checkpoints.mu.Lock()
	defer n.checkpoints.mu.Unlock()
	if n.life.Err() != nil {
		return errClosed
	}
	n.log.Info("receiving a checkpoint from the leader")
	c, err := n.dir.Shelf.Receive(stream)
	if err != nil {
		return disk.Explain(err)
	}
	// A checkpoint that comes late must not take the world back.
	if at, _ := n.Committed.Position(); c.Position.Index <= at.Index {
		return n.dir.Shelf.Remove(c.ID)
	}
	// The new segment would wait for room, with the lock that retention needs to make it.
	if n.measureRoom().Level() == retention.Full {
		return errors.Join(errDiskFull, n.dir.Shelf.Remove(c.ID))
	}
	// It is published, so after a crash from here on, recovery finishes the work.
	err = n.store.ContinueFrom(c.Position)
	if err == nil {
		err = n.Committed.Replace(func(uint64, string) (*snapshot.Store, *replay.State, error) {
			return n.dir.Shelf.Open(c, snapshot.Options{Logger: n.log, OnDamage: n.suspectDamage})
		})
	}
	if err != nil {
		n.fail(err)
		return err
	}
	_, applied := n.Committed.Position()
	n.checkpoints.mark(c, applied)
	n.secureCheckpoint(c)
	n.log.Info("installed the leader's checkpoint", "id", c.ID, "seq", c.Position.Seq, "bytes", c.Bytes())
	return nil
}
