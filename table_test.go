package worldd_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/testing/torture"
	"github.com/worlddb/worldd/worlddtest"
)

type score struct {
	Season string
	Points int64
}

// lines prints rows as "rank:key".
func lines[T any](rows []worldd.Row[T]) (all []string) {
	for _, row := range rows {
		all = append(all, fmt.Sprint(row.Rank, ":", row.Key))
	}
	return all
}

type (
	stamp    time.Time
	audit    struct{ CreatedAt time.Time }
	everyRow struct {
		audit
		Text    string `json:"words,omitempty"`
		GuildID worldd.Entity
		ItemIDs []int64
		HTTPUp  bool
		Small   int8
		Large   uint64
		Seen    stamp
		Ratio   float64
		Extra   map[string]*pet
		Skipped string `json:"-"`
	}
)

func TestARowKeepsEveryKindOfField(t *testing.T) {
	r := newRig(t)
	table := worldd.NewTable[everyRow](r.game, "kit.every")
	byAll := worldd.NewUniqueIndex(table, "by_all", "words", "-guild_id", "http_up", "created_at", "seen")
	r.start()
	moment := time.Date(1901, 2, 3, 4, 5, 6, 7000, time.UTC)
	full := everyRow{
		audit: audit{moment}, Text: "é\"\\\n\x01😀", GuildID: math.MinInt64, ItemIDs: []int64{math.MaxInt64}, HTTPUp: true,
		Small: -128, Large: math.MaxInt64, Seen: stamp(moment), Ratio: 0.1, Extra: map[string]*pet{"<": {"a"}, "b": nil},
	}
	r.Do(func(tx *Tx) {
		written := full
		written.Skipped = "not stored"
		written.CreatedAt = moment.In(time.FixedZone("east", 3601)).Add(999)
		table.Put(tx, `a "key"/é`, written)
		table.Put(tx, "zero", everyRow{})
		tx.Do(worldd.PutRow{Table: "kit.every", Key: "op", Value: map[string]any{"item_ids": []int{1}, "words": "op"}})
	})
	r.Crash()
	r.Do(func(tx *Tx) {
		for key, want := range map[string]everyRow{`a "key"/é`: full, "zero": {}, "op": {ItemIDs: []int64{1}, Text: "op"}} {
			got, _ := table.Get(tx, key)
			found, _ := byAll.First(tx, want.Text, want.GuildID, want.HTTPUp, want.CreatedAt, want.Seen)
			if !reflect.DeepEqual(got, want) || found.Key != key {
				t.Errorf("%s: got %+v and the key %q, want %+v", key, got, found.Key, want)
			}
		}
	})
}

func TestNoValueIsCutToFit(t *testing.T) {
	r := newRig(t)
	table := worldd.NewTable[everyRow](r.game, "every")
	alice := r.start().Join("alice")
	r.Do(func(tx *Tx) { table.Put(tx, "k", everyRow{Small: 100, GuildID: math.MaxInt64}) })
	r.expect(127, func(tx *Tx) any { return table.Add(tx, "k", "small", 27) })
	for field, amount := range map[string]int64{"small": 1, "large": -1, "guild_id": 1} {
		r.as(alice, "over_cap", func(tx *Tx) { table.Add(tx, "k", field, amount) })
	}
	for _, value := range []everyRow{{Large: 1 << 63}, {Ratio: math.NaN()}, {Seen: stamp(time.Unix(1<<40, 0))}} {
		r.as(alice, "invalid_row", func(tx *Tx) { table.Put(tx, "k", value) })
	}
	for _, text := range []string{"\x00", "\xff"} {
		r.as(alice, "invalid_op", func(tx *Tx) { table.Put(tx, "k", everyRow{Text: text}) })
	}
	r.as(alice, "over_cap", func(tx *Tx) { table.Put(tx, "k", everyRow{Text: strings.Repeat("x", 16<<10)}) })

	for field, value := range map[string]any{"small": 300, "large": -1, "item_ids": "text"} {
		r.Do(func(tx *Tx) { tx.Do(worldd.PutRow{Table: "every", Key: "k", Value: map[string]any{field: value}}) })
		r.expectFault(alice, func(tx *Tx) { table.Get(tx, "k") }, `the row "k" of the table every: the field `+field)
		r.expectFault(alice, func(tx *Tx) { table.ByKey().Page(tx, worldd.Range{}) }, field)
	}
}

