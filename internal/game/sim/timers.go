package sim

import (
	"slices"
	"time"

	"github.com/worlddb/worldd/internal/encoding/codec"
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
	// A deployment may have removed the handler since. The timer then stays, for a later one that has it.
	i := slices.IndexFunc(s.rules.timers, func(declared *DeclaredType) bool { return declared.Name == timer.Name })
	if i < 0 {
		return nil
	}
	if err := t.EndTimer(timer.TimerID); err != nil {
		return err
	}
	fire := &s.rules.timers[i].Fire
	return s.invoke(t, s.timerScope(&timer), &fire.Label, fire.Run)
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

// timerID returns the id of the timer that the current owner has under a key. It first loads that owner's timers, which
// may be in a cold row.
func (inv *Invocation) timerID(kind *DeclaredType, key string) world.TimerID {
	owner := inv.timerOwner()
	if kind.HasNoOwner {
		owner = ""
	}
	inv.Must(inv.Txn().LoadTimers(owner))
	return world.TimerID{Account: owner, Name: kind.Name, Key: inv.CheckKey("a timer's key", key, 0)}
}

// SetTimer sets a timer, with arguments that Encode has returned.
func (inv *Invocation) SetTimer(kind *DeclaredType, key string, delay time.Duration, typeID int64, data []byte) {
	if !kind.HasNoOwner && inv.account != "" {
		exists, err := inv.Txn().Exists(inv.account)
		inv.Must(err)
		if !exists {
			inv.Refuse("unknown_account", "there is no account %s", inv.account)
		}
	}
	id := inv.timerID(kind, key)
	timer := world.Timer{TimerID: id, DueMicros: inv.DueMicros(delay), Type: typeID, Data: codec.View(data)}
	inv.Must(inv.txn.SetTimer(timer))
}

// DueMicros returns the Unix time, in microseconds, at which a delay ends. It is always later than the transaction.
func (inv *Invocation) DueMicros(delay time.Duration) int64 {
	return inv.Now().UnixMicro() + max(delay.Microseconds(), 1)
}

// TimerDue returns when a timer will fire, and whether it is set.
func (inv *Invocation) TimerDue(kind *DeclaredType, key string) (at time.Time, set bool) {
	if timer, set := inv.Txn().Timer(inv.timerID(kind, key)); set {
		return time.UnixMicro(timer.DueMicros), true
	}
	return at, false
}

// CancelTimer removes a timer, if it is set.
func (inv *Invocation) CancelTimer(kind *DeclaredType, key string) {
	if _, set := inv.TimerDue(kind, key); set {
		inv.Must(inv.txn.EndTimer(inv.timerID(kind, key)))
	}
}
