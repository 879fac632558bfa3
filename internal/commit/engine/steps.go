package engine

import (
	"cmp"
	"errors"
	"time"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
)

// A walk waits for the log after this many visits or this much time, which leaves the working world to the callers.
const (
	visitsPerCommit = 256
	maxVisitingTime = 5 * time.Millisecond
)

// errStepNotDue stops work on a deploy step if a deployment or an operator has come between two of its transactions.
var errStepNotDue = errors.New("the step is no longer due")

// Keys implements world.ColdIndex.
func (c storedRows) Keys(from []byte, limit int) ([]string, error) {
	c.storeMu.RLock()
	defer c.storeMu.RUnlock()
	if c.store == nil {
		return nil, ErrUnavailable
	}
	return c.store.Keys(from, limit)
}

// runDeployStep does a bounded part of the deploy step that is due. It reports whether there may be more to do now.
func (c *call) runDeployStep() (more bool, err error) {
	step := c.game.DueStep()
	if step == nil {
		return false, nil
	}
	var key string
	var cause error
	if _, begun := c.working.StepProgress(step.Name); begun {
		key, cause = c.walk(step)
	} else {
		cause = c.runInStep(step, func(t *world.Txn) error { return c.game.RunStep(t, step) })
	}

	switch {
	case errors.Is(cause, ErrUnavailable):
		return false, cause
	case cause == nil || errors.Is(cause, ErrOverloaded) || c.game.DueStep() != step:
		return true, nil
	}
	c.game.NoteStepFailure(step, key, cause)
	return false, nil
}

// runInStep runs one transaction of a deploy step, if that is still due.
func (c *call) runInStep(step *sim.DeployStep, run func(*world.Txn) error) error {
	err := c.run(step.Name, serverActor, func(t *world.Txn) error {
		if c.game.DueStep() != step {
			return errStepNotDue
		}
		return run(t)
	})
	if err == nil {
		c.game.NoteStepSuccess()
	}
	return err
}

// walk visits the next accounts or rows of a walk, each in a transaction of its own, or finishes the walk if there are
// none. If a visit fails, walk returns its key.
func (c *call) walk(step *sim.DeployStep) (failedKey string, err error) {
	keys, err := c.game.KeysAhead(storedRows{c.committed}, step, visitsPerCommit)
	if err != nil {
		return "", err
	}
	if len(keys) == 0 {
		return "", c.runInStep(step, func(t *world.Txn) error { return c.game.FinishWalk(t, step) })
	}

	began := c.now()
	for i, key := range keys {
		if step.Over == sim.OverAccounts && !c.working.IsAwake(key) {
			err = c.visitSleeper(step, key, keys[i+1:])
		} else {
			err = c.visit(step, key)
		}
		if err != nil {
			return key, err
		}
		if c.now().Sub(began) <= maxVisitingTime {
			continue
		}
		if c.blobs == nil {
			break
		}
		// The call keeps the blobs that it has fetched, and only ends its turn.
		c.turnStart -= turnWork
		began = c.now()
	}
	return "", nil
}

func (c *call) visit(step *sim.DeployStep, key string) error {
	return c.runInStep(step, func(t *world.Txn) error { return c.game.Visit(t, step, key) })
}

// visitSleeper visits a hibernated account, and hibernates it again if the visit has woken it. If the account's blob is
// in the vault, the blobs of the next accounts are fetched with it.
func (c *call) visitSleeper(step *sim.DeployStep, account string, next []string) error {
	sleeper, err := c.working.FindSleeper(storedRows{c.committed}, account)
	if err != nil {
		return err
	}
	if sleeper != nil && sleeper.Vaulted && c.blobs[sleeper.Sum] == nil && c.fetchErr == nil {
		c.fetchWith(sleeper, next)
	}
	visitErr := c.visit(step, account)
	if errors.Is(visitErr, ErrUnavailable) || !c.working.IsAwake(account) {
		return visitErr
	}
	return cmp.Or(visitErr, c.hibernateAgain(account))
}

func (c *call) hibernateAgain(account string) (err error) {
	c.open.buf, err = c.working.ExecuteHibernate(account, c.working.Seq(), storedRows{c.committed}, c.open.buf)
	if errors.Is(err, world.ErrNotFound) || errors.Is(err, world.ErrStaysAwake) {
		return nil // the step has deleted or enlarged the account, or its player has joined meanwhile
	}
	if err == nil {
		c.metrics.Hibernations.Inc()
	}
	return err
}
