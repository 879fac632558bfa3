package sink_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/worlddb/worldd/internal/postgres/sink"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/pgtest"
	"github.com/worlddb/worldd/world/schema"
)

// declare restarts the node with one table, whose fields are given like "points:int".
func (r *rig) declare(name string, fields ...string) {
	table := schema.Table{Name: name}
	for _, field := range fields {
		fieldName, fieldType, _ := strings.Cut(field, ":")
		table.Fields = append(table.Fields, schema.Field{Name: fieldName, Type: schema.Type(fieldType)})
	}
	manifest := r.config.Starter
	manifest.Tables = []schema.Table{table}
	r.config.Manifest = &manifest
	r.start(true)
}

// columnsSQL lists each typed view with its columns.
const columnsSQL = `SELECT table_name || ': ' || string_agg(column_name, ' ' ORDER BY ordinal_position)
	FROM information_schema.columns WHERE table_schema = 'worldd_tables' GROUP BY table_name ORDER BY table_name`

// awaitColumns waits until columnsSQL gives these rows.
func (r *rig) awaitColumns(want ...string) {
	r.t.Helper()
	_ = harness.Await("the views", func() bool { return r.SQL(columnsSQL) == strings.Join(want, "\n") })
	r.Expect(columnsSQL, want...) // this shows what they are, if the wait has failed
}

// captureLog sends the log of the next node to a file, and returns a function that reads it.
func (r *rig) captureLog() (read func() string) {
	log, err := os.Create(filepath.Join(r.t.TempDir(), "log"))
	must(r.t, err)
	r.t.Cleanup(func() { _ = log.Close() })
	r.config.Logger = slog.New(slog.NewTextHandler(log, nil))
	return func() string {
		text, err := os.ReadFile(log.Name())
		must(r.t, err)
		return string(text)
	}
}

func TestAViewFollowsItsTableAndKeepsItsGrants(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.declare("guilds", "motto:text", "level:int")
	r.do(`{"op":"put_row","table":"guilds","key":"g","value":{"motto":"onward","level":3}}`)
	r.check(0)
	r.SQL(`CREATE ROLE analyst; CREATE ROLE "the intern"; CREATE ROLE outsider;
		GRANT USAGE ON SCHEMA worldd_tables TO PUBLIC;
		GRANT SELECT ON worldd_tables.guilds TO analyst WITH GRANT OPTION;
		GRANT SELECT (key, motto, level) ON worldd_tables.guilds TO "the intern";
		ALTER DEFAULT PRIVILEGES IN SCHEMA worldd_tables GRANT SELECT ON TABLES TO outsider`)
	expectView := func(columns, row string) {
		t.Helper()
		r.check(0)
		r.Expect(columnsSQL, "guilds: key version owner "+columns)
		r.Expect("SET ROLE analyst; SELECT "+strings.ReplaceAll(columns, " ", ",")+" FROM worldd_tables.guilds", row)
		r.Expect(`SET ROLE "the intern"; SELECT key, level FROM worldd_tables.guilds`, "g|3")
		r.Expect(`SELECT has_table_privilege('analyst', 'worldd_tables.guilds', 'SELECT WITH GRANT OPTION'),
			has_column_privilege('the intern', 'worldd_tables.guilds', 'owner', 'SELECT'),
			has_table_privilege('outsider', 'worldd_tables.guilds', 'SELECT')`, "t|f|f")
	}

	r.declare("guilds", "level:int", "motto:text", "tag:text", "size:int", "open:bool", "since:time", "extra:json")
	expectView("motto level tag size open since extra", "onward|3||0|f|0001-01-01 00:00:00+00|null")
	r.Expect(`SELECT pg_typeof(tag), pg_typeof(size), pg_typeof(open), pg_typeof(since), pg_typeof(extra)
		FROM worldd_tables.guilds`, "text|bigint|boolean|timestamp with time zone|jsonb")
	r.declare("guilds", "level:int")
	expectView("level", "3")
	r.declare("guilds", "level:int", "motto:text")
	expectView("level motto", "3|onward")
	for _, options := range []sink.RebuildOptions{{}, {DiscardHistory: true}} {
		must(t, r.RebuildSink(t.Context(), options))
		expectView("level motto", "3|onward")
	}

	// A table that leaves the manifest keeps its rows, and so its view.
	r.declare("clans", "level:int")
	r.check(0)
	r.Expect("SET ROLE analyst; SELECT level FROM worldd_tables.guilds", "3")
}

func TestAnAnalystsViewKeepsADroppedFieldAsANullColumn(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.declare("guilds", "motto:text", "level:int")
	r.do(`{"op":"put_row","table":"guilds","key":"g","value":{"motto":"onward","level":3}}`)
	r.check(0)
	r.SQL("CREATE VIEW public.report AS SELECT motto, level FROM worldd_tables.guilds")

	r.declare("guilds", "level:int", "size:int")
	r.do(`{"op":"update_row","table":"guilds","key":"g","add":{"level":1}}`)
	r.check(0)
	r.Expect("TABLE public.report", "NULL|4")
	r.declare("guilds", "level:int", "motto:text")
	r.check(0)
	r.Expect("TABLE public.report", "onward|4")

	r.Expect(columnsSQL, "guilds: key version owner motto level size")
	r.SQL("DROP VIEW public.report")
	r.awaitColumns("guilds: key version owner motto level")
}

