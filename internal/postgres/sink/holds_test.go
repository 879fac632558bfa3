package sink_test

import (
	"fmt"
	"testing"

	"github.com/worlddb/worldd/internal/postgres/sink"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/world"
)

// randomHoldOp returns an op on one of an account's holds. None of them expires during a test.
func (r *rig) randomHoldOp(account, to string) string {
	hold := fmt.Sprintf(`"hold":"h%d","from":%q`, r.rng.IntN(2), account+oneOf(r.rng, "", "/bag"))
	begin := fmt.Sprintf(`"op":"hold",%s,"expires_in":%d`, hold, world.MaxHoldSeconds)
	return oneOf(r.rng,
		fmt.Sprintf(`{%s,"currency":"gold","amount":%d}`, begin, 1+r.rng.IntN(20)),
		fmt.Sprintf(`{%s,"kind":"potion","quantity":%d}`, begin, 1+r.rng.IntN(25)),
		fmt.Sprintf(`{"op":"capture",%s,"to":%q%s}`, hold, to, oneOf(r.rng, "", `,"amount":1`)),
		fmt.Sprintf(`{"op":"release",%s}`, hold),
	)
}

const holdsSQL = `SELECT account, name, container, from_container, currency, amount, kind, quantity
	FROM worldd.holds ORDER BY account, name`

// makeHolds gives the account a two holds, one of which has two stacks. It also has a container named "hold".
func (r *rig) makeHolds() (rows []string) {
	r.do(`{"op":"create_account","account":"a"},{"op":"create_account","account":"b"},
		{"op":"create_container","holder":"a/hold"},{"op":"mint","to":"a","currency":"gold","amount":100},
		{"op":"create_item","to":"a/hold","kind":"potion","quantity":40,"attrs":{"brewer":"a"}}`)
	r.do(`{"op":"hold","hold":"bid","from":"a","currency":"gold","amount":30,"expires_in":9000},
		{"op":"hold","hold":"lot","from":"a/hold","kind":"potion","quantity":25,"expires_in":8000}],"meta":["order"`)
	return []string{"a|bid|hold/bid||gold|30|NULL|NULL", "a|lot|hold/lot|hold|NULL|NULL|potion|25"}
}

func TestAHoldIsInSQLUntilItEnds(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.start(true)
	rows := r.makeHolds()
	r.check(0)
	r.Expect(holdsSQL, rows...)

	// Within one chunk, a hold ends and its name is used again, and another begins and ends.
	r.do(`{"op":"capture","hold":"bid","from":"a","to":"b","amount":10},{"op":"release","hold":"lot","from":"a"},
		{"op":"hold","hold":"bid","from":"a/hold","kind":"potion","quantity":1,"expires_in":7000},
		{"op":"hold","hold":"brief","from":"b","currency":"gold","amount":2,"expires_in":9},
		{"op":"release","hold":"brief","from":"b"}`)
	r.check(0)
	r.Expect(holdsSQL, "a|bid|hold/bid|hold|NULL|NULL|potion|1")
	r.Expect(`SELECT from_account, from_container, to_account, to_container, amount FROM worldd.ledger
		WHERE from_account = 'a' ORDER BY seq`, "a||a|hold/bid|30", "a|hold/bid|b||10", "a|hold/bid|a||20")
	r.Expect(`SELECT action, from_container, to_container, quantity FROM worldd.item_history
		WHERE 'hold/lot' IN (from_container, to_container) ORDER BY seq`,
		"move|hold|hold/lot|20", "split|hold|hold/lot|5", "move|hold/lot|hold|20", "merge|hold/lot|hold|5")

	r.do(`{"op":"hold","hold":"late","from":"b","currency":"gold","amount":3,"expires_in":1}`)
	must(t, harness.Await("the expiry", func() bool { return len(r.holds()) == 1 }))
	r.check(0)
	r.Expect("SELECT reason, tx_key, to_account, amount FROM worldd.ledger WHERE from_container = 'hold/late'",
		"hold|NULL|b|3")
}

func TestALoadOfTheStateHasTheHoldsOfSleepers(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.forget()
	r.start(false)
	rows := r.makeHolds()
	r.MustHibernate("a")
	for range 200 {
		r.do(`{"op":"mint","to":"b","currency":"gold","amount":1}`)
	}
	r.MustCheckpoint()
	r.start(true)
	if gaps := r.AwaitSQL().Gaps; len(gaps) != 1 {
		t.Fatalf("the gaps are %v, so the state was not loaded", gaps)
	}
	r.Expect(holdsSQL, rows...)

	for _, options := range []sink.RebuildOptions{{}, {DiscardHistory: true}} {
		r.SQL("UPDATE worldd.hold_rows SET name = 'wrong' WHERE name = 'bid'")
		must(t, r.RebuildSink(t.Context(), options))
		r.check(r.History().Oldest().Seq)
		r.Expect(holdsSQL, rows...)
	}
}

func TestATakeOverBringsBackTheHoldsOfTheRestorePoint(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.start(true)
	rows := r.makeHolds()
	point := r.Seq()
	r.do(`{"op":"capture","hold":"bid","from":"a","to":"b"},
		{"op":"hold","hold":"later","from":"b","currency":"gold","amount":2,"expires_in":9000}`)
	r.AwaitSQL()
	r.restore(r.disk, point)
	must(t, r.RebuildSink(t.Context(), sink.RebuildOptions{TakeOver: true}))
	r.check(point)
	r.Expect(holdsSQL, rows...)
	r.Expect("SELECT to_container FROM worldd.abandoned_ledger ORDER BY seq", "", "hold/later")
}

func TestErasureTakesAnAccountsHolds(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.start(true)
	r.makeHolds()
	r.do(`{"op":"capture","hold":"bid","from":"a","to":"b"}],"meta":["address"`)
	r.check(0)
	const traces = `SELECT (SELECT count(*) FROM worldd.hold_rows), (SELECT count(*) FROM worldd.tx_meta),
		(SELECT count(*) > 0 FROM worldd.item_history WHERE attrs IS NOT NULL)`
	r.Expect(traces, "1|2|t")

	r.do(`{"op":"delete_account","account":"a"}`)
	r.check(0)
	r.Expect(traces, "0|0|f")
	must(t, r.RebuildSink(t.Context(), sink.RebuildOptions{}))
	r.check(0)
	r.Expect(traces, "0|0|f")
}
