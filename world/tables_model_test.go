package world_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/big"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/worlddb/worldd/internal/testing/torture"
	. "github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/schema"
)

// score is a row of the model's one table.
type score struct {
	key, owner, season, nick string
	points                   int64
}

// tableModel is a table as a plain map, which sorts a slice for every query.
type tableModel struct {
	*rig
	rng     *rand.Rand
	rows    map[string]score
	indexes map[string]bool // the ones that the table has now
	owners  []string
}

var modelIndexes = []schema.Index{
	{Name: "top", Fields: []string{"season", "-points"}},
	{Name: "low", Fields: []string{"-season", "points"}},
	{Name: "entry", Fields: []string{"nick", "season"}, Unique: true},
}

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func (m *tableModel) randomKey() string { return fmt.Sprint("k", m.rng.IntN(150)) }

func (m *tableModel) randomSeason() string { return pick(m.rng, "", "s", "s1", "s10", "é") }

func (m *tableModel) randomPoints() int64 {
	return pick[int64](m.rng, 0, 255, -256, 1<<16, math.MaxInt64-3, math.MinInt64+3) + m.rng.Int64N(7) - 3
}

func hasDuplicates(rows map[string]score) bool {
	seen := map[[2]string]bool{}
	for _, row := range rows {
		seen[[2]string{row.nick, row.season}] = true
	}
	return len(seen) < len(rows)
}

// toggleIndex adds or drops an index, and sometimes a field that the model does not use.
func (m *tableModel) toggleIndex(name string) {
	m.indexes[name] = !m.indexes[name]
	table := schema.Table{Name: "scores", Fields: []schema.Field{
		{Name: "season", Type: schema.Text}, {Name: "points", Type: schema.Int}, {Name: "nick", Type: schema.Text},
		{Name: "extra", Type: schema.Time},
	}[:3+m.rng.IntN(2)]}
	m.rng.Shuffle(len(table.Fields), reflect.Swapper(table.Fields))
	for _, index := range modelIndexes {
		if m.indexes[index.Name] {
			table.Indexes = append(table.Indexes, index)
		}
	}
	if m.indexes["entry"] && hasDuplicates(m.rows) {
		next, _, err := m.working.Catalog().DeclareTables([]schema.Table{table})
		must(m.t, err)
		if _, err := m.working.CheckTables(next); err == nil {
			m.t.Fatal("a unique index was accepted over duplicates")
		}
		m.indexes["entry"] = false
		return
	}
	m.declare(table)
	for m.working.IsFillingUniqueIndex() {
		m.run(func(t *Txn) []error { return []error{t.StepIndex(40)} })
	}
}

// randomOp returns an op, and does it to rows. It also returns the refusal that the op must get, if any.
func (m *tableModel) randomOp(rows map[string]score) (op, code string) {
	key := m.randomKey()
	row, exists := rows[key]
	switch kind := m.rng.IntN(10); {
	case kind < 6:
		owner := pick(m.rng, m.owners...)
		row = score{key, cmp.Or(owner, row.owner), m.randomSeason(), fmt.Sprint(m.rng.IntN(2000)), m.randomPoints()}
		op = fmt.Sprintf(`"put_row","value":{"season":%q,"nick":%q,"points":%d}`, row.season, row.nick, row.points)
		if owner != "" {
			op += fmt.Sprintf(`,"owner":%q`, owner)
		}
		rows[key] = row
	case kind < 9:
		amount := m.rng.Int64N(9) - 4
		op = fmt.Sprintf(`"update_row","add":{"points":"%d"}`, amount)
		if total := big.NewInt(row.points); !total.Add(total, big.NewInt(amount)).IsInt64() {
			code = "over_cap"
		}
		row.points += amount
		rows[key] = row
	default:
		op = `"delete_row"`
		delete(rows, key)
	}
	if !exists && !strings.HasPrefix(op, `"put_row"`) {
		code = "unknown_row"
	} else if m.indexes["entry"] && hasDuplicates(rows) {
		code = "not_unique"
	}
	return fmt.Sprintf(`{"op":%s,"table":"scores","key":%q}`, op, key), code
}

// transact sends a few ops, of which a late one is often refused, so that the earlier ones are undone.
func (m *tableModel) transact() {
	rows := maps.Clone(m.rows)
	var ops []string
	var want string
	for n := 1 + m.rng.IntN(4); n > 0 && want == ""; n-- {
		var op string
		op, want = m.randomOp(rows)
		ops = append(ops, op)
	}
	if got := m.do("%s", strings.Join(ops, ",")).Error; got.Code != want {
		m.t.Fatalf("%s: got %+v, want %q", ops, got, want)
	}
	if want == "" {
		m.rows = rows
	}
}

func (m *tableModel) replaceOwner(step int) {
	i := 1 + m.rng.IntN(len(m.owners)-1)
	maps.DeleteFunc(m.rows, func(_ string, row score) bool { return row.owner == m.owners[i] })
	m.ok(`{"op":"delete_account","account":%q},{"op":"create_account","account":"a%d"}`, m.owners[i], step)
	m.owners[i] = fmt.Sprint("a", step)
}

