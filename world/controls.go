package world

import (
	"encoding/binary"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
)

func (t *Txn) namedEvent(kind EventKind, name string) *Event {
	e := t.newEvent(kind)
	e.SetText(field.Name, name)
	return e
}

// AllTimers is switched like a command. While it is off, no timer fires.
const AllTimers = "worldd.timers"

// IsDisabled reports whether an operator has switched a command off.
func (w *World) IsDisabled(command string) bool {
	_, off := w.tables[disabledTable].Get(codec.Unview(command))
	return off
}

// DisabledCommands returns those that are off, in order.
func (w *World) DisabledCommands() (names []string) {
	w.scan(disabledTable, nil, func(key, _ []byte) bool {
		names = append(names, string(key))
		return true
	})
	return names
}

// SwitchCommand turns a command on or off.
func (t *Txn) SwitchCommand(command string, on bool) error {
	if t.IsDisabled(command) != on {
		return nil
	}
	if on {
		return t.emit(t.namedEvent(EventEnableCommand, command))
	}
	return t.emit(t.namedEvent(EventDisableCommand, command))
}

// KeepDisabled switches a command off. It is no event, so it is only for the base of a new timeline.
func (w *World) KeepDisabled(command string) { w.put(disabledTable, []byte(command), nil) }

func (w *World) applySwitch(e *Event) error {
	if e.Kind == EventDisableCommand {
		w.put(disabledTable, []byte(e.Text[field.Name]), nil)
	} else {
		w.remove(disabledTable, []byte(e.Text[field.Name]))
	}
	return nil
}

// Revert makes the transaction the compensation of earlier events, which the record names in JSON.
// Its ops then take from frozen accounts, and fill containers beyond their capacity.
// It is refused if another has come after the last seq that its plan saw, so nothing is undone twice.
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
