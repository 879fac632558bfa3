package world

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/world/field"
	"github.com/worlddb/worldd/world/schema"
)

// rowChange is a row of a game table that an op is changing.
type rowChange struct {
	table *gameTable
	key   string
	old   storedRow
	// cells is the new value. It begins as the old one, which is in the transaction's oldCells.
	cells []schema.Cell
}

func describeRow(table, key string) string { return fmt.Sprintf("the row %q of %s", key, table) }

func (c *rowChange) describe() string { return describeRow(c.table.Name, c.key) }

// rowVisibility says whether an ordinary op may name what is retired. A revert may, to put back all that a row had.
func (t *Txn) rowVisibility() schema.Visible {
	if t.reverting {
		return schema.Stored
	}
	return schema.Active
}

// findRow begins the change of the row that an op names, which need not exist. It checks the op's if_version.
func (t *Txn) findRow(op *field.Record, visible schema.Visible) (rowChange, error) {
	table, err := t.findTable(op.Text[field.Table], visible)
	if err != nil {
		return rowChange{}, err
	}
	change := t.beginRowChange(table, op.Text[field.Key])
	if op.HasInt(field.IfVersion) && op.Int[field.IfVersion] != change.old.version {
		return change, t.checkVersion(op, change.describe(), change.old.version)
	}
	return change, nil
}

// findExistingRow is findRow, and refuses a row that does not exist.
func (t *Txn) findExistingRow(op *field.Record, visible schema.Visible) (rowChange, error) {
	change, err := t.findRow(op, visible)
	if err == nil && change.old.version == 0 {
		return change, refuseUnknownRow(change.table, change.key)
	}
	return change, err
}

func refuseUnknownRow(table *gameTable, key string) error {
	return newRefusal("unknown_row", "the table %s has no row %.255q", table.Name, key)
}

func (t *Txn) beginRowChange(table *gameTable, key string) rowChange {
	old := t.storedRow(table, key)
	t.oldCells = table.Read(t.oldCells, old.value)
	t.newCells = append(t.newCells[:0], t.oldCells...)
	return rowChange{table: table, key: key, old: old, cells: t.newCells}
}

func (t *Txn) putRow(op *field.Record) error { return t.replaceRow(op, t.rowVisibility()) }

// restoreRow is the exact form of put_row.
func (t *Txn) restoreRow(op *field.Record) error { return t.replaceRow(op, schema.Stored) }

// replaceRow replaces the visible fields of a row. So an older release of a game keeps the fields that it does not
// know.
func (t *Txn) replaceRow(op *field.Record, visible schema.Visible) error {
	change, err := t.findRow(op, visible)
	if err != nil {
		return err
	}
	// An op that leaves the owner out keeps it, so that no row slips out of its owner's erasure by accident.
	owner := cmp.Or(op.Text[field.Owner], change.old.owner)
	// Retired fields must not carry one owner's data, unseen, to a row that its erasure would miss.
	changesHands := change.old.owner != "" && owner != change.old.owner
	for i, f := range change.table.Fields {
		if !f.Retired || visible == schema.Stored || changesHands {
			change.cells[i] = schema.Cell{}
		}
	}
	if err := change.table.Set(change.cells, op.Text[field.Value], visible); err != nil {
		return t.refuse("invalid_row", "%s: %v", change.describe(), err)
	}

	return t.emitPutRow(change, owner)
}

// checkUpdateRow makes a null "set" the same as none.
func checkUpdateRow(op *field.Record) error {
	if op.Text[field.Updates] == "null" {
		op.Has &^= field.Updates.Bit()
		op.Text[field.Updates] = ""
	}
	if !op.HasText(field.Updates) && !op.HasText(field.Amounts) {
		return errors.New("give set, add or both")
	}
	return nil
}

// updateRow sets some fields of a row, and then adds to some.
func (t *Txn) updateRow(op *field.Record) error {
	change, err := t.findExistingRow(op, schema.Active)
	if err != nil {
		return err
	}
	if op.HasText(field.Updates) {
		err = change.table.Set(change.cells, op.Text[field.Updates], schema.Active)
	}
	if err == nil && op.HasText(field.Amounts) {
		err = change.table.Add(change.cells, op.Text[field.Amounts])
	}
	switch {
	case errors.Is(err, schema.ErrOverflow):
		return t.refuse("over_cap", "%s: %v", change.describe(), err)
	case err != nil:
		return t.refuse("invalid_row", "%s: %v", change.describe(), err)
	}
	return t.emitPutRow(change, change.old.owner)
}

