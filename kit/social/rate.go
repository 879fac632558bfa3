package social

import (
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/pace"
)

// Rate limits some commands that cost a player nothing. They share one [pace.Credit], and each call costs the same.
type Rate struct {
	credit pace.Credit
	cost   time.Duration
}

// NewRate declares a limit of one call in each interval, after a burst of calls. It is stored in a component of the
// given name.
func NewRate(g *worldd.Game, name string, interval time.Duration, burst int) Rate {
	return Rate{credit: pace.New(g, name, time.Duration(burst)*interval), cost: interval}
}

// NewReadingRate declares the limit for a command that only reads: 10 calls a second, after a burst of 100. Unlike a
// query's result, a command's is written to the journal.
func NewReadingRate(g *worldd.Game, name string) Rate {
	return NewRate(g, name, 100*time.Millisecond, 100)
}

// Spend counts one call by the handler's player, or returns the refusal "too_fast".
func (r Rate) Spend(tx *worldd.Tx) error { return r.credit.Spend(tx, r.cost) }

// Paced returns a command's handler that refuses calls beyond a rate. A call that run refuses is not counted.
func Paced[A, R any](rate Rate, run func(*worldd.Tx, A) (R, error)) func(*worldd.Tx, A) (R, error) {
	return func(tx *worldd.Tx, args A) (result R, _ error) {
		if err := rate.Spend(tx); err != nil {
			return result, err
		}
		return run(tx, args)
	}
}
