package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/worlddtest"
)

const (
	smallTableRows = 10_000
	largeTableRows = 1_000_000
	// maxPoints bounds the points that a row begins with.
	maxPoints = 1_000_000
	season    = "s1"
	// A round is one transaction, in which a handler does one thing so many times.
	callsInRound = 1000
	tableRounds  = 101
)

type score struct {
	Season string `json:"season"`
	Player string `json:"player"`
	Points int64  `json:"points"`
}

// playerKey has the twelve digits that redis-benchmark gives a random number.
func playerKey(i int) string { return fmt.Sprintf("p%012d", i) }

// board is a game with one table of scores, which has two indexes.
type board struct {
	scores worldd.Table[score]
	top    worldd.Index[score]
	world  *worlddtest.World
	rows   int
}

// boardCalls are what a leaderboard does. Each reports whether its result is plausible.
var boardCalls = []struct {
	name string
	call func(b *board, tx *worldd.Tx, key string) bool
}{
	{"Add to a score", func(b *board, tx *worldd.Tx, key string) bool {
		return b.scores.Add(tx, key, "points", 50) >= 50
	}},
	{"The top ten", func(b *board, tx *worldd.Tx, _ string) bool {
		return len(b.top.Page(tx, worldd.Range{Equal: []any{season}, Limit: 10}).Rows) == 10
	}},
	{"A rank, with two neighbours on each side", func(b *board, tx *worldd.Tx, key string) bool {
		return len(b.top.Page(tx, worldd.Range{Equal: []any{season}, Around: key, Limit: 5}).Rows) == 5
	}},
}

// tables times a handler's use of a small and of a large table, and measures the memory of a row.
func (b *bench) tables() error {
	test := &fakeTest{}
	small := b.newBoard(test, smallTableRows)
	before := liveHeapBytes()
	large := b.newBoard(test, largeTableRows)
	bytesPerRow := (liveHeapBytes() - before) / largeTableRows

	header("In a handler", "10,000 rows", "1,000,000 rows", "Ratio")
	for _, c := range boardCalls {
		var smallTimes, largeTimes []time.Duration
		for range tableRounds {
			smallTimes = append(smallTimes, small.timeRound(test, c.call))
			largeTimes = append(largeTimes, large.timeRound(test, c.call))
		}
		smallTime := percentile(smallTimes, 50).Seconds() * 1e6
		largeTime := percentile(largeTimes, 50).Seconds() * 1e6
		row(c.name, fmt.Sprintf("%.1f µs", smallTime), fmt.Sprintf("%.1f µs", largeTime),
			fmt.Sprintf("%.2f", largeTime/smallTime))
	}
	fmt.Printf("\nA row and its two index entries take %d B in each copy of the world.\n", bytesPerRow)
	for _, cleanup := range slices.Backward(test.cleanups) {
		cleanup()
	}
	return test.err
}

// newBoard returns a world whose table has so many rows, as it is after a restart.
func (b *bench) newBoard(test *fakeTest, rows int) *board {
	game := worldd.NewGame(`name = "board"`)
	scores := worldd.NewTable[score](game, "scores")
	worldd.NewUniqueIndex(scores, "entry", "season", "player")
	board := &board{scores: scores, top: worldd.NewIndex(scores, "top", "season", "-points"), rows: rows}
	board.world = worlddtest.Options{Dir: b.newDir()}.New(test, game)
	for players := range slices.Chunk(rand.Perm(rows), callsInRound) {
		board.world.Do(func(tx *worldd.Tx) {
			for _, i := range players {
				scores.Put(tx, playerKey(i), score{Season: season, Player: playerKey(i), Points: rand.Int64N(maxPoints)})
			}
		})
	}
	// After a restart, the working world shares all its rows with the committed one.
	board.world.Checkpoint()
	board.world.Deploy(game)
	return board
}

// timeRound returns the mean time of a call with a random row, within one transaction.
func (b *board) timeRound(test *fakeTest, call func(*board, *worldd.Tx, string) bool) (each time.Duration) {
	keys := make([]string, callsInRound)
	for i := range keys {
		keys[i] = playerKey(rand.IntN(b.rows))
	}
	b.world.Do(func(tx *worldd.Tx) {
		began := time.Now()
		for _, key := range keys {
			if !call(b, tx, key) {
				test.err = errors.New("the table gave a wrong result for " + key)
			}
		}
		each = time.Since(began) / callsInRound
	})
	return each
}
