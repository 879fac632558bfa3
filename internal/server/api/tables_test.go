package api

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/request"
	"github.com/worlddb/worldd/world/schema"
)

// withScores declares the table scores.
func withScores(c *node.Config) {
	c.Starter.Tables = []schema.Table{{
		Name: "scores",
		Fields: []schema.Field{
			{Name: "season", Type: schema.Text}, {Name: "player", Type: schema.Text}, {Name: "points", Type: schema.Int},
		},
		Indexes: []schema.Index{
			{Name: "top", Fields: []string{"season", "-points"}},
			{Name: "entry", Fields: []string{"season", "player"}, Unique: true},
		},
	}}
}

// putScore returns an op that gives a player points in the season s1, under the player's name as the key.
func putScore(player string, points int) string {
	return fmt.Sprintf(`{"op":"put_row","table":"scores","key":%q,"value":{"season":"s1","player":%[1]q,"points":%d}}`,
		player, points)
}

// newScoresRig starts a server whose table scores has the rows a to e, with 10 to 50 points.
func newScoresRig(t *testing.T) *rig {
	r := newRig(t, withScores)
	r.node.Do("set-up", setUp)
	for i, player := range []string{"a", "b", "c", "d", "e"} {
		r.expect("POST /v1/tx", tx(player, putScore(player, 10*(i+1))), 200, `"version"`)
	}
	return r
}

type rowPage struct {
	Count, Next string
	Rows        []struct{ Key, Rank string }
}

// query sends a query of the table scores, with some more members.
func (r *rig) query(members string) rowPage {
	r.t.Helper()
	return decode[rowPage](r.t, r.expect("POST /v1/query", `{"table":"scores",`+members+`}`, 200))
}

// useTables exercises the routes and ops for tables, on a server of its own.
func useTables(t *testing.T, spec *spec) {
	r := newScoresRig(t)
	r.spec = spec
	r.expect("POST /v1/tx", tx("change", `
		{"op":"put_row","table":"scores","key":"f","owner":"alice","value":{"season":"s2"},"if_version":0},
		{"op":"update_row","table":"scores","key":"f","set":{"player":"f"},"add":{"points":-3}},
		{"op":"delete_row","table":"scores","key":"a"}`), 200)
	r.expect("GET /v1/tx/change", "", 200, `"op":"delete_row"`, `"owner":"alice"`,
		`"old":{"owner":"alice","value":{"player":"","points":"0","season":"s2"},"version":"8"}`)
	r.expect("GET /v1/events", "", 200, `"op":"put_row"`, `"table":"scores"`, `"op":"delete_row"`)
	r.expect("GET /v1/tables/scores/rows/f", "", 200,
		`"key":"f","version":"9","owner":"alice","value":{"player":"f","points":"-3","season":"s2"}}`)
	r.expect("GET /v1/tables/scores/rows/b?stale=true", "", 200, `"owner":null`)
	r.expect("GET /v1/tables/scores/rows/a", "", 404, `"not_found"`, `has no row \"a\"`)
	r.expect("GET /v1/tables/guilds/rows/a", "", 404, `"not_found"`, "there is no table guilds")
	r.expect("POST /v1/query?stale=true", `{"table":"scores","index":"top","equal":["s2"]}`, 200,
		`"count":"1","next":null,"rows":[{"key":"f","version":"9","rank":"1","owner":"alice","value":{`)
	r.expect("GET /v1/tables", "", 200, `{"name":"scores","rows":"5","fields":[{"name":"season","type":"text"},`,
		`{"name":"top","fields":["season","-points"],"unique":false,"ready":true}`)
	r.expect("GET /v1/catalog", "", 200, `"tables":[{"name":"scores"`)
}

func TestWorldWithoutTablesListsNone(t *testing.T) {
	newRig(t, nil).expect("GET /v1/tables", "", 200, `"tables":[]}`)
}

func TestQueriesGiveRangesRanksAndPagesAndWriteNothing(t *testing.T) {
	r := newScoresRig(t)
	before, _ := r.node.Committed.Position()
	const top = `"index":"top","equal":["s1"]`
	for members, want := range map[string]string{
		top:                                 "5 [{e 1} {d 2} {c 3} {b 4} {a 5}]",
		top + `,"from":40,"to":"20"`:        "3 [{d 2} {c 3} {b 4}]",
		top + `,"around":"b","limit":3`:     "5 [{c 3} {b 4} {a 5}]",
		top + `,"limit":"1","after":null`:   "5 [{e 1}]",
		`"index":"top","equal":["s1",30]`:   "1 [{c 1}]",
		`"index":"top","equal":["nothing"]`: "0 []",
		`"from":"b","to":"c"`:               "2 [{b 2} {c 3}]",
	} {
		page := r.query(members)
		if got := fmt.Sprint(page.Count, " ", page.Rows); got != want {
			t.Errorf("%s gave %s, want %s", members, got, want)
		}
	}
	first := r.query(top + `,"limit":3`)
	second := r.query(fmt.Sprintf(`%s,"limit":3,"after":%q`, top, first.Next))
	if fmt.Sprint(second.Rows) != "[{b 4} {a 5}]" || second.Next != "" {
		t.Errorf("the second page is %v", second)
	}
	if after, _ := r.node.Committed.Position(); after.Seq != before.Seq {
		t.Errorf("the queries moved the seq from %d to %d", before.Seq, after.Seq)
	}
}

