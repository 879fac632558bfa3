package engine

import (
	"errors"

	"github.com/worlddb/worldd/world"
)

// uniqueStepRows is larger than a step in the background, because no caller is waiting for the working world yet.
const uniqueStepRows = 20 * world.IndexStepRows

// FillUniqueIndexes finishes the new unique indexes before the epoch takes any caller. A write could not be checked
// against an index that lacks some rows.
func (e *Epoch) FillUniqueIndexes() error {
	step := func(t *world.Txn) error { return t.StepIndex(uniqueStepRows) }
	for {
		e.mu.Lock()
		if !e.working.IsFillingUniqueIndex() {
			e.mu.Unlock()
			return nil
		}
		var err error
		e.open.buf, err = e.working.Run("index", serverActor, nil, e.open.buf, step)
		if err := errors.Join(err, e.commit()); err != nil {
			return err
		}
	}
}

// stepIndex takes one step in filling or dropping an index, if there is any such work. It reports whether more is left.
func (c *call) stepIndex() (more bool, err error) {
	if !c.working.HasIndexWork() {
		return false, nil
	}
	err = c.run("index", serverActor, func(t *world.Txn) error { return t.StepIndex(world.IndexStepRows) })
	return c.working.HasIndexWork(), err
}
