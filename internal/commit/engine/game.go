package engine

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
)

const (
	// timersPerCommit is how many timers fire before their commit is awaited.
	timersPerCommit = 1000
	// maxSleepersToWake bounds Epoch.sleepersToWake.
	maxSleepersToWake = 1000
)

var errFetching = errors.New("it is being fetched")

// StartGame starts the game on the working world, and commits the transactions that its start makes. If unfit is not
// nil, or the game cannot start, the epoch is paused instead.
func (e *Epoch) StartGame(rules *sim.Rules, env sim.Env, unfit error) error {
	e.mu.Lock()
	e.paused = unfit
	if e.paused == nil {
		e.game, e.paused = sim.Start(rules, e.working, env, e.runGameTxn)
	}
	if e.paused != nil {
		e.game = sim.StartIdle(e.working, env, e.runGameTxn)
		e.working.SetGame(pausedGame{e.game})
	} else {
		e.tickRate.Store(e.game.TickRate())
	}
	return e.commit()
}

// TickRate returns the number of ticks in a second, or 0 for a paused game or a world without zones.
func (e *Epoch) TickRate() int64 { return e.tickRate.Load() }

// runGameTxn runs one of the tick's transactions. It never releases the lock, so no caller sees half a tick. For that
// reason it cannot wait for the vault: a transaction that needs a vaulted sleeper fails, and the account is woken
// later.
func (e *Epoch) runGameTxn(reason, actor string, run func(*world.Txn) error) (err error) {
	cold := storedRows{e.committed}
	for {
		if len(e.open.buf) >= batchBytes && e.inFlightCount < maxBatches {
			e.flush()
		}
		e.open.buf, err = e.working.Run(reason, actor, cold, e.open.buf, run)
		if err == nil {
			return nil
		}
		asleep, is := errors.AsType[*world.Asleep](err)
		if !is {
			return err
		}

		s, err := e.working.FindSleeper(cold, asleep.Account)
		if err != nil {
			return err
		}
		if s.Vaulted {
			if len(e.sleepersToWake) < maxSleepersToWake && !slices.Contains(e.sleepersToWake, s.Account) {
				e.sleepersToWake = append(e.sleepersToWake, s.Account)
			}
			return outOfReach(s, errFetching)
		}
		e.open.buf, err = e.working.ExecuteWake(s, e.open.buf)
		if err != nil {
			return err
		}
		e.metrics.Wakes.Inc()
	}
}

// Tick runs one tick and returns its number, or 0 if no zone was awake. It waits for the log only if too many batches
// are in flight.
func (e *Epoch) Tick() (tick int64) {
	e.tickWaits.Store(!e.tickWasSlow)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.tickWaits.Store(false)
	e.progress.Broadcast()
	if !e.makeRoom() || e.draining || e.paused != nil {
		return 0
	}

	defer e.flushIfIdle()
	defer e.noteTickTime(time.Now())
	if e.game.Tick() {
		tick, _ = e.working.Clock()
	}
	return tick
}

// noteTickTime records whether the tick that has just run took more than half of its period.
func (e *Epoch) noteTickTime(began time.Time) {
	e.tickWasSlow = 2*time.Since(began)*time.Duration(e.TickRate()) > time.Second
}

// Input queues a player's input for its tick, and reports whether the input was accepted.
func (e *Epoch) Input(account string, in sim.Input) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.game.QueueInput(account, in)
}

// RunHousekeeping does the game's work between ticks: it wakes the accounts that the tick could not wait for, fires the
// timers that are due, ends the sessions of absent players, expires holds and dated keys, and works on new or dropped
// indexes and on deploy steps. It reports whether it stopped with more to do.
func (e *Epoch) RunHousekeeping() (more bool, err error) {
	c, open := e.enter()
	if !open {
		return false, ErrUnavailable
	}
	e.evict() // an idle world has no accepted batch to trigger this

	sleepers := e.sleepersToWake
	game := e.game
	e.sleepersToWake = nil
	for _, account := range sleepers {
		_ = c.wake(account, nil) // the system that needs the account reports that it cannot run
	}

	if e.paused == nil {
		more, err = c.fireDueTimers(game)
		for _, absent := range game.CheckSessions() {
			err = cmp.Or(err, c.logOut(absent, game.ExpireSession))
		}
	}
	moreHolds, holdErr := c.expireHolds()
	keyErr := c.forgetOldKeys()
	moreIndexWork, indexErr := c.stepIndex()
	moreSteps, stepErr := c.runDeployStep()
	more = more || moreHolds || moreIndexWork || moreSteps
	return more, errors.Join(err, holdErr, keyErr, indexErr, stepErr, e.commit())
}

// fireDueTimers fires up to timersPerCommit timers, and postpones each one that fails.
// It reports whether it stopped with more to do.
func (c *call) fireDueTimers(game *sim.Sim) (more bool, err error) {
	for fired := 0; err == nil && !more; fired++ {
		timer, due := game.DueTimer()
		if !due {
			break
		}
		cause := c.run(timer.Name, serverActor, func(t *world.Txn) error { return game.FireTimer(t, timer) })
		if errors.Is(cause, ErrUnavailable) {
			err = cause
		} else if cause != nil && !errors.Is(cause, ErrOverloaded) {
			err = c.run(timer.Name, serverActor, func(t *world.Txn) error { return game.PostponeTimer(t, timer, cause) })
		}
		more = fired+1 == timersPerCommit || errors.Is(cause, ErrOverloaded)
	}
	return more, err
}
