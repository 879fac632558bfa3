package sim

import (
	"time"

	"github.com/worlddb/worldd/world"
)

// A timer or a deploy step that fails is retried after a delay, which doubles with each try.
const (
	minRetryDelay = time.Second
	maxRetryDelay = 5 * time.Minute
	maxDoublings  = 20 // keeps the shift from overflowing
)

func retryDelay(earlierFailures int64) time.Duration {
	return min(minRetryDelay<<min(earlierFailures, maxDoublings), maxRetryDelay)
}

// DueTimer returns the timer that has been due the longest. It finds none while a restore has disabled all timers.
func (s *Sim) DueTimer() (earliest world.Timer, found bool) {
	if s.world.IsDisabled(world.AllTimers) {
		return earliest, false
	}
	now := s.env.Now().UnixMicro()
	for _, declared := range s.rules.timers {
		timer, due := s.world.DueTimer(declared.Name, now)
		if due && (!found || timer.DueMicros < earliest.DueMicros) {
			earliest = timer
			found = true
		}
	}
	return earliest, found
}

// FireTimer ends a timer and runs its handler. It does nothing if the timer has changed since DueTimer returned it.
func (s *Sim) FireTimer(t *world.Txn, timer world.Timer) error {
	if current, _ := t.Timer(timer.TimerID); current != timer {
		return nil
	}
	if err := t.EndTimer(timer.TimerID); err != nil {
		return err
	}
	for _, declared := range s.rules.timers {
		if declared.Name == timer.Name {
			return s.invoke(t, s.timerScope(&timer), &declared.Fire.Label, declared.Fire.Run)
		}
	}
	return nil
}

// timerScope returns the scope of a timer's handler. A timer's owner is an instance, an account or nobody.
func (s *Sim) timerScope(timer *world.Timer) scope {
	owner := timer.Account
	sc := scope{trusted: true}
	if _, isInstance := world.Template(owner); isInstance {
		sc.zone = s.zones[owner]
	} else if owner != "" {
		sc = s.accountScope(owner)
	}
	sc.timer = timer
	return sc
}

// PostponeTimer reports why a timer failed to fire, and schedules a retry. It does nothing if the timer has changed
// since.
func (s *Sim) PostponeTimer(t *world.Txn, timer world.Timer, cause error) error {
	if current, _ := t.Timer(timer.TimerID); current != timer {
		return nil
	}
	s.ReportError("timer "+timer.Name, cause)

	timer.DueMicros = s.env.Now().Add(retryDelay(timer.Tries)).UnixMicro()
	timer.Tries++
	return t.SetTimer(timer)
}
