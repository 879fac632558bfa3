package world

import (
	"fmt"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/btree"
	"github.com/worlddb/worldd/world/schema"
)

// A running world can gain a unique index without stopping its writes. The leader finds every row's fields in a
// snapshot, catches up with the rows that have been written since, and keeps that map while the index is being filled.
// A row that is written meanwhile gets its entry in the index at once. So each row is in the map or in the index, and a
// write is checked against both. The map is not stored: a new leader fills the index before it takes any caller.

// keysByFields gives the key of the row that had some fields, as an index encodes them. The row may have changed since.
type keysByFields map[string]string

// uniqueCheck looks for duplicates under the unique indexes that a catalog adds.
type uniqueCheck struct {
	next *catalogIndex
	keys map[int64]keysByFields // by the id of each new unique index
	seen btree.Tree             // gameRowTable at the last update
}

func (w *World) newUniqueCheck(next *catalogIndex) *uniqueCheck {
	check := &uniqueCheck{next: next, keys: map[int64]keysByFields{}}
	for _, table := range next.gameTables {
		for _, order := range table.Orders {
			if order.Unique && order.ID > w.catalog.LastIndexID {
				check.keys[order.ID] = keysByFields{}
			}
		}
	}
	return check
}

// update adds the rows that differ from those of the last update, and returns an error for the first duplicate.
// It counts as a write to w.
func (c *uniqueCheck) update(w *World) error {
	if len(c.keys) == 0 {
		return nil
	}
	var cells []schema.Cell
	next := World{catalog: c.next}
	err := w.tables[gameRowTable].Diff(&c.seen, func(rowKey, data []byte, deleted bool) error {
		table, key := next.splitRowKey(rowKey)
		for i := range table.Orders {
			order := &table.Orders[i]
			if keys := c.keys[order.ID]; keys != nil && !deleted {
				cells = table.Read(cells, decodeStoredRow(data).value)
				if err := keys.add(w, table, order, key, cells); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err == nil {
		c.seen = w.tables[gameRowTable].Clone()
	}
	return err
}

// add notes a row's fields, or returns an error if another row has the same.
func (keys keysByFields) add(w *World, table *gameTable, order *schema.Order, key string, cells []schema.Cell) error {
	fields := order.AppendFields(nil, cells)
	if other, taken := keys.find(w, table, order, fields); taken && other != key {
		return fmt.Errorf("the index %s of the table %s cannot be unique, because the rows %q and %q have the same %s: "+
			"serve the world without that index, and change or delete such rows first",
			order.Name, table.Name, other, key, fieldNames(order))
	}
	keys[string(fields)] = strings.Clone(key)
	return nil
}

// find returns the key of the row that had some fields, and whether it has them still.
func (keys keysByFields) find(w *World, table *gameTable, order *schema.Order, fields []byte) (key string, has bool) {
	key, had := keys[codec.View(fields)]
	if !had {
		return "", false
	}
	data, exists := w.tables[gameRowTable].Get(table.appendRowKey(nil, key))
	if !exists {
		return "", false
	}
	cells := table.Read(nil, decodeStoredRow(data).value)
	return key, string(order.AppendFields(nil, cells)) == string(fields)
}

// adoptUniqueKeys keeps the maps of the new indexes that have yet to be filled, and forgets those of dropped indexes.
func (w *World) adoptUniqueKeys(check *uniqueCheck) {
	kept := map[int64]keysByFields{}
	for _, all := range [...]map[int64]keysByFields{w.uniqueKeys, check.keys} {
		for id, keys := range all {
			if _, order := w.catalog.findIndex(id); order != nil && !w.isIndexReady(order) {
				kept[id] = keys
			}
		}
	}
	w.uniqueKeys = kept
}

// checkNoDuplicates returns an error if two rows have the same fields under an index. It only reads w.
func (w *World) checkNoDuplicates(table *gameTable, order *schema.Order) (err error) {
	keys := keysByFields{}
	var cells []schema.Cell
	w.scan(gameRowTable, table.prefix, func(rowKey, data []byte) bool {
		cells = table.Read(cells, decodeStoredRow(data).value)
		err = keys.add(w, table, order, codec.View(rowKey[len(table.prefix):]), cells)
		return err == nil
	})
	return err
}
