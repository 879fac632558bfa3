package friends_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/kit/friends"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/worlddtest"
)

type rig struct {
	*worlddtest.World
	*friends.Friends
	t     *testing.T
	rules *rules.Rules
	// befriended counts each account's deeds.
	befriended worldd.Table[struct{ Count int64 }]
}

func newRig(t *testing.T, settings string) *rig {
	t.Parallel()
	g := worldd.NewGame(zones + "[game.friends]\n" + settings)
	r := &rig{t: t, Friends: friends.Add(g), rules: rules.Of(g)}
	r.befriended = worldd.NewTable[struct{ Count int64 }](g, "befriended")
	r.rules.OnDeed(func(tx *Tx, account string, deed rules.Deed) error {
		if deed.Verb == "befriend" {
			deeds, _ := r.befriended.Get(tx, account)
			deeds.Count += deed.Count
			r.befriended.Put(tx, account, deeds)
		}
		return nil
	})
	r.World = worlddtest.New(t, g)
	return r
}

// join gives a player its account's id, in capitals, as a name.
func (r *rig) join(account string) *Player {
	p := r.Join(account)
	r.do(worldd.ClaimName{Account: account, Name: strings.ToUpper(account)})
	return p
}

func who(p *Player) friends.Who { return friends.Who{Name: p.Account} }

func (r *rig) befriend(a, b *Player) {
	r.t.Helper()
	call(r, a, r.Request, who(b), "")
	call(r, b, r.Accept, who(a), "")
	worlddtest.Heard(a, r.News)
	worlddtest.Heard(b, r.News)
}

// sees checks a player's view, as in "B:friend:true C:sent:false". It also checks that the view gives no account away.
func (r *rig) sees(p *Player, want string) {
	r.t.Helper()
	rows, err := worlddtest.Rows(p, r.List, none{})
	r.expect(err, nil)
	var lines []string
	for _, row := range rows {
		r.expect(row.Key+row.Owner+row.Value.Player, "")
		lines = append(lines, fmt.Sprint(row.Value.Name, ":", row.Value.State, ":", row.Value.Online))
	}
	r.expect(strings.Join(lines, " "), want)
}

func (r *rig) hears(p *Player, want string) {
	r.t.Helper()
	r.expect(worlddtest.Heard(p, r.News), "["+want+"]")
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
