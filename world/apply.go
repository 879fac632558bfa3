package world

import "fmt"

// Apply plays a committed transaction. An error means that the transaction does not follow from this state.
// The world is then part way through it, and must not be used.
func (w *World) Apply(tx *Transaction) error {
	w.begin()
	if err := tx.EachEvent(&w.event, func() error { return w.apply(&w.event) }); err != nil {
		return fmt.Errorf("apply the transaction after seq %d: %w", w.txStart, err)
	}
	w.finish(tx)
	if w.observer != nil {
		tx.EachNotice(func(n Notice) { w.observer.NoticeSent(w, n) })
	}
	return nil
}

// touchedAccount is an account that the current transaction has changed.
type touchedAccount struct {
	account  string
	revision uint64 // before the transaction
}

// begin starts a transaction, whether it is executed or applied.
func (w *World) begin() {
	w.stagedCold = w.stagedCold[:0]
	if cap(w.undoData) > MaxEventBytes {
		w.undoData = nil // one large transaction should not hold its memory for good
	}
	w.txStart = w.seq
	w.touched = w.touched[:0]
	w.undoLog = w.undoLog[:0]
	w.undoData = w.undoData[:0]
}

// finish ends a transaction, whether it is executed or applied. It settles the revisions of the accounts that changed,
// and writes the cold rows.
func (w *World) finish(tx *Transaction) {
	w.seq = w.txStart + tx.SeqCount()
	if tx.eventCount > 1 {
		// Each account has the seq of the last event that changed it. Give it the transaction's last seq instead,
		// so that a caller can use the seq of a reply as the revision in its next expect op.
		for _, t := range w.touched {
			account, _ := w.anyHolder(t.account)
			w.putHolder(&account)
		}
	}
	for _, row := range w.stagedCold {
		w.putCold(row)
	}
	w.stagedCold = w.stagedCold[:0]
	w.storeKeyAndOnce(tx)
	if len(w.recent[len(w.recent)-1].chunks) > maxChunks {
		w.SealRecent()
	}
}
