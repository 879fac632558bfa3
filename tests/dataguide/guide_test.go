package dataguide

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/worlddtest"
)

const manifest = `
name = "guide"
currencies.gold = {}
zones.town = {min = [0, 0], max = [100, 100]}
`

func TestTheCodeIsThePages(t *testing.T) {
	page, err := os.ReadFile("../../docs/data.md")
	expect(t, err, nil)
	file, err := os.ReadFile("page_test.go")
	expect(t, err, nil)
	var blocks []string
	for _, block := range regexp.MustCompile("(?s)```go\n(.*?)```").FindAllSubmatch(page, -1) {
		blocks = append(blocks, string(block[1]))
	}
	_, afterImports, _ := strings.Cut(string(file), "\n)\n\n")
	if afterImports != strings.Join(blocks, "\n") {
		t.Fatal("page_test.go must have the Go blocks of docs/data.md after its imports, and nothing else")
	}
}

func expect(t *testing.T, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

// call runs a command as a player, and checks the code of its refusal.
func call[A, R any](t *testing.T, p *worlddtest.Player, command worldd.Command[A, R], args A, code string) R {
	t.Helper()
	result, err := worlddtest.Call(p, command, args)
	expect(t, worlddtest.Code(err), code)
	return result
}

// join gives a player its account's id as its name, and 100 gold.
func join(w *worlddtest.World, account string) *worlddtest.Player {
	p := w.Join(account)
	w.Do(func(tx *worldd.Tx) {
		tx.Do(worldd.ClaimName{Account: account, Name: account})
		tx.Do(worldd.Mint{To: account, Currency: "gold", Amount: 100})
	})
	return p
}

func TestTheLeaderboard(t *testing.T) {
	game := worldd.NewGame(manifest)
	board := addLeaderboard(game)
	w := worlddtest.New(t, game)
	var players []*worlddtest.Player
	for i := range int64(20) {
		p := join(w, fmt.Sprint("p", i))
		players = append(players, p)
		for round := range int64(2) {
			total, err := worlddtest.CallAs(w, p.Account, board.Award, Award{Season: 1, Points: i})
			expect(t, []any{total, err}, []any{(round + 1) * i, nil})
		}
	}
	call(t, players[0], board.Award, Award{Season: 1, Points: 1000}, "unknown_command")
	w.Crash()

	top, err := worlddtest.Rows(players[5], board.TopTen, 1)
	expect(t, []any{len(top), top[0], top[9], err}, "[10 {  0 1 {0 p19 38}} {  0 10 {0 p10 20}} <nil>]")

	w.Do(func(tx *worldd.Tx) { tx.Do(worldd.DeleteAccount{Account: "p6"}) })
	near, err := worlddtest.Ask(players[5], board.NearMe, 1)
	expect(t, []any{near, err}, "[[{12 p8 16} {13 p7 14} {14 p5 10} {15 p4 8} {16 p3 6}] <nil>]")
	near, err = worlddtest.Ask(players[5], board.NearMe, 2)
	expect(t, []any{near, err}, "[[] <nil>]")
}

func TestTheDuels(t *testing.T) {
	game := worldd.NewGame(manifest)
	stake, payOut := addDuels(game)
	w := worlddtest.New(t, game)
	for _, account := range []string{"ann", "bob", "eve"} {
		call(t, join(w, account), stake, 30, "")
	}
	_, err := worlddtest.CallAs(w, "bob", payOut, "ann")
	expect(t, err, nil)
	w.Skip(time.Hour)
	w.Do(func(tx *worldd.Tx) {
		expect(t, []int64{tx.Balance("ann", "gold"), tx.Balance("bob", "gold"), tx.Balance("eve", "gold")}, "[130 70 100]")
	})
}

func TestTheGuildBank(t *testing.T) {
	game := worldd.NewGame(manifest)
	guilds := addGuilds(game)
	w := worlddtest.New(t, game)
	ann := join(w, "ann")
	bob := join(w, "bob")
	eve := join(w, "eve")
	call(t, ann, guilds.Found, "owls", "")
	call(t, eve, guilds.Found, "owls", "already_exists")
	call(t, eve, guilds.Found, "owls/bank", "invalid_op")
	call(t, ann, guilds.Found, "rats", "in_guild")
	call(t, eve, guilds.Found, "rats", "")
	call(t, bob, guilds.Apply, "bats", "no_guild")
	call(t, bob, guilds.Apply, "owls", "")
	call(t, bob, guilds.Deposit, 60, "low_role")
	call(t, eve, guilds.SetRole, Promotion{Name: "bob", Role: Officer}, "bad_role")
	call(t, ann, guilds.SetRole, Promotion{Name: "nobody", Role: Member}, "bad_role")
	call(t, ann, guilds.SetRole, Promotion{Name: "bob", Role: Officer}, "")
	call(t, bob, guilds.Deposit, 60, "")
	call(t, bob, guilds.Withdraw, 10, "")
	call(t, ann, guilds.SetRole, Promotion{Name: "bob", Role: Member}, "")
	call(t, bob, guilds.Withdraw, 10, "low_role")
	contents, err := worlddtest.Look(bob, guilds.Bank, none{})
	expect(t, []any{contents.Balances, err}, "[map[gold:50] <nil>]")
	roster, err := worlddtest.Rows(bob, guilds.Roster, none{})
	expect(t, []any{len(roster), roster[0].Value.Name, roster[0].Key, err}, "[2 ann  <nil>]")
	call(t, ann, guilds.SetRole, Promotion{Name: "bob", Role: Applicant}, "")
	_, err = worlddtest.Look(bob, guilds.Bank, none{})
	expect(t, worlddtest.Code(err), "low_role")
	call(t, ann, guilds.SetRole, Promotion{Name: "bob", Role: Member}, "")
	call(t, bob, guilds.Deposit, -10, "invalid_op")
	call(t, eve, guilds.Withdraw, 10, "insufficient_funds")

	w.Do(func(tx *worldd.Tx) { tx.Do(worldd.DeleteAccount{Account: "ann"}) })
	w.Crash()
	call(t, bob, guilds.Withdraw, 20, "")
	w.Do(func(tx *worldd.Tx) {
		expect(t, []int64{tx.Balance(bank("owls"), "gold"), tx.Balance("bob", "gold"), guilds.roster.Count(tx)}, "[30 70 2]")
	})
}

func TestTheQuests(t *testing.T) {
	game := worldd.NewGame(manifest)
	wolves := addQuests(game).For("wolves")
	w := worlddtest.New(t, game)
	join(w, "ann")
	w.Do(func(tx *worldd.Tx) {
		tx.Do(worldd.PutDoc{Account: "ann", Name: "quest.wolves", Value: QuestV1{Stage: "done"}})
		quest, _ := wolves.Get(tx, "ann")
		names, _ := tx.DocNames("ann", "quest.", "", 10)
		expect(t, []any{quest.Stage, names}, "[2 [quest.wolves]]")
	})
}
