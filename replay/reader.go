package replay

import (
	"errors"
	"io"
	"time"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/world"
)

// Entries is a journal or an archive. Read returns io.EOF past the last.
type Entries interface {
	Read(index uint64) (journal.Entry, error)
	Close()
}

// Committed is a transaction with its place in history.
type Committed struct {
	world.Tx
	Seq        uint64
	TimeMicros int64
}

// FormatTime spells a batch's time as the API does.
func FormatTime(micros int64) string {
	return time.UnixMicro(micros).UTC().Format("2006-01-02T15:04:05.000000Z")
}

// Reader gives committed transactions in order, but for those that have only notices. It is for one goroutine, which closes it.
type Reader struct {
	entries Entries
	// history is zero for a reader of bare entries.
	history History
	// file is set while the reader is in a history file.
	file  *ledgerCursor
	at    Position
	after uint64 // the seq of the last transaction given
	rest  []byte
	stamp int64 // of the batch that rest is in
	tx    Committed
}

// NewReader returns a reader of the transactions that follow a position, and whose seq is above after.
func NewReader(entries Entries, from Position, after uint64) *Reader {
	return &Reader{entries: entries, at: from, after: after}
}

// seek finds what follows the last transaction given: in the journal if it can, and otherwise in a history file.
func (r *Reader) seek() error {
	r.file = nil
	h := r.history
	first, _ := h.Journal.Bounds()
	at, err := h.Before(r.after)
	if err == nil && at.Index+1 >= first {
		r.at = at
		return nil
	}
	if r.enterFile() {
		return nil
	}
	// The reader may have outlived the end that it knows.
	for _, f := range h.Ledger.Files() {
		if f.Last == r.after && f.Index+1 >= first {
			r.at = f.end()
			return nil
		}
	}
	return ErrGone
}

func (r *Reader) enterFile() bool {
	f, kept := r.history.Ledger.find(r.after)
	if kept {
		r.file = r.history.Ledger.newCursor(f)
	}
	return kept
}

// Next returns the next transaction, which is valid until the next call. It returns
// io.EOF after the entry at index end, and can go on later with a higher one.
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

func (r *Reader) nextInFile() (found bool, err error) {
	found, err = r.file.next(r.after, &r.tx)
	if found || err != nil {
		return found, err
	}
	return false, r.seek()
}

func (r *Reader) nextInEntries(end uint64) (found bool, err error) {
	for len(r.rest) > 0 {
		r.rest, err = r.tx.Decode(r.rest)
		if err != nil {
			return false, err
		}
		r.tx.Seq += r.tx.Seqs()
		if r.tx.Seq > r.after {
			r.tx.TimeMicros = r.stamp
			return true, nil
		}
	}
	if r.at.Index >= end {
		return false, io.EOF
	}
	e, err := r.entries.Read(r.at.Index + 1)
	switch {
	case errors.Is(err, journal.ErrPruned) && r.history.Ledger != nil:
		return false, r.seek()
	case errors.Is(err, journal.ErrPruned):
		return false, ErrGone
	case disk.IsDamage(err) && r.enterFile():
		return false, nil
	case err != nil:
		return false, err
	}
	verdict, batch, err := r.at.Advance(e)
	if verdict == Accepted && r.at.Seq > r.after {
		r.rest = batch.Txs
		r.stamp = batch.TimeMicros
		r.tx.Seq = batch.FirstSeq - 1
	}
	return false, err
}

// Unread returns how many bytes of transactions the reader has in memory behind the one that it gave last.
func (r *Reader) Unread() int {
	if r.file != nil {
		return len(r.file.records)
	}
	return len(r.rest)
}

// Close releases the reader's open file.
func (r *Reader) Close() { r.entries.Close() }
