package chat_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/kit/chat"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/worlddtest"
)

type rig struct {
	*worlddtest.World
	*chat.Chat
	t    *testing.T
	game *worldd.Game
}

// declare makes a game in which all players are in one party. The accounts a, b and c are in a club, which has the
// channels "club" and "board".
func declare(t *testing.T, settings string) *rig {
	g := worldd.NewGame(zones + "[game.chat]\n" + settings)
	r := &rig{t: t, game: g, Chat: chat.Add(g, func(*Tx, worldd.Entity) string { return "all" })}
	g.OnJoin(func(tx *Tx) error {
		tx.JoinGroup(tx.Player(), "all")
		return nil
	})
	for _, channel := range []string{"club", "board"} {
		r.AddChannel(channel, func(tx *Tx) (string, []string, error) {
			members := []string{"a", "b", "c"}
			if !slices.Contains(members, tx.Account()) {
				return "", nil, worldd.Refuse("no_club", "join the club first")
			}
			return "a", members, nil // a room may be named like an account
		})
	}
	return r
}

// newRig starts a world that has only chat.
func newRig(t *testing.T, settings string) *rig {
	t.Parallel()
	r := declare(t, settings)
	r.World = worlddtest.New(t, r.game)
	return r
}

// join gives a player its account's id, in capitals, as a name.
func (r *rig) join(account string) *Player {
	p := r.Join(account)
	r.do(worldd.ClaimName{Account: account, Name: strings.ToUpper(account)})
	return p
}

// say sends a line, and lets the speaker's credit come back.
func (r *rig) say(p *Player, channel, to, text string) {
	r.t.Helper()
	call(r, p, r.Send, chat.Draft{Channel: channel, To: to, Text: text}, "")
	r.Skip(5 * time.Second)
}

// listeners returns the accounts that have heard a line, once for each line.
func (r *rig) listeners(players ...*Player) (accounts []string) {
	for _, p := range players {
		for range worlddtest.Heard(p, r.Line) {
			accounts = append(accounts, p.Account)
		}
	}
	return accounts
}

// history returns the lines on all the pages of a search, as in "A>B:hi".
func (r *rig) history(p *Player, search chat.Search) (lines []string) {
	r.t.Helper()
	for {
		page, err := worlddtest.Ask(p, r.History, search)
		r.expect(err, nil)
		for _, line := range page.Lines {
			lines = append(lines, line.From+">"+line.To+":"+line.Text)
		}
		if page.Next == 0 {
			return lines
		}
		search.Before = page.Next
	}
}

const zones = `
name = "test"
zones.town = {min = [0, 0], max = [200, 200], spawn = [10, 10]}
zones.crypt = {instance = true, min = [0, 0], max = [200, 200]}
`

type (
	Tx     = worldd.Tx
	Player = worlddtest.Player
	none   = struct{}
)

func (r *rig) do(op worldd.Op) {
	r.t.Helper()
	r.Do(func(tx *Tx) { tx.Do(op) })
}

func (r *rig) expect(got, want any) {
	r.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		r.t.Fatalf("got %v, want %v", got, want)
	}
}

// call runs a command as a player, and checks the code of its refusal.
func call[A any](r *rig, p *Player, command worldd.Command[A, none], args A, code string) {
	r.t.Helper()
	if _, err := worlddtest.Call(p, command, args); worlddtest.Code(err) != code {
		r.t.Fatalf("%s %+v: got %v (%s), want %q", command.Name(), args, err, worlddtest.Code(err), code)
	}
}

// serve runs a command as a service, and checks the code of its refusal.
func serve[A any](r *rig, account string, command worldd.Command[A, none], args A, code string) {
	r.t.Helper()
	if _, err := worlddtest.CallAs(r.World, account, command, args); worlddtest.Code(err) != code {
		r.t.Fatalf("%s %+v: got %v (%s), want %q", command.Name(), args, err, worlddtest.Code(err), code)
	}
}

// rows counts the rows of tables.
func (r *rig) rows(tables ...string) (counts []int) {
	for _, table := range tables {
		counts = append(counts, len(r.stored(table)))
	}
	return counts
}

// stored returns the first 1,000 rows of a table, each with its key and its owner.
func (r *rig) stored(table string) (rows []string) {
	r.Do(func(tx *Tx) {
		page, err := (*sim.Invocation)(tx).Txn().Query(world.RowQuery{Table: table, Limit: 1000})
		r.expect(err, nil)
		rows = nil
		for _, row := range page.Rows {
			rows = append(rows, fmt.Sprint(row.Key, " ", row.Owner, " ", row.Value))
		}
	})
	return rows
}
