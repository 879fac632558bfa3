package world_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	. "github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/schema"
)

func guilds(extra ...schema.Field) schema.Table {
	return schema.Table{
		Name: "guilds",
		Fields: append([]schema.Field{
			{Name: "name", Type: schema.Text}, {Name: "level", Type: schema.Int},
			{Name: "open", Type: schema.Bool}, {Name: "since", Type: schema.Time}, {Name: "notes", Type: schema.JSON},
		}, extra...),
		Indexes: []schema.Index{{Name: "name", Fields: []string{"name"}, Unique: true}},
	}
}

func newGuildRig(t *testing.T) *rig {
	r := newRig(t, "alice")
	r.declare(guilds())
	r.ok(`{"op":"put_row","table":"guilds","key":"g","owner":"alice","value":{"name":"Owls","level":2}}`)
	return r
}

func (r *rig) row(key string) Row {
	r.t.Helper()
	row, _, err := r.committed.Row("guilds", key)
	must(r.t, err)
	return row
}

func TestRowThatDoesNotFitIsRefusedByName(t *testing.T) {
	r := newGuildRig(t)
	put := func(value string) string { return `"put_row","key":"h","value":` + value }
	for op, want := range map[string]string{
		put(`{"rank":1}`):                    `invalid_row: there is no field "rank"`,
		put(`[]`):                            "invalid_row: must be a JSON object",
		put(`null`):                          "invalid_row: must be a JSON object",
		put(`{"name":5}`):                    "invalid_row: name must be a string",
		put(`{"level":1.5}`):                 "invalid_row: level must be a whole number",
		put(`{"level":9223372036854775808}`): "invalid_row: level must be a whole number",
		put(`{"open":"true"}`):               "invalid_row: open must be true or false",
		put(`{"since":"2027-01-05"}`):        "invalid_row: since must be a time",
		put(`{"name":"Owls"}`):               `not_unique: the row "g" has the same name`,
		put(`{},"owner":"nobody"`):           "unknown_account: nobody",
		put(`{},"if_version":1`):             "version_mismatch: at version 0, not 1",

		put(`{"name":"` + strings.Repeat("x", schema.MaxValueBytes) + `"}`):  "over_cap: the limit is 16384",
		put(`{"notes":"` + strings.Repeat("x", schema.MaxValueBytes) + `"}`): "over_cap: the limit is 16384",

		`"put_row","key":"g","value":{},"if_version":0`:              "version_mismatch: at version 1, not 0",
		`"update_row","key":"g","add":{"name":"x"}`:                  "invalid_row: name is not an int",
		`"update_row","key":"g","add":{"level":9223372036854775807}`: "over_cap: level would not fit",
		`"update_row","key":"g","set":null`:                          "invalid: give set, add or both",
		`"update_row","key":"g","value":{}`:                          `invalid: has no field "value"`,
		`"update_row","key":"g","attrs":{}`:                          `invalid: has no field "attrs"`,
		`"update_row","key":"h","set":{}`:                            `unknown_row: no row "h"`,
		`"delete_row","key":"h"`:                                     `unknown_row: no row "h"`,
		`"delete_row","key":"g","if_version":7`:                      "version_mismatch: at version 1, not 7",
	} {
		code, message, _ := strings.Cut(want, ": ")
		out := r.refused(code, `{"op":"mint","to":"alice","currency":"gold","amount":1},{"table":"guilds","op":%s}`, op)
		if !strings.Contains(out.Error.Message, message) {
			t.Errorf("%.80s: got %q, want %q", op, out.Error.Message, message)
		}
	}
	r.refused("unknown_table", `{"op":"delete_row","table":"clans","key":"g"}`)
}

func TestQueryThatCannotBeAnsweredIsRefusedByName(t *testing.T) {
	r := newGuildRig(t)
	r.ok(`{"op":"put_row","table":"guilds","key":"h","value":{}}`)
	byKey, err := r.committed.Query(RowQuery{Table: "guilds", Limit: 1})
	must(t, err)
	for want, q := range map[string]RowQuery{
		"unknown_index: it has name":         {Index: "level"},
		"unknown_index: equal needs":         {Equal: []string{"1"}},
		"invalid_query: has only the fields": {Index: "name", Equal: []string{`"a"`}, From: `"b"`},
		"invalid_query: must be a string":    {Index: "name", To: "1"},
		"invalid_query: bounds the key":      {From: "1"},
		"invalid_query: must be 1 to 1000":   {Limit: MaxQueryRows + 1},
		"invalid_query: is not the next":     {Index: "name", After: byKey.Next},
		"invalid_query: not both":            {After: byKey.Next, Around: "g"},
		"unknown_row: has no row":            {Around: "x"},
		"unknown_row: is not within":         {Index: "name", Equal: []string{`""`}, Around: "g"},
	} {
		q.Table = "guilds"
		_, err := r.committed.Query(q)
		code, message, _ := strings.Cut(want, ": ")
		refusal, is := errors.AsType[*Refusal](err)
		if !is || refusal.Code != code || !strings.Contains(refusal.Message, message) {
			t.Errorf("want %s, got %v", want, err)
		}
	}
}

