package world

import (
	"encoding/binary"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
)

// Two kinds of cold row keep a thing from happening twice. A key names one attempt, and keeps that attempt's answer
// even if it is a refusal. A once key names an effect, such as a reward, and only a success uses it up.

// checkOnce refuses a once key that has been used up.
func (t *Txn) checkOnce(once string) error {
	row, err := t.getCold(t.cold, coldOnce, once)
	if seq, n := binary.Uvarint(row); n > 0 {
		return t.refuse("already_done", "%s was done at seq %d", once, seq)
	}
	return err
}

// UseOnce uses up a once key for a handler. It refuses a once key that has been used up already.
func (t *Txn) UseOnce(once string) error {
	if once == t.once {
		return t.refuse("already_done", "%s is the once of this transaction", once)
	}
	if err := t.checkOnce(once); err != nil {
		return err
	}
	e := t.newEvent(EventOnce)
	e.SetText(field.Key, once)
	return t.emit(e)
}

func (w *World) applyOnce(e *Event) error {
	w.stageCold(coldOnce, e.Text[field.Key], nil, binary.AppendUvarint(nil, w.seq))
	return nil
}

// storeKeyAndOnce stores a transaction's answer under its key, and uses up its once key if it succeeded.
func (w *World) storeKeyAndOnce(tx *Transaction) {
	if tx.Key == "" {
		return
	}
	row := append(w.valueBuf[:0], tx.hash[:]...)
	row = binary.AppendUvarint(row, w.seq)
	row = appendDate(row, tx.IssuedAt)
	w.valueBuf = append(row, tx.answer...)
	w.keyBuf = appendColdKey(w.keyBuf[:0], coldKey, tx.Key)
	if tx.IssuedAt == 0 {
		w.putCold(coldRow{key: w.keyBuf, value: w.valueBuf})
	} else {
		w.putDatedKey(coldRow{key: w.keyBuf, value: w.valueBuf}, tx.IssuedAt)
	}
	if tx.Once != "" && !tx.Refused() {
		w.keyBuf = appendColdKey(w.keyBuf[:0], coldOnce, tx.Once)
		w.valueBuf = binary.AppendUvarint(w.valueBuf[:0], w.seq)
		w.putCold(coldRow{key: w.keyBuf, value: w.valueBuf})
	}
}

func decodeKeyRow(row []byte) (hash requestHash, answer Answer, err error) {
	r := codec.NewReader(row)
	copy(hash[:], r.Take(uint64(len(hash))))
	answer = Answer{Seq: r.Uint(), Replayed: true}
	_, answer.body = cutDate(r.Rest())
	return hash, answer, r.Err()
}

// LookupOnce returns the seq at which a once key was used up. That is the seq of its transaction if a request had the
// once key, and of an event in its transaction if a handler used it.
func LookupOnce(cold Cold, once string) (seq uint64, found bool, err error) {
	row, err := cold.Get(appendColdKey(nil, coldOnce, once))
	seq, size := binary.Uvarint(row)
	return seq, size > 0, err
}

// LookupKey returns the answer that a key was given.
func LookupKey(cold Cold, key string) (answer Answer, found bool, err error) {
	row, err := cold.Get(appendColdKey(nil, coldKey, key))
	if err != nil || len(row) == 0 {
		return Answer{}, false, err
	}
	_, answer, err = decodeKeyRow(row)
	return answer, true, err
}
