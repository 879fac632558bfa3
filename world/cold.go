package world

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/worlddb/worldd/internal/encoding/codec"
)

// Cold rows are read only by key, and rarely, so they leave memory once a checkpoint
// holds them. Their keys begin with one of these bytes, below those of all hot rows.
const (
	coldBlob    = 'B' // account -> its blob, until the vault has it
	coldDue     = 'D' // the earliest due time of an account's stored timers, account -> 1
	coldItem    = 'I' // item id -> the sleeper that holds it
	coldKey     = 'K' // key -> request hash, seq, answer
	coldName    = 'N' // folded display name -> account
	coldOnce    = 'O' // once -> seq
	coldSleeper = 'S' // account -> seq of hibernation, the blob's size and sum
	coldDeleted = 'T' // deleted account, whose id stays taken -> 1
	coldTimers  = 'W' // account -> its stored timers

	// SoughtRows is the lowest first byte of the cold rows that are often sought in vain, and so are worth a filter.
	SoughtRows = coldKey
	// HotRows is the lowest first byte of a hot row's key.
	HotRows = 'a'
)

// present is the value of a cold row that says nothing more, since an empty value means that there is no row.
var present = []byte{1}

// Cold finds the cold rows that a world does not hold itself.
type Cold interface {
	// Get returns a value that the caller may keep, or an empty one if there is no such row.
	Get(key []byte) ([]byte, error)
}

// ColdIndex also lists them.
type ColdIndex interface {
	Cold
	// Keys returns, in order, up to limit keys from one on that have its first byte.
	Keys(from []byte, limit int) ([]string, error)
}

// layeredCold finds a world's cold rows, wherever they are. It writes nothing, so readers can share the world.
type layeredCold struct {
	world *World
	below Cold
}

func (l layeredCold) Get(key []byte) ([]byte, error) {
	if value, found := l.world.Recent(key); found {
		return value, nil
	}
	return l.below.Get(key)
}

// coldKeys lists the cold rows of a kind that putCold keeps in order, without the prefix. Some may have been deleted since the last checkpoint.
func (w *World) coldKeys(cold ColdIndex, prefix byte, from string, limit int) ([]string, error) {
	start := appendColdKey(nil, prefix, from)
	keys, err := cold.Keys(start, limit)
	keys = slices.Clone(keys)
	for _, g := range w.recent {
		end := len(keys) + limit
		g.ordered.Ascend(start, func(key, _ []byte) bool {
			if key[0] == prefix {
				keys = append(keys, string(key))
			}
			return key[0] == prefix && len(keys) < end
		})
	}
	for i := range keys {
		keys[i] = keys[i][1:]
	}
	return firstInOrder(keys, limit), err
}

func firstInOrder(ids []string, limit int) []string {
	slices.Sort(ids)
	ids = slices.Compact(ids)
	return ids[:min(len(ids), limit)]
}

func appendColdKey(dst []byte, prefix byte, key string) []byte {
	return append(append(dst, prefix), key...)
}

// coldRow is a cold row that the transaction in hand has written. It counts once that finishes.
type coldRow struct{ key, oldValue, value []byte }

// stageCold writes a cold row. Apply cannot read cold rows, so the caller says what was there.
func (w *World) stageCold(prefix byte, key string, was, value []byte) {
	w.stagedCold = append(w.stagedCold, coldRow{appendColdKey(nil, prefix, key), was, value})
}

func (w *World) putCold(row coldRow) {
	g := w.recent[len(w.recent)-1]
	prefix := row.key[0]
	g.put(row.key, row.value)
	if w.isWorking {
		return
	}
	listed := prefix == coldSleeper || prefix == coldBlob || prefix == coldDue || prefix == coldDeleted
	if listed && len(row.value) > 0 {
		g.ordered.Put(row.key, nil, nil)
	} else if listed {
		g.ordered.Delete(row.key, nil)
	}
	if prefix == coldBlob {
		return // its sum is in the sleeper's row
	}
	if len(row.oldValue) > 0 {
		w.coldDigest.remove(w.hashRow(prefix, row.key[1:], row.oldValue))
	}
	if len(row.value) > 0 {
		w.coldDigest.add(w.hashRow(prefix, row.key[1:], row.value))
	}
}

// Recent returns a cold row that is still in memory, whose bytes never change. An empty
// value that is found means that the row was deleted, whatever a checkpoint says.
func (w *World) Recent(key []byte) (value []byte, found bool) {
	hash := hashKey(key)
	for i := len(w.recent) - 1; i >= 0 && !found; i-- {
		value, found = w.recent[i].get(hash, key)
	}
	return value, found
}

func (w *World) getCold(cold Cold, prefix byte, key string) ([]byte, error) {
	w.keyBuf = appendColdKey(w.keyBuf[:0], prefix, key)
	for _, row := range slices.Backward(w.stagedCold) {
		if bytes.Equal(row.key, w.keyBuf) {
			return row.value, nil
		}
	}
	return layeredCold{w, cold}.Get(w.keyBuf)
}

// Seal closes the span of recent cold rows, so that Evict can drop them together.
func (w *World) Seal() {
	if open := w.recent[len(w.recent)-1]; open.count > 0 {
		open.lastSeq = w.seq
		w.recent = append(w.recent, &memtable{})
	}
}

// sealedMemtables returns all the recent cold rows, in spans that can be shared.
func (w *World) sealedMemtables() []*memtable {
	w.Seal()
	return slices.Clone(w.recent[:len(w.recent)-1])
}

// RecentBytes returns about how much memory the cold rows take.
func (w *World) RecentBytes() (total int64) {
	for _, g := range w.recent {
		total += g.bytes
	}
	return total
}

// Evict drops the sealed cold rows written up to seq. Cold must find them from now on.
func (w *World) Evict(seq uint64) {
	n := 0
	for n < len(w.recent)-1 && w.recent[n].lastSeq <= seq {
		n++
	}
	w.recent = slices.Delete(w.recent, 0, n)
}

// storeKeyAndOnce stores the answer to a transaction's key, and uses up its once if it succeeded.
func (w *World) storeKeyAndOnce(tx *Tx) {
	if tx.Key == "" {
		return
	}
	w.valueBuf = append(binary.AppendUvarint(append(w.valueBuf[:0], tx.hash[:]...), w.seq), tx.answer...)
	w.keyBuf = appendColdKey(w.keyBuf[:0], coldKey, tx.Key)
	w.putCold(coldRow{key: w.keyBuf, value: w.valueBuf})
	if tx.Once != "" && !tx.Refused() {
		w.keyBuf, w.valueBuf = appendColdKey(w.keyBuf[:0], coldOnce, tx.Once), binary.AppendUvarint(w.valueBuf[:0], w.seq)
		w.putCold(coldRow{key: w.keyBuf, value: w.valueBuf})
	}
}

func decodeKeyRow(row []byte) (hash requestHash, answer Answer, err error) {
	r := codec.NewReader(row)
	copy(hash[:], r.Take(uint64(len(hash))))
	answer = Answer{Seq: r.Uint(), Replayed: true, body: r.Rest()}
	return hash, answer, r.Err()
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

// LookupName returns the account that holds a display name, or "".
func LookupName(cold Cold, name string) (string, error) {
	account, err := cold.Get(appendColdKey(nil, coldName, foldName(name)))
	return string(account), err
}
