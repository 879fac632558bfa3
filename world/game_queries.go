package world

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/world/btree"
	"github.com/worlddb/worldd/world/schema"
)

// Limits on a page of a query.
const (
	DefaultQueryRows = 100
	MaxQueryRows     = 1000
	// MaxQueryBytes of values end a page early.
	MaxQueryBytes = 1 << 20
)

// Row is a row of a game table. Its strings are copies.
type Row struct {
	Key     string
	Owner   string
	Version int64
	Value   string // a canonical JSON object; or, where that is asked for, the encoding of package schema
	// Rank is set by a query. It counts from 1 among the rows that have the query's Equal.
	Rank int64
}

// RowQuery asks for a page of a game table's rows, in the order of an index. Rows that tie are in the order of their
// keys.
type RowQuery struct {
	Table string
	// Index is empty for the order of the keys.
	Index string
	// Equal fixes the index's first fields. Each value is JSON.
	Equal []string
	// From and To are the first and the last value of the next field, in the index's own order. Each is JSON, or empty.
	From, To string
	// After is the Next of an earlier page. Around is the key of a row that is to be in the middle of the page.
	After, Around string
	// Limit is the most rows that the page may have, or 0 for DefaultQueryRows.
	Limit int
	// Excerpt is nil for whole values.
	Excerpt *Excerpt
	// Encoded asks for values in the encoding of package schema, and not in JSON.
	Encoded bool
}

// Excerpt asks for less of each row than a query usually gives.
type Excerpt struct {
	// Fields are the only fields that a value has.
	Fields []string
	// MaxBytes ends the page in place of MaxQueryBytes. It counts each row's key, owner and value, and RowBytes more.
	MaxBytes, RowBytes int
}

// RowPage is the answer to a RowQuery.
type RowPage struct {
	// Count is the number of rows within Equal, From and To, on all pages.
	Count int64
	// Next is the After of the next page, or is empty on the last page.
	Next string
	Rows []Row
}

// rowPrinter turns stored rows into Rows. It has its own scratch space, since reads can run concurrently.
type rowPrinter struct {
	table    *gameTable
	visible  schema.Visible
	selected []int // if not nil, the positions of the only fields to print
	encoded  bool  // values stay in the encoding of package schema
	cells    []schema.Cell
	text     []byte
}

func (p *rowPrinter) print(key string, row storedRow) Row {
	if p.encoded {
		return row.copyEncoded(key)
	}
	p.cells = p.table.Read(p.cells, row.value)
	// One allocation holds all three strings.
	p.text = append(append(p.text[:0], key...), row.owner...)
	valueStart := len(p.text)
	if p.selected != nil {
		p.text = p.table.AppendSelected(p.text, p.cells, p.selected)
	} else {
		p.text = p.table.AppendJSON(p.text, p.cells, p.visible)
	}
	text := string(p.text)
	return Row{Key: text[:len(key)], Owner: text[len(key):valueStart], Version: row.version, Value: text[valueStart:]}
}

// Row reads one row. Its error is a refusal.
func (w *World) Row(tableName, key string) (row Row, found bool, err error) {
	table, err := w.findTable(tableName, schema.Active)
	if err != nil {
		return Row{}, false, err
	}
	stored := w.storedRow(table, key)
	if stored.version == 0 {
		return Row{}, false, nil
	}
	printer := rowPrinter{table: table, visible: schema.Active}
	return printer.print(key, stored), true, nil
}

// EachRow calls fn for the rows whose keys follow after, in order, until fn returns false. It gives all that is stored,
// as events do: also a retired table, and the retired fields that are not zero. fn must not write to the world.
func (w *World) EachRow(tableName, after string, fn func(Row) bool) error {
	table, err := w.findTable(tableName, schema.Stored)
	if err != nil {
		return err
	}
	printer := rowPrinter{table: table, visible: schema.Stored}
	w.tables[gameRowTable].Ascend(table.appendRowKey(nil, after+"\x00"), func(key, data []byte) bool {
		own, inTable := bytes.CutPrefix(key, table.prefix)
		return inTable && fn(printer.print(codec.View(own), decodeStoredRow(data)))
	})
	return nil
}

