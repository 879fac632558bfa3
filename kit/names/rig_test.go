package names_test

import (
	"fmt"
	"testing"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/kit/names"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/worlddtest"
)

type rig struct {
	*worlddtest.World
	*names.Names
	t *testing.T
}

// newRig starts a world whose table "renames" gets a row for each deed.
func newRig(t *testing.T, settings string) *rig {
	t.Parallel()
	g := worldd.NewGame(zones + "[game.names]\n" + settings)
	r := &rig{t: t, Names: names.Add(g)}
	renames := worldd.NewTable[struct{ Name string }](g, "renames")
	rules.Of(g).OnDeed(func(tx *Tx, account string, deed rules.Deed) error {
		renames.Put(tx, fmt.Sprint(renames.Count(tx), deed.Verb), struct{ Name string }{tx.Name(account)})
		return nil
	})
	r.World = worlddtest.New(t, g)
	return r
}

func (r *rig) choose(p *Player, name, code string) {
	r.t.Helper()
	call(r, p, r.Choose, names.Choice{Name: name}, code)
}

// claim makes an account with a name of which the module has no record.
func (r *rig) claim(account, name string) {
	r.do(worldd.CreateAccount{Account: account, IfMissing: true})
	r.do(worldd.ClaimName{Account: account, Name: name})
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
