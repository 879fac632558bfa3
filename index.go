package worldd

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/worlddb/worldd/internal/game/rowtype"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/schema"
)

// Index is an order of a table's rows: by some of their fields, and then by key. Finding a place in it, a rank or a
// count takes logarithmic time.
//
// An index that a release adds to a table with rows is filled in the background. Until it is whole, its methods are
// refused as "index_not_ready".
type Index[T any] struct {
	table Table[T]
	name  string // "" for the order of the keys
	// fields is nil unless the game's code declares the index.
	fields []string
}

// Range chooses a page of an index. The zero Range is the first 100 rows.
//
// The values in Equal, From and To are strings, integers, bools or times. One that does not fit its field is refused as
// "invalid_query".
type Range struct {
	// Equal has the values of the index's first fields.
	Equal []any
	// From and To bound the field after those of Equal, unless they are nil. Both are inclusive, and they follow the
	// index's order: on a descending field, From is the larger.
	From, To any
	// After is the [Page.Next] of the page before.
	After string
	// Around is the key of a row to put in the middle of the page, or as near to it as the range's ends allow. A row
	// that is not in the range is refused as "unknown_row". Around cannot be combined with After.
	Around string
	// Limit is the most rows in the page, up to 1,000. The default is 100. A page also ends at about 1 MiB.
	Limit int
}

// Page is some consecutive rows of an index.
type Page[T any] struct {
	Rows []Row[T]
	// Count is the number of rows within the range's Equal, From and To, on all pages.
	Count int64
	// Next is the [Range.After] for the next page, or "" on the last page. It encodes the key and the indexed fields of
	// this page's last row, so give it only to a player who may see those.
	Next string
}

// NewIndex declares an index of a table that [NewTable] has declared. It sorts by the named fields, of which there are
// 1 to 8, and a "-" before a name makes that field descend. A table has at most 16 indexes.
//
// The index stays, whichever release of the game leads, until one calls [DropIndex]. If another release has other
// fields under the same name, the table has both indexes, and each release reads its own.
func NewIndex[T any](t Table[T], name string, fields ...string) Index[T] {
	return t.addIndex(schema.Index{Name: name, Fields: slices.Clone(fields)})
}

// NewUniqueIndex is like [NewIndex], but no two rows may have the same values in all of the fields. A write that would
// break that is refused as "not_unique". Zero values count as any others do.
//
// If a release adds a unique index to a table that has such rows already, a single node does not start, and names two.
// A cluster runs without the index, and raises the alarm "index_not_unique".
func NewUniqueIndex[T any](t Table[T], name string, fields ...string) Index[T] {
	return t.addIndex(schema.Index{Name: name, Fields: slices.Clone(fields), Unique: true})
}

func (t Table[T]) addIndex(index schema.Index) Index[T] {
	if t.inManifest {
		sim.Misdeclared("the table %s is the manifest's: declare the index %s there, and call UseIndex", t.name, index.Name)
	}
	t.rules.AddIndex(t.name, index)
	return Index[T]{table: t, name: index.Name, fields: index.Fields}
}

// DropIndex removes an index that another release of the game has declared with [NewIndex], and takes the same
// arguments as that call did. It does nothing if the table has no such index.
//
// A release that still declares the index adds it again when it leads, so keep the call until no such release runs.
func DropIndex[T any](t Table[T], name string, fields ...string) {
	t.dropIndex(schema.Index{Name: name, Fields: slices.Clone(fields)})
}

// DropUniqueIndex is like [DropIndex], for an index of [NewUniqueIndex].
func DropUniqueIndex[T any](t Table[T], name string, fields ...string) {
	t.dropIndex(schema.Index{Name: name, Fields: slices.Clone(fields), Unique: true})
}

func (t Table[T]) dropIndex(index schema.Index) {
	if t.inManifest {
		sim.Misdeclared("the table %s is the manifest's: take the index %s out there", t.name, index.Name)
	}
	t.rules.DropIndex(t.name, index)
}

