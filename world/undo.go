package world

import "slices"

// undoRow is an entry of a working world's undo log. It restores one row.
type undoRow struct {
	table table
	// These are offsets in World.undoData, where the row's old value follows its key.
	keyStart, valueStart, end int
	existed                   bool
}

// logUndo records how to undo the write that has just been made, and notifies the game of it.
// The row's old value is in w.oldBuf.
func (w *World) logUndo(t table, key []byte, existed, exists bool) {
	start := len(w.undoData)
	w.undoData = append(w.undoData, key...)
	w.undoData = append(w.undoData, w.oldBuf...)
	w.undoLog = append(w.undoLog, undoRow{
		table:      t,
		keyStart:   start,
		valueStart: start + len(key),
		end:        len(w.undoData),
		existed:    existed,
	})
	if t >= entityTable && w.game != nil { // the earlier tables are the ledger's, which the game does not index
		w.notifyGame(t, key, exists)
	}
}

// rollback undoes the whole of the current transaction.
func (w *World) rollback(to counters) {
	w.undoTo(0, to)
	w.begin()
}

// undoTo undoes all but the first n writes of the current transaction, and sets the counters back.
func (w *World) undoTo(n int, to counters) {
	w.counters = to
	for _, u := range slices.Backward(w.undoLog[n:]) {
		key := w.undoData[u.keyStart:u.valueStart]
		if u.existed {
			w.oldBuf, _ = w.tables[u.table].Put(key, w.undoData[u.valueStart:u.end], w.oldBuf[:0])
		} else {
			w.oldBuf, _ = w.tables[u.table].Delete(key, w.oldBuf[:0])
		}
		if w.game != nil {
			w.notifyGame(u.table, key, u.existed)
		}
	}
	w.undoLog = w.undoLog[:n]
}