func TestKeysBoundAQueryWithoutAnIndex(t *testing.T) {
	r := newGuildRig(t)
	for _, key := range []string{"f", "g/1", "ga", "gab", "h"} {
		r.ok(`{"op":"put_row","table":"guilds","key":%[1]q,"value":{"name":%[1]q}}`, key)
	}
	page, err := r.committed.Query(RowQuery{Table: "guilds", From: `"g"`, To: `"ga"`})
	must(t, err)
	if page.Count != 3 || page.Rows[0].Key != "g" || page.Rows[0].Rank != 2 || page.Rows[2].Key != "ga" {
		t.Errorf("got %+v", page)
	}
}

func TestLargeRowsEndAPageEarlyAndKeepItsMiddle(t *testing.T) {
	r := newGuildRig(t)
	for i := range 200 {
		r.ok(`{"op":"put_row","table":"guilds","key":"k%03d","value":{"name":"%[1]d","notes":%q}}`,
			i, strings.Repeat("x", 16_000))
	}
	page, err := r.committed.Query(RowQuery{Table: "guilds", Around: "k120", Limit: MaxQueryRows})
	must(t, err)
	if n := len(page.Rows); n > 70 || page.Rows[n/2].Key != "k120" || page.Next == "" {
		t.Errorf("the page has %d rows, from %s", n, page.Rows[0].Key)
	}
}

func TestValuesComeBackWithEveryField(t *testing.T) {
	r := newGuildRig(t)
	if got, want := r.row("g").Value,
		`{"level":"2","name":"Owls","notes":null,"open":false,"since":"0001-01-01T00:00:00.000000Z"}`; got != want {
		t.Errorf("got %s", got)
	}
	r.ok(`{"op":"update_row","table":"guilds","key":"g","add":{"level":-3},
		"set":{"level":null,"open":true,"since":"2027-01-05T14:30:00.1234567+01:00","notes":{"b":1,"a":"<"}}}`)
	want := `{"level":"-3","name":"Owls","notes":{"a":"<","b":1},"open":true,"since":"2027-01-05T13:30:00.123456Z"}`
	if got := r.row("g").Value; got != want {
		t.Errorf("got %s", got)
	}
}

func TestDroppedFieldKeepsItsValuesThroughAPut(t *testing.T) {
	r := newGuildRig(t)
	motto := schema.Field{Name: "motto", Type: schema.Text}
	r.declare(guilds(motto))
	r.ok(`{"op":"update_row","table":"guilds","key":"g","set":{"motto":"hoot"}}`)
	r.declare(guilds())
	r.refused("invalid_row", `{"op":"update_row","table":"guilds","key":"g","set":{"motto":""}}`)
	r.ok(`{"op":"put_row","table":"guilds","key":"g","value":{"name":"Larks"}}`)
	if row := r.row("g"); strings.Contains(row.Value, "motto") || row.Owner != "alice" {
		t.Errorf("got %+v", row)
	}
	r.declare(guilds(motto))
	if row := r.row("g"); !strings.Contains(row.Value, `"level":"0","motto":"hoot"`) {
		t.Errorf("got %+v", row)
	}
	motto.Type = schema.Int
	_, _, err := r.working.Catalog().DeclareTables([]schema.Table{guilds(motto)})
	if !strings.Contains(fmt.Sprint(err), "motto is stored as text") {
		t.Errorf("got %v", err)
	}
}

func TestTableMovesBetweenCodeAndManifestWithItsRows(t *testing.T) {
	r := newGuildRig(t)
	manifest := testCatalog
	manifest.Tables = []schema.Table{guilds()}
	r.setCatalog(manifest)
	if _, _, err := r.working.Catalog().DeclareTables(manifest.Tables); !strings.Contains(fmt.Sprint(err), "both") {
		t.Errorf("got %v", err)
	}
	r.setCatalog(testCatalog)
	r.refused("unknown_table", `{"op":"delete_row","table":"guilds","key":"g"}`)
	r.declare(guilds())
	r.setCatalog(testCatalog)
	if r.row("g").Version != 1 || r.committed.HasIndexWork() {
		t.Error("the row or its index has not stayed")
	}
}

