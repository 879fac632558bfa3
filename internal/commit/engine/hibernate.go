package engine

import (
	"errors"

	"github.com/worlddb/worldd/world"
)

// Hibernate hibernates each of the accounts that has been idle since the given seq. For each account that does not
// exist or cannot hibernate, reasons has the cause at the same index.
func (e *Epoch) Hibernate(accounts []string, since uint64) (reasons []error, err error) {
	reasons = make([]error, len(accounts))
	return reasons, e.runInternal(len(accounts), func(i int, cold world.Cold) (err error) {
		before := e.working.Seq()
		e.open.buf, err = e.working.ExecuteHibernate(accounts[i], since, cold, e.open.buf)
		e.metrics.Hibernations.Add(float64(e.working.Seq() - before))
		if errors.Is(err, world.ErrNotFound) || errors.Is(err, world.ErrStaysAwake) {
			reasons[i] = err
			err = nil
		}
		return err
	})
}

// DropBlobs removes from the world the blobs of sleepers, which must already be durable in the vault.
func (e *Epoch) DropBlobs(sleepers []*world.Sleeper) error {
	return e.runInternal(len(sleepers), func(i int, cold world.Cold) (err error) {
		e.open.buf, err = e.working.ExecuteVault(sleepers[i], cold, e.open.buf)
		return err
	})
}

// RecallBlobs brings the blobs of vaulted sleepers back into the checkpoints of every node.
func (e *Epoch) RecallBlobs(sleepers []*world.Sleeper) error {
	return e.runInternal(len(sleepers), func(i int, cold world.Cold) (err error) {
		e.open.buf, err = e.working.ExecuteRecall(sleepers[i], cold, e.open.buf)
		return err
	})
}