// EachOwnedRow is EachRow for the rows that an account owns, in all tables.
func (w *World) EachOwnedRow(account string, fn func(table string, row Row) bool) {
	prefix := ownerPrefix(nil, account)
	printer := rowPrinter{visible: schema.Stored}
	w.scan(rowOwnerTable, prefix, func(entry, _ []byte) bool {
		table, key := w.splitRowKey(entry[len(prefix):])
		printer.table = table
		return fn(table.Name, printer.print(key, w.storedRow(table, key)))
	})
}

// TableStats says how large a game table is.
type TableStats struct {
	Rows int64
	// Filling names the indexes that cannot be queried yet.
	Filling []string
}

// TableStats returns a table's size, in logarithmic time. Its error is a refusal.
func (w *World) TableStats(tableName string) (TableStats, error) {
	table, err := w.findTable(tableName, schema.Active)
	if err != nil {
		return TableStats{}, err
	}
	stats := TableStats{Rows: w.countWithPrefix(gameRowTable, table.prefix)}
	for i := range table.Orders {
		if !w.isIndexReady(&table.Orders[i]) {
			stats.Filling = append(stats.Filling, table.Orders[i].Name)
		}
	}
	return stats, nil
}

// countWithPrefix is countRows in logarithmic time, for a prefix that begins with a varint.
func (w *World) countWithPrefix(t table, prefix []byte) int64 {
	return w.tables[t].Rank(afterPrefix(prefix)) - w.tables[t].Rank(prefix)
}

// afterPrefix returns the least key above all that begin with prefix, which must have a byte below 0xff.
func afterPrefix(prefix []byte) []byte {
	end := len(prefix)
	for prefix[end-1] == 0xff {
		end--
	}
	after := bytes.Clone(prefix[:end])
	after[end-1]++
	return after
}

// rowRange is the entries that a query covers. Without an index, they are the table's rows themselves.
type rowRange struct {
	table *gameTable
	order *schema.Order // nil for the order of the keys
	tree  *btree.Tree
	// prefix begins all entries that have the query's Equal. The first of them has the rank base in the tree.
	prefix []byte
	base   int64
	// first and end are the ranks in the tree of the first entry within From and To, and of the one after the last.
	first, end int64
	// cursorTag begins a cursor. It is 0 without an index, and otherwise one more than the number of values in Equal.
	// With the prefix, it tells a cursor of another query.
	cursorTag byte
	excerpt   *Excerpt
	encoded   bool
}

func refuseQuery(format string, args ...any) error {
	return newRefusal("invalid_query", format, args...)
}

// Query returns a page of rows. Its error is a refusal. It takes logarithmic time, beside the time for each row that it
// gives.
func (w *World) Query(q RowQuery) (RowPage, error) {
	limit := int64(cmp.Or(q.Limit, DefaultQueryRows))
	if limit < 1 || limit > MaxQueryRows {
		return RowPage{}, refuseQuery("limit is %d, and must be 1 to %d", q.Limit, MaxQueryRows)
	}
	r, err := w.findRange(q)
	if err != nil {
		return RowPage{}, err
	}
	start := r.first
	switch {
	case q.After != "" && q.Around != "":
		err = refuseQuery("give after or around, and not both")
	case q.After != "":
		start, err = r.rankAfter(q.After)
	case q.Around != "":
		return w.pageAround(&r, q.Around, limit)
	}
	if err != nil {
		return RowPage{}, err
	}
	return w.readPage(&r, start, limit), nil
}

// CountRows returns the Count of a query, and reads no row.
func (w *World) CountRows(q RowQuery) (int64, error) {
	r, err := w.findRange(q)
	return r.end - r.first, err
}

// Query is World.Query within a transaction, which pays for the rows that it reads.
func (t *Txn) Query(q RowQuery) (RowPage, error) {
	page, err := t.World.Query(q)
	return page, cmp.Or(t.chargeForRows(len(page.Rows)), err)
}

