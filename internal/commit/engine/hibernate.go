package engine

import (
	"errors"

	"github.com/worlddb/worldd/world"
)

// Hibernate hibernates those of the accounts that have been idle since a seq. It returns,
// for each that does not exist or cannot hibernate, the reason.
func (e *Epoch) Hibernate(accounts []string, since uint64) (reasons []error, err error) {
	reasons = make([]error, len(accounts))
	return reasons, e.own(len(accounts), func(i int, cold world.Cold) (err error) {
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

// DropBlobs makes the world let go of blobs that are durable in the vault.
func (e *Epoch) DropBlobs(sleepers []*world.Sleeper) error {
	return e.own(len(sleepers), func(i int, cold world.Cold) (err error) {
		e.open.buf, err = e.working.ExecuteVault(sleepers[i], cold, e.open.buf)
		return err
	})
}

// RecallBlobs brings the blobs of vaulted sleepers back into the checkpoints of every node.
func (e *Epoch) RecallBlobs(sleepers []*world.Sleeper) error {
	return e.own(len(sleepers), func(i int, cold world.Cold) (err error) {
		e.open.buf, err = e.working.ExecuteRecall(sleepers[i], cold, e.open.buf)
		return err
	})
}
