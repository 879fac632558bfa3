package world

import (
	"encoding/binary"
	"errors"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
	"github.com/worlddb/worldd/world/schema"
)

// A game table is one that a manifest or a game's code declares, as opposed to the world's own tables in tables.go.
// The rows of all game tables are hot rows of gameRowTable, and their index entries are hot rows of gameIndexTable. So
// undo, the state hash and checkpoints need nothing more. Applying a row's event keeps its entries up to date.

// gameTable is a game table's definition, ready for use.
type gameTable struct {
	*schema.Layout
	// prefix begins the keys of its rows in gameRowTable. It is the table's position in the catalog, as a varint.
	prefix []byte
}

func (c *catalogIndex) prepareTables() error {
	c.gameTable = make(map[string]*gameTable, len(c.Tables))
	for id, definition := range c.Tables {
		layout, err := schema.NewLayout(definition)
		if err != nil {
			return err
		}
		table := &gameTable{Layout: layout, prefix: binary.AppendUvarint(nil, uint64(id))}
		c.gameTables = append(c.gameTables, table)
		c.gameTable[definition.Name] = table
	}
	if len(c.gameTable) != len(c.Tables) {
		return errors.New("the catalog repeats a table")
	}
	return nil
}

// findTable returns the game table with a name, or a refusal. A retired table is found only for what is stored.
func (w *World) findTable(name string, visible schema.Visible) (*gameTable, error) {
	table := w.catalog.gameTable[name]
	switch {
	case table == nil:
		return nil, newRefusal("unknown_table", "there is no table %.128s", name)
	case table.Retired && visible == schema.Active:
		return nil, newRefusal("unknown_table", "the table %s is no longer in the manifest", name)
	}
	return table, nil
}

// splitRowKey returns the table and the row's own key, for a key of gameRowTable.
func (w *World) splitRowKey(key []byte) (*gameTable, string) {
	id, size := binary.Uvarint(key)
	return w.catalog.gameTables[id], string(key[size:])
}

func (table *gameTable) appendRowKey(dst []byte, key string) []byte {
	return append(append(dst, table.prefix...), key...)
}

// ownerPrefix begins the keys of an account's rows in rowOwnerTable.
func ownerPrefix(dst []byte, account string) []byte { return append(append(dst, account...), 0) }

func (w *World) ownsRows(account string) bool {
	return w.hasAny(rowOwnerTable, ownerPrefix(nil, account))
}

// storedRow is a row of a game table. Its version is 0 if it does not exist. It aliases the world's memory.
type storedRow struct {
	version int64
	owner   string
	value   []byte // in the encoding of package schema
}

func decodeStoredRow(data []byte) storedRow {
	if len(data) == 0 {
		return storedRow{}
	}
	r := codec.NewReader(data)
	return storedRow{version: r.Int(), owner: r.Text(), value: r.Rest()}
}

func (w *World) storedRow(table *gameTable, key string) storedRow {
	var buf keyBuffer
	rowKey := table.appendRowKey(buf[:0], key)
	w.dependOn(gameRowTable, rowKey)
	data, _ := w.tables[gameRowTable].Get(rowKey)
	return decodeStoredRow(data)
}

// rowContent returns a text that differs if a row's owner or value does. It is empty for a row that does not exist.
func (w *World) rowContent(tableName, key string) string {
	table := w.catalog.gameTable[tableName]
	if table == nil {
		return ""
	}
	row := w.storedRow(table, key)
	if row.version == 0 {
		return ""
	}
	return string(table.AppendJSON([]byte(row.owner+"/"), table.Read(nil, row.value), schema.NonZero))
}

func (w *World) applyPutRow(e *Event) error {
	table, err := w.findTable(e.Text[field.Table], schema.Stored)
	if err != nil {
		return errors.New("there is no such table")
	}
	key := e.Text[field.Key]
	if key == "" || strings.Contains(e.Text[field.Owner], "\x00") {
		return errTaken
	}
	if e.Int[field.Version] <= w.lastVersion {
		return errors.New("the version has been used")
	}
	w.newCells = table.Read(w.newCells, nil)
	if err := table.Set(w.newCells, e.Text[field.Value], schema.Stored); err != nil {
		return err
	}
	w.lastVersion = e.Int[field.Version]

	// The old row aliases gameRowTable, so that is written last.
	old := w.storedRow(table, key)
	w.oldCells = table.Read(w.oldCells, old.value)
	for i := range table.Orders {
		order := &table.Orders[i]
		if old.version != 0 && order.SameFields(w.oldCells, w.newCells) {
			continue // if the index is being filled and lacks the entry, the fill has yet to reach the row
		}
		if old.version != 0 {
			w.keyBuf = order.AppendEntry(w.keyBuf[:0], w.oldCells, key)
			w.remove(gameIndexTable, w.keyBuf)
		}
		w.keyBuf = order.AppendEntry(w.keyBuf[:0], w.newCells, key)
		w.put(gameIndexTable, w.keyBuf, nil)
	}
	w.changeOwner(table, key, old.owner, e.Text[field.Owner])
	if old.version == 0 {
		w.markNewInWalks(table.Name, key)
	}

	row := binary.AppendUvarint(w.valueBuf[:0], uint64(w.lastVersion))
	row = codec.AppendString(row, e.Text[field.Owner])
	w.valueBuf = table.Append(row, w.newCells)
	w.keyBuf = table.appendRowKey(w.keyBuf[:0], key)
	w.put(gameRowTable, w.keyBuf, w.valueBuf)
	return nil
}

var errNoRow = errors.New("there is no such row")

func (w *World) applyDeleteRow(e *Event) error {
	table, err := w.findTable(e.Text[field.Table], schema.Stored)
	if err != nil {
		return errNoRow
	}
	key := e.Text[field.Key]
	old := w.storedRow(table, key)
	if old.version == 0 {
		return errNoRow
	}
	w.oldCells = table.Read(w.oldCells, old.value)
	for i := range table.Orders {
		w.keyBuf = table.Orders[i].AppendEntry(w.keyBuf[:0], w.oldCells, key)
		w.remove(gameIndexTable, w.keyBuf)
	}
	w.changeOwner(table, key, old.owner, "")
	w.keyBuf = table.appendRowKey(w.keyBuf[:0], key)
	w.remove(gameRowTable, w.keyBuf)
	return nil
}

// changeOwner moves a row's entry in rowOwnerTable. Either owner may be empty.
func (w *World) changeOwner(table *gameTable, key, from, to string) {
	if from == to {
		return
	}
	if from != "" {
		w.keyBuf = table.appendRowKey(ownerPrefix(w.keyBuf[:0], from), key)
		w.remove(rowOwnerTable, w.keyBuf)
	}
	if to != "" {
		w.keyBuf = table.appendRowKey(ownerPrefix(w.keyBuf[:0], to), key)
		w.put(rowOwnerTable, w.keyBuf, nil)
	}
}
