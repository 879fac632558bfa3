package world

import "slices"

// Savepoint is a moment within a transaction, to which the transaction can be rolled back.
type Savepoint struct {
	counters
	// These are the lengths of the slices of the same names in World and Txn.
	undoLog, undoData, touched, stagedCold, events, notices, changedHolders, slotUses, excused int
	// outerHolders is Txn.savepointHolders of the enclosing savepoint.
	outerHolders int
}

// Save begins a nested part of the transaction. Release or Restore ends it.
func (t *Txn) Save() Savepoint {
	s := Savepoint{
		counters:       t.counters,
		undoLog:        len(t.undoLog),
		undoData:       len(t.undoData),
		touched:        len(t.touched),
		stagedCold:     len(t.stagedCold),
		events:         len(t.events),
		notices:        len(t.notices),
		changedHolders: len(t.changedHolders),
		slotUses:       len(t.slotUses),
		excused:        len(t.excused),
		outerHolders:   t.savepointHolders,
	}
	t.savepointHolders = s.changedHolders
	return s
}

// HasWrittenSince reports whether the transaction has made an event or a notice since s.
func (t *Txn) HasWrittenSince(s Savepoint) bool {
	return len(t.events) > s.events || len(t.notices) > s.notices
}

// Release keeps what the transaction has done since s. It returns a refusal if that overfills a container or a slot.
func (t *Txn) Release(s Savepoint) error {
	if err := t.checkEndState(s.changedHolders, s.slotUses); err != nil {
		return err
	}
	// The enclosing part is checked against how full each holder was at its own start, so its entries win.
	outer := t.changedHolders[s.outerHolders:s.changedHolders]
	kept := slices.DeleteFunc(t.changedHolders[s.changedHolders:], func(inner changedHolder) bool {
		return slices.ContainsFunc(outer, func(h changedHolder) bool { return h.number == inner.number })
	})
	t.changedHolders = t.changedHolders[:s.changedHolders+len(kept)]
	t.savepointHolders = s.outerHolders
	return nil
}

// Restore undoes all that the transaction has done since s.
func (t *Txn) Restore(s Savepoint) {
	t.undoTo(s.undoLog, s.counters)
	t.savepointHolders = s.outerHolders
	t.undoData = t.undoData[:s.undoData]
	t.touched = t.touched[:s.touched]
	t.stagedCold = t.stagedCold[:s.stagedCold]
	t.events = t.events[:s.events]
	t.notices = t.notices[:s.notices]
	t.changedHolders = t.changedHolders[:s.changedHolders]
	t.slotUses = t.slotUses[:s.slotUses]
	t.excused = t.excused[:s.excused]
}
