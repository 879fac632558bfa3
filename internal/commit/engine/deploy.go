package engine

import (
	"cmp"
	"fmt"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
)

// indexStepsAtSwitch is how many steps of index work a deployment does before any other caller runs. So a small table's
// new index is never seen unfilled.
const indexStepsAtSwitch = 5

// Snapshot returns the working world's hot rows as they are now. Some of them may never be committed.
func (e *Epoch) Snapshot() *world.Snapshot {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.working.Snapshot()
}

// Deploy commits a deployment, and switches the running game to it between two transactions. game is nil if the game
// has not started. The caller must have planned the deployment in this epoch, and must not make another meanwhile.
func (e *Epoch) Deploy(plan *world.DeploymentPlan, game *sim.Staged) error {
	c, open := e.enter()
	if !open {
		return ErrUnavailable
	}
	if err := c.executeDeployment(plan, game != nil); err != nil {
		return cmp.Or(e.commit(), err)
	}
	if game == nil {
		return e.commit()
	}
	if err := c.switchGame(game); err != nil {
		// The world is at the new catalog, and the game is not. The next epoch starts both from what was committed.
		e.draining = true
		e.mu.Unlock()
		e.End(err)
		return fmt.Errorf("%w: %w", ErrOutcomeUnknown, err)
	}
	return e.commit()
}

// executeDeployment stores a deployment's files, between which other callers run, and then its event.
func (c *call) executeDeployment(plan *world.DeploymentPlan, isLive bool) (err error) {
	for step := range plan.Steps(c.working) {
		if err := c.run("deploy", serverActor, step); err != nil {
			return err
		}
	}
	if isLive && plan.AddsUniqueIndex() {
		// This leaves few rows to check under the lock.
		snapshot := c.working.Snapshot()
		c.mu.Unlock()
		err = plan.CheckRows(snapshot.World())
		c.mu.Lock()
		if err != nil {
			return err
		}
	}
	if !c.proceed() {
		return ErrUnavailable
	}
	c.open.buf, err = c.working.ExecuteDeployment(plan, c.open.buf)
	return err
}

// switchGame follows a deployment's event. It never lets go of the lock, so no caller sees the new catalog with the old
// rules.
func (c *call) switchGame(game *sim.Staged) error {
	step := func(t *world.Txn) error { return t.StepIndex(world.IndexStepRows) }
	for i := 0; i < indexStepsAtSwitch && c.working.HasIndexWork(); i++ {
		if err := c.runGameTxn("index", serverActor, step); err != nil {
			return err
		}
	}
	if err := c.game.Reload(game); err != nil {
		return err
	}
	c.paused = nil
	c.tickRate.Store(c.game.TickRate())
	return nil
}
