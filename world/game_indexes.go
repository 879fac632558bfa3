package world

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
	"github.com/worlddb/worldd/world/schema"
)

// A catalog can add an index to a game table that has rows, or drop one. Neither is done at once. The index gets a row
// in indexWorkTable, and each index_step event then adds or removes a bounded number of its entries. Meanwhile a write
// to a row keeps that row's entry in a new index up to date, so the index is whole when the steps reach the last row.

// IndexStepRows is the number of entries that one step adds or removes.
const IndexStepRows = 1000

// planIndexWork notes the work for the indexes that the next catalog adds or drops.
func (w *World) planIndexWork(next *catalogIndex) {
	for _, table := range w.catalog.gameTables {
		for _, order := range table.Orders {
			if _, kept := next.findIndex(order.ID); kept == nil {
				w.put(indexWorkTable, order.Prefix, nil)
			}
		}
	}
	for _, table := range next.gameTables {
		for _, order := range table.Orders {
			if order.ID > w.catalog.LastIndexID && w.hasAny(gameRowTable, table.prefix) {
				w.put(indexWorkTable, order.Prefix, table.prefix)
			}
		}
	}
}

// findIndex returns the index with an id and its table, or nils if the index has been dropped.
func (c *catalogIndex) findIndex(id int64) (*gameTable, *schema.Order) {
	for _, table := range c.gameTables {
		for i := range table.Orders {
			if table.Orders[i].ID == id {
				return table, &table.Orders[i]
			}
		}
	}
	return nil, nil
}

func (w *World) isIndexReady(order *schema.Order) bool {
	_, hasWork := w.tables[indexWorkTable].Get(order.Prefix)
	return !hasWork
}

func refuseIndexNotReady(table *gameTable, order *schema.Order) error {
	return newRefusal("index_not_ready", "the index %s of %s is still being filled: try again soon",
		order.Name, table.Name)
}

// nextIndexWork returns the index whose work comes first. A new leader waits for a unique index, and queries for
// any new one.
func (w *World) nextIndexWork() (id int64, found bool) {
	const dropping, filling, fillingUnique = 1, 2, 3
	mostUrgent := 0
	w.scan(indexWorkTable, nil, func(key, _ []byte) bool {
		candidate, _ := binary.Uvarint(key)
		urgency := dropping
		if _, order := w.catalog.findIndex(int64(candidate)); order != nil && order.Unique {
			urgency = fillingUnique
		} else if order != nil {
			urgency = filling
		}
		if urgency > mostUrgent {
			mostUrgent = urgency
			id = int64(candidate)
		}
		return true
	})
	return id, mostUrgent > 0
}

// HasIndexWork reports whether an index is being filled or dropped.
func (w *World) HasIndexWork() bool { return w.tables[indexWorkTable].Len() > 0 }

// IsFillingUniqueIndex reports whether a unique index is being filled.
func (w *World) IsFillingUniqueIndex() bool {
	id, _ := w.nextIndexWork()
	_, order := w.catalog.findIndex(id)
	return order != nil && order.Unique
}

// StepIndex adds or removes up to so many entries of the index whose work comes first, if there is one.
func (t *Txn) StepIndex(entries int64) error {
	id, found := t.nextIndexWork()
	if !found {
		return nil
	}
	t.work += int(entries)
	e := t.newEvent(EventIndexStep)
	e.SetInt(field.Type, id)
	e.SetInt(field.Number, entries)
	return t.emit(e)
}

func (w *World) applyIndexStep(e *Event) error {
	if _, found := w.tables[indexWorkTable].Get(schema.IndexPrefix(e.Int[field.Type])); !found {
		return errors.New("the index has no work")
	}
	w.stepIndex(e.Int[field.Type], e.Int[field.Number])
	return nil
}

func (w *World) stepIndex(id, entries int64) {
	if table, order := w.catalog.findIndex(id); order != nil {
		w.fillIndex(table, order, entries)
	} else {
		w.emptyIndex(schema.IndexPrefix(id), entries)
	}
}

func (w *World) fillIndex(table *gameTable, order *schema.Order, entries int64) {
	from, _ := w.tables[indexWorkTable].Get(order.Prefix)
	var next []byte
	w.tables[gameRowTable].Ascend(from, func(key, data []byte) bool {
		if !bytes.HasPrefix(key, table.prefix) {
			return false
		}
		if entries == 0 {
			next = key
			return false
		}
		entries--
		w.oldCells = table.Read(w.oldCells, decodeStoredRow(data).value)
		w.keyBuf = order.AppendEntry(w.keyBuf[:0], w.oldCells, codec.View(key[len(table.prefix):]))
		w.put(gameIndexTable, w.keyBuf, nil)
		return true
	})
	if next == nil {
		w.remove(indexWorkTable, order.Prefix)
		delete(w.uniqueKeys, order.ID)
	} else {
		w.put(indexWorkTable, order.Prefix, next)
	}
}

func (w *World) emptyIndex(prefix []byte, entries int64) {
	var keys [][]byte
	w.scan(gameIndexTable, prefix, func(key, _ []byte) bool {
		keys = append(keys, bytes.Clone(key))
		return int64(len(keys)) < entries
	})
	for _, key := range keys {
		w.remove(gameIndexTable, key)
	}
	if !w.hasAny(gameIndexTable, prefix) {
		w.remove(indexWorkTable, prefix)
	}
}

// CheckTables returns an error if next has a new unique index that the present rows would break. It also returns next
// without such indexes. If one of those was to replace an index of the same name, that index stays.
func (w *World) CheckTables(next Catalog) (usable Catalog, broken error) {
	usable = next
	usable.Tables = slices.Clone(next.Tables)
	prepared := indexCatalog(next)
	if err := prepared.prepareTables(); err != nil {
		return next, err
	}
	for id, table := range prepared.gameTables {
		var kept []schema.Index
		for i, order := range table.Orders {
			var err error
			if order.Unique && order.ID > w.catalog.LastIndexID {
				err = w.checkNoDuplicates(table, &table.Orders[i])
			}
			if err == nil {
				kept = append(kept, order.Index)
			} else {
				kept = append(kept, w.replacedIndex(table.Table, order.Name)...)
				broken = cmp.Or(broken, err)
			}
		}
		usable.Tables[id].Indexes = kept
	}
	return usable, broken
}

// replacedIndex returns the present index with a name, if the table has one and its next definition can keep that.
func (w *World) replacedIndex(next schema.Table, name string) []schema.Index {
	next.Indexes = slices.DeleteFunc(slices.Clone(w.catalog.gameTable[next.Name].Indexes),
		func(index schema.Index) bool { return index.Name != name })
	if next.Check() != nil {
		return nil
	}
	return next.Indexes
}
