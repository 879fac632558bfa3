package engine

import "github.com/worlddb/worldd/world"

// RecallBlobs brings the blobs of vaulted sleepers back into the checkpoints of every node.
func (e *Epoch) RecallBlobs(sleepers []*world.Sleeper) error {
	return e.own(len(sleepers), func(i int, cold world.Cold) (err error) {
		e.open.buf, err = e.working.ExecuteRecall(sleepers[i], cold, e.open.buf)
		return err
	})
}