func TestGetAllGivesTheRowsThatExistInTheOrderOfTheKeys(t *testing.T) {
	r := newRig(t)
	scores := worldd.NewTable[score](r.game, "scores")
	r.start()
	var keys, want []string
	r.Do(func(tx *Tx) {
		for i := 200; i > 0; i-- {
			keys = append(keys, fmt.Sprint(i))
			if i%3 != 0 {
				scores.Put(tx, fmt.Sprint(i), score{"s", int64(i)})
				want = append(want, fmt.Sprint(i, "=", i))
			}
		}
	})
	r.expect(fmt.Sprint(want), func(tx *Tx) any {
		var got []string
		for _, row := range scores.GetAll(tx, append(keys, "")) {
			got = append(got, fmt.Sprint(row.Key, "=", row.Value.Points))
		}
		return got
	})
}

func TestABadUseOfATableIsRefused(t *testing.T) {
	r := newRig(t)
	scores := worldd.NewTable[score](r.game, "scores")
	top := worldd.NewUniqueIndex(scores, "top", "season", "-points")
	alice := r.start().Join("alice")
	r.Do(func(tx *Tx) { scores.Put(tx, "a", score{"s", 1}) })
	r.as(alice, "not_unique", func(tx *Tx) { scores.Put(tx, "b", score{"s", 1}) })
	r.as(alice, "unknown_account", func(tx *Tx) { scores.PutOwned(tx, "b", "nobody", score{}) })
	r.as(alice, "invalid_op", func(tx *Tx) { scores.PutOwned(tx, "b", "", score{}) })
	r.as(alice, "unknown_row", func(tx *Tx) { scores.Add(tx, "b", "points", 1) })
	r.as(alice, "unknown_row", func(tx *Tx) { scores.Update(tx, "b", func(*score) {}) })
	r.as(alice, "unknown_row", func(tx *Tx) { top.Page(tx, worldd.Range{Equal: []any{"t"}, Around: "a"}) })
	r.as(alice, "invalid_row", func(tx *Tx) { scores.Add(tx, "a", "season", 1) })
	r.as(alice, "invalid_row", func(tx *Tx) { scores.Add(tx, "a", `points":1,"x`, 1) })
	r.as(alice, "version_mismatch", func(tx *Tx) {
		row, _ := scores.Row(tx, "a")
		tx.Do(worldd.UpdateRow{Table: "scores", Key: "a", Add: map[string]int64{"points": 1}, IfVersion: &row.Version})
		tx.Do(worldd.DeleteRow{Table: "scores", Key: "a", IfVersion: &row.Version})
	})
	for _, key := range []string{"", "\x00", "\xff", strings.Repeat("k", 256)} {
		r.as(alice, "invalid_op", func(tx *Tx) { scores.Put(tx, key, score{}) })
		r.expect("[false false]", func(tx *Tx) any { return []bool{scores.Has(tx, key), scores.Delete(tx, key)} })
	}
	for _, bad := range []worldd.Range{
		{Equal: []any{1}}, {Equal: []any{nil}}, {Equal: []any{"s", 1, 2}}, {Equal: []any{"s"}, From: 1.5}, {To: true},
		{Equal: []any{"s\x00"}}, {Limit: -1}, {Limit: 1001}, {After: "junk"},
	} {
		r.as(alice, "invalid_query", func(tx *Tx) { top.Page(tx, bad) })
	}
}

