package world

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
)

// Tx is a decided transaction, as the journal stores it:
//
//	key | once | reason | actor | meta | request hash, if there is a key | answer | event count | events | notices
//
// Everything but the hash and the count is a length and then bytes. A decoded Tx aliases its input.
type Tx struct {
	Key, Once, Reason, Actor string
	Meta                     string // canonical JSON, or empty

	hash       requestHash
	answer     []byte
	eventCount uint64
	events     []byte
	notices    []byte
}

// Seqs returns how many seqs the transaction takes. One with a key is itself an event if it changed nothing.
func (tx *Tx) Seqs() uint64 { return max(tx.eventCount, min(uint64(len(tx.Key)), 1)) }

// InFeed reports whether the transaction is a caller's that succeeded, or changes the ledger.
func (tx *Tx) InFeed() bool {
	if tx.Key != "" {
		return !tx.Refused()
	}
	var e Event
	changes := false
	_ = tx.EachEvent(&e, func() error {
		changes = changes || e.Kind.InLedger()
		return nil
	}) // it was applied
	return changes
}

// Onces returns the onces that the transaction used up: its request's, and then those of its handlers. They are copies.
func (tx *Tx) Onces() (onces []string) {
	if tx.Once != "" && !tx.Refused() {
		onces = append(onces, strings.Clone(tx.Once))
	}
	var e Event
	_ = tx.EachEvent(&e, func() error { // it was applied, so it can be read
		if e.Kind == EventOnce {
			onces = append(onces, strings.Clone(e.Text[field.Key]))
		}
		return nil
	})
	return onces
}

// Refused reports whether the transaction only records a refusal.
func (tx *Tx) Refused() bool { return Answer{body: tx.answer}.Refused() }

func (tx *Tx) encode(dst []byte) []byte {
	for _, s := range [...]string{tx.Key, tx.Once, tx.Reason, tx.Actor, tx.Meta} {
		dst = codec.AppendString(dst, s)
	}
	if tx.Key != "" {
		dst = append(dst, tx.hash[:]...)
	}
	dst = binary.AppendUvarint(codec.AppendString(dst, codec.View(tx.answer)), tx.eventCount)
	return codec.AppendString(codec.AppendString(dst, codec.View(tx.events)), codec.View(tx.notices))
}

// Decode reads the first transaction in data, and returns the rest.
func (tx *Tx) Decode(data []byte) ([]byte, error) {
	r := codec.NewReader(data)
	tx.Key = r.Text()
	tx.Once = r.Text()
	tx.Reason = r.Text()
	tx.Actor = r.Text()
	tx.Meta = r.Text()
	if tx.Key != "" {
		copy(tx.hash[:], r.Take(uint64(len(tx.hash))))
	}
	tx.answer = r.Bytes()
	tx.eventCount = r.Uint()
	tx.events = r.Bytes()
	tx.notices = r.Bytes()
	return r.Rest(), r.Err()
}

// EachEvent decodes each of the transaction's events into e in turn, and calls fn. The texts alias the transaction.
func (tx *Tx) EachEvent(e *Event, fn func() error) error {
	r := codec.NewReader(tx.events)
	for range tx.eventCount {
		e.decode(&r)
		if r.Err() != nil {
			return r.Err()
		}
		if err := fn(); err != nil {
			return err
		}
	}
	if len(r.Rest()) > 0 {
		return codec.ErrMalformed
	}
	return nil
}

// Apply plays a committed transaction. An error means that it does not follow from
// this state; the world is then part way through it and must not be used.
func (w *World) Apply(tx *Tx) error {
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

// touchedAccount is an account that the transaction in hand has changed.
type touchedAccount struct {
	account  string
	revision uint64 // before the transaction
}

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

func (w *World) finish(tx *Tx) {
	w.seq = w.txStart + tx.Seqs()
	if tx.eventCount > 1 {
		// A revision is the transaction's seq, so that a reply's seq can go into the next expect.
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
		w.Seal()
	}
}

// Size returns about how many bytes the transaction takes in the journal.
func (tx *Tx) Size() int { return len(tx.Meta) + len(tx.answer) + len(tx.events) + len(tx.notices) }

// Answer returns what the transaction's caller was told.
func (tx *Tx) Answer(seq uint64) Answer { return Answer{Seq: seq, body: tx.answer} }
