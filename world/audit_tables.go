package world

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/schema"
)

// auditGameTables checks that the indexes and the list of owners have an entry for each row of a game table, and no
// other entries. An index that is being filled or dropped may have fewer.
func (w *World) auditGameTables() error {
	var rows, owned, entries int64
	for _, table := range w.catalog.gameTables {
		counts, err := w.auditGameTable(table)
		if err != nil {
			return err
		}
		rows += counts.rows
		owned += counts.owned
		entries += counts.entries
	}
	w.scan(indexWorkTable, nil, func(prefix, _ []byte) bool {
		id, _ := binary.Uvarint(prefix)
		if _, order := w.catalog.findIndex(int64(id)); order == nil {
			entries += w.countRows(gameIndexTable, prefix)
		}
		return true
	})
	if rows != w.tables[gameRowTable].Len() {
		return errors.New("a row is in no table of the catalog")
	}
	if owned != w.tables[rowOwnerTable].Len() || entries != w.tables[gameIndexTable].Len() {
		return errors.New("an index names a row that its table does not have")
	}
	return nil
}

type gameTableCounts struct{ rows, owned, entries int64 }

func (w *World) auditGameTable(table *gameTable) (counts gameTableCounts, err error) {
	var cells []schema.Cell
	var entry []byte
	w.scan(gameRowTable, table.prefix, func(rowKey, data []byte) bool {
		key := codec.View(rowKey[len(table.prefix):])
		row := decodeStoredRow(data)
		counts.rows++
		if row.version < 1 || row.version > w.lastVersion {
			err = fmt.Errorf("the row %q of %s has an impossible version", key, table.Name)
		}
		if row.owner != "" {
			counts.owned++
			entry = table.appendRowKey(ownerPrefix(entry[:0], row.owner), key)
			if _, listed := w.tables[rowOwnerTable].Get(entry); !listed || w.isUnburied(row.owner) {
				err = fmt.Errorf("the row %q of %s has an owner that does not have it", key, table.Name)
			}
		}
		cells = table.Read(cells, row.value)
		for i := range table.Orders {
			order := &table.Orders[i]
			entry = order.AppendEntry(entry[:0], cells, key)
			_, found := w.tables[gameIndexTable].Get(entry)
			switch {
			case !found && w.isIndexReady(order):
				err = fmt.Errorf("the index %s of %s lacks the row %q", order.Name, table.Name, key)
			case order.Unique && w.countWithPrefix(gameIndexTable, entry[:len(entry)-len(key)]) > 1:
				err = fmt.Errorf("the unique index %s of %s has another row beside %q", order.Name, table.Name, key)
			case found:
				counts.entries++
			}
		}
		return err == nil
	})
	return counts, err
}
