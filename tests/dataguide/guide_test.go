package dataguide

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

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

	top := call(t, players[5], board.Show, View{Season: 1}, "")
	expect(t, []any{len(top), top[0], top[9]}, "[10 {1 p19 38} {10 p10 20}]")
	w.Do(func(tx *worldd.Tx) { tx.Do(worldd.DeleteAccount{Account: "p6"}) })
	expect(t, call(t, players[5], board.Show, View{Season: 1, NearMe: true}, ""),
		"[{12 p8 16} {13 p7 14} {14 p5 10} {15 p4 8} {16 p3 6}]")
	expect(t, call(t, players[5], board.Show, View{Season: 2, NearMe: true}, ""), "[]")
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
