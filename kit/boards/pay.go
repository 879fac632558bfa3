package boards

import (
	"fmt"
	"slices"
	"time"

	"github.com/worlddb/worldd"
)

const (
	// A step takes at most stepScores scores off a past season, and sends at most stepLetters rewards. A letter may have
	// to wake its recipient, after which the whole step runs again.
	stepScores  = 250
	stepLetters = 10
	// stepPause lets commands and ticks run between two steps.
	stepPause = 10 * time.Millisecond
	// recordPlaces is the number of places in the record of the last season.
	recordPlaces = 100
)

// payStep is the timer's handler that does the next piece of work on a board's past seasons, from the oldest on. The
// last season stays as the board's record, for as long as the board has a season running.
func (b *Boards) payStep(tx *worldd.Tx, ref Ref) error {
	past := b.pastByNumber.Page(tx, worldd.Range{Equal: []any{ref.Board}, Limit: 2})
	if past.Count == 0 {
		return nil
	}
	oldest := past.Rows[0].Value
	switch {
	case !oldest.IsPaid:
		b.paySome(tx, oldest)
	case past.Count == 1 && b.running.Has(tx, ref.Board):
		return nil
	default:
		b.forget(tx, oldest)
	}
	tx.Again(stepPause)
	return nil
}

// paySome gives the best of a past season's remaining scores their final ranks and their rewards, and deletes them.
// The ranks are counted here, and not by the index, so deleting a player who has been paid moves nobody up.
func (b *Boards) paySome(tx *worldd.Tx, past pastSeason) {
	key := seasonKey(past.Board, past.Number)
	promised, _ := b.promises.Get(tx, key)
	limit := stepScores
	if _, hasPrize := promised.prizeFor(past.Ranked + 1); hasPrize {
		limit = stepLetters
	}
	page := b.ranking.Page(tx, worldd.Range{Equal: []any{past.Board, past.Number}, Limit: limit})
	for _, row := range page.Rows {
		b.scores.Delete(tx, row.Key)
		if row.Owner == "" { // a service has written the row, and there is nobody to pay
			continue
		}
		past.Ranked++
		if past.Ranked <= recordPlaces {
			line := place{Board: past.Board, Season: past.Number, Rank: past.Ranked}
			line.Name = row.Value.Name
			line.Points = row.Value.Points
			b.places.PutOwned(tx, row.Key, row.Owner, line)
		}
		if prize, hasPrize := promised.prizeFor(past.Ranked); hasPrize {
			subject := fmt.Sprintf("%s: rank %d in season %d", promised.Title, past.Ranked, past.Number)
			prize.Send(tx, b.mail, row.Owner, subject)
		}
	}
	if page.Next == "" {
		past.IsPaid = true
		b.promises.Delete(tx, key)
	}
	b.past.Put(tx, key, past)
}

func (p promise) prizeFor(rank int64) (Prize, bool) {
	i := slices.IndexFunc(p.Prizes, func(prize Prize) bool { return rank <= prize.Top })
	if i < 0 {
		return Prize{}, false
	}
	return p.Prizes[i], true
}

// forget deletes the record of a season that has been paid.
func (b *Boards) forget(tx *worldd.Tx, past pastSeason) {
	for row := range b.placesByRank.All(tx, past.Board, past.Number) {
		b.places.Delete(tx, row.Key)
	}
	b.past.Delete(tx, seasonKey(past.Board, past.Number))
}