func TestBadQueriesAreRefusedByName(t *testing.T) {
	r := newScoresRig(t)
	const top = `{"table":"scores","index":"top",`
	tooLong := strings.Repeat("x", schema.MaxValueBytes+1)
	for _, bad := range []struct {
		body   string
		status int
		code   string
		cause  string
	}{
		{``, 400, "invalid_request", "table"},
		{`{"table":"scores"`, 400, "invalid_request", "expected"},
		{`{"table":"scores","tabel":1}`, 400, "invalid_request", "tabel"},
		{`{"table":"scores","table":"scores"}`, 400, "invalid_request", "twice"},
		{top + `"equal":"s1"}`, 400, "invalid_request", "equal"},
		{top + `"equal":["\u0000"]}`, 400, "invalid_request", "equal"},
		{top + `"limit":-1}`, 400, "invalid_request", "limit"},
		{top + `"from":"` + tooLong + `"}`, 413, "too_large", "from"},
		{strings.Repeat(" ", maxQueryBodyBytes+1), 413, "too_large", "the body"},
		{`{"table":"guilds"}`, 422, "unknown_table", "guilds"},
		{`{"table":"scores","index":"best"}`, 422, "unknown_index", "it has entry, top"},
		{`{"table":"scores","equal":["s1"]}`, 422, "unknown_index", "equal needs an index"},
		{top + `"around":"nobody"}`, 422, "unknown_row", "nobody"},
		{top + `"around":""}`, 422, "invalid_query", "around"},
		{top + `"equal":[1]}`, 422, "invalid_query", "season"},
		{top + `"equal":["s1",1,2]}`, 422, "invalid_query", "only the fields"},
		{top + `"equal":[1,2,3,4,5,6,7,8,9,10]}`, 422, "invalid_query", "at most 8"},
		{top + `"equal":["s1"],"to":"many"}`, 422, "invalid_query", "points"},
		{top + `"after":"?"}`, 422, "invalid_query", "after"},
		{top + `"limit":0}`, 422, "invalid_query", "1 to 1000"},
		{top + `"limit":1001}`, 422, "invalid_query", "1 to 1000"},
	} {
		r.expect("POST /v1/query", bad.body, bad.status, `"code":"`+bad.code+`"`, bad.cause)
	}
	r.expect("POST /v1/query?stale=perhaps", `{"table":"scores"}`, 400, "stale")
	r.expect("GET /v1/query", "", 405, "takes POST")
	r.awaitMemory("all of it to be given back", func(held int64) bool { return held == 0 })
}

func TestBadKeysInAPathAreRefused(t *testing.T) {
	r := newScoresRig(t)
	for _, route := range []string{"GET /v1/tables/scores/rows/", "GET /v1/onces/"} {
		r.expect(route, "", 400, "1 to 255 bytes")
		r.expect(route+strings.Repeat("k", world.MaxKeyBytes+1), "", 400, "1 to 255 bytes")
		r.expect(route+"a%00", "", 400, "without NUL")
		r.expect(route+"%FF", "", 400, "UTF-8")
	}
}

func TestLargePagesAreChargedToTheMemoryBudget(t *testing.T) {
	r := newRig(t, withScores)
	season := strings.Repeat("s", 16_000)
	for i := range 80 {
		r.node.Do(fmt.Sprint(i), `{"op":"put_row","table":"scores","key":"%02d","value":{"season":%q,"player":"%[1]d"}}`,
			i, season)
	}
	// The index has the long field, so its cursor is as long as a cursor can be.
	members := fmt.Sprintf(`"index":"top","equal":[%q]`, season)
	first := r.query(members)
	second := r.query(fmt.Sprintf(`%s,"after":%q`, members, first.Next))
	if len(first.Rows) == 80 || len(first.Rows)+len(second.Rows) != 80 || second.Next != "" {
		t.Errorf("the pages have %d and %d rows", len(first.Rows), len(second.Rows))
	}

	free := r.takeMemory(largeRequestsBudgetBytes)
	r.expect("POST /v1/query", `{"table":"scores"}`, 429, `"overloaded"`)
	r.expect("POST /v1/query", `{"table":"scores","limit":2}`, 200)
	free()
	r.awaitMemory("all of it to be given back", func(held int64) bool { return held == 0 })
}

