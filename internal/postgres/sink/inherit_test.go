package sink_test

import (
	"fmt"
	"testing"

	"github.com/worlddb/worldd/internal/postgres/sink"
	"github.com/worlddb/worldd/internal/postgres/vault"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/world"
)

// restore replaces the node with a disk's world restored to a seq. The database then refuses the node.
func (r *rig) restore(from *simdisk.Disk, seq uint64) {
	r.t.Helper()
	must(r.t, r.Close())
	into := fmt.Sprint("/restored", r.keys)
	fetch := func(sleepers []*world.Sleeper) error {
		return vault.Vault{DB: r.config.Postgres}.Fetch(r.t.Context(), sleepers)
	}
	_, err := recovery.Recover(
		recovery.Options{Dir: r.config.Dir, FS: from, Vault: fetch},
		recovery.Request{Into: into, UntilSeq: &seq},
	)
	must(r.t, err)
	r.Node = nil
	r.disk = from
	r.config.Dir = into
	r.start(true)
	r.AwaitSink(is(sink.StateRefused))
}

// historyUpTo returns the history rows up to a seq. It leaves out what the deletion of an account erases.
func (r *rig) historyUpTo(seq uint64) string {
	return r.SQL(fmt.Sprintf(`SELECT t::text FROM worldd.ledger t WHERE seq <= %d UNION ALL
		SELECT (to_jsonb(t) - '{meta,value,old_value}'::text[])::text FROM worldd.row_history t WHERE seq <= %[1]d UNION ALL
		SELECT (to_jsonb(t) - 'attrs')::text FROM worldd.item_history t WHERE seq <= %[1]d ORDER BY 1`, seq))
}

// takeOver takes the database over. It checks that SQL then has the given history up to where the journal begins, the
// journal's history after that, and the given gaps.
func (r *rig) takeOver(history string, gaps ...sink.Gap) {
	r.t.Helper()
	must(r.t, r.RebuildSink(r.t.Context(), sink.RebuildOptions{TakeOver: true}))
	oldest := r.History().Oldest().Seq
	r.check(oldest)
	if r.historyUpTo(oldest) != history {
		r.t.Fatalf("the history up to seq %d is\n%s\nand not\n%s", oldest, r.historyUpTo(oldest), history)
	} else if got := r.Sink.Status().Gaps; fmt.Sprint(got) != fmt.Sprint(gaps) {
		r.t.Fatalf("the gaps are %v, and not %v", got, gaps)
	}
	r.Expect(
		`SELECT count(*) FROM worldd.gap_balances LEFT JOIN worldd.gaps ON gap = first_seq AND first_seq <= last_seq
			WHERE first_seq IS NULL`,
		"0",
	)
	r.Expect(
		"SELECT sum(minted), sum(burned) FROM worldd.flows",
		r.SQL(`SELECT sum(amount) FILTER (WHERE from_account IS NULL),
			coalesce(sum(amount) FILTER (WHERE to_account IS NULL), 0) FROM worldd.ledger`),
	)
}

func TestATakeOverKeepsTheHistoryBeforeARestore(t *testing.T) {
	r := newRig(t)
	r.start(true)
	r.do(`{"op":"create_account","account":"spared"}`)
	for round := range 3 { // each round restores the world of the round before
		r.play(200)
		point := r.AwaitSQL().Seq
		past := r.historyUpTo(point)
		r.play(50)
		r.start(true) // the database goes on into an epoch that the restored world never had
		r.do(`{"op":"delete_account","account":"spared"},{"op":"create_account","account":"unborn"},
			{"op":"mint","to":"unborn","currency":"gold","amount":9}`)
		r.AwaitSQL()
		r.restore(r.disk, point)
		r.play(20 * round)
		r.takeOver(past)
		r.takeOver(past)
		r.Expect(
			"SELECT account, created_at IS NULL, deleted_at IS NULL FROM worldd.accounts WHERE account IN ('spared', 'unborn')",
			"spared|f|t",
		)
		r.Expect(
			"SELECT count(*), count(DISTINCT timeline) FROM worldd.abandoned_ledger WHERE to_account = 'unborn'",
			fmt.Sprint(round+1, "|", round+1),
		)
	}
}

func TestATakeOverNamesWhatTheDatabaseNeverGot(t *testing.T) {
	r := newRig(t)
	r.start(true)
	r.play(200)
	reached := r.AwaitSQL().Seq
	past := r.historyUpTo(reached)
	r.start(false)
	for range 5 {
		r.do(`{"op":"create_account","account":"a","if_missing":true},{"op":"mint","to":"a","currency":"gold","amount":1}`)
	}
	point := r.Seq()
	r.config.Postgres = nodetest.Connect(t, r.URL())
	r.restore(r.disk, point)
	r.takeOver(past, sink.Gap{First: reached + 1, Last: point})
}

func TestATakeOverKeepsNothingOfACopyThatWentItsOwnWay(t *testing.T) {
	const pay = `{"op":"create_account","account":"a","if_missing":true},
		{"op":"mint","to":"a","currency":"gold","amount":%d}`
	r := newRig(t)
	r.start(true)
	r.do(pay, 1)
	parted := r.AwaitSQL().Seq
	copied := r.disk.Crash(nil)
	past := r.historyUpTo(parted)
	for range 10 {
		r.do(pay, 2)
	}
	r.AwaitSQL()
	must(t, r.Close())
	r.Node = nil
	r.disk = copied
	r.start(true)
	r.do(pay, 3)
	point := r.Seq()
	r.restore(r.disk, point)
	r.takeOver(past, sink.Gap{First: parted + 1, Last: point})
}

func TestATakeOverEndsSessionsAtTheRestorePoint(t *testing.T) {
	r := newTown(t)
	r.start(true)
	r.do(`{"op":"create_account","account":"a"},{"op":"create_account","account":"b"}`)
	if refusal := r.logIn("a", 1); refusal != nil {
		t.Fatal(refusal)
	}
	r.do(`{"op":"mint","to":"a","currency":"gold","amount":1}`)
	point := r.AwaitSQL().Seq
	past := r.historyUpTo(point)
	r.do(`{"op":"leave","account":"a"}`)
	if refusal := r.logIn("b", 2); refusal != nil {
		t.Fatal(refusal)
	}
	r.AwaitSQL()
	r.restore(r.disk, point)
	r.takeOver(past)
	r.Expect("SELECT account, ended_at = (SELECT at FROM worldd.ledger) FROM worldd.sessions", "a|t")
}
