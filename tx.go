package worldd

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
)

// Tx is the transaction in which a handler runs. All its changes happen, or none.
//
// Its methods return no errors. One that is refused, such as a transfer without the funds,
// ends the handler on the spot, and the caller gets that [Refusal]. So a failed payment
// cannot be overlooked. To go on after one, use [Tx.Try]. A Tx is valid only until its handler returns.
type Tx sim.Tx

func (tx *Tx) core() *sim.Tx { return (*sim.Tx)(tx) }

// Refusal is a rule saying no. Its Code is one of the API's, such as "insufficient_funds",
// with Have and Need where they apply; or it is "refused", with the GameCode given to [Refuse].
type Refusal = world.Refusal

// Refuse returns the error with which a handler says no. The caller gets the code and the message.
// Any other error is a fault of the game: it is logged, and the caller learns only that there was one.
func Refuse(code, format string, args ...any) error {
	return &Refusal{Code: "refused", GameCode: cmp.Or(code, "refused"), Message: fmt.Sprintf(format, args...)}
}

// Try runs fn. If that is refused or returns an error, Try undoes it and returns the error, and the
// handler goes on. The containers and slots that it has filled are judged at its end.
func (tx *Tx) Try(fn func() error) error { return tx.core().Try(fn) }

// Account returns the account for which a command, a hook or a timer runs, or "".
func (tx *Tx) Account() string { return tx.core().Account() }

// Allow lets the handler read and change other accounts than its own, which is otherwise refused as
// "not_allowed". Systems, zones' hooks, and timers that no account set may use all.
func (tx *Tx) Allow(accounts ...string) {
	for _, account := range accounts {
		tx.core().Allow(tx.id("the account", account))
	}
}

// id refuses what cannot be a name, since it may come from a player.
func (tx *Tx) id(what, name string) string {
	id, err := world.CleanID(name)
	if err != nil {
		tx.core().Refuse("invalid_op", "%s: %v", what, err)
	}
	return id
}

// Now returns the real time at which the transaction began.
func (tx *Tx) Now() time.Time { return tx.core().Now() }

// Tick returns the number of the last tick.
func (tx *Tx) Tick() int64 {
	tick, _ := tx.core().Txn().Clock()
	return tick
}

// Clock returns the game's time at the last tick. It stands still while every zone sleeps, and during an outage.
func (tx *Tx) Clock() time.Duration {
	_, millis := tx.core().Txn().Clock()
	return time.Duration(millis) * time.Millisecond
}

// TickLength returns the time from one tick to the next.
func (tx *Tx) TickLength() time.Duration { return time.Second / time.Duration(tx.core().TickRate()) }

// Rand returns a source that players cannot predict. In a test it is seeded.
func (tx *Tx) Rand() *rand.Rand { return tx.core().Rand() }

// Once uses up a deed, such as "daily:alice:2027-01-05". Any later try is refused as "already_done", for ever.
func (tx *Tx) Once(deed string) {
	tx.core().Must(tx.core().Txn().Once(tx.label("a deed", deed, 1)))
}
