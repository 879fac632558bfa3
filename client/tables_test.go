package client_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/world/schema"
)

var scores = schema.Table{
	Name:   "scores",
	Fields: []schema.Field{{Name: "player", Type: schema.Text}, {Name: "points", Type: schema.Int}},
	Indexes: []schema.Index{
		{Name: "entry", Fields: []string{"player"}, Unique: true},
		{Name: "top", Fields: []string{"-points"}},
	},
}

type score struct {
	Player string `json:"player"`
	Points int64  `json:"points,string"`
}

func putScore(player string, points int64) client.PutRow {
	return client.PutRow{Table: "scores", Key: player, Value: score{player, points}}
}

func TestRowOpsAndTheirChanges(t *testing.T) {
	r := newRig(t, client.Config{})
	first := putScore("ann", 5)
	first.Owner = "a"
	first.IfVersion = new(int64)
	put := r.do(first).Results[0].Version
	updated := r.do(client.UpdateRow{
		Table:     "scores",
		Key:       "ann",
		Set:       map[string]any{"player": "Ann"},
		Add:       map[string]int64{"points": -7},
		IfVersion: &put,
	}).Results[0].Version

	const value = `{"player":"Ann","points":"-2"}`
	row, err := r.Row(t.Context(), "scores", "ann")
	must(t, err)
	if !reflect.DeepEqual(row, client.Row{Key: "ann", Version: updated, Owner: "a", Value: []byte(value)}) {
		t.Errorf("the row is %+v", row)
	}

	for want, op := range map[client.Code]client.Op{
		client.ErrUnknownTable:    client.DeleteRow{Table: "guilds", Key: "ann"},
		client.ErrUnknownRow:      client.UpdateRow{Table: "scores", Key: "bob", Set: score{}},
		client.ErrInvalidRow:      client.PutRow{Table: "scores", Key: "bob", Value: map[string]int{"level": 1}},
		client.ErrNotUnique:       putScore("Ann", 1),
		client.ErrVersionMismatch: first,
	} {
		if _, err := r.Do(t.Context(), client.Tx{Ops: []client.Op{op}}); !errors.Is(err, want) {
			t.Errorf("%+v gave %v, want %s", op, err, want)
		}
	}

	r.do(client.DeleteRow{Table: "scores", Key: "ann", IfVersion: &updated})
	if _, err := r.Row(t.Context(), "scores", "ann"); !errors.Is(err, client.ErrNotFound) {
		t.Errorf("a deleted row gave %v", err)
	}
	var last client.Event
	for event, err := range r.Events(t.Context(), client.Cursor{}) {
		must(t, err)
		last = event
	}
	old := &client.OldRow{Owner: "a", Version: updated, Value: []byte(value)}
	want := []client.Change{{Op: "delete_row", Table: "scores", Key: "ann", Owner: "a", Old: old}}
	if !reflect.DeepEqual(last.Changes, want) {
		t.Errorf("the feed ends with %+v", last.Changes)
	}
}

func TestAnyTextWorksAsARowsKeyAndAsAOnce(t *testing.T) {
	r := newRig(t, client.Config{})
	keys := []string{
		"/", "//", ".", "..", "%", "%2F", "a/../b", "a//b", "a/", "?x=1#y", " ", "+", `\`, "\n", "é", "e\u0301",
		strings.Repeat("k", 255),
	}
	for i, key := range keys {
		tx := client.Tx{Key: fmt.Sprint(i), Once: key, Ops: []client.Op{putScore(key, 1)}}
		receipt, err := r.Do(t.Context(), tx)
		must(t, err)
		row, err := r.Row(t.Context(), "scores", key)
		if err != nil || row.Key != key || row.Version != receipt.Results[0].Version {
			t.Errorf("the row %q is %+v: %v", key, row, err)
		}
		use, err := r.LookupOnce(t.Context(), key)
		if err != nil || use != (client.OnceUse{Seq: receipt.Seq, Key: tx.Key}) {
			t.Errorf("the once %q has %+v: %v", key, use, err)
		}
	}
	if _, err := r.LookupOnce(t.Context(), "unused"); !errors.Is(err, client.ErrNotFound) {
		t.Errorf("an unused once gave %v", err)
	}
}

func TestQueryAndRows(t *testing.T) {
	r := newRig(t, client.Config{})
	for points := range int64(10) {
		r.do(putScore(fmt.Sprint("p", points), points))
	}
	page, err := r.Query(t.Context(), client.Query{Table: "scores", Index: "entry", Equal: []any{"p3"}})
	must(t, err)
	if page.Seq == 0 || page.Count != 1 || page.Next != "" || page.Rows[0].Key != "p3" {
		t.Errorf("the page is %+v", page)
	}

	// A bound of 0 is a bound, and later pages follow on from one that is around a row.
	r.do(putScore("negative", -1))
	var got []string
	query := client.Query{Table: "scores", Index: "top", From: 8, To: 0, Around: "p5", Limit: 3}
	for row, err := range r.Rows(t.Context(), query) {
		must(t, err)
		got = append(got, fmt.Sprint(row.Rank, row.Key))
	}
	if want := []string{"4p6", "5p5", "6p4", "7p3", "8p2", "9p1", "10p0"}; !slices.Equal(got, want) {
		t.Errorf("got the rows %q, want %q", got, want)
	}

	for want, query := range map[client.Code]client.Query{
		client.ErrUnknownIndex:   {Table: "scores", Index: "best"},
		client.ErrInvalidQuery:   {Table: "scores", Index: "top", From: "many"},
		client.ErrInvalidRequest: {Table: "scores", From: make(chan int)},
	} {
		var errs []error
		for _, err := range r.Rows(t.Context(), query) {
			errs = append(errs, err)
		}
		if len(errs) != 1 || !errors.Is(errs[0], want) {
			t.Errorf("%+v gave %v, want %s", query, errs, want)
		}
	}

	tables, err := r.Tables(t.Context())
	must(t, err)
	const want = "[{scores 11 [{player text} {points int}] [{entry [player] true true} {top [-points] false true}]}]"
	if fmt.Sprint(tables) != want {
		t.Errorf("the tables are %v", tables)
	}
}

func TestDestroyItemUpToTakesWhatThereIs(t *testing.T) {
	r := newRig(t, client.Config{})
	destroy := client.DestroyItem{From: "a", Kind: "potion", Quantity: new(int64(5)), UpTo: true}
	results := r.do(client.CreateItem{To: "a", Kind: "potion", Quantity: new(int64(3))}, destroy, destroy).Results
	if results[1].Amount != 3 || results[2].Amount != 0 {
		t.Errorf("the results are %+v", results)
	}
}

func TestDocsFollowsEveryPage(t *testing.T) {
	r := newRig(t, client.Config{})
	r.do(client.PutDoc{Account: "a", Name: "other"})
	var puts []client.Op
	for i := range 1200 {
		puts = append(puts, client.PutDoc{Account: "a", Name: fmt.Sprintf("quest-%04d", i), Value: true})
	}
	r.do(puts[:600]...)
	r.do(puts[600:]...)

	count := 0
	for doc, err := range r.Docs(t.Context(), "a", "quest-") {
		must(t, err)
		if doc.Name != fmt.Sprintf("quest-%04d", count) || doc.Bytes != int64(len("true")) || doc.Version == 0 {
			t.Fatalf("document %d is %+v", count, doc)
		}
		count++
	}
	if count != len(puts) {
		t.Errorf("got %d documents", count)
	}
}