func TestAQueryThatHoldsAViewDelaysOnlyThatView(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.declare("guilds", "level:int")
	r.check(0)
	analyst, err := pgx.Connect(t.Context(), r.URL())
	must(t, err)
	_, err = analyst.Exec(t.Context(), "BEGIN; TABLE worldd_tables.guilds")
	must(t, err)

	r.declare("guilds", "level:int", "size:int")
	r.do(`{"op":"put_row","table":"guilds","key":"g","value":{"level":3,"size":9}}`)
	r.AwaitSQL()
	r.Expect("SELECT level FROM worldd_tables.guilds", "3")
	r.AwaitAlarmState("sql_view_stale", true)
	if alarms := fmt.Sprint(r.Alarms.List()); !strings.Contains(alarms, `"guilds": a transaction that has read it`) {
		t.Errorf("the alarms do not say why the view is out of date: %s", alarms)
	}
	must(t, analyst.Close(t.Context()))
	r.awaitColumns("guilds: key version owner level size")
	r.AwaitAlarmState("sql_view_stale", false)
}

func TestATakeOverReplacesTheViewsOfAnotherWorld(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.declare("clans", "level:int")
	r.declare("guilds", "level:int")
	r.do(`{"op":"put_row","table":"guilds","key":"g","value":{"level":3}}`)
	r.check(0)
	r.SQL(`CREATE VIEW public.report AS SELECT key, level FROM worldd_tables.guilds;
		CREATE VIEW worldd_tables.own AS SELECT 1 AS one`)

	r.config.Dir = "/another"
	r.config.Starter.Name = "another"
	r.declare("guilds", "level:text")
	r.do(`{"op":"put_row","table":"guilds","key":"h","value":{"level":"high"}}`)
	must(t, r.RebuildSink(t.Context(), sink.RebuildOptions{TakeOver: true}))
	r.check(0)
	r.Expect("TABLE public.report", "h|NULL")
	r.Expect(columnsSQL, "guilds: key version owner former column 1 level", "own: one")
}

func TestADumpIsRestoredOverTheTypedViews(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.declare("clans", "level:int")
	r.check(0)
	dump := r.Dump()
	writeAndCheck := func() {
		t.Helper()
		r.do(`{"op":"put_row","table":"clans","key":"c","value":{"level":3,"size":9}}`)
		r.check(0)
	}

	r.declare("clans", "level:int", "size:int")
	writeAndCheck()
	r.Restore(dump)
	writeAndCheck()

	// Postgres does not let a dump drop what a view that the dump lacks depends on.
	r.declare("guilds", "level:int")
	r.declare("clans", "level:int", "size:int")
	r.check(0)
	if err := r.TryRestore(dump); !strings.Contains(fmt.Sprint(err), "view worldd_tables.guilds depends on") {
		t.Fatal(err)
	}
	r.check(0)
	r.Restore("DROP SCHEMA IF EXISTS worldd, worldd_tables, worldd_vault CASCADE;\n" + dump)
	writeAndCheck()
}

func TestAUserWhoMayNotCreateTheViewsSchemaStillGetsTheRows(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	log := r.captureLog()
	r.SQL(`CREATE ROLE game LOGIN PASSWORD '` + pgtest.Password + `';
		CREATE SCHEMA worldd AUTHORIZATION game; CREATE SCHEMA worldd_vault AUTHORIZATION game`)
	r.startAt(strings.Replace(r.URL(), "//worldd:", "//game:", 1))
	r.do(`{"op":"put_row","table":"scores","key":"k","value":{}}`)
	r.AwaitSQL()
	r.Expect("SELECT key FROM worldd.rows", "k")
	if !strings.Contains(log(), "must own the schema worldd_tables") {
		t.Errorf("the log does not say why there is no view:\n%s", log())
	}
	r.AwaitAlarmState("sql_view_stale", true)
	r.SQL("CREATE SCHEMA worldd_tables AUTHORIZATION game")
	r.awaitColumns("scores: key version owner player points ranked since extra")
}

func TestAViewUsesTheIndexThatTheSQLPageShows(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.start(true)
	r.AwaitSQL()
	plan := r.SQL(`CREATE INDEX scores_points ON worldd.rows (coalesce((value ->> 'points')::bigint, 0))
			WHERE table_name = 'scores';
		SET enable_sort = off;
		EXPLAIN SELECT key, points FROM worldd_tables.scores ORDER BY points DESC LIMIT 1`)
	if !strings.Contains(plan, "Index Scan Backward using scores_points") {
		t.Fatal(plan)
	}
}