// chargeForRows counts one read of several rows against the transaction's bounds.
func (t *Txn) chargeForRows(count int) error {
	const stacksPerRow = stacksPerWork / 2
	t.stacksScanned += stacksPerRow * (1 + count)
	switch {
	case t.stacksScanned <= t.bounds.stacks:
		return nil
	case t.hasAllowance:
		return t.overScanned()
	}
	return t.refuse("too_complex", "a transaction reads at most %d rows by queries: split the work",
		MaxStacksScanned/stacksPerRow)
}

func (w *World) findRange(q RowQuery) (rowRange, error) {
	table, err := w.findTable(q.Table, schema.Active)
	if err != nil {
		return rowRange{}, err
	}
	r := rowRange{table: table, tree: &w.tables[gameRowTable], prefix: table.prefix, excerpt: q.Excerpt}
	r.encoded = q.Encoded
	if q.Index == "" && len(q.Equal) > 0 {
		return rowRange{}, newRefusal("unknown_index", "equal needs an index of %s: %s", table.Name, table.listIndexes())
	}
	if q.Index != "" {
		if err := w.useIndex(&r, q); err != nil {
			return rowRange{}, err
		}
	}

	if r.order == nil {
		w.dependOnPrefix(gameRowTable, r.prefix)
	} else {
		w.dependOnPrefix(gameIndexTable, r.prefix)
	}
	r.base = r.tree.Rank(r.prefix)
	r.first = r.base
	if q.From != "" {
		from, err := r.bound(len(q.Equal), q.From)
		if err != nil {
			return rowRange{}, refuseQuery("from: %v", err)
		}
		r.first = r.tree.Rank(from)
	}
	last := r.prefix
	if q.To != "" {
		last, err = r.bound(len(q.Equal), q.To)
		if err != nil {
			return rowRange{}, refuseQuery("to: %v", err)
		}
		if r.order == nil {
			last = append(last, 0) // no key has this byte, so longer keys stay out
		}
	}
	r.end = max(r.tree.Rank(afterPrefix(last)), r.first)
	return r, nil
}

// useIndex narrows a range to the entries of the query's index that have its Equal.
func (w *World) useIndex(r *rowRange, q RowQuery) (err error) {
	table := r.table
	i := slices.IndexFunc(table.Indexes, func(index schema.Index) bool { return index.Name == q.Index })
	if i < 0 {
		return newRefusal("unknown_index", "the table %s has no index %.128s: %s", table.Name, q.Index, table.listIndexes())
	}
	r.order = &table.Orders[i]
	if !w.isIndexReady(r.order) {
		w.dependOnPrefix(indexWorkTable, nil)
		return refuseIndexNotReady(table, r.order)
	}
	r.tree = &w.tables[gameIndexTable]
	r.cursorTag = byte(1 + len(q.Equal))
	r.prefix = slices.Clip(r.order.Prefix)
	for i, value := range q.Equal {
		r.prefix, err = r.order.AppendValue(r.prefix, i, value)
		if err != nil {
			return refuseQuery("equal: %v", err)
		}
	}
	return nil
}

func (table *gameTable) listIndexes() string {
	var names []string
	for _, index := range table.Indexes {
		names = append(names, index.Name)
	}
	return "it has " + cmp.Or(strings.Join(names, ", "), "none")
}

// bound returns the range's prefix, followed by a value of the index's field number i or by a row's key.
func (r *rowRange) bound(i int, value string) ([]byte, error) {
	if r.order != nil {
		return r.order.AppendValue(slices.Clip(r.prefix), i, value)
	}
	s := jsonscan.New(value)
	key := s.Text()
	s.End()
	if s.Err() != nil {
		return nil, errors.New("without an index it bounds the key, so it must be a string")
	}
	return r.table.appendRowKey(nil, key), nil
}

