package sink_test

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/postgres/sink"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/pgtest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/internal/testing/torture"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/request"
)

func is(state sink.State) func(sink.Status) bool {
	return func(s sink.Status) bool { return s.State == state }
}

func TestSQLFollowsRandomPlayAndARebuildGivesTheSame(t *testing.T) {
	r := newRig(t)
	r.start(true)
	for range 10 {
		r.play(100)
		r.check(0)
	}
	r.Expect(
		"SELECT DISTINCT action FROM worldd.item_history ORDER BY 1",
		"create",
		"destroy",
		"merge",
		"move",
		"split",
		"top_up",
		"update",
	)
	r.Expect(`SELECT (SELECT count(*) > 0 FROM worldd.ledger WHERE from_container LIKE 'hold/%'),
		(SELECT count(*) > 0 FROM worldd.item_history WHERE from_container LIKE 'hold/%')`, "t|t")
	r.Expect("SELECT count(*) > 0, count(*) = count(created_at) FROM worldd.accounts WHERE deleted_at IS NOT NULL", "t|t")
	const all = `SELECT t::text FROM worldd.accounts t UNION ALL SELECT t::text FROM worldd.flows t
		UNION ALL SELECT t::text FROM worldd.ledger t UNION ALL SELECT t::text FROM worldd.item_history t
		UNION ALL SELECT t::text FROM worldd.row_history t ORDER BY 1`
	before := r.SQL(all)
	must(t, r.RebuildSink(t.Context(), sink.RebuildOptions{}))
	r.check(0)
	r.Expect(all, before)

	r.SQL("DROP SCHEMA worldd CASCADE")
	r.play(10)
	r.do(`{"op":"create_account","account":"after"}`)
	r.check(0)
}

// TestEachEventIsInSQLOnce breaks the connection at each step of a chunk, and of a load from a checkpoint.
func TestEachEventIsInSQLOnce(t *testing.T) {
	const everyTable = `{"op":"create_account","account":"n%[1]d"},
		{"op":"mint","to":"n%[1]d","currency":"gold","amount":5},
		{"op":"claim_name","account":"a","name":"a%[1]d"},
		{"op":"transfer","from":"n%[1]d","to":"a","currency":"gold","amount":5},
		{"op":"burn","from":"a","currency":"gold","amount":99,"up_to":true},
		{"op":"mint","to":"a/bag","currency":"gold","amount":1},
		{"op":"create_item","to":"a","kind":"potion"},
		{"op":"hold","hold":"h%[1]d","from":"a/bag","currency":"gold","amount":1,"expires_in":9000},
		{"op":"put_row","table":"scores","key":"r%[1]d","owner":"a","value":{"points":%[1]d}},
		{"op":"put_doc","account":"a","name":"d","value":%[1]d}`
	for _, work := range []string{"chunk", "load"} {
		for _, fault := range []string{"lost request", "lost reply", "kill"} {
			t.Run(work+", "+fault, func(t *testing.T) {
				t.Parallel()
				r := newRig(t)
				r.forget()
				r.start(false)
				r.do(`{"op":"create_account","account":"a"},{"op":"create_container","holder":"a/bag"}`)
				if work == "load" {
					r.play(120)
					r.MustCheckpoint()
				}
				r.start(true)
				r.AwaitSQL()
				for step := 1; ; step++ {
					r.start(false)
					r.do(everyTable, step)
					if work == "load" {
						r.SQL("DELETE FROM worldd.sink")
					}
					var struck atomic.Bool
					writes := 0
					r.proxy.SetFates(func(request []byte) pgtest.Fate {
						// Only a transaction can be half done, so the steps begin with the first.
						if writes > 0 || strings.Contains(string(request), "BEGIN") {
							writes++
						}
						if writes != step {
							return pgtest.Pass
						}
						struck.Store(true)
						if fault == "lost request" {
							return pgtest.LoseRequest
						}
						return pgtest.LoseReply
					})
					r.start(true)
					r.AwaitSink(func(s sink.Status) bool { return struck.Load() || s.State == sink.StateRunning && s.Seq == r.Seq() })
					r.proxy.SetFates(nil)
					if fault == "kill" {
						r.start(true)
					}
					r.check(r.History().Oldest().Seq)
					if !struck.Load() {
						t.Logf("%d steps", step-1)
						if step < 10 {
							t.Fatal("the faults came too early")
						}
						return
					}
					if work == "load" && !torture.On() {
						step += 3
					}
				}
			})
		}
	}
}