// emitPutRow checks the rules that any new value must keep, and emits it whole.
func (t *Txn) emitPutRow(change rowChange, owner string) error {
	if owner != change.old.owner {
		exists, err := t.Exists(owner)
		if err != nil {
			return err
		}
		if !exists {
			return t.refuse("unknown_account", "there is no account %s", owner)
		}
	}
	t.rowJSON = change.table.AppendJSON(t.rowJSON[:0], change.cells, schema.Stored)
	if len(t.rowJSON) > schema.MaxValueBytes {
		// Fields that are zero do not count, so a value that fitted still does when its table has gained a field.
		size := int64(len(change.table.AppendJSON(nil, change.cells, schema.NonZero)))
		if size > schema.MaxValueBytes {
			return t.refuse("over_cap", "%s would have %d bytes with any dropped fields, and the limit is %d",
				change.describe(), size, schema.MaxValueBytes).withCounts(schema.MaxValueBytes, size)
		}
	}
	for i := range change.table.Orders {
		if err := t.checkUnique(change, &change.table.Orders[i]); err != nil {
			return err
		}
	}

	e := t.rowEvent(EventPutRow, change)
	e.SetText(field.Owner, owner)
	e.SetText(field.Value, codec.View(t.rowJSON))
	// Rows share the counter of documents, so a version cannot return after a delete.
	t.result.setVersion(t.LastIDs().Version + 1)
	e.SetInt(field.Version, t.result.Version)
	return t.emit(e)
}

// checkUnique refuses a new value that a unique index has for another row.
func (t *Txn) checkUnique(change rowChange, order *schema.Order) error {
	if !order.Unique || change.old.version != 0 && order.SameFields(t.oldCells, change.cells) {
		return nil
	}
	unfilled := t.uniqueKeys[order.ID]
	if unfilled == nil && !t.isIndexReady(order) {
		return refuseIndexNotReady(change.table, order)
	}
	t.keyBuf = order.AppendFields(t.keyBuf[:0], change.cells)
	other, taken := unfilled.find(t.World, change.table, order, t.keyBuf)
	t.scan(gameIndexTable, t.keyBuf, func(entry, _ []byte) bool {
		other = codec.View(entry[len(t.keyBuf):])
		taken = true
		return false
	})
	if !taken {
		return nil
	}
	return t.refuse("not_unique", "the index %s of %s is unique, and the row %q has the same %s",
		order.Name, change.table.Name, other, fieldNames(order))
}

// fieldNames lists an index's fields for a message.
func fieldNames(order *schema.Order) string {
	return strings.ReplaceAll(strings.Join(order.Fields, " and "), "-", "")
}

// rowEvent begins an event for a row. The event has the row's old state, so that undoing it needs no earlier history.
func (t *Txn) rowEvent(kind EventKind, change rowChange) *Event {
	e := t.newEvent(kind)
	e.SetText(field.Table, change.table.Name)
	e.SetText(field.Key, change.key)
	if change.old.version == 0 {
		return e
	}
	old := append(t.oldRowJSON[:0], '{')
	if change.old.owner != "" {
		old = jsonscan.TextMember(old, "owner", change.old.owner)
	}
	old = change.table.AppendJSON(jsonscan.Name(old, "value"), t.oldCells, schema.Stored)
	old = jsonscan.IntMember(old, "version", change.old.version)
	t.oldRowJSON = append(old, '}')
	e.SetText(field.Old, codec.View(t.oldRowJSON))
	return e
}

func (t *Txn) deleteRow(op *field.Record) error { return t.removeRow(op, t.rowVisibility()) }

// deleteStoredRow is the exact form of delete_row.
func (t *Txn) deleteStoredRow(op *field.Record) error { return t.removeRow(op, schema.Stored) }

func (t *Txn) removeRow(op *field.Record, visible schema.Visible) error {
	change, err := t.findExistingRow(op, visible)
	if err != nil {
		return err
	}
	return t.emitDeleteRow(change)
}

func (t *Txn) emitDeleteRow(change rowChange) error {
	e := t.rowEvent(EventDeleteRow, change)
	e.SetText(field.Owner, change.old.owner)
	return t.emit(e)
}

// deleteOwnedRows deletes the rows that an account owns, in every game table.
func (t *Txn) deleteOwnedRows(account string) error {
	prefix := ownerPrefix(nil, account)
	for {
		var table *gameTable
		var key string
		t.scan(rowOwnerTable, prefix, func(entry, _ []byte) bool {
			table, key = t.splitRowKey(entry[len(prefix):])
			return false
		})
		if table == nil {
			return nil
		}
		if err := t.emitDeleteRow(t.beginRowChange(table, key)); err != nil {
			return err
		}
	}
}
