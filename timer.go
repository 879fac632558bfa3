package worldd

import (
	"reflect"
	"time"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
)

// Timer is a kind of call for later, with arguments A. It goes by real time, even while every zone sleeps.
//
// Each takes effect exactly once, through restarts and failovers, though perhaps late. One
// whose handler fails is undone, logged, and tried again after a pause that grows to five minutes.
type Timer[A any] struct{ kind *sim.Kind }

// NewTimer declares one. A is as for a [Component]. The handler runs for the account, or in the instance, that owns the timer.
func NewTimer[A any](g *Game, name string, run func(*Tx, A) error) Timer[A] {
	kind := g.rules().AddKind(sim.OfTimer, name, "", reflect.TypeFor[A]())
	kind.Fire = sim.Handler{Label: "timer " + name, Run: handler(func(tx *Tx) error {
		t := tx.core().Timer()
		return run(tx, decode[A](tx, kind, t.Type, codec.Unview(t.Data)))
	})}
	return Timer[A]{kind}
}

func (t Timer[A]) id(tx *Tx, key string) world.TimerID {
	owner := tx.core().TimerOwner()
	tx.core().Must(tx.core().Txn().LoadTimers(owner))
	return world.TimerID{Account: owner, Name: t.kind.Name, Key: tx.label("a timer's key", key, 0)}
}

// Set has the handler run after a delay, in place of any timer with the same key.
//
// A timer belongs to the handler's account; without one, to the instance in which the handler runs; and otherwise to
// nobody. Each owner has keys of its own, and its timers go with it. See also [Tx.AsWorld].
func (t Timer[A]) Set(tx *Tx, key string, delay time.Duration, args A) {
	if tx.Account() != "" && !tx.Exists(tx.Account()) {
		tx.core().Refuse("unknown_account", "there is no account %s", tx.Account())
	}
	typeID, data := encode(tx, t.kind, args)
	tx.core().Must(tx.core().Txn().SetTimer(world.Timer{TimerID: t.id(tx, key), DueMicros: tx.after(delay), Type: typeID, Data: codec.View(data)}))
}

func (tx *Tx) after(delay time.Duration) int64 {
	return tx.Now().UnixMicro() + max(delay.Microseconds(), 1)
}

// Due returns when a timer will fire, and whether it is set.
func (t Timer[A]) Due(tx *Tx, key string) (at time.Time, set bool) {
	if timer, set := tx.core().Txn().Timer(t.id(tx, key)); set {
		return time.UnixMicro(timer.DueMicros), true
	}
	return at, false
}

// Cancel removes a timer, if it is set.
func (t Timer[A]) Cancel(tx *Tx, key string) {
	if _, set := t.Due(tx, key); set {
		tx.core().Must(tx.core().Txn().EndTimer(t.id(tx, key)))
	}
}

// Again, in a timer's handler, sets that timer once more, with the same key and arguments.
func (tx *Tx) Again(delay time.Duration) {
	if tx.core().Timer() == nil {
		panic("worldd: Again is for a timer's handler")
	}
	t := *tx.core().Timer()
	if _, instance := world.Template(t.Account); !instance && t.Account != "" && !tx.Exists(t.Account) {
		return // the handler has deleted it
	}
	t.DueMicros = tx.after(delay)
	t.Tries = 0
	tx.core().Must(tx.core().Txn().SetTimer(t))
}

// AsWorld runs fn as a system would be: for no account, and allowed to use all. The timers that it sets are not the account's.
func (tx *Tx) AsWorld(fn func()) { tx.core().AsWorld(fn) }