func TestTwoSinksThatBothLeadWriteEachEventOnce(t *testing.T) {
	r := newRig(t)
	r.start(true)
	rival := sink.New(nodetest.Connect(t, r.URL()), r.SinkSource(), r.Committed, discard)
	done := make(chan bool)
	t.Cleanup(func() { <-done })
	go func() {
		rival.Run(t.Context())
		close(done)
	}()
	for range 10 {
		r.play(40)
		r.check(0)
	}
}

func TestPlayGoesOnWhilePostgresIsDownOrHangs(t *testing.T) {
	r := newRig(t)
	r.forget()
	r.Crash()
	r.start(true)
	pay := func() {
		for range 100 {
			r.do(`{"op":"create_account","account":"a","if_missing":true},{"op":"mint","to":"a","currency":"gold","amount":1}`)
		}
		r.MustCheckpoint() // retention would prune now, but waits for the sink
	}
	pay()
	if status := r.AwaitSink(is(sink.StateFailing)); status.Known || !strings.Contains(status.Error, "failed to connect") {
		t.Fatalf("%+v", status)
	}
	must(t, r.Start())
	r.check(0)

	r.proxy.SetFates(func([]byte) pgtest.Fate { return pgtest.Hang })
	pay()
	if status := r.Sink.Status(); status.LagEvents != 100 || status.LagSeconds <= 0 {
		t.Fatalf("%+v", status)
	}
	r.proxy.SetFates(nil)
	r.start(true)
	if status := r.AwaitSQL(); len(status.Gaps) > 0 {
		t.Fatalf("%+v", status)
	}
	r.Expect("SELECT count(*), sum(amount) FROM worldd.ledger", "200|200")
	r.MustCheckpoint()
	if r.History().Oldest().Seq == 0 {
		t.Fatal("retention still waits")
	}
}

func TestASinkBehindAGapStartsFromACheckpointAndSaysWhatItLacks(t *testing.T) {
	r := newRig(t)
	r.forget()
	r.start(false)
	r.play(400)
	r.MustCheckpoint()
	r.play(100)

	// Turned on late.
	oldest := r.History().Oldest().Seq
	r.start(true)
	r.AwaitSleepersInVault()
	r.check(oldest)
	r.Expect("SELECT first_seq, last_seq FROM worldd.gaps", fmt.Sprint("1|", oldest))
	r.do(`{"op":"create_account","account":"known"},{"op":"create_account","account":"lapsed"},
		{"op":"mint","to":"lapsed","currency":"gold","amount":9}`)
	r.MustHibernate("lapsed")
	reached := r.AwaitSQL().Seq
	rows := r.SQL("SELECT count(*) FROM worldd.ledger")

	// A nearly full disk stops retention from waiting.
	r.proxy.SetFates(func([]byte) pgtest.Fate { return pgtest.LoseRequest })
	r.disk.SetUsed(95)
	r.do(`{"op":"delete_account","account":"known"}`)
	r.AwaitSink(is(sink.StateFailing))
	for i := range 200 {
		r.do(`{"op":"create_account","account":"m%d"},{"op":"mint","to":"m%[1]d","currency":"gold","amount":1}`, i)
	}
	r.MustCheckpoint()
	r.proxy.SetFates(nil)
	second := r.History().Oldest().Seq
	r.check(second)
	wantGaps := []sink.Gap{{First: 1, Last: oldest}, {First: reached + 1, Last: second}}
	if gaps := r.Sink.Status().Gaps; fmt.Sprint(gaps) != fmt.Sprint(wantGaps) {
		t.Fatalf("gaps %v; the sink had reached %d, and history began at %d, then %d", gaps, reached, oldest, second)
	}
	r.Expect(fmt.Sprint("SELECT count(*) FROM worldd.ledger WHERE seq <= ", second), rows)
	r.Expect(
		`SELECT account, created_at IS NULL, deleted_at IS NULL FROM worldd.accounts
			WHERE account IN ('known', 'm0') ORDER BY 1`,
		"known|f|f",
		"m0|t|t",
	)

	kept := r.historyUpTo(second)
	must(t, r.RebuildSink(t.Context(), sink.RebuildOptions{}))
	r.check(second)
	r.Expect(
		"SELECT first_seq, last_seq FROM worldd.gaps ORDER BY 1",
		fmt.Sprint("1|", oldest),
		fmt.Sprint(reached+1, "|", second),
	)
	if got := r.historyUpTo(second); got != kept {
		t.Fatalf("a rebuild has changed the history between the gaps to\n%s", got)
	}

	must(t, r.RebuildSink(t.Context(), sink.RebuildOptions{DiscardHistory: true}))
	r.check(second)
	r.Expect("SELECT first_seq, last_seq FROM worldd.gaps", fmt.Sprint("1|", second))
}