func TestAMistakeInATablesDeclarationPanics(t *testing.T) {
	game := worldd.NewGame(manifest)
	table := worldd.NewTable[everyRow](game, "every")
	used := worldd.UseTable[score](game, "used")
	worldd.NewIndex(table, "small", "small")
	type twice struct {
		audit
		Other int `json:"created_at"`
	}
	for part, declare := range map[string]func(){
		"declared twice":          func() { worldd.UseTable[score](game, "every") },
		"needs another name":      func() { worldd.NewTable[score](game, "Scores") },
		"must be a struct":        func() { worldd.NewTable[int](game, "a") },
		"unexported field points": func() { worldd.NewTable[struct{ points int }](game, "b") },
		"has its owner already":   func() { worldd.NewTable[struct{ Owner string }](game, "c") },
		"cannot be stored":        func() { worldd.NewTable[struct{ F func() }](game, "d") },
		"two fields":              func() { worldd.NewTable[twice](game, "e") },
		"no field of the table":   func() { worldd.NewIndex(table, "f", "Small") },
		"a json field":            func() { worldd.NewIndex(table, "g", "ratio") },
		"small is given twice":    func() { worldd.NewUniqueIndex(table, "small", "large") },
		"call UseIndex":           func() { worldd.NewIndex(used, "h", "points") },
		"with NewIndex":           func() { worldd.UseIndex(table, "small") },
	} {
		expectPanic(t, part, declare)
	}
}

const scoresInManifest = `
[tables.scores]
fields = {season = "text", points = "int", note = "text"}
indexes = {top = ["-points"]}
`

func TestAHandlerUsesATableOfTheManifest(t *testing.T) {
	game := worldd.NewGame(manifest + scoresInManifest)
	scores := worldd.UseTable[score](game, "scores")
	top := worldd.UseIndex(scores, "top")
	r := &rig{t: t, World: worlddtest.New(t, game)}
	r.Join("alice")
	r.Do(func(tx *Tx) {
		tx.Do(worldd.PutRow{Table: "scores", Key: "a", Value: map[string]any{"note": `a "service's"`}})
		scores.PutOwned(tx, "a", "alice", score{"s", 1})
		scores.Update(tx, "a", func(s *score) { s.Points++ })
		scores.Put(tx, "b", score{"s", 3})
	})
	r.expect("[1:b 2:a]", func(tx *Tx) any { return lines(top.Page(tx, worldd.Range{}).Rows) })

	// The table moves into the code, with its rows and with the field that score lacks.
	next := worldd.NewGame(manifest)
	notes := worldd.NewTable[struct{ Note string }](next, "scores")
	r.Deploy(next)
	r.expect(`[alice a "service's"]`, func(tx *Tx) any {
		row, _ := notes.Row(tx, "a")
		return []string{row.Owner, row.Value.Note}
	})

	for _, c := range [][3]string{
		{"tables.scores", "tables.other", "the game uses [tables.scores], which is missing"},
		{`season = "text", `, "", `[tables.scores]: the game's worldd_test.score needs the field season = "text"`},
		{`"int"`, `"text"`, `[tables.scores]: the field points is "text", and the game's worldd_test.score needs "int"`},
		{"top =", "best =", `[tables.scores]: the game needs the index "top"`},
	} {
		options := worlddtest.Options{Manifest: manifest + strings.Replace(scoresInManifest, c[0], c[1], 1)}
		expectPanic(t, c[2], func() { options.New(fatal{t}, game) })
	}
}

func TestTablesOutliveReleases(t *testing.T) {
	const rows = 5000
	first := worldd.NewGame(manifest)
	v1 := worldd.NewTable[score](first, "scores")
	r := newRig(t)
	r.World = worlddtest.New(fatal{t}, first)
	r.Do(func(tx *Tx) {
		for i := range int64(rows) {
			v1.Put(tx, fmt.Sprint("k", i), score{"s", i})
		}
	})

	type second struct {
		Wins   uint8
		Points int64
	}
	v2 := worldd.NewTable[second](r.game, "scores")
	top := worldd.NewIndex(v2, "top", "-wins", "-points")
	r.Deploy(r.game)
	r.Do(func(tx *Tx) {
		v2.Put(tx, "k7", second{Wins: 1, Points: 7})
		err := tx.Try(func() error { return fmt.Errorf("it counted %d", top.Count(tx)) })
		if worlddtest.Code(err) != "index_not_ready" {
			t.Error(err)
		}
	})
	r.Crash()
	r.Step(1)
	r.expect("[1:k7 2:k4999] 5000", func(tx *Tx) any {
		return fmt.Sprint(lines(top.Page(tx, worldd.Range{Limit: 2}).Rows), top.Count(tx))
	})

	retyped := worldd.NewGame(manifest)
	worldd.NewTable[struct{ Points string }](retyped, "scores")
	expectPanic(t, "the field points is stored as int", func() { r.Deploy(retyped) })
	unique := worldd.NewGame(manifest)
	worldd.NewUniqueIndex(worldd.NewTable[score](unique, "scores"), "one_each", "season")
	expectPanic(t, "one_each", func() { r.Deploy(unique) })
	expectPanic(t, "both in the manifest and in the game's code", func() {
		both := worldd.NewGame(manifest + scoresInManifest)
		worldd.NewTable[score](both, "scores")
		r.Deploy(both)
	})

	r.Deploy(worldd.NewGame(manifest))
	r.Checkpoint()
	r.Deploy(first)
	r.expect("{s 7} true", func(tx *Tx) any { return fmt.Sprint(v1.Get(tx, "k7")) })
}

