package world

import (
	"encoding/binary"

	"github.com/worlddb/worldd/world/field"
)

// Revert marks the transaction as a revert: the compensation of earlier events, which record names in JSON. Its ops can
// then take from frozen accounts, and fill containers beyond their capacity and the caps on currencies.
//
// seen is the last seq that the revert's plan took into account. Revert is refused if another revert has come after
// that, so nothing is undone twice.
func (t *Txn) Revert(record string, seen uint64) error {
	if last := t.total(revertTable, 0); uint64(last) > seen {
		return t.refuse("plan_changed", "another revert was made at seq %d", last)
	}
	e := t.newEvent(EventRevert)
	e.SetText(field.Value, record)
	t.reverting = true
	return t.emit(e)
}

func (w *World) applyRevert(*Event) error {
	w.put(revertTable, numberKey(nil, 0), binary.LittleEndian.AppendUint64(nil, w.seq))
	return nil
}