// rankAfter returns where the page after a cursor begins. A cursor is the last entry that was given, so it stays good
// when that row changes or goes.
func (r *rowRange) rankAfter(cursor string) (int64, error) {
	entry, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || len(entry) == 0 || entry[0] != r.cursorTag || !bytes.HasPrefix(entry[1:], r.prefix) {
		return 0, refuseQuery("after is not the next of a page with this table, index and equal")
	}
	return max(r.tree.Rank(append(entry[1:], 0)), r.first), nil
}

// pageAround returns a page that has a row in its middle, or as near to that as the range's ends allow.
func (w *World) pageAround(r *rowRange, key string, limit int64) (RowPage, error) {
	row := w.storedRow(r.table, key)
	if row.version == 0 {
		return RowPage{}, refuseUnknownRow(r.table, key)
	}
	entry := r.table.appendRowKey(nil, key)
	if r.order != nil {
		entry = r.order.AppendEntry(entry[:0], r.table.Read(nil, row.value), key)
	}
	rank := r.tree.Rank(entry)
	if rank < r.first || rank >= r.end {
		return RowPage{}, newRefusal("unknown_row", "the row %q of %s is not within equal, from and to", key, r.table.Name)
	}
	for {
		start := max(min(rank-limit/2, r.end-limit), r.first)
		page := w.readPage(r, start, limit)
		given := int64(len(page.Rows))
		if page.Next == "" || given == limit {
			return page, nil
		}
		limit = given // large rows have ended the page early, so a shorter page must be centred anew
	}
}

// readPage reads up to limit of a range's rows, from the entry that has the rank start in the tree.
func (w *World) readPage(r *rowRange, start, limit int64) RowPage {
	end := max(min(start+limit, r.end), start)
	page := RowPage{Count: r.end - r.first, Rows: make([]Row, 0, end-start)}
	printer := rowPrinter{table: r.table, visible: schema.Active, encoded: r.encoded}
	maxBytes := MaxQueryBytes
	if r.excerpt != nil {
		printer.selected = r.table.Select(r.excerpt.Fields)
		maxBytes = r.excerpt.MaxBytes
	}
	var group rowGroup
	var last []byte
	valueBytes := 0
	next := start
	for next < end && valueBytes < maxBytes {
		size := int(min(end-next, btree.GetAllWidth))
		w.readGroup(&group, r, next, size)
		for i := 0; i < size && valueBytes < maxBytes; i++ {
			key := codec.View(group.keys[i][len(r.table.prefix):])
			row := printer.print(key, decodeStoredRow(group.rows[i]))
			next++
			row.Rank = next - r.base
			page.Rows = append(page.Rows, row)
			valueBytes += len(row.Value)
			if r.excerpt != nil {
				valueBytes += len(row.Key) + len(row.Owner) + r.excerpt.RowBytes
			}
			last = group.entries[i]
		}
	}
	if next < r.end {
		page.Next = base64.RawURLEncoding.EncodeToString(append([]byte{r.cursorTag}, last...))
	}
	return page
}

// rowGroup is a few consecutive entries of a range, with their rows' keys in gameRowTable and their rows.
type rowGroup struct {
	entries, keys, rows [btree.GetAllWidth][]byte
}

// readGroup reads size entries from a rank on. An index's rows lie all over the table, so they are looked up together.
func (w *World) readGroup(group *rowGroup, r *rowRange, rank int64, size int) {
	i := 0
	r.tree.AscendFromRank(rank, func(entry, row []byte) bool {
		group.entries[i] = entry
		group.keys[i] = entry
		group.rows[i] = row
		i++
		return i < size
	})
	if r.order == nil {
		return
	}
	const usualKeyBytes = 32
	keys := make([]byte, 0, size*usualKeyBytes)
	for i, entry := range group.entries[:size] {
		start := len(keys)
		keys = r.table.appendRowKey(keys, codec.View(r.order.RowKey(entry)))
		group.keys[i] = keys[start:]
		w.dependOn(gameRowTable, group.keys[i])
	}
	w.tables[gameRowTable].GetAll(group.keys[:size], group.rows[:size])
}
