package worldd

import (
	"reflect"
	"time"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
)

// Timer is a kind of delayed call, with arguments of type A. Timers go by real time, so they fire even while every zone
// sleeps.
//
// A timer takes effect exactly once, through restarts and failovers, though perhaps late. If its handler fails, the run
// is undone and logged, and is tried again after a pause that grows from a second to five minutes.
type Timer[A any] struct{ kind *sim.DeclaredType }

// NewTimer declares a kind of timer. A follows the same rules as a component's type: see [NewComponent]. The handler
// runs for the account, or in the instance, that owns the timer: see [Timer.Set].
func NewTimer[A any](g *Game, name string, run func(*Tx, A) error) Timer[A] {
	kind := g.rules().AddType(sim.OfTimer, name, "", reflect.TypeFor[A]())
	fire := func(tx *Tx) error {
		timer := tx.core().Timer()
		args := decode[A](tx, kind, timer.Type, codec.Unview(timer.Data))
		return run(tx, args)
	}
	kind.Fire = sim.Handler{Label: "timer " + name, Run: handler(fire)}
	return Timer[A]{kind: kind}
}

// NewWorldTimer is like [NewTimer], for timers that nobody owns, whichever handler sets them. They outlast the account
// and the instance from which they were set, and their handler may use every account. Use them to end deals.
func NewWorldTimer[A any](g *Game, name string, run func(*Tx, A) error) Timer[A] {
	t := NewTimer(g, name, run)
	t.kind.HasNoOwner = true
	return t
}

// Set schedules the handler to run with args after a delay. It replaces any timer of this kind that has the same key
// and owner. The key is up to 255 bytes of UTF-8 with no NUL, and may be empty.
//
// The timer's owner is the account that the calling handler runs for. If there is no such account, the owner is the
// instance in which that handler runs, and otherwise nobody. Each owner has its own keys, and its timers are removed
// with it. For timers that outlast both the account and the instance, use [NewWorldTimer].
func (t Timer[A]) Set(tx *Tx, key string, delay time.Duration, args A) {
	typeID, data := encode(tx, t.kind, args)
	tx.core().SetTimer(t.kind, key, delay, typeID, data)
}

// Due returns when the timer with the given key will fire, and whether it is set. The owner is as for [Timer.Set].
func (t Timer[A]) Due(tx *Tx, key string) (at time.Time, set bool) {
	return tx.core().TimerDue(t.kind, key)
}

// Cancel removes the timer with the given key, if it is set. The owner is as for [Timer.Set].
func (t Timer[A]) Cancel(tx *Tx, key string) { tx.core().CancelTimer(t.kind, key) }

// Again sets the timer that is firing to fire once more after a delay, with the same key and arguments. It does nothing
// if the handler has deleted the account that owns the timer. It panics outside a timer's handler.
func (tx *Tx) Again(delay time.Duration) {
	if tx.core().Timer() == nil {
		panic("worldd: Again is for a timer's handler")
	}
	timer := *tx.core().Timer()
	_, ownedByInstance := world.Template(timer.Account)
	ownedByAccount := !ownedByInstance && timer.Account != ""
	if ownedByAccount && !tx.Exists(timer.Account) {
		return
	}
	timer.DueMicros = tx.core().DueMicros(delay)
	timer.Tries = 0
	tx.core().Must(tx.core().Txn().SetTimer(timer))
}
