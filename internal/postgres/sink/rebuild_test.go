package sink_test

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/internal/postgres/sink"
	"github.com/worlddb/worldd/internal/testing/pgtest"
	"github.com/worlddb/worldd/journal"
)

func TestARebuildKeepsTheHistoryThatOnlySQLHas(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.forget()
	r.start(true)
	r.play(400)
	r.AwaitSQL()
	r.MustCheckpoint()
	r.play(100)
	r.AwaitSQL()
	oldest := r.History().Oldest().Seq
	r.Expect(fmt.Sprint("SELECT count(*) > 0 FROM worldd.ledger WHERE seq <= ", oldest), "t")
	const all = `SELECT t::text FROM worldd.accounts t UNION ALL SELECT t::text FROM worldd.flows t
		UNION ALL SELECT t::text FROM worldd.ledger t UNION ALL SELECT t::text FROM worldd.item_history t
		UNION ALL SELECT t::text FROM worldd.row_history t ORDER BY 1`
	before := r.SQL(all)

	// What the journal still has, and the state, are mended.
	r.SQL(
		fmt.Sprint(
			"DELETE FROM worldd.balances; DELETE FROM worldd.flows; DELETE FROM worldd.item_history_rows WHERE seq > ",
			oldest,
		),
	)
	r.SQL(fmt.Sprint("DELETE FROM worldd.rows; DELETE FROM worldd.row_history_rows WHERE seq % 2 = 0 AND seq > ", oldest))
	must(t, r.RebuildSink(t.Context(), sink.RebuildOptions{}))
	r.check(oldest)
	r.Expect(all, before)
	if gaps := r.Sink.Status().Gaps; len(gaps) > 0 {
		t.Fatalf("the gaps are %v", gaps)
	}

	must(t, r.RebuildSink(t.Context(), sink.RebuildOptions{DiscardHistory: true}))
	r.check(oldest)
	r.Expect(fmt.Sprint("SELECT count(*) FROM worldd.ledger WHERE seq <= ", oldest), "0")
}

func TestARebuildFillsAGapThatTheLeadersHistoryHas(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.forget()
	r.start(false)
	r.play(200)
	r.MustCheckpoint()
	oldest := r.History().Oldest().Seq
	r.play(200)
	must(t, r.Close())
	longer := r.disk.Crash(nil)

	// A node with less history loads the tables first, as a leader that was once sent a checkpoint does.
	r.Node = nil
	r.start(false)
	r.MustCheckpoint()
	r.start(true)
	if gaps := r.AwaitSQL().Gaps; len(gaps) != 1 || gaps[0].Last <= oldest {
		t.Fatalf("the gaps are %v, and the longer history begins at %d", gaps, oldest)
	}
	must(t, r.Close())

	r.Node = nil
	r.disk = longer
	r.config.History = journal.Retention{}
	r.start(true)
	must(t, r.RebuildSink(t.Context(), sink.RebuildOptions{TakeOver: true}))
	r.check(oldest)
	r.Expect("SELECT first_seq, last_seq FROM worldd.gaps", fmt.Sprint("1|", oldest))
}

// The sink has read its cursor, and has yet to report it, when the rebuild moves that cursor.
func TestTheStatusDoesNotShowARebuildAsDoneBeforeItIs(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.start(true)
	r.play(50)
	r.check(0)
	for _, options := range []sink.RebuildOptions{{}, {DiscardHistory: true}} {
		r.start(false)
		r.SQL("DELETE FROM worldd.ledger_rows")
		held := make(chan struct{})
		rebuilt := make(chan struct{})
		hold := sync.OnceFunc(func() {
			r.proxy.SetFates(nil)
			close(held)
			select {
			case <-rebuilt:
			case <-t.Context().Done():
			}
		})
		r.proxy.SetFates(func(request []byte) pgtest.Fate {
			if strings.Contains(string(request), "obj_description") { // the sink reads its views just before it reports
				hold()
			}
			return pgtest.Pass
		})
		r.start(true)
		<-held
		must(t, r.RebuildSink(t.Context(), options))
		close(rebuilt)
		r.check(0)
	}
}

func TestATakeOverOfAnotherWorldsDatabaseSetsItsHistoryAside(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.start(true)
	r.do(`{"op":"create_account","account":"a"},{"op":"mint","to":"a","currency":"gold","amount":7}],"meta":["theirs"`)
	r.AwaitSQL()
	r.config.Dir = "/another"
	r.config.Starter.Name = "another"
	r.start(true)
	r.do(`{"op":"create_account","account":"b"},{"op":"mint","to":"b","currency":"gold","amount":1}`)
	if err := r.RebuildSink(t.Context(), sink.RebuildOptions{DiscardHistory: true}); !errors.Is(err, host.ErrRefused) {
		t.Fatalf("without --take-over: %v", err)
	}
	must(t, r.RebuildSink(t.Context(), sink.RebuildOptions{TakeOver: true}))
	r.check(0)
	r.AwaitAlarmState("sink_refused", false)
	r.Expect(
		`SELECT to_account, amount, meta
			FROM worldd.abandoned_ledger JOIN worldd.abandoned_tx_meta USING (take_over, tx_seq)`,
		`a|7|["theirs"]`,
	)

	// Erasure reaches what has been set aside.
	r.do(`{"op":"create_account","account":"a"},{"op":"delete_account","account":"a"}`)
	r.AwaitSQL()
	r.Expect("SELECT count(*) FROM worldd.abandoned_tx_meta", "0")
}

func TestMetaIsStoredOnceAndEachRowShowsIt(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.start(true)
	const items = 20_000
	var meta strings.Builder
	for meta.Len() < 16_000 {
		meta.WriteString(strconv.FormatUint(r.rng.Uint64(), 36)) // Postgres cannot compress it
	}
	ops := strings.Repeat(`,{"op":"create_item","to":"a","kind":"sword","quantity":250}`, items/250)
	r.do(
		`{"op":"create_account","account":"a"},{"op":"mint","to":"a","currency":"gold","amount":1}%s],"meta":[%q`,
		ops,
		meta.String(),
	)
	r.AwaitSQL()
	size := r.SQL(
		"SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relkind = 'r' AND relnamespace = 'worldd'::regnamespace",
	)
	t.Logf("the schema takes %s bytes", size)
	r.Expect("SELECT "+size+" < 20e6", "t")
	r.Expect("SELECT count(*) FROM worldd.item_history WHERE meta IS NOT NULL", fmt.Sprint(items))
	r.Expect(
		"SELECT meta ->> 0 FROM worldd.ledger UNION ALL SELECT meta ->> 0 FROM worldd.provenance(7)",
		meta.String(),
		meta.String(),
	)
}

func TestTheSinkCatchesUpAndRebuildsFromHistoryFiles(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.forget()
	r.Crash()
	r.start(true)
	r.play(400)
	r.MustCheckpoint()
	if history := r.History(); history.OldestInJournal().Seq == 0 || history.Oldest().Seq > 0 {
		t.Fatalf("the journal begins at seq %d, and the history at %d", history.OldestInJournal().Seq, history.Oldest().Seq)
	}
	r.config.History = journal.Retention{}
	r.start(true)
	must(t, r.Start())
	r.check(0)
	must(t, r.RebuildSink(t.Context(), sink.RebuildOptions{}))
	r.check(0)
	r.Expect("SELECT count(*) FROM worldd.gaps", "0")
}
