package worldd

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/internal/game/rowtype"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/schema"
)

// Table is a set of rows that the whole world shares, such as scores or guilds. Each row has a value of type T, under a
// key that is 1 to 255 bytes of UTF-8 with no NUL. An [Index] reads the rows in order.
//
// Any handler can read and change any row, with no [Tx.Allow]. So take a row's key from [Tx.Account], or check the key
// that a player has sent.
//
// A method that reads a row panics if the row does not fit T, as when a service has put 300 into a field that is an
// int8.
type Table[T any] struct {
	name    string
	rowType *rowtype.Type
	rules   *sim.Rules
	// inManifest is set if the manifest declares the table, which may then have fields that T lacks.
	inManifest bool
}

// Row is a row of a table.
type Row[T any] struct {
	Key string
	// Owner is the account with which the row is deleted, or "".
	Owner string
	// Version rises with each write. It never repeats, even after the row is deleted.
	Version int64
	// Rank is the row's place in an index, from 1, among the rows that have the same [Range.Equal]. It is 0 for a row
	// that was read by [Table.Row].
	Rank  int64
	Value T
}

// NewTable declares a table, whose fields are the exported fields of the struct T. A string is a text field, an integer
// an int, a bool a bool, and a [time.Time] a time, which is kept to the microsecond and is read in UTC. Anything else
// is a json field, which is encoded as by encoding/json and cannot be indexed. A row's value is at most 16 KiB.
//
// A field's name is its json tag, or else its Go name in snake case, as guild_id is for GuildID. The tag "-" leaves a
// field out. A name is a lower-case letter and then up to 62 of those, digits and '_', and a table's may also have
// dots. No field is named key, version or owner.
//
// A later release of the game may add, drop, reorder and widen fields, but not change a field's type. If a release does
// not declare a field, an index or a table, the world keeps it. A write leaves a field that T lacks as it is, unless it
// gives the row another owner.
func NewTable[T any](g *Game, name string) Table[T] {
	t := newTable[T](g, name)
	g.rules().AddTable(schema.Table{Name: name, Fields: t.rowType.Fields()})
	return t
}

// UseTable is like [NewTable], for a table that the manifest declares as [tables.NAME]. The server does not adopt a
// manifest unless that table has each of T's fields, with the same type. It may have more, which writes leave as they
// are.
func UseTable[T any](g *Game, name string) Table[T] {
	t := newTable[T](g, name)
	t.inManifest = true
	g.rules().UseTable(name)
	g.rules().RequireTable(name, t.rowType.CheckFits)
	return t
}

func newTable[T any](g *Game, name string) Table[T] {
	rowType, err := rowtype.Of(reflect.TypeFor[T]())
	if err != nil {
		sim.Misdeclared("the table %q: %v", name, err)
	}
	return Table[T]{name: name, rowType: rowType, rules: g.rules()}
}

// Name returns the table's name.
func (t Table[T]) Name() string { return t.name }

// layout returns the table as the world has it, with what other releases of the game have declared.
func (t Table[T]) layout(tx *Tx) *schema.Layout {
	layout, err := tx.core().Txn().Layout(t.name)
	return must(tx, layout, err)
}

// stored returns a row with its value still encoded.
func (t Table[T]) stored(tx *Tx, key string) (row world.Row, found bool) {
	row, found, err := tx.core().Txn().EncodedRow(t.name, key)
	tx.core().Must(err)
	return row, found
}

// existing is like stored, but refuses a row that does not exist.
func (t Table[T]) existing(tx *Tx, key string) world.Row {
	row, found := t.stored(tx, key)
	if !found {
		tx.core().Refuse("unknown_row", "the table %s has no row %.255q", t.name, key)
	}
	return row
}

// decode sets a zero Row to a stored one.
func (t Table[T]) decode(layout *schema.Layout, stored world.Row, into *Row[T]) {
	into.Key = stored.Key
	into.Owner = stored.Owner
	into.Version = stored.Version
	into.Rank = stored.Rank
	if err := t.rowType.Decode(layout, stored.Value, &into.Value); err != nil {
		panic(fmt.Sprintf("worldd: the row %q of the table %s: %v", stored.Key, t.name, err))
	}
}

// Get returns a copy of a row's value, and whether there is such a row.
func (t Table[T]) Get(tx *Tx, key string) (value T, found bool) {
	row, found := t.Row(tx, key)
	return row.Value, found
}

// Row is like [Table.Get], but also returns the row's owner and version.
func (t Table[T]) Row(tx *Tx, key string) (row Row[T], found bool) {
	stored, found := t.stored(tx, key)
	if found {
		t.decode(t.layout(tx), stored, &row)
	}
	return row, found
}

