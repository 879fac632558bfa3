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
type Timer[A any] struct {
	kind *sim.DeclaredType
	// hasNoOwner is set by NewWorldTimer.
	hasNoOwner bool
}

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
	t.hasNoOwner = true
	return t
}

// id returns the id of the timer that the current owner has under a key. It first loads that owner's timers, which may
// be in a cold row.
func (t Timer[A]) id(tx *Tx, key string) world.TimerID {
	owner := tx.core().TimerOwner()
	if t.hasNoOwner {
		owner = ""
	}
	tx.core().Must(tx.core().Txn().LoadTimers(owner))
	return world.TimerID{Account: owner, Name: t.kind.Name, Key: tx.checkKey("a timer's key", key, 0)}
}

// Set schedules the handler to run with args after a delay. It replaces any timer of this kind that has the same key
// and owner. The key is up to 255 bytes of UTF-8 with no NUL, and may be empty.
//
// The timer's owner is the account that the calling handler runs for. If there is no such account, the owner is the
// instance in which that handler runs, and otherwise nobody. Each owner has its own keys, and its timers are removed
// with it. For timers that outlast both the account and the instance, use [NewWorldTimer].
func (t Timer[A]) Set(tx *Tx, key string, delay time.Duration, args A) {
	if !t.hasNoOwner && tx.Account() != "" && !tx.Exists(tx.Account()) {
		tx.core().Refuse("unknown_account", "there is no account %s", tx.Account())
	}
	typeID, data := encode(tx, t.kind, args)
	timer := world.Timer{TimerID: t.id(tx, key), DueMicros: tx.dueMicros(delay), Type: typeID, Data: codec.View(data)}
	tx.core().Must(tx.core().Txn().SetTimer(timer))
}

// dueMicros returns the Unix time, in microseconds, at which a delay ends. It is always later than the transaction.
func (tx *Tx) dueMicros(delay time.Duration) int64 {
	return tx.Now().UnixMicro() + max(delay.Microseconds(), 1)
}

// Due returns when the timer with the given key will fire, and whether it is set. The owner is as for [Timer.Set].
func (t Timer[A]) Due(tx *Tx, key string) (at time.Time, set bool) {
	if timer, set := tx.core().Txn().Timer(t.id(tx, key)); set {
		return time.UnixMicro(timer.DueMicros), true
	}
	return at, false
}

// Cancel removes the timer with the given key, if it is set. The owner is as for [Timer.Set].
func (t Timer[A]) Cancel(tx *Tx, key string) {
	if _, set := t.Due(tx, key); set {
		tx.core().Must(tx.core().Txn().EndTimer(t.id(tx, key)))
	}
}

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
	timer.DueMicros = tx.dueMicros(delay)
	timer.Tries = 0
	tx.core().Must(tx.core().Txn().SetTimer(timer))
}
