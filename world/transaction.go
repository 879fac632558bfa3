package world

import (
	"encoding/binary"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
)

// Transaction is a decided transaction, as the journal stores it:
//
//	key | once | reason | actor | meta | request hash, if there is a key | answer | event count | events | notices
//
// Everything but the hash and the count is a length and then bytes. A dated key's answer begins with
// its date: see appendDate. A decoded transaction aliases its input.
type Transaction struct {
	Key, Once, Reason, Actor string
	Meta                     string // canonical JSON, or empty
	IssuedAt                 int64  // the key's date in Unix seconds, or 0

	hash       requestHash
	answer     []byte
	eventCount uint64
	events     []byte
	notices    []byte
}

// SeqCount returns how many seqs the transaction takes: one for each event.
// A transaction that has a key takes one seq even if it has no event.
func (tx *Transaction) SeqCount() uint64 { return max(tx.eventCount, min(uint64(len(tx.Key)), 1)) }

// InFeed reports whether the change feed has the transaction. The feed has each transaction with a key that succeeded,
// and each one without a key that changes the ledger or is a deployment to a running world.
func (tx *Transaction) InFeed() bool {
	if tx.Key != "" {
		return !tx.Refused()
	}
	var e Event
	inFeed := false
	_ = tx.EachEvent(&e, func() error { // it was applied, so it can be read
		inFeed = inFeed || e.InFeed()
		return nil
	})
	return inFeed
}

// Onces returns copies of the once keys that the transaction used up: its request's, and then those of its handlers.
func (tx *Transaction) Onces() (onces []string) {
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
func (tx *Transaction) Refused() bool { return Answer{body: tx.answer}.Refused() }

func (tx *Transaction) encode(dst []byte) []byte {
	for _, s := range [...]string{tx.Key, tx.Once, tx.Reason, tx.Actor, tx.Meta} {
		dst = codec.AppendString(dst, s)
	}
	if tx.Key != "" {
		dst = append(dst, tx.hash[:]...)
	}
	var dateBuf [1 + binary.MaxVarintLen64]byte
	date := appendDate(dateBuf[:0], tx.IssuedAt)
	dst = appendNumbers(dst, len(date)+len(tx.answer))
	dst = append(append(dst, date...), tx.answer...)
	dst = binary.AppendUvarint(dst, tx.eventCount)
	dst = codec.AppendString(dst, codec.View(tx.events))
	return codec.AppendString(dst, codec.View(tx.notices))
}

// Decode replaces tx with the first transaction in data, and returns the bytes that follow it.
func (tx *Transaction) Decode(data []byte) ([]byte, error) {
	r := codec.NewReader(data)
	tx.Key = r.Text()
	tx.Once = r.Text()
	tx.Reason = r.Text()
	tx.Actor = r.Text()
	tx.Meta = r.Text()
	if tx.Key != "" {
		copy(tx.hash[:], r.Take(uint64(len(tx.hash))))
	}
	tx.IssuedAt, tx.answer = cutDate(r.Bytes())
	tx.eventCount = r.Uint()
	tx.events = r.Bytes()
	tx.notices = r.Bytes()
	return r.Rest(), r.Err()
}

// EachEvent decodes each of the transaction's events into e in turn, and calls fn. The texts alias the transaction.
func (tx *Transaction) EachEvent(e *Event, fn func() error) error {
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

// Size returns about how many bytes the transaction takes in the journal.
func (tx *Transaction) Size() int {
	return len(tx.Meta) + len(tx.answer) + len(tx.events) + len(tx.notices)
}

// Answer returns what the transaction's caller was told, given the transaction's last seq.
func (tx *Transaction) Answer(seq uint64) Answer { return Answer{Seq: seq, body: tx.answer} }