// GetAll returns the rows of those keys that have one, in the order of the keys. In a large table it is quicker than
// a [Table.Row] for each key.
func (t Table[T]) GetAll(tx *Tx, keys []string) []Row[T] {
	stored, err := tx.core().Txn().EncodedRows(t.name, keys)
	stored = slices.DeleteFunc(must(tx, stored, err), func(row world.Row) bool { return row.Version == 0 })
	return t.decodeAll(tx, stored)
}

func (t Table[T]) decodeAll(tx *Tx, stored []world.Row) []Row[T] {
	layout := t.layout(tx)
	rows := make([]Row[T], len(stored))
	for i, row := range stored {
		t.decode(layout, row, &rows[i])
	}
	return rows
}

// Has reports whether there is a row with that key.
func (t Table[T]) Has(tx *Tx, key string) bool {
	_, found := t.stored(tx, key)
	return found
}

// Count returns the number of rows, without reading them.
func (t Table[T]) Count(tx *Tx) int64 { return t.ByKey().Count(tx) }

// beginOp returns the start of the JSON of an op on a row.
func (t Table[T]) beginOp(name, key string) []byte {
	const usualBytes = 256
	op := append(make([]byte, 0, usualBytes), '{')
	op = jsonscan.TextMember(op, "op", name)
	op = jsonscan.TextMember(op, "table", t.name)
	return jsonscan.TextMember(op, "key", key)
}

// Put creates a row, or replaces its value. A row that exists keeps its owner. A value that a unique index has for
// another row is refused as "not_unique", one that is too large as "over_cap", and one that the table cannot hold, such
// as a uint64 over 2^63-1, as "invalid_row".
func (t Table[T]) Put(tx *Tx, key string, value T) { t.put(tx, key, "", &value) }

// PutOwned is like [Table.Put], and also gives the row an owner. The row is deleted and erased with that account, which
// must exist. Give an owner to every row that is about a player.
func (t Table[T]) PutOwned(tx *Tx, key, owner string, value T) {
	t.put(tx, key, tx.cleanID("the owner", owner), &value)
}

// put stores a row. The owner is "" if the row is to keep the one that it has.
func (t Table[T]) put(tx *Tx, key, owner string, value *T) {
	cells, positions, err := t.rowType.Cells(t.layout(tx), value)
	if errors.Is(err, rowtype.ErrBadText) {
		tx.core().Refuse("invalid_op", "the row %.255q of %s: %v", key, t.name, err)
	} else if err != nil {
		tx.core().Refuse("invalid_row", "the row %.255q of %s: %v", key, t.name, err)
	}
	tx.core().Must(tx.core().Txn().WriteRow(&world.RowWrite{
		Table:             t.name,
		Key:               tx.core().CheckKey("a row's key", key, 1),
		Owner:             owner,
		Cells:             cells,
		Positions:         positions,
		OthersChangeHands: t.inManifest,
	}))
}

// Update calls change with a copy of a row's value, and then stores that value as [Table.Put] does. A row that does not
// exist is refused as "unknown_row".
func (t Table[T]) Update(tx *Tx, key string, change func(*T)) {
	var row Row[T]
	t.decode(t.layout(tx), t.existing(tx, key), &row)
	change(&row.Value)
	t.Put(tx, key, row.Value)
}

// Add adds an amount, which may be negative, to an int field of a row, and returns the sum. A row that does not exist
// is refused as "unknown_row", a field that is not an integer of T as "invalid_row", and a sum that T's field cannot
// hold as "over_cap".
func (t Table[T]) Add(tx *Tx, key, field string, amount int64) int64 {
	if !t.rowType.IsInt(field) {
		tx.core().Refuse("invalid_row", "the table %s has no int field %.80q", t.name, field)
	}
	sum, fits := t.rowType.Sum(t.layout(tx), t.existing(tx, key).Value, field, amount)
	if !fits {
		tx.core().Refuse("over_cap", "the field %s of the row %q of %s could not hold the sum", field, key, t.name)
	}
	op := append(jsonscan.Name(t.beginOp("update_row", key), "add"), '{')
	op = strconv.AppendInt(jsonscan.Name(op, field), amount, 10)
	tx.core().Do(string(append(op, "}}"...)))
	return sum
}

// Delete deletes a row, and reports whether there was one.
func (t Table[T]) Delete(tx *Tx, key string) bool {
	if !t.Has(tx, key) {
		return false
	}
	tx.core().Do(string(append(t.beginOp("delete_row", key), '}')))
	return true
}
