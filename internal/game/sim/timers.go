package sim

import (
	"time"

	"github.com/worlddb/worldd/world"
)

// A timer that fails is tried again after a pause, which doubles.
const (
	firstRetry = time.Second
	lastRetry  = 5 * time.Minute
)

// DueTimer returns the timer that has been due the longest. It finds none while a restore holds them.
func (s *Sim) DueTimer() (first world.Timer, found bool) {
	if s.world.IsDisabled(world.AllTimers) {
		return first, false
	}
	now := s.env.Now().UnixMicro()
	for _, k := range s.rules.timers {
		if t, due := s.world.DueTimer(k.Name, now); due && (!found || t.DueMicros < first.DueMicros) {
			first = t
			found = true
		}
	}
	return first, found
}

// Fire ends a timer and runs its handler, unless it has been changed since it was found due.
func (s *Sim) Fire(t *world.Txn, timer world.Timer) error {
	if now, _ := t.Timer(timer.TimerID); now != timer {
		return nil
	}
	err := t.EndTimer(timer.TimerID)
	for _, k := range s.rules.timers {
		if k.Name == timer.Name && err == nil {
			as := role{trusted: true}
			if _, instance := world.Template(timer.Account); instance {
				as.zone = s.zones[timer.Account]
			} else if timer.Account != "" {
				as = s.as(timer.Account)
			}
			as.timer = &timer
			err = s.invoke(t, as, &k.Fire.Label, k.Fire.Run)
		}
	}
	return err
}

// Postpone sets a timer that has failed for later.
func (s *Sim) Postpone(t *world.Txn, timer world.Timer, cause error) error {
	if now, _ := t.Timer(timer.TimerID); now != timer {
		return nil
	}
	s.unheard("timer "+timer.Name, cause)
	timer.DueMicros = s.env.Now().Add(min(firstRetry<<min(timer.Tries, 20), lastRetry)).UnixMicro()
	timer.Tries++
	return t.SetTimer(timer)
}
