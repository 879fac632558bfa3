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
	// timersInTurn fire before their commit is awaited.
	timersInTurn = 1000
	maxWanted    = 1000
)

var errFetching = errors.New("it is being fetched")

// StartGame gives the epoch its game, and commits what that calls for.
func (e *Epoch) StartGame(rules *sim.Rules, env sim.Env) error {
	e.mu.Lock()
	var err error
	e.game, err = sim.Begin(rules, e.working, env, e.host)
	return errors.Join(err, e.commit())
}

// TickRate returns the ticks in a second, or 0 for a world without zones.
func (e *Epoch) TickRate() int64 { return e.game.TickRate() }

// host runs one of the tick's transactions. It never lets go of the lock, so no caller sees half a tick.
func (e *Epoch) host(reason, actor string, run func(*world.Txn) error) (err error) {
	for cold := (stored{e.committed}); ; {
		if len(e.open.buf) >= batchBytes && e.flying < maxBatches {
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
			if len(e.wanted) < maxWanted && !slices.Contains(e.wanted, s.Account) {
				e.wanted = append(e.wanted, s.Account)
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

// Tick runs one, and returns its number, or 0 if no zone was awake. It waits for the log only if too much is in flight.
func (e *Epoch) Tick() (tick int64) {
	e.tickWaits.Store(!e.tickWasSlow)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.tickWaits.Store(false)
	e.room.Broadcast()
	if !e.makeRoom() || e.draining {
		return 0
	}
	defer e.flushIfIdle()
	defer func(began time.Time) { e.tickWasSlow = 2*time.Since(began)*time.Duration(e.TickRate()) > time.Second }(time.Now())
	if e.game.Tick() {
		tick, _ = e.working.Clock()
	}
	return tick
}

// Input keeps a player's input for its tick, and reports whether it did.
func (e *Epoch) Input(account string, in sim.Input) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.game.Input(account, in)
}

// Chores fires timers that are due, ends sessions that have lapsed, and wakes the accounts that the tick could not wait for.
// It reports whether it stopped with more to do.
func (e *Epoch) Chores() (more bool, err error) {
	c, open := e.enter()
	if !open {
		return false, ErrUnavailable
	}
	e.evict() // a quiet world has no batch to do it
	wanted := e.wanted
	game := e.game
	e.wanted = nil
	for _, account := range wanted {
		_ = c.wake(account, nil) // the system that needs it reports that it cannot run
	}
	for fired := 0; err == nil && !more; fired++ {
		timer, due := game.DueTimer()
		if !due {
			break
		}
		cause := c.run(timer.Name, "worldd", func(t *world.Txn) error { return game.Fire(t, timer) })
		if errors.Is(cause, ErrUnavailable) {
			err = cause
		} else if cause != nil && !errors.Is(cause, ErrOverloaded) {
			err = c.run(timer.Name, "worldd", func(t *world.Txn) error { return game.Postpone(t, timer, cause) })
		}
		more = fired+1 == timersInTurn || errors.Is(cause, ErrOverloaded)
	}
	for _, absent := range game.CallRoll() {
		err = cmp.Or(err, c.logOut(absent, game.Expire))
	}
	return more, errors.Join(err, e.commit())
}
