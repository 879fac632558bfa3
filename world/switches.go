package world

import (
	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
)

// AllTimers is a name that an operator can switch off as if it were a command. While it is off, no timer fires,
// no deploy step runs, no hold expires and no key is forgotten.
const AllTimers = "worldd.timers"

// IsDisabled reports whether an operator has switched a command off.
func (w *World) IsDisabled(command string) bool {
	_, off := w.tables[disabledTable].Get(codec.Unview(command))
	return off
}

// DisabledCommands returns the names of the commands that are switched off, in order.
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

// KeepDisabled switches a command off. It makes no event, so it may be used only on the state from which a new timeline
// begins.
func (w *World) KeepDisabled(command string) { w.put(disabledTable, []byte(command), nil) }

func (w *World) applySwitch(e *Event) error {
	if e.Kind == EventDisableCommand {
		w.put(disabledTable, []byte(e.Text[field.Name]), nil)
	} else {
		w.remove(disabledTable, []byte(e.Text[field.Name]))
	}
	return nil
}