func (r *rig) expectRefusal(parts ...string) {
	r.t.Helper()
	const tables = `SELECT t::text FROM worldd.sink t UNION ALL SELECT t::text FROM worldd.balances t
		UNION ALL SELECT count(*)::text FROM worldd_vault.blobs`
	before := r.SQL(tables)
	r.start(true)
	status := r.AwaitSink(is(sink.StateRefused))
	for _, part := range append(parts, "worldctl sink rebuild --take-over") {
		if !strings.Contains(status.Error, part) {
			r.t.Fatalf("%q lacks %q", status.Error, part)
		}
	}
	r.do(`{"op":"create_account","account":"x%d"},{"op":"mint","to":"x%[1]d","currency":"gold","amount":1}`, r.keys)
	r.MustHibernate(fmt.Sprint("x", r.keys-1))
	if err := r.RebuildSink(r.t.Context(), sink.RebuildOptions{}); !errors.Is(err, host.ErrRefused) {
		r.t.Fatal(err)
	}
	r.Expect(tables, before)
}

func TestTheDatabaseOfAnotherWorldOrHistoryIsRefused(t *testing.T) {
	r := newRig(t)
	r.start(true)
	r.do(`{"op":"create_account","account":"a"}`)
	const pay = `{"op":"mint","to":"a","currency":"gold","amount":1}`
	older := r.disk.Crash(nil)
	for range 5 {
		r.do(pay)
	}
	r.MustHibernate("a")
	r.AwaitSleepersInVault()
	r.check(0)
	swap := func(disk *simdisk.Disk) {
		must(t, r.Close())
		r.Node = nil
		r.disk = disk
	}

	swap(older)
	r.expectRefusal("another history", "this world only seq")
	r.start(false)
	for range 5 {
		r.do(pay)
	}
	r.expectRefusal("another history", "is not this world's")
	r.forget() // it stays refused when the place where they parted has left the journal
	r.start(false)
	for range 200 {
		r.do(pay)
	}
	r.MustCheckpoint()
	r.expectRefusal("another history", "is not this world's")
	must(t, r.RebuildSink(t.Context(), sink.RebuildOptions{TakeOver: true}))
	r.AwaitSleepersInVault()
	r.check(r.History().Oldest().Seq)

	// Even so it leaves the other copy's blob alone, while it collects its own.
	r.do(`{"op":"create_account","account":"z"}`)
	r.MustHibernate("z")
	r.AwaitSleepersInVault()
	r.do(`{"op":"freeze","account":"z"}`)
	must(t, harness.Await("a pass", func() bool {
		return r.SQL("SELECT account FROM worldd_vault.blobs WHERE released_seq IS NOT NULL") != ""
	}))
	r.Expect(
		"SELECT account, released_seq IS NULL FROM worldd_vault.blobs WHERE account IN ('a', 'z') ORDER BY 1",
		"a|t",
		"z|f",
	)

	swap(r.disk)
	_, err := recovery.Recover(
		recovery.Options{Dir: nodetest.Dir, FS: r.disk},
		recovery.Request{Into: "/new", AllowMissingBlobs: true},
	)
	must(t, err)
	r.config.Dir = "/new"
	r.expectRefusal("the timeline")
	must(t, r.RebuildSink(t.Context(), sink.RebuildOptions{TakeOver: true}))
	r.AwaitSleepersInVault()
	r.check(r.History().Oldest().Seq)

	swap(simdisk.New())
	r.config.Starter.Name = "another"
	r.expectRefusal(`the world "test"`)
}