func TestALoopVisitsEachRowOnceWhileItChangesThem(t *testing.T) {
	const rows = 2500
	r := newRig(t)
	scores := worldd.NewTable[score](r.game, "scores")
	rising := worldd.NewIndex(scores, "rising", "season", "points")
	r.start().Do(func(tx *Tx) {
		scores.Put(tx, "other", score{Season: "t"})
		for i := range int64(rows) {
			scores.Put(tx, fmt.Sprint(i), score{"s", i})
		}
	})
	r.expect(rows/2, func(tx *Tx) any {
		visited := 0
		for row := range rising.All(tx, "s") {
			visited++
			if row.Rank != row.Value.Points+1 {
				t.Errorf("got %+v", row)
			}
			scores.Add(tx, row.Key, "points", rows)
			scores.Delete(tx, fmt.Sprint(row.Value.Points+1))
		}
		return visited
	})
	r.expect(rows/2+1, func(tx *Tx) any { return scores.Count(tx) })
}

func TestATableAgreesWithASortedSlice(t *testing.T) {
	for _, seed := range torture.Seeds(2, 20) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 0))
			r := newRig(t)
			scores := worldd.NewTable[score](r.game, "scores")
			top := worldd.NewIndex(scores, "top", "season", "-points")
			r.start()
			model := map[string]score{}
			for step := range 300 {
				key := fmt.Sprint("k", rng.IntN(40))
				value := score{fmt.Sprint("s", rng.IntN(2)), rng.Int64N(20) - 10}
				old, exists := model[key]
				switch choice := rng.IntN(4); {
				case choice == 0:
					r.expect(exists, func(tx *Tx) any { return scores.Delete(tx, key) })
					delete(model, key)
				case choice == 1 && exists:
					model[key] = score{old.Season, old.Points + value.Points}
					r.expect(model[key].Points, func(tx *Tx) any { return scores.Add(tx, key, "points", value.Points) })
				default:
					r.Do(func(tx *Tx) { scores.Put(tx, key, value) })
					model[key] = value
				}
				if step%100 == 99 {
					r.Crash()
				}
				r.expectPages(top, model, value, 1+rng.IntN(5))
			}
		})
	}
}

// expectPages compares the rows that are within five points of a score, in its season, with those of a model.
func (r *rig) expectPages(top worldd.Index[score], model map[string]score, middle score, limit int) {
	r.t.Helper()
	keys := slices.SortedFunc(maps.Keys(model), func(a, b string) int {
		return cmp.Or(cmp.Compare(model[b].Points, model[a].Points), cmp.Compare(a, b))
	})
	keys = slices.DeleteFunc(keys, func(key string) bool { return model[key].Season != middle.Season })
	wanted := worldd.Range{Equal: []any{middle.Season}, From: middle.Points + 5, To: middle.Points - 5, Limit: limit}
	var want []worldd.Row[score]
	for i, key := range keys {
		if distance := model[key].Points - middle.Points; max(distance, -distance) <= 5 {
			want = append(want, worldd.Row[score]{Key: key, Rank: int64(i + 1)})
		}
	}
	r.expect([]any{lines(want), len(want), len(keys)}, func(tx *Tx) any {
		page := top.Page(tx, wanted)
		got := page.Rows
		for page.Next != "" {
			wanted.After = page.Next
			page = top.Page(tx, wanted)
			got = append(got, page.Rows...)
		}
		return []any{lines(got), page.Count, top.Count(tx, middle.Season)}
	})
}