// checkQuery compares all the pages of a random query, and a page around one of its rows, with a sorted slice.
func (m *tableModel) checkQuery() {
	q := RowQuery{Table: "scores", Index: pick(m.rng, "top", "low"), Limit: 1 + m.rng.IntN(12)}
	direction := map[string]int{"top": 1, "low": -1}[q.Index]
	ranked := slices.SortedFunc(maps.Values(m.rows), func(a, b score) int {
		byFields := cmp.Or(cmp.Compare(a.season, b.season), cmp.Compare(b.points, a.points))
		return cmp.Or(direction*byFields, cmp.Compare(a.key, b.key))
	})
	isWithin := func(score) bool { return true }
	if m.rng.IntN(4) > 0 {
		season := m.randomSeason()
		q.Equal = []string{strconv.Quote(season)}
		ranked = slices.DeleteFunc(ranked, func(row score) bool { return row.season != season })
	}
	if q.Equal != nil && m.rng.IntN(2) == 0 {
		from := m.randomPoints()
		to := m.randomPoints()
		q.From = fmt.Sprint(from)
		q.To = fmt.Sprint(to)
		isWithin = func(row score) bool {
			return direction*cmp.Compare(from, row.points) >= 0 && direction*cmp.Compare(row.points, to) >= 0
		}
	}
	var want, keys []string
	for i, row := range ranked {
		if isWithin(row) {
			want = append(want, fmt.Sprint(i+1, row))
			keys = append(keys, row.key)
		}
	}

	stats, err := m.committed.TableStats("scores")
	must(m.t, err)
	_, err = m.committed.Query(q)
	if isRefused := !m.indexes[q.Index] || slices.Contains(stats.Filling, q.Index); isRefused != (err != nil) {
		m.t.Fatalf("%+v gives %v", q, err)
	}
	if stats.Rows != int64(len(m.rows)) {
		m.t.Fatalf("the table has %d rows, and the model %d", stats.Rows, len(m.rows))
	}
	if err != nil {
		return
	}
	var got []string
	for next := q; ; {
		page := m.query(next, len(want), &got)
		next.After = page.Next
		if page.Next == "" {
			break
		}
	}
	if !slices.Equal(got, want) {
		m.t.Fatalf("%+v gives\n%q, want\n%q", q, got, want)
	}
	if len(want) == 0 {
		return
	}
	middle := m.rng.IntN(len(want))
	q.Around = keys[middle]
	start := max(min(middle-q.Limit/2, len(want)-q.Limit), 0)
	got = nil
	m.query(q, len(want), &got)
	want = want[start:min(start+q.Limit, len(want))]
	if !slices.Equal(got, want) {
		m.t.Fatalf("%+v gives\n%q, want\n%q", q, got, want)
	}
}

// query checks a page's count, and appends its rows to lines as the model prints them.
func (m *tableModel) query(q RowQuery, count int, lines *[]string) RowPage {
	page, err := m.committed.Query(q)
	must(m.t, err)
	if page.Count != int64(count) || len(page.Rows) > q.Limit {
		m.t.Fatalf("%+v gives %d of %d rows, and there are %d", q, len(page.Rows), page.Count, count)
	}
	for _, row := range page.Rows {
		var value struct {
			Season, Nick string
			Points       int64 `json:",string"`
		}
		must(m.t, json.Unmarshal([]byte(row.Value), &value))
		*lines = append(*lines, fmt.Sprint(row.Rank, score{row.Key, row.Owner, value.Season, value.Nick, value.Points}))
	}
	return page
}

// replayJournal stands for a kill that leaves no checkpoint.
func (m *tableModel) replayJournal() {
	replayed := New()
	must(m.t, applyAll(replayed, m.journal))
	if replayed.Hash() != m.committed.Hash() {
		m.t.Fatal("replay gives another state")
	}
}

func TestTablesAgreeWithASortedSlice(t *testing.T) {
	for _, seed := range torture.Seeds(3, 100) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			m := &tableModel{rig: newRig(t, "a", "b"), rng: rand.New(rand.NewPCG(seed, 19))}
			m.rows = map[string]score{}
			m.indexes = map[string]bool{}
			m.owners = []string{"", "a", "b"}
			m.toggleIndex("top")
			for step := range 1200 {
				switch roll := m.rng.IntN(200); {
				case roll < 3:
					m.toggleIndex(modelIndexes[roll].Name)
				case roll < 4:
					m.replaceOwner(step)
				case roll < 6:
					m.restart()
				case roll < 9:
					m.hibernate(m.owners[1])
				case roll < 15:
					m.audit()
				case roll < 50:
					m.run(func(t *Txn) []error { return []error{t.StepIndex(1 + m.rng.Int64N(40))} })
				default:
					m.transact()
				}
				m.checkQuery()
			}
			m.audit()
			m.replayJournal()
		})
	}
}
