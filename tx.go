package worldd

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
)

// Tx is the transaction in which a handler runs. Either all of its changes happen, or none. A Tx is valid only until
// its handler returns.
//
// Its methods return no errors. A call that is refused, such as a transfer without the funds, ends the handler on the
// spot and undoes its changes, and the caller gets that [Refusal]. So a failed payment cannot be overlooked. To carry
// on after a refusal, use [Tx.Try].
type Tx sim.Invocation

func (tx *Tx) core() *sim.Invocation { return (*sim.Invocation)(tx) }

// Refusal is the error of a rule that says no. Its Code is one of the API's codes, such as "insufficient_funds", with
// Have and Need set where they apply. If the game's own rule said no, the Code is "refused", and GameCode is the code
// that was given to [Refuse].
type Refusal = world.Refusal

// Refuse returns the error with which a handler says no. The caller gets the code, which is the game's to choose, and
// the message, which is formatted as by [fmt.Sprintf].
//
// Any other error from a handler is a fault of the game. It is logged, and the caller learns only that there was a
// fault.
func Refuse(code, format string, args ...any) error {
	return &Refusal{Code: "refused", GameCode: cmp.Or(code, "refused"), Message: fmt.Sprintf(format, args...)}
}

// Try runs fn as a nested transaction. If fn is refused or returns an error, Try undoes its changes and returns the
// error, and the handler goes on.
//
// The capacity of the containers and slots that fn has filled is checked when fn returns, so Try also catches an
// overfull bag.
func (tx *Tx) Try(fn func() error) error { return tx.core().Try(fn) }

// Account returns the account that a command, a hook or a timer runs for, or "" if the handler runs for no account.
func (tx *Tx) Account() string { return tx.core().Account() }

// Allow lets the handler read and change the given accounts. A handler that runs for an account can otherwise use only
// that account, and is refused as "not_allowed". So an argument from a player cannot name a victim.
//
// Systems, the hooks of zones, and timers that no account owns may use every account.
func (tx *Tx) Allow(accounts ...string) {
	for _, account := range accounts {
		tx.core().Allow(tx.cleanID("the account", account))
	}
}

// AsWorld runs fn with the rights of a system: for no account, and allowed to use every account. So the timers that fn
// sets do not belong to the handler's account, though they do belong to the instance in which it runs, if any.
func (tx *Tx) AsWorld(fn func()) { tx.core().AsWorld(fn) }

// IgnoreCaps runs fn with no limit on how much of a currency one container can hold. Use it to settle a deal that was
// made earlier, so that lowering a currency's max cannot jam it. A container that is over the max can still pay out.
func (tx *Tx) IgnoreCaps(fn func()) {
	txn := tx.core().Txn()
	before := txn.SetIgnoresCaps(true)
	defer txn.SetIgnoresCaps(before)
	fn()
}

// cleanID returns the canonical form of an id or a name, or refuses it. The message calls it what.
func (tx *Tx) cleanID(what, name string) string { return tx.core().CleanID(what, name) }

// Now returns the real time at which the transaction began.
func (tx *Tx) Now() time.Time { return tx.core().Now() }

// Tick returns the number of the last tick.
func (tx *Tx) Tick() int64 {
	tx.core().RequireClock()
	tick, _ := tx.core().Txn().Clock()
	return tick
}

// Clock returns the game's time at the last tick. Unlike [Tx.Now], it stands still while every zone sleeps, and during
// an outage.
func (tx *Tx) Clock() time.Duration {
	tx.core().RequireClock()
	_, millis := tx.core().Txn().Clock()
	return time.Duration(millis) * time.Millisecond
}

// TickLength returns the time from one tick to the next, which the manifest's tick_rate sets.
func (tx *Tx) TickLength() time.Duration { return time.Second / time.Duration(tx.core().TickRate()) }

// Rand returns a source of random numbers that players cannot predict. In worlddtest it is seeded, so a test repeats.
func (tx *Tx) Rand() *rand.Rand { return tx.core().Rand() }

// Once uses up a once key, such as "daily:alice:2027-01-05", to make sure that something happens only once. After the
// transaction commits, any other use of that key is refused as "already_done", for ever.
//
// The key is 1 to 255 bytes of UTF-8, with no NUL.
func (tx *Tx) Once(key string) {
	tx.core().Must(tx.core().Txn().UseOnce(tx.core().CheckKey("a deed", key, 1)))
}
