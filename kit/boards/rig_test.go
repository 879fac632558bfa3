package boards

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/mail"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/worlddtest"
	"github.com/worlddb/worldd/worlddtest/kittest"
)

// The world's clock begins at noon on 1 January 2030, so the first season of hunt has 12 hours.
const manifest = `
name = "test"
currencies = {gold = {max = 1000}}
items = {crown = {}}
zones.town = {min = [0, 0], max = [50, 50]}
zones.crypt = {instance = true, min = [0, 0], max = [50, 50]}
[game.boards]
jump = {keep = "best"}
` + huntBoard

const huntBoard = `hunt = {title = "Hunters", deed = "kill", what = ["wolf"], season = {days = 1}, rewards = [
	{top = 1, money = {gold = 100}, items = {crown = 1}}, {top = 25, money = {gold = 10}}]}`

const day = 24 * time.Hour

var (
	hunt = Ref{Board: "hunt"}
	jump = Ref{Board: "jump"}
)

type rig struct {
	kittest.Rig
	*Boards
	game *worldd.Game
	// kill is a player's command that reports a deed.
	kill worldd.Command[string, struct{}]
}

// declare declares the game anew. The changes are pairs: a part of the manifest, and its replacement.
func (r *rig) declare(changes ...string) {
	r.game = worldd.NewGame(strings.NewReplacer(changes...).Replace(manifest))
	r.Boards = Add(r.game, mail.Add(r.game))
	r.rules.AddDeed("kill", func(_ worldd.Manifest, kind string) bool { return kind == "wolf" })
	r.kill = worldd.NewCommand(r.game, "kill", func(tx *worldd.Tx, kind string) (struct{}, error) {
		r.rules.Did(tx, tx.Account(), rules.Deed{Verb: "kill", What: kind, Count: 1})
		return struct{}{}, nil
	})
}

func newRig(t *testing.T, changes ...string) *rig {
	t.Parallel()
	r := &rig{Rig: kittest.Rig{T: t}}
	r.declare(changes...)
	r.World = worlddtest.New(t, r.game)
	return r
}

func (r *rig) deploy(changes ...string) {
	r.declare(changes...)
	r.Deploy(r.game)
}

// enrol makes an account if it is new, with its id in capitals as its name.
func enrol(tx *worldd.Tx, account string) {
	if !tx.Exists(account) {
		tx.Do(worldd.CreateAccount{Account: account})
		tx.Do(worldd.ClaimName{Account: account, Name: strings.ToUpper(account)})
	}
}

func (r *rig) score(ref Ref, account string, points goods.Number) goods.Number {
	r.T.Helper()
	r.Do(func(tx *worldd.Tx) { enrol(tx, account) })
	total, err := worlddtest.CallAs(r.World, account, r.Submit, Entry{Board: ref.Board, Points: points})
	r.Expect(err, nil)
	return total
}

// fill gives the board hunt so many players, of whom p1 is first, p2 second, and so on.
func (r *rig) fill(players int) {
	r.Do(func(tx *worldd.Tx) {
		for i := 1; i <= players; i++ {
			enrol(tx, fmt.Sprint("p", i))
			_, err := r.Score(tx, "hunt", fmt.Sprint("p", i), int64(1000-i))
			r.Expect(err, nil)
		}
	})
}

func ask[R any](r *rig, account string, query worldd.Lookup[Ref, R], ref Ref) R {
	r.T.Helper()
	result, err := worlddtest.AskAs(r.World, account, query, ref)
	r.Expect(err, nil)
	return result
}

// settle lets the steps that pay and delete past seasons run to their end.
func (r *rig) settle() {
	for isBusy := true; isBusy; {
		r.Skip(stepPause)
		r.Do(func(tx *worldd.Tx) { _, isBusy = r.payTimer.Due(tx, "hunt") })
	}
}

// mailed returns the goods in an account's first letters.
func (r *rig) mailed(account string) (all map[string]int64) {
	r.Do(func(tx *worldd.Tx) {
		all = map[string]int64{}
		for _, holder := range letterHolders(tx, account) {
			all["gold"] += tx.Balance(holder, "gold")
			for _, item := range tx.Items(holder) {
				all[item.Kind] += item.Quantity
			}
		}
	})
	return all
}

func letterHolders(tx *worldd.Tx, account string) (holders []string) {
	for id := range 60 {
		if holder := fmt.Sprint(account, "/mail.", id); tx.Exists(holder) {
			holders = append(holders, holder)
		}
	}
	return holders
}

// rowCounts returns the numbers of scores, places, past seasons, promises, running seasons and counters.
func (r *rig) rowCounts() (counts []int64) {
	r.Do(func(tx *worldd.Tx) {
		counts = []int64{
			r.scores.Count(tx), r.places.Count(tx), r.past.Count(tx),
			r.promises.Count(tx), r.running.Count(tx), r.counters.Count(tx),
		}
	})
	return counts
}
