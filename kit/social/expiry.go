package social

import (
	"time"

	"github.com/worlddb/worldd"
)

// Day is the unit of the settings that say how long something is kept.
const Day = 24 * time.Hour

// expiryBatch is the most rows that one run of an Expiry's timer ends.
const expiryBatch = 200

// Expiry ends the rows of a table when their time is up. It needs one timer for the whole table.
type Expiry struct {
	timer worldd.Timer[bool]
}

// NewExpiry declares a timer of the given name. The index must sort by the time that due returns.
// Once that time has come, end is called for the row, and must delete it.
func NewExpiry[T any](
	g *worldd.Game, name string, index worldd.Index[T], due func(T) time.Time, end func(*worldd.Tx, worldd.Row[T]),
) Expiry {
	run := func(tx *worldd.Tx, _ bool) error {
		for range expiryBatch {
			row, found := index.First(tx)
			if !found {
				return nil
			}
			if wait := due(row.Value).Sub(tx.Now()); wait > 0 {
				tx.Again(wait)
				return nil
			}
			end(tx, row)
		}
		tx.Again(0)
		return nil
	}
	return Expiry{timer: worldd.NewWorldTimer(g, name, run)}
}

// Expect makes sure that the timer fires by the given time. Call it for each new row.
func (e Expiry) Expect(tx *worldd.Tx, due time.Time) {
	if next, isSet := e.timer.Due(tx, ""); !isSet || due.Before(next) {
		e.timer.Set(tx, "", due.Sub(tx.Now()), true)
	}
}
