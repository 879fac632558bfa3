package world

import (
	"cmp"
	"slices"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/btree"
	"github.com/worlddb/worldd/world/schema"
)

// Handlers read and write rows as cells, through this file, and so spare themselves the JSON.

// copyEncoded returns a copy of a row, with its value as it is stored.
func (row storedRow) copyEncoded(key string) Row {
	valueStart := len(key) + len(row.owner)
	all := make([]byte, 0, valueStart+len(row.value)) // one allocation holds all three strings
	all = append(append(all, key...), row.owner...)
	text := codec.View(append(all, row.value...))
	return Row{Key: text[:len(key)], Owner: text[len(key):valueStart], Version: row.version, Value: text[valueStart:]}
}

// Layout returns the layout of a table's rows. Its error is a refusal.
func (w *World) Layout(tableName string) (*schema.Layout, error) {
	table, err := w.findTable(tableName, schema.Active)
	if err != nil {
		return nil, err
	}
	return table.Layout, nil
}

// EncodedRow is like Row, but leaves the value in the encoding of package schema.
func (w *World) EncodedRow(tableName, key string) (row Row, found bool, err error) {
	table, err := w.findTable(tableName, schema.Active)
	if err != nil {
		return Row{}, false, err
	}
	stored := w.storedRow(table, key)
	if stored.version == 0 {
		return Row{}, false, nil
	}
	return stored.copyEncoded(key), true, nil
}

// EncodedRows is EncodedRow for several keys, whose cache misses overlap. A row that does not exist has the version 0.
func (t *Txn) EncodedRows(tableName string, keys []string) ([]Row, error) {
	table, err := t.findTable(tableName, schema.Active)
	if err != nil {
		return nil, err
	}
	if err := t.chargeForRows(len(keys)); err != nil {
		return nil, err
	}
	rows := make([]Row, 0, len(keys))
	var group rowGroup
	var buf []byte
	for some := range slices.Chunk(keys, btree.GetAllWidth) {
		buf = buf[:0]
		for i, key := range some {
			start := len(buf)
			buf = table.appendRowKey(buf, key)
			group.keys[i] = buf[start:]
			t.dependOn(gameRowTable, group.keys[i])
		}
		t.tables[gameRowTable].GetAll(group.keys[:len(some)], group.rows[:len(some)])
		for i, key := range some {
			rows = append(rows, decodeStoredRow(group.rows[i]).copyEncoded(key))
		}
	}
	return rows, nil
}

// RowWrite is a handler's put_row, with its value already in cells.
type RowWrite struct {
	Table, Key string
	// Owner is "" if the row is to keep the owner that it has.
	Owner string
	// Cells has the values of the table's fields at Positions. The other fields stay as they are.
	Cells     []schema.Cell
	Positions []int
	// OthersChangeHands lets the other active fields stay even if the row gets another owner.
	OthersChangeHands bool
}

// WriteRow creates or replaces a row. The caller has checked the key, the owner and the cells.
func (t *Txn) WriteRow(write *RowWrite) error {
	table, err := t.findTable(write.Table, schema.Active)
	if err != nil {
		return err
	}
	change := t.beginRowChange(table, write.Key)
	owner := cmp.Or(write.Owner, change.old.owner)
	// A field that the writer does not know must not carry one owner's data to a row that its erasure would miss.
	if change.old.owner != "" && owner != change.old.owner {
		for i, f := range table.Fields {
			if f.Retired || !write.OthersChangeHands {
				change.cells[i] = schema.Cell{}
			}
		}
	}
	for i, position := range write.Positions {
		change.cells[position] = write.Cells[i]
	}
	return t.emitPutRow(change, owner)
}
