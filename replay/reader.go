package replay

import (
	"errors"
	"io"
	"time"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/world"
)

// Entries reads entries by index, from a journal or an archive. Read returns io.EOF past the last entry.
type Entries interface {
	Read(index uint64) (journal.Entry, error)
	Close()
}

// Committed is a transaction with its place in history.
type Committed struct {
	world.Transaction
	Seq        uint64 // of its last event
	TimeMicros int64
}

// FormatTime formats a stamp as the API does.
func FormatTime(micros int64) string {
	return time.UnixMicro(micros).UTC().Format("2006-01-02T15:04:05.000000Z")
}

// Reader returns committed transactions in order. It skips those that have only notices. It is not safe for concurrent
// use, and must be closed.
type Reader struct {
	entries Entries
	history History     // zero for a reader that NewReader made, which has only entries
	file    *fileCursor // set while the reader is in a history file

	position    Position // after the last entry that was read
	after       uint64   // the seq of the last transaction that was returned
	rest        []byte   // the transactions of the current batch that have not been decoded yet
	stampMicros int64    // of the current batch
	tx          Committed
}

// NewReader returns a reader of the transactions that follow a position, and whose seq is above after.
func NewReader(entries Entries, from Position, after uint64) *Reader {
	return &Reader{entries: entries, position: from, after: after}
}

// seek finds what follows the last transaction that was returned: in the journal if that still has it, and otherwise in
// a history file.
func (r *Reader) seek() error {
	r.file = nil
	h := r.history
	first, _ := h.Journal.Bounds()
	at, err := h.Before(r.after)
	if err == nil && at.Index+1 >= first {
		r.position = at
		return nil
	}
	if r.switchToFile() {
		return nil
	}
	// The journal may have been pruned beyond h.End since the reader was made. It then continues a history file.
	for _, f := range h.Files.List() {
		if f.Last == r.after && f.Index+1 >= first {
			r.position = f.end()
			return nil
		}
	}
	return ErrGone
}

// switchToFile moves the reader to the history file that has its next event, and reports whether there is such a file.
func (r *Reader) switchToFile() bool {
	f, kept := r.history.Files.find(r.after)
	if kept {
		r.file = r.history.Files.newCursor(f)
	}
	return kept
}

// Next returns the next transaction, which is valid until the next call. It returns io.EOF after the entry at index
// end. A later call with a higher end goes on from there.
func (r *Reader) Next(end uint64) (*Committed, error) {
	for {
		var found bool
		var err error
		if r.file != nil {
			found, err = r.nextInFile()
		} else {
			found, err = r.nextInEntries(end)
		}
		if err != nil {
			return nil, err
		}
		if found {
			r.after = r.tx.Seq
			r.tx.TimeMicros = r.history.End.Corrections.Time(r.tx.Seq, r.tx.TimeMicros)
			return &r.tx, nil
		}
	}
}

// nextInFile reads the next transaction into r.tx. At the end of the history file it seeks what follows, and returns
// false.
func (r *Reader) nextInFile() (found bool, err error) {
	found, err = r.file.next(r.after, &r.tx)
	if found || err != nil {
		return found, err
	}
	return false, r.seek()
}

// nextInEntries reads the next transaction of the current batch into r.tx. At the end of the batch it moves on by one
// entry, and returns false.
func (r *Reader) nextInEntries(end uint64) (found bool, err error) {
	for len(r.rest) > 0 {
		r.rest, err = r.tx.Decode(r.rest)
		if err != nil {
			return false, err
		}
		r.tx.Seq += r.tx.SeqCount()
		if r.tx.Seq > r.after {
			r.tx.TimeMicros = r.stampMicros
			return true, nil
		}
	}

	if r.position.Index >= end {
		return false, io.EOF
	}
	e, err := r.entries.Read(r.position.Index + 1)
	switch {
	case errors.Is(err, journal.ErrPruned) && r.history.Files != nil:
		return false, r.seek()
	case errors.Is(err, journal.ErrPruned):
		return false, ErrGone
	case disk.IsDamage(err) && r.switchToFile():
		return false, nil
	case err != nil:
		return false, err
	}
	verdict, batch, err := r.position.Advance(e)
	if verdict == Accepted && r.position.Seq > r.after {
		r.rest = batch.Txs
		r.stampMicros = batch.TimeMicros
		r.tx.Seq = batch.FirstSeq - 1
	}
	return false, err
}

// Unread returns how many bytes of transactions the reader holds in memory, after the one that it returned last.
func (r *Reader) Unread() int {
	if r.file != nil {
		return len(r.file.records)
	}
	return len(r.rest)
}

// Close releases the reader's open file.
func (r *Reader) Close() { r.entries.Close() }
