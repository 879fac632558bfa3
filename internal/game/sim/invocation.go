package sim

import (
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/worlddb/worldd/world"
)

// Invocation is one run of a handler, and gives the handler access to its transaction. A method that fails does not
// return an error: it aborts the handler with a panic, which the Sim recovers.
type Invocation struct {
	sim *Sim
	txn *world.Txn
	scope
	allowed []string // the accounts given to Allow
	failure error    // the error that aborted the handler
}

// abort is the panic value that ends a handler. The cause is kept in the Invocation, so a handler that recovers the
// panic still fails.
type abort struct{}

// Txn returns the handler's transaction. It panics if the handler has returned.
func (inv *Invocation) Txn() *world.Txn {
	inv.checkRunning()
	return inv.txn
}

func (inv *Invocation) checkRunning() {
	if inv.txn == nil {
		panic("worldd: a Tx was used after its handler had returned")
	}
}

// Must aborts the handler if err is not nil.
func (inv *Invocation) Must(err error) {
	if err != nil {
		if inv.failure == nil {
			inv.failure = err
		}
		panic(abort{})
	}
}

// Refuse aborts the handler with one of the engine's refusal codes.
func (inv *Invocation) Refuse(code, format string, args ...any) {
	inv.Must(refusal(code, format, args...))
}

// Try runs fn. If fn is refused or returns an error, Try undoes its effects and returns the error.
func (inv *Invocation) Try(fn func() error) (err error) {
	t := inv.Txn()
	inv.Must(inv.failure)
	saved := t.Save()
	savedScope := inv.scope
	defer func() {
		if _, refused := errors.AsType[*world.Refusal](inv.failure); refused {
			_ = recover()
			err = inv.failure
			inv.failure = nil
		}
		if err != nil {
			t.Restore(saved)
			inv.scope = savedScope
		}
	}()

	if err := fn(); err != nil {
		return err
	}
	return t.Release(saved)
}

// Account returns the account for which the handler runs, or "" if there is none.
func (inv *Invocation) Account() string { return inv.account }

// Allow lets the handler use an account besides its own.
func (inv *Invocation) Allow(account string) { inv.allowed = append(inv.allowed, account) }

// AsWorld runs fn on behalf of no account, with access to every account.
func (inv *Invocation) AsWorld(fn func()) {
	outer := inv.scope
	inv.account = ""
	inv.trusted = true
	fn()
	inv.scope = outer
}

// RequireAccess aborts the handler unless it may use the account.
func (inv *Invocation) RequireAccess(account string) {
	if !inv.trusted && account != inv.account && !slices.Contains(inv.allowed, account) {
		inv.Refuse("not_allowed", "this may not use the account %s: the game's handler has to allow that", account)
	}
}

// Do runs an op, given as JSON, and returns its result. That is valid until the next op.
func (inv *Invocation) Do(text string) *world.Result {
	t := inv.Txn()
	op, err := inv.sim.parser.ParseOp(text)
	if err != nil {
		inv.Refuse("invalid_op", "%v", err)
	}
	for account := range op.Accounts() {
		inv.RequireAccess(account)
	}

	result, err := t.RunOp(&op)
	inv.Must(err)
	return result
}

// Zone returns the zone in which the handler runs, or nil if there is none.
func (inv *Invocation) Zone() *Zone {
	// A reader looks the zone up only now, so that a view does not depend on its viewer's motion for nothing.
	if inv.zone == nil && inv.sim.reader != nil {
		if player := inv.FindEntity(inv.Player(inv.account)); player != nil {
			return player.Zone
		}
	}
	return inv.zone
}

// InZone runs fn as if the handler ran in zone z.
func (inv *Invocation) InZone(z *Zone, fn func()) {
	outer := inv.zone
	inv.zone = z
	fn()
	inv.zone = outer
}

// place returns the place in which the handler runs. For a handler that runs in no zone, that is the open world.
func (inv *Invocation) place() *place {
	inv.requireScene()
	if inv.zone == nil {
		return &inv.sim.openWorld
	}
	return inv.zone.place
}

// Now returns the time at which the outermost handler began. It does not advance while that handler runs.
func (inv *Invocation) Now() time.Time {
	inv.RequireClock()
	return inv.sim.now
}

// Rand returns the random number generator.
func (inv *Invocation) Rand() *rand.Rand {
	inv.RequireClock()
	return inv.sim.rng
}

// TickRate returns the number of ticks per second.
func (inv *Invocation) TickRate() int64 { return inv.sim.tickRate }

// Since returns the seq after the system's last run in this zone. It is 0 for a first run, and outside a system.
func (inv *Invocation) Since() uint64 { return inv.since }

// timerOwner returns the owner of the timers that the handler sets: its account, or else its instance, or else "".
func (inv *Invocation) timerOwner() string {
	if inv.account == "" && inv.zone != nil && inv.zone.Spec.Instance {
		return inv.zone.Name
	}
	return inv.account
}

// Timer returns the timer that is firing, or nil if the handler is not a timer's.
func (inv *Invocation) Timer() *world.Timer { return inv.timer }

// Manifest returns the world's manifest.
func (inv *Invocation) Manifest() *Manifest { return inv.sim.manifest }

// Settings returns the decoded value of a section of settings.
func (inv *Invocation) Settings(section *Settings) any { return inv.sim.manifest.Settings(section) }
