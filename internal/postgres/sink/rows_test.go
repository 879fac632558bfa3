package sink_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/worlddb/worldd/internal/postgres/sink"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/world/schema"
)

// scores is the table that every rig has. It has a field of each type.
var scores = schema.Table{Name: "scores", Fields: []schema.Field{
	{Name: "player", Type: schema.Text},
	{Name: "points", Type: schema.Int},
	{Name: "ranked", Type: schema.Bool},
	{Name: "since", Type: schema.Time},
	{Name: "extra", Type: schema.JSON},
}}

// randomRowOp returns an op on a row of scores, which may give the row to an account.
func (r *rig) randomRowOp(account string) string {
	row := fmt.Sprintf(`"table":"scores","key":"r%d"`, r.keys/150+r.rng.IntN(4))
	value := oneOf(r.rng, `{}`, `{"player":"x","points":7}`,
		`{"ranked":true,"since":"2027-01-05T14:30:00.000001+02:00","extra":{"a":[1]}}`)
	return oneOf(r.rng,
		fmt.Sprintf(`{"op":"put_row",%s,"value":%s}`, row, value),
		fmt.Sprintf(`{"op":"put_row",%s,"value":%s,"owner":%q}`, row, value, account),
		fmt.Sprintf(`{"op":"update_row",%s,"add":{"points":%d}}`, row, r.rng.IntN(20)-10),
		fmt.Sprintf(`{"op":"delete_row",%s}`, row),
	)
}

func TestRowHistoryHasEachChangeWithTheRowBeforeIt(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.start(true)
	r.do(`{"op":"create_account","account":"a"},{"op":"put_row","table":"scores","key":"k","value":{"points":1}}`)
	r.do(`{"op":"put_row","table":"scores","key":"k","owner":"a","value":{"points":2}},
		{"op":"update_row","table":"scores","key":"k","add":{"points":3}}],"meta":["match"`)
	r.do(`{"op":"delete_row","table":"scores","key":"k"}`)
	r.check(0)
	r.Expect(
		`SELECT tx_key, meta ->> 0, table_name, key, action, owner, value ->> 'points', old_owner, old_value ->> 'points',
			old_version IS NOT DISTINCT FROM lag(version) OVER (ORDER BY seq) FROM worldd.row_history ORDER BY seq`,
		"k1|NULL|scores|k|put|NULL|1|NULL|NULL|t",
		"k2|match|scores|k|put|a|2|NULL|1|t",
		"k2|match|scores|k|put|a|5|a|2|t",
		"k3|NULL|scores|k|delete|NULL|NULL|a|5|t",
	)
}

func TestErasureTakesEachValueThatTheAccountOwnedAndNoOther(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.start(true)
	const put = `{"op":"put_row","table":"scores","key":%q,"owner":%q,"value":{"player":%q}}],"meta":["m"`
	r.do(`{"op":"create_account","account":"a"},{"op":"create_account","account":"b"}`)
	r.do(put, "given", "a", "a's")
	r.do(put, "given", "b", "b's")
	r.do(put, "taken", "b", "b's")
	r.do(put, "taken", "a", "a's")
	r.do(`{"op":"put_row","table":"scores","key":"free","value":{"player":"nobody's"}}],"meta":["m"`)
	point := r.Seq()
	r.do(put, "late", "a", "a's")
	r.AwaitSQL()
	r.restore(r.disk, point)
	must(t, r.RebuildSink(t.Context(), sink.RebuildOptions{TakeOver: true}))
	r.check(point)
	const abandoned = `SELECT key, value ->> 'player', meta FROM worldd.abandoned_row_history
		LEFT JOIN worldd.abandoned_tx_meta USING (take_over, tx_seq)`
	r.Expect(abandoned, `late|a's|["m"]`)

	r.do(put, "brief", "a", "a's")
	r.do(`{"op":"delete_account","account":"a"}`)
	expectErased := func() {
		t.Helper()
		r.check(r.History().Oldest().Seq)
		r.Expect(abandoned, "late|NULL|NULL")
		r.Expect(
			`SELECT key, action, value ->> 'player', old_value ->> 'player', meta FROM worldd.row_history ORDER BY key, seq`,
			"brief|put|NULL|NULL|NULL",
			"brief|delete|NULL|NULL|NULL",
			`free|put|nobody's|NULL|["m"]`,
			"given|put|NULL|NULL|NULL",
			"given|put|b's|NULL|NULL",
			`taken|put|b's|NULL|["m"]`,
			"taken|put|NULL|b's|NULL",
			"taken|delete|NULL|NULL|NULL",
		)
	}
	expectErased()
	// The journal still has the values of the row "brief", which a rebuild must not bring back.
	must(t, r.RebuildSink(t.Context(), sink.RebuildOptions{}))
	expectErased()
}

func TestAnyRowReachesSQLIntactUnderAnyName(t *testing.T) {
	t.Parallel()
	awkward := schema.Table{Name: "order.by", Fields: []schema.Field{
		{Name: "select", Type: schema.Text},
		{Name: "table_name", Type: schema.Int},
		{Name: "r", Type: schema.Time},
		{Name: "value", Type: schema.JSON},
		{Name: "xmin", Type: schema.Bool},
	}}
	// This table has a field of the same name as the other's, whose values no cast to a number accepts.
	namesake := schema.Table{Name: "user", Fields: []schema.Field{{Name: "table_name", Type: schema.Text}}}
	texts := []string{`'); DROP TABLE x;--`, `a\b\N\.`, `"q",{x}`, `NULL`, `$1 %s ?`, "😀\u202e漢é", " \t\r\n\x01 "}

	r := newRig(t)
	r.config.Starter.Tables = []schema.Table{awkward, namesake}
	for _, mode := range []string{"cache_statement", "exec", "simple_protocol"} {
		r.SQL("DROP SCHEMA IF EXISTS worldd, worldd_tables CASCADE")
		r.startAt(r.URL() + "&default_query_exec_mode=" + mode)
		for _, text := range texts {
			quoted, err := json.Marshal(text)
			must(t, err)
			r.do(`{"op":"put_row","table":"user","key":%[1]s,"value":{"table_name":%[1]s}},
				{"op":"put_row","table":"order.by","key":%[1]s,"value":{"select":%[1]s,"value":{%[1]s:[%[1]s]},
					"table_name":%[2]s,"r":%[3]q,"xmin":true}}`, quoted,
				oneOf(r.rng, `"-9223372036854775808"`, `"9223372036854775807"`),
				oneOf(r.rng, "0001-01-01T00:00:00Z", "9999-12-31T23:59:59.999999Z"))
		}
		r.check(0)
		r.Expect(`SELECT count(*) FROM worldd_tables."order.by" WHERE table_name <> 0`, fmt.Sprint(len(texts)))
		must(t, r.Close())
	}

	// What Postgres cannot hold never becomes a row.
	r.startAt(r.URL())
	for _, row := range []string{
		`"key":"\u0000","value":{}`,
		`"key":"\ud800","value":{}`,
		`"key":"k","value":{"select":"\u0000"}`,
		`"key":"k","value":{"value":[1e9999]}`,
		`"key":"k","value":{"r":"0000-01-01T00:00:00Z"}`,
	} {
		if out := r.Try(r.key(), `{"op":"put_row","table":"order.by",%s}`, row); out.Err == nil && !out.Refused() {
			t.Errorf("%s gave %s", row, nodetest.JSON(out.Answer))
		}
	}
}
