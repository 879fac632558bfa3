package boards

import (
	"time"

	"github.com/worlddb/worldd"
)

// updateSeason brings a board's running season up to the present, and returns it. A board's first season begins at the
// first call. The result is zero if the board has left the manifest, and its last season is over.
func (b *Boards) updateSeason(tx *worldd.Tx, name string) season {
	current, isRunning := b.running.Get(tx, name)
	switch {
	case !isRunning:
		return b.beginSeason(tx, name, b.nextNumber(tx, name))
	case current.Schedule == nil && b.settings.Get(tx)[name].Season != nil:
		// A season with no end has promised nothing, so it can take the new terms. Its scores keep their meaning.
		revised := b.newSeason(tx, name, current.Number)
		revised.KeepBest = current.KeepBest
		b.saveTerms(tx, name, revised)
		return revised
	case current.Schedule == nil:
		return current
	case !tx.Now().Before(current.Ends):
		return b.endSeason(tx, name, current)
	}

	// A season that began while the clock was far ahead would run until that time came. It ends with the next period
	// instead. The present period will not do, because the season before has already paid for that one.
	if latest := current.Schedule.End(current.Schedule.End(tx.Now())); current.Ends.After(latest) {
		current.Ends = latest
		b.saveSeason(tx, name, current)
	}
	return current
}

// nextNumber returns the number for a season of a board that has none running.
func (b *Boards) nextNumber(tx *worldd.Tx, name string) int64 {
	var last int64
	for row := range b.pastByNumber.All(tx, name) {
		last = row.Value.Number
	}
	return last + 1
}

// A period that has under one part in sliverShare of its length left joins the next.
const sliverShare = 4

// newSeason returns a season as it would begin now.
func (b *Boards) newSeason(tx *worldd.Tx, name string, number int64) season {
	config := b.settings.Get(tx)[name]
	s := season{Number: number, KeepBest: config.Keep == keepBest, Schedule: config.Season}
	if config.Season != nil {
		s.Ends = config.Season.End(tx.Now())
		// After a change of schedule or an outage, a sliver of a period must not pay a whole season's rewards again.
		following := config.Season.End(s.Ends)
		if isSliver := s.Ends.Sub(tx.Now()) < following.Sub(s.Ends)/sliverShare; isSliver && number > 1 {
			s.Ends = following
		}
	}
	return s
}

// beginSeason begins a season, unless the board has left the manifest.
func (b *Boards) beginSeason(tx *worldd.Tx, name string, number int64) season {
	if _, exists := b.settings.Get(tx)[name]; !exists {
		return season{}
	}
	s := b.newSeason(tx, name, number)
	b.counters.Put(tx, name, counter{})
	b.saveTerms(tx, name, s)
	return s
}

// saveTerms stores a running season with the rewards that the manifest has now.
func (b *Boards) saveTerms(tx *worldd.Tx, name string, s season) {
	config := b.settings.Get(tx)[name]
	b.promises.Put(tx, seasonKey(name, s.Number), promise{Title: config.titleOr(name), Prizes: config.Rewards})
	b.saveSeason(tx, name, s)
}

// saveSeason stores a running season, and sets the timer for its end.
func (b *Boards) saveSeason(tx *worldd.Tx, name string, s season) {
	b.running.Put(tx, name, s)
	if s.Schedule != nil {
		// A timer has whole microseconds, and must not fire before the end.
		delay := s.Ends.Sub(tx.Now().Truncate(time.Microsecond))
		b.endTimer.Set(tx, name, delay, Ref{Board: name})
	}
}

// endSeason hands the running season over to be paid, and returns the next.
func (b *Boards) endSeason(tx *worldd.Tx, name string, s season) season {
	ended := tx.Now()
	if s.Schedule != nil && s.Ends.Before(ended) {
		ended = s.Ends
	}
	players := b.ranking.Count(tx, name, s.Number)
	b.past.Put(tx, seasonKey(name, s.Number), pastSeason{Board: name, Number: s.Number, Ended: ended, Players: players})
	b.running.Delete(tx, name)
	b.counters.Delete(tx, name)
	b.endTimer.Cancel(tx, name)
	b.payTimer.Set(tx, name, 0, Ref{Board: name})
	return b.beginSeason(tx, name, s.Number+1)
}

// endIfDue is the handler of a season's timer.
func (b *Boards) endIfDue(tx *worldd.Tx, ref Ref) error {
	current, isRunning := b.running.Get(tx, ref.Board)
	if !isRunning {
		return nil
	}
	if tx.Now().Before(current.Ends) { // an operator has moved the end
		b.saveSeason(tx, ref.Board, current)
	}
	b.updateSeason(tx, ref.Board)
	return nil
}

// endNow takes the season's number, so that a call which is repeated cannot end the next season too.
func (b *Boards) endNow(tx *worldd.Tx, ref SeasonRef) (none struct{}, _ error) {
	var current season
	if validName.MatchString(ref.Board) {
		current, _ = b.running.Get(tx, ref.Board)
	}
	if current.Number == 0 || current.Number != ref.Season {
		return none, worldd.Refuse("no_season", "the board %.64q is not in its season %d", ref.Board, ref.Season)
	}
	b.endSeason(tx, ref.Board, current)
	return none, nil
}
