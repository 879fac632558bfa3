package boards

import (
	"strconv"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/calendar"
)

// Score is a player's row in a season. Its account owns it.
type Score struct {
	Board  string
	Season int64
	Name   string
	Points int64
	// Reached orders equal scores. It comes from a counter, since a clock can stand still or go back.
	Reached int64
}

// season is a board's running season. Each score reads it, so the rewards are in a row of their own.
type season struct {
	Number   int64
	KeepBest bool
	// Ends is zero, and Schedule is nil, if the season has no end.
	Ends     time.Time
	Schedule *calendar.Schedule
}

// promise has the rewards that a season began with.
type promise struct {
	Title  string
	Prizes []Prize
}

// pastSeason is a season that has ended.
type pastSeason struct {
	Board   string
	Number  int64
	Ended   time.Time
	Players int64
	// Ranked counts the players who have been given their final rank, and any reward.
	Ranked int64
	// IsPaid is set once all of the season's scores are gone.
	IsPaid bool
}

// place is a line in the record of a past season. Its account owns it.
type place struct {
	Board  string
	Season int64
	Rank   int64
	Name   string
	Points int64
}

type counter struct{ Last int64 }

// store has the module's tables.
type store struct {
	running  worldd.Table[season]     // by board
	promises worldd.Table[promise]    // by seasonKey
	past     worldd.Table[pastSeason] // by seasonKey
	scores   worldd.Table[Score]      // by playerKey
	places   worldd.Table[place]      // by playerKey
	counters worldd.Table[counter]    // by board

	ranking      worldd.Index[Score]
	pastByNumber worldd.Index[pastSeason]
	placesByRank worldd.Index[place]
}

func newStore(g *worldd.Game) store {
	s := store{
		running:  worldd.NewTable[season](g, "boards.seasons"),
		promises: worldd.NewTable[promise](g, "boards.promises"),
		past:     worldd.NewTable[pastSeason](g, "boards.past"),
		scores:   worldd.NewTable[Score](g, "boards.scores"),
		places:   worldd.NewTable[place](g, "boards.places"),
		counters: worldd.NewTable[counter](g, "boards.counters"),
	}
	s.ranking = worldd.NewIndex(s.scores, "ranking", "board", "season", "-points", "reached")
	s.pastByNumber = worldd.NewIndex(s.past, "by_number", "board", "number")
	s.placesByRank = worldd.NewIndex(s.places, "by_rank", "board", "season", "rank")
	return s
}

func seasonKey(board string, number int64) string { return board + "/" + strconv.FormatInt(number, 10) }

func playerKey(board string, number int64, account string) string {
	return seasonKey(board, number) + "/" + account
}

// playerKeys returns the keys that an account's scores and places can have, on all boards.
func (s store) playerKeys(tx *worldd.Tx, account string) (keys []string) {
	for row := range s.running.ByKey().All(tx) {
		keys = append(keys, playerKey(row.Key, row.Value.Number, account))
	}
	for row := range s.past.ByKey().All(tx) {
		keys = append(keys, playerKey(row.Value.Board, row.Value.Number, account))
	}
	return keys
}