func TestALostBlobCostsSQLOnlyItsAccountUntilItIsBack(t *testing.T) {
	r := newRig(t)
	r.forget()
	r.start(true)
	r.do(`{"op":"create_account","account":"lost"},{"op":"mint","to":"lost","currency":"gold","amount":7},
		{"op":"create_item","to":"lost","kind":"sword"}`)
	r.MustHibernate("lost")
	r.AwaitSleepersInVault()
	r.play(200)
	r.AwaitSQL()
	r.MustCheckpoint()
	r.config.Archive = "/another-archive"
	r.start(false)
	r.SQL(`CREATE TABLE backup AS SELECT * FROM worldd_vault.blobs WHERE account = 'lost';
		DELETE FROM worldd_vault.blobs WHERE account = 'lost'`)
	r.start(true)
	must(t, r.RebuildSink(t.Context(), sink.RebuildOptions{}))
	if status := r.AwaitSQL(); status.LostAccounts != 1 {
		t.Fatalf("%+v", status)
	}
	r.Expect("SELECT account, hibernated FROM worldd.lost_accounts JOIN worldd.accounts USING (account)", "lost|t")
	r.SQL("INSERT INTO worldd_vault.blobs TABLE backup")
	r.do(`{"op":"destroy_item","from":"lost","item":1},{"op":"burn","from":"lost","currency":"gold","amount":2}`)
	r.check(r.History().Oldest().Seq)
	r.Expect("SELECT (SELECT count(*) FROM worldd.gaps), (SELECT count(*) FROM worldd.lost_accounts)", "1|0")
}

func TestAnEmptyDatabaseIsRefusedWhileAccountsSleepInAnother(t *testing.T) {
	r := newRig(t)
	r.start(true)
	r.do(`{"op":"create_account","account":"a"}`)
	r.MustHibernate("a")
	r.AwaitSleepersInVault()
	r.SQL("CREATE DATABASE mistaken")
	must(t, r.Close())
	r.config.Archive = ""
	r.config.Postgres = nodetest.Connect(t, strings.Replace(r.URL(), "/postgres?", "/mistaken?", 1))
	r.Node = nodetest.Start(t, r.config)
	status := r.AwaitSink(is(sink.StateRefused))
	if !strings.Contains(status.Error, "this world's 1 hibernated accounts") || r.Sink.OwnsDatabase() {
		t.Fatal(status.Error)
	}
}

func TestAChangedTableIsNamedAndARebuildMendsIt(t *testing.T) {
	r := newRig(t)
	r.start(true)
	r.do(`{"op":"create_account","account":"a"},{"op":"create_item","to":"a","kind":"sword"}`)
	r.check(0)
	r.SQL("DELETE FROM worldd.items")
	r.do(`{"op":"destroy_item","from":"a","item":1}`)
	status := r.AwaitSink(is(sink.StateFailing))
	if !strings.Contains(status.Error, "lacks item 1") || !strings.Contains(status.Error, "sink rebuild") {
		t.Fatal(status.Error)
	}
	must(t, r.RebuildSink(t.Context(), sink.RebuildOptions{}))
	r.check(0)
}

func TestATokensRoleIsNotTakenForAKindOfItem(t *testing.T) {
	r := newRig(t)
	r.start(true)
	must(t, r.Node.Run("token", "admin", func(_ *sim.Sim, tx *world.Txn) error {
		_, err := tx.IssueToken(world.Token{Name: "desk", Role: "read-only"})
		return err
	}))
	r.do(`{"op":"create_account","account":"a"},{"op":"create_item","to":"a","kind":"sword"}`)
	r.check(0)
	r.Expect("SELECT kind FROM worldd.item_history", "sword")
}

