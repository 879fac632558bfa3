// Package kittest has the checks that the tests of the kit's modules share. It is public so that a module that is
// copied out of the kit can take its tests along.
package kittest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/worlddtest"
)

// Rig is a world under test. A module's tests embed it in a struct of their own. A check that fails ends the test.
type Rig struct {
	*worlddtest.World
	T testing.TB
}

// Rigged is a [Rig], or a struct that embeds one.
type Rigged interface{ rig() *Rig }

func (r *Rig) rig() *Rig { return r }

// Expect checks that two values print the same.
func (r *Rig) Expect(got, want any) {
	r.T.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		r.T.Fatalf("got %v, want %v", got, want)
	}
}

// ExpectGoods checks a holder's money and items, which want lists by name, as in "gold:100 ore:1".
func (r *Rig) ExpectGoods(holder, want string) {
	r.T.Helper()
	var all map[string]int64
	r.Do(func(tx *worldd.Tx) {
		all = tx.Balances(holder)
		for _, item := range tx.Items(holder) {
			all[item.Kind] += item.Quantity
		}
	})
	r.Expect(all, "map["+want+"]")
}

// Apply runs ops in one transaction, and returns the result of the last.
func (r *Rig) Apply(ops ...worldd.Op) (last worldd.Result) {
	r.T.Helper()
	r.Do(func(tx *worldd.Tx) {
		for _, op := range ops {
			last = tx.Do(op)
		}
	})
	return last
}

// JoinNamed joins a player, whose display name is its account's id in capitals.
func (r *Rig) JoinNamed(account string) *worlddtest.Player {
	r.T.Helper()
	p := r.Join(account)
	r.Apply(worldd.ClaimName{Account: account, Name: strings.ToUpper(account)})
	return p
}

// Stored returns the first 1,000 rows of any table, each as its key, its owner and its JSON.
func (r *Rig) Stored(table string) (rows []string) {
	r.T.Helper()
	r.Do(func(tx *worldd.Tx) {
		page, err := (*sim.Invocation)(tx).Txn().Query(world.RowQuery{Table: table, Limit: 1000})
		r.Expect(err, nil)
		rows = nil
		for _, row := range page.Rows {
			rows = append(rows, fmt.Sprint(row.Key, " ", row.Owner, " ", row.Value))
		}
	})
	return rows
}

// CountStored returns the number of [Rig.Stored] rows of each table.
func (r *Rig) CountStored(tables ...string) (counts []int) {
	r.T.Helper()
	for _, table := range tables {
		counts = append(counts, len(r.Stored(table)))
	}
	return counts
}

// Call runs a command as a player. It checks the code of the refusal, which is "" for a success, and that a refused
// command changes nothing.
func Call[A, R any](r Rigged, p *worlddtest.Player, command worldd.Command[A, R], args A, code string) R {
	r.rig().T.Helper()
	return check(r.rig(), command, args, code, func() (R, error) { return worlddtest.Call(p, command, args) })
}

// CallAs is like [Call], for a service that calls for an account.
func CallAs[A, R any](r Rigged, account string, command worldd.Command[A, R], args A, code string) R {
	r.rig().T.Helper()
	run := func() (R, error) { return worlddtest.CallAs(r.rig().World, account, command, args) }
	return check(r.rig(), command, args, code, run)
}

func check[A, R any](r *Rig, command worldd.Command[A, R], args A, code string, run func() (R, error)) R {
	r.T.Helper()
	before := ""
	if code != "" {
		before = r.Hash()
	}
	result, err := run()
	if worlddtest.Code(err) != code {
		r.T.Fatalf("%s %+v: got %v (%s), want %q", command.Name(), args, err, worlddtest.Code(err), code)
	}
	if err != nil && r.Hash() != before {
		r.T.Fatalf("%s %+v was refused as %s, and yet changed the world", command.Name(), args, code)
	}
	return result
}

// Describe returns a refusal's code and message, as in "dead: you are dead", or "" if err is nil.
func Describe(err error) string {
	if err == nil {
		return ""
	}
	return worlddtest.Code(err) + ": " + err.Error()
}

// StartError starts a world, and returns why that failed, or "".
func StartError(t testing.TB, game *worldd.Game) (message string) {
	defer func() {
		switch stop := recover().(type) {
		case nil:
		case complaint:
			message = string(stop)
		default:
			panic(stop)
		}
	}()
	worlddtest.New(complainer{t}, game)
	return ""
}

// complainer is a TB that ends a call, and not the test, with its first complaint.
type complainer struct{ testing.TB }

type complaint string

func (complainer) Fatalf(format string, args ...any) { panic(complaint(fmt.Sprintf(format, args...))) }
