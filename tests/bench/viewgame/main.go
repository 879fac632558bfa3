// Command viewgame is the game of the views benchmark. A top ten and a guild's roster both change in every tick.
package main

import (
	"fmt"

	"github.com/worlddb/worldd"
)

const (
	manifest = `name = "views"
start = "field"
[zones.field]
min = [0, 0]
max = [20000, 20000]
`
	scoreRows = 10_000
	// rosterRows is the most that a view shows, so the roster has every member.
	rosterRows = 1000
	// rowsInTick is how many scores each of the first ticks adds.
	rowsInTick = 500
)

type (
	none  struct{}
	score struct {
		Name   string
		Points int64
	}
	member struct {
		Guild, Name string
		Donated     int64
	}
)

func playerName(i int64) string { return fmt.Sprintf("player-%06d", i) }

func main() {
	game := worldd.NewGame(manifest)
	scores := worldd.NewTable[score](game, "scores")
	top := worldd.NewIndex(scores, "top", "-points")
	members := worldd.NewTable[member](game, "members")
	roster := worldd.NewIndex(members, "roster", "guild", "name")

	worldd.NewView(game, "top", top, worldd.Show{Fields: []string{"name", "points"}, Rank: true},
		func(*worldd.Tx, none) (worldd.Range, error) { return worldd.Range{Limit: 10}, nil })
	// As in a real guild, the right to see the roster comes from a row, which the function reads for each viewer.
	worldd.NewView(game, "roster", roster, worldd.Show{Fields: []string{"name", "donated"}},
		func(tx *worldd.Tx, _ none) (worldd.Range, error) {
			own, found := members.Get(tx, tx.Account())
			if !found {
				return worldd.Range{}, worldd.Refuse("no_guild", "join a guild first")
			}
			return worldd.Range{Equal: []any{own.Guild}, Limit: rosterRows}, nil
		})
	worldd.NewCommand(game, "join", func(tx *worldd.Tx, _ none) (none, error) {
		members.PutOwned(tx, tx.Account(), tx.Account(), member{Guild: "owls", Name: tx.Account()})
		return none{}, nil
	})

	game.System(worldd.Act, "scores", func(tx *worldd.Tx) error {
		if count := scores.Count(tx); count < scoreRows {
			for i := count; i < count+rowsInTick; i++ {
				scores.Put(tx, playerName(i), score{Name: playerName(i), Points: i})
			}
			return nil
		}
		// The tenth takes the lead, so every rank changes.
		rows := top.Page(tx, worldd.Range{Limit: 10}).Rows
		scores.Add(tx, rows[9].Key, "points", rows[0].Value.Points-rows[9].Value.Points+1)
		return nil
	})
	game.System(worldd.Act, "donations", func(tx *worldd.Tx) error {
		// The benchmark numbers its players from 0. They join in any order.
		if key := fmt.Sprintf("watcher-%05d", tx.Tick()%max(members.Count(tx), 1)); members.Has(tx, key) {
			members.Add(tx, key, "donated", 1)
		}
		return nil
	})
	worldd.Main(game)
}