func TestAnyTextReachesSQLIntact(t *testing.T) {
	names := []string{
		`'); DROP TABLE x;--`,
		`a\b\N\.`,
		`"q",{x}`,
		`NULL`,
		`$1 %s ?`,
		"😀\u202e漢é",
		` sp `,
		"\ufeff\uffff\U0010ffff",
		strings.Repeat("é", 64),
	}
	for _, mode := range []string{"cache_statement", "exec", "simple_protocol"} { // the others are for a pooler
		t.Run(mode, func(t *testing.T) {
			r := newRig(t)
			r.config.Starter.Currencies = []world.Asset{{Name: "gems", Max: 1}, {Name: "gold", Max: 1<<63 - 1}}
			r.config.Postgres = nodetest.Connect(t, r.URL()+"&default_query_exec_mode="+mode)
			r.Node = nodetest.Start(t, r.config)
			for i, name := range names {
				free := name + "\t\r\n\x01\x7f\\.\n"
				id, _ := json.Marshal(name)
				holder, _ := json.Marshal(name + "/" + name)
				text, _ := json.Marshal(free)
				value := fmt.Sprintf(`{%s:%[1]s,"n":[1e999,-1.50e-999,123456789012345678901234567890]}`, text)
				body := fmt.Sprintf(`{"key":%[3]s,"reason":%[3]s,"meta":%[4]s,"ops":[
					{"op":"create_account","account":%[1]s},
					{"op":"create_container","holder":%[2]s},{"op":"claim_name","account":%[1]s,"name":%[1]s},
					{"op":"put_doc","account":%[1]s,"name":%[1]s,"value":%[4]s},
					{"op":"mint","to":%[2]s,"currency":"gold","amount":9223372036854775807},
					{"op":"burn","from":%[2]s,"currency":"gold","amount":9223372036854775807},
					{"op":"mint","to":%[1]s,"currency":"gems","amount":1},
					{"op":"hold","hold":%[1]s,"from":%[1]s,"currency":"gems","amount":1,"expires_in":9000},
					{"op":"create_item","to":%[1]s,"kind":"sword","attrs":%[4]s}]}`, id, holder, text, value)
				requests := new(request.Parser).Parse(body)
				outcomes := make([]engine.Outcome, 1)
				must(t, r.Execute(requests, outcomes))
				if outcomes[0].Err != nil || outcomes[0].Refused() {
					t.Fatalf("%q: %v %s", name, outcomes[0].Err, nodetest.JSON(outcomes[0].Answer))
				}
				r.MustHibernate(name)
				r.AwaitSleepers(1, 1)
				r.AwaitSQL()
				r.do(`{"op":"move_item","from":%s,"to":%s,"item":%d,"slot":%[1]s}`, id, holder, i+1)
				r.AwaitSQL()
				r.Expect(
					fmt.Sprintf(
						`WITH want (id, free, value) AS (VALUES (convert_from('\x%s', 'UTF8'),
						convert_from('\x%s', 'UTF8'), convert_from('\x%s', 'UTF8')::jsonb))
					SELECT (SELECT count(*) FROM worldd.ledger
						WHERE (tx_key, reason, meta, to_account, to_container) = (free, free, value, id, id)),
						(SELECT count(*) FROM worldd.accounts WHERE (account, name) = (id, id)),
						(SELECT count(*) FROM worldd.holds WHERE (account, name, amount) = (id, id, 1)),
						(SELECT count(*) FROM worldd.documents d WHERE (account, name, d.value) = (id, id, want.value)),
						(SELECT count(*) FROM worldd.items WHERE (account, container, slot, attrs) = (want.id, want.id, want.id, value)),
						(SELECT count(*) FROM worldd.flows WHERE (reason, currency) = (free, 'gold')) FROM want`,
						hex.EncodeToString([]byte(name)),
						hex.EncodeToString([]byte(free)),
						hex.EncodeToString([]byte(value)),
					),
					"1|1|1|1|1|1",
				)
			}
			// What Postgres cannot hold is refused when the request is parsed.
			for _, bad := range []string{`"\u0000"`, `"\ud800"`, `1e9999`, "\"\xff\""} {
				if r.Try(r.key(), `{"op":"put_doc","account":"NULL","name":"d","value":%s}`, bad).Err == nil {
					t.Errorf("accepted %s", bad)
				}
			}
		})
	}
}