func TestShortQueryDoesNotWaitForATurn(t *testing.T) {
	r := newScoresRig(t)
	turns := r.api.resources.turns
	for range cap(turns) {
		turns <- struct{}{}
	}
	r.expect("POST /v1/query", `{"table":"scores","limit":10}`, 200, `"count":"5"`)
	r.expect("GET /v1/tables/scores/rows/a", "", 200)
	for range cap(turns) {
		<-turns
	}
}

func TestOnlyServicesWriteRows(t *testing.T) {
	r := newScoresRig(t)
	desk := r.as("desk", "support")
	for name, op := range map[string]string{
		"put_row":    putScore("a", 99),
		"update_row": `{"op":"update_row","table":"scores","key":"a","add":{"points":1}}`,
		"delete_row": `{"op":"delete_row","table":"scores","key":"a"}`,
	} {
		desk.expect("POST /v1/tx", tx("support:k", op), 403, "the op "+name)
	}
	reader := r.as("site", "read-only")
	reader.expect("POST /v1/query", `{"table":"scores","limit":1}`, 200, `"points":"10"`)
	r.as("game", "service").expect("POST /v1/tx", tx("k", putScore("a", 99)), 200)
	reader.expect("GET /v1/tables/scores/rows/a", "", 200, `"points":"99"`)
}

func TestOnceNamesItsTransactionWhileHistoryHasIt(t *testing.T) {
	r := newRig(t, func(c *node.Config) {
		c.Checkpoints.Keep = 1
		c.History = journal.Retention{Bytes: 1}
	})
	r.node.Do("set-up", setUp)
	r.expect("POST /v1/tx", purchase, 200)
	r.expect("POST /v1/tx", `{"key":"refused","once":"unused","ops":[{"op":"freeze","account":"nobody"}]}`, 422)
	pay, err := new(request.Parser).ParseOp(mint)
	must(t, err)
	must(t, r.node.Run("claim", "player/alice", func(_ *sim.Sim, tx *world.Txn) error {
		_, before := tx.RunOp(&pay)
		once := tx.UseOnce("daily")
		_, after := tx.RunOp(&pay)
		return errors.Join(before, once, after)
	}))
	r.expect("GET /v1/onces/receipt:1", "", 200, `{"seq":"10","key":"a/b?"}`)
	r.expect("GET /v1/onces/daily", "", 200, `{"seq":"14"}`)
	r.expect("GET /v1/onces/unused", "", 404, `"not_found"`)

	for i := range 200 {
		r.node.Do(fmt.Sprint(i), mint)
	}
	r.node.MustCheckpoint()
	r.expect("GET /v1/events?after=14", "", 410)
	r.expect("GET /v1/onces/receipt:1", "", 200, `{"seq":"10"}`)
	r.expect("GET /v1/onces/daily", "", 200, `{"seq":"13"}`)
}

func TestDocsAreListedInPagesWithoutWakingTheAccount(t *testing.T) {
	r := newRig(t, nil)
	r.node.Do("set-up", setUp)
	r.node.Do("more", `{"op":"put_doc","account":"alice","name":"quest:é","value":"done"},
		{"op":"put_doc","account":"alice","name":"recipes","value":[]}`)
	for _, awake := range []string{"2", "1"} {
		var names []string
		after := ""
		for range 2 {
			page := decode[docsReply](t, r.expect("GET /v1/accounts/alice/docs?limit=2&after="+url.QueryEscape(after), "", 200))
			for _, doc := range page.Docs {
				names = append(names, doc.Name)
			}
			after = page.Next
		}
		if !slices.Equal(names, []string{"pity", "quest", "quest:é", "recipes"}) || after != "" {
			t.Errorf("the pages have %q, and then %q", names, after)
		}
		r.expect("GET /v1/accounts/alice/docs?prefix=quest:e%CC%81", "", 200,
			`"revision":"10","docs":[{"name":"quest:é","version":"3","bytes":"6"}]}`)
		r.expect("GET /v1/status", "", 200, `"awake":"`+awake+`"`)
		r.expect("POST /v1/hibernate", `{"accounts":["alice"]}`, 200)
	}
	r.expect("GET /v1/accounts/shop/docs", "", 200, `"docs":[]}`)
	r.expect("GET /v1/accounts/alice%2Fbag/docs", "", 400)
	r.expect("GET /v1/accounts/nobody/docs", "", 404, "nobody")
	r.node.Do("delete", `{"op":"delete_account","account":"shop"}`)
	r.expect("GET /v1/accounts/shop/docs", "", 404, "shop")
	r.awaitMemory("all of it to be given back", func(held int64) bool { return held == 0 })
}