func TestOwnerStaysAsleepAndTakesItsRowsWhenDeleted(t *testing.T) {
	r := newGuildRig(t)
	r.hibernate("alice")
	r.ok(`{"op":"put_row","table":"guilds","key":"h","owner":"alice","value":{}}`)
	if r.committed.IsAwake("alice") {
		t.Error("a row woke its owner")
	}
	r.ok(`{"op":"delete_account","account":"alice"}`)
	r.ok(`{"op":"put_row","table":"guilds","key":"g","if_version":0,"value":{"name":"Owls"}}`)
	if r.row("h").Version != 0 || r.row("g").Version != 3 {
		t.Error("a row has stayed, or a version has come back")
	}
	r.refused("unknown_account", `{"op":"put_row","table":"guilds","key":"g","owner":"alice","value":{}}`)
}

func TestDefinitionsFaultIsNamed(t *testing.T) {
	for want, spoil := range map[string]func(*schema.Table){
		`table "Guilds" needs another name`: func(t *schema.Table) { t.Name = "Guilds" },
		"has its owner already":             func(t *schema.Table) { t.Fields[1].Name = "owner" },
		"name is given twice":               func(t *schema.Table) { t.Fields[1].Name = "name" },
		`the type "float"`:                  func(t *schema.Table) { t.Fields[1].Type = "float" },
		`"rank", which is no field`:         func(t *schema.Table) { t.Indexes[0].Fields[0] = "-rank" },
		"json field has no order":           func(t *schema.Table) { t.Indexes[0].Fields[0] = "notes" },
		"must have 1 to 8":                  func(t *schema.Table) { t.Indexes[0].Fields = nil },
	} {
		table := guilds()
		spoil(&table)
		if _, _, err := testCatalog.DeclareTables([]schema.Table{table}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestDestroyUpToTakesWhatThereIs(t *testing.T) {
	r := newRig(t, "a")
	r.ok(`{"op":"create_item","to":"a","kind":"potion","quantity":12}`)
	for _, step := range [][2]string{
		{`"kind":"potion","quantity":1`, "1"},
		{`"item":3,"quantity":4`, "2"},
		{`"kind":"potion","quantity":100`, "9"},
		{`"kind":"potion"`, "0"},
	} {
		got := r.ok(`{"op":"destroy_item","from":"a","up_to":true,%s}`, step[0]).Results
		if !strings.HasPrefix(string(got), `[{"amount":"`+step[1]+`"`) {
			t.Errorf("%s gives %s", step[0], got)
		}
	}
	r.has("a", `"items":[]`)
}

func TestLargestValueStillFitsWhenItsTableGainsAField(t *testing.T) {
	r := newGuildRig(t)
	name := strings.Repeat("x", schema.MaxValueBytes-len(`{"name":""}`))
	r.ok(`{"op":"put_row","table":"guilds","key":"g","value":{"name":%q}}`, name)
	r.declare(guilds(schema.Field{Name: "motto", Type: schema.Text}))
	r.ok(`{"op":"put_row","table":"guilds","key":"g","value":%s}`, r.row("g").Value)
	r.refused("over_cap", `{"op":"update_row","table":"guilds","key":"g","set":{"motto":"x"}}`)
}

func TestDroppedFieldDoesNotPassToTheNextOwner(t *testing.T) {
	r := newGuildRig(t)
	email := schema.Field{Name: "email", Type: schema.Text}
	r.declare(guilds(email))
	r.ok(`{"op":"update_row","table":"guilds","key":"g","set":{"email":"alice@example.com"}}`)
	r.declare(guilds())
	r.ok(`{"op":"create_account","account":"eve"},{"op":"put_row","table":"guilds","key":"g","owner":"eve","value":{}}`)
	r.declare(guilds(email))
	if row := r.row("g"); strings.Contains(row.Value, "alice") {
		t.Errorf("got %+v", row)
	}
}

func TestCursorOfANarrowerQueryIsRefused(t *testing.T) {
	r := newRig(t)
	table := guilds()
	table.Indexes[0].Unique = false
	r.declare(table)
	r.ok(`{"op":"put_row","table":"guilds","key":"a","value":{}},{"op":"put_row","table":"guilds","key":"b","value":{}}`)
	page, err := r.committed.Query(RowQuery{Table: "guilds", Index: "name", Equal: []string{`""`}, Limit: 1})
	must(t, err)
	if _, err := r.committed.Query(RowQuery{Table: "guilds", Index: "name", After: page.Next}); err == nil {
		t.Error("the cursor was accepted")
	}
}