// UseIndex returns an index that the manifest declares for a table of [UseTable]. The server does not adopt a manifest
// that lacks it.
func UseIndex[T any](t Table[T], name string) Index[T] {
	if !t.inManifest {
		sim.Misdeclared("the table %s is not the manifest's: declare the index %s with NewIndex", t.name, name)
	}
	t.rules.RequireTable(t.name, func(table schema.Table) error {
		if !slices.ContainsFunc(table.Indexes, func(index schema.Index) bool { return index.Name == name }) {
			return fmt.Errorf("the game needs the index %q", name)
		}
		return nil
	})
	return Index[T]{table: t, name: name}
}

// ByKey returns the index that every table has, which is in the order of the keys' bytes. It takes no [Range.Equal],
// and From and To bound the key.
func (t Table[T]) ByKey() Index[T] { return Index[T]{table: t} }

// bound returns the JSON of a value in a Range. The message of a refusal calls it what.
func (tx *Tx) bound(what string, value any) string {
	text, err := rowtype.Bound(value)
	if err != nil {
		tx.core().Refuse("invalid_query", "%s: %v", what, err)
	}
	return text
}

// storedName returns the name that the world has for the index.
func (i Index[T]) storedName(tx *Tx) string {
	if i.fields == nil {
		return i.name
	}
	return tx.core().IndexName(i.table.name, schema.Index{Name: i.name, Fields: i.fields})
}

func (i Index[T]) query(tx *Tx, r Range) world.RowQuery {
	q := world.RowQuery{Table: i.table.name, Index: i.storedName(tx), After: r.After, Around: r.Around, Limit: r.Limit}
	for _, value := range r.Equal {
		q.Equal = append(q.Equal, tx.bound("equal", value))
	}
	if r.From != nil {
		q.From = tx.bound("from", r.From)
	}
	if r.To != nil {
		q.To = tx.bound("to", r.To)
	}
	return q
}

// Page returns a page of rows, each with its rank.
func (i Index[T]) Page(tx *Tx, r Range) Page[T] {
	q := i.query(tx, r)
	q.Encoded = true
	stored, err := tx.core().Txn().Query(q)
	tx.core().Must(err)
	return Page[T]{Rows: i.table.decodeAll(tx, stored.Rows), Count: stored.Count, Next: stored.Next}
}

// Count returns the number of rows whose first fields have the given values, without reading them.
func (i Index[T]) Count(tx *Tx, equal ...any) int64 {
	count, err := tx.core().Txn().CountRows(i.query(tx, Range{Equal: equal}))
	return must(tx, count, err)
}

// First returns the first row whose first fields have the given values, and whether there is one. With a value for each
// field of a unique index, that is the only such row.
func (i Index[T]) First(tx *Tx, equal ...any) (row Row[T], found bool) {
	if rows := i.Page(tx, Range{Equal: equal, Limit: 1}).Rows; len(rows) > 0 {
		return rows[0], true
	}
	return row, false
}

// All iterates over the rows whose first fields have the given values.
//
// The loop may change the table. It visits the rows that there were when it began, each once and in their order and
// with their rank at that time. It gives each row's present value, and skips a row that has been deleted. So All first
// reads the whole range; for a range that may be large, use [Index.Page].
func (i Index[T]) All(tx *Tx, equal ...any) iter.Seq[Row[T]] {
	return func(yield func(Row[T]) bool) {
		for n, key := range i.keys(tx, equal) {
			row, found := i.table.Row(tx, key)
			row.Rank = int64(n) + 1
			if found && !yield(row) {
				return
			}
		}
	}
}

// keys returns the keys of all the rows whose first fields have the given values.
func (i Index[T]) keys(tx *Tx, equal []any) (keys []string) {
	q := i.query(tx, Range{Equal: equal, Limit: world.MaxQueryRows})
	q.Encoded = true
	for {
		page, err := tx.core().Txn().Query(q)
		for _, row := range must(tx, page, err).Rows {
			keys = append(keys, strings.Clone(row.Key)) // the key shares its memory with the value
		}
		if page.Next == "" {
			return keys
		}
		q.After = page.Next
	}
}
