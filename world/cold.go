package world

import (
	"bytes"
	"slices"
)

// Cold rows are read rarely and almost always by key, so they leave memory once a checkpoint holds them.
// A cold row's key begins with one of these bytes, which are below those of all hot rows.
const (
	coldBlob    = 'B' // account -> its blob, until the vault has it
	coldDue     = 'D' // the earliest due time of an account's stored timers, account -> 1
	coldItem    = 'I' // item id -> the sleeper that holds it
	coldKey     = 'K' // key -> request hash, seq, date if any, answer
	coldName    = 'N' // folded display name -> account
	coldOnce    = 'O' // once -> seq
	coldSleeper = 'S' // account -> seq of hibernation, the blob's size and sum
	coldDeleted = 'T' // deleted account, whose id stays taken -> 1
	coldTimers  = 'W' // account -> its stored timers

	// FilteredRows is the lowest first byte of the cold rows that are often looked up and not found,
	// so that a Bloom filter for them pays.
	FilteredRows = coldKey
	// HotRows is the lowest first byte of a hot row's key.
	HotRows = 'a'
)

// present is the value of a cold row whose key says everything. An empty value would mean that there is no row.
var present = []byte{1}

// Cold finds the cold rows that have left a world's memory. A checkpoint provides it.
type Cold interface {
	// Get returns a value that the caller may keep, or an empty one if there is no such row.
	Get(key []byte) ([]byte, error)
}

// ColdIndex is a Cold that can also list the keys of its rows.
type ColdIndex interface {
	Cold
	// Keys returns, in order, up to limit keys that are not below from and that have the same first byte.
	Keys(from []byte, limit int) ([]string, error)
}

// layeredCold finds a world's cold rows, first in its memory and then in the checkpoint below it.
// It writes nothing, so concurrent readers can share the world.
type layeredCold struct {
	world *World
	below Cold
}

// Get implements Cold.
func (l layeredCold) Get(key []byte) ([]byte, error) {
	if value, found := l.world.Recent(key); found {
		return value, nil
	}
	return l.below.Get(key)
}

// coldKeys returns, in order and without their prefix, up to limit keys of one kind of cold row that are not below
// from. The kind must be one that isListed. The keys may include rows that were deleted since the last checkpoint.
func (w *World) coldKeys(cold ColdIndex, prefix byte, from string, limit int) ([]string, error) {
	start := appendColdKey(nil, prefix, from)
	keys, err := cold.Keys(start, limit)
	keys = slices.Clone(keys)
	for _, m := range w.recent {
		end := len(keys) + limit
		m.ordered.Ascend(start, func(key, _ []byte) bool {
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

// firstInOrder sorts ids, and returns the first limit distinct ones.
func firstInOrder(ids []string, limit int) []string {
	slices.Sort(ids)
	ids = slices.Compact(ids)
	return ids[:min(len(ids), limit)]
}

func appendColdKey(dst []byte, prefix byte, key string) []byte {
	return append(append(dst, prefix), key...)
}

// coldRow is a write of a cold row. oldValue is needed to take the row that it replaces out of the digest.
type coldRow struct{ key, oldValue, value []byte }

// stageCold writes a cold row when the current transaction finishes. An empty value deletes the row.
// Apply cannot read cold rows, so the caller must say what the old value was.
func (w *World) stageCold(prefix byte, key string, oldValue, value []byte) {
	w.stagedCold = append(w.stagedCold, coldRow{key: appendColdKey(nil, prefix, key), oldValue: oldValue, value: value})
}

// isListed reports whether coldKeys can list the cold rows that have a prefix.
func isListed(prefix byte) bool {
	return prefix == coldSleeper || prefix == coldBlob || prefix == coldDue || prefix == coldDeleted
}

// putCold writes a cold row to the newest memtable. It cannot be undone.
func (w *World) putCold(row coldRow) {
	m := w.recent[len(w.recent)-1]
	m.put(row.key, row.value)
	if w.isWorking {
		return
	}

	prefix := row.key[0]
	if prefix == coldName {
		w.noteNameChange(row.key)
	}
	if isListed(prefix) {
		if len(row.value) > 0 {
			m.ordered.Put(row.key, nil, nil)
		} else {
			m.ordered.Delete(row.key, nil)
		}
	}

	if prefix == coldBlob {
		return // the digest has the sleeper's row, which has the blob's sum
	}
	if len(row.oldValue) > 0 {
		w.coldDigest.remove(w.hashRow(prefix, row.key[1:], row.oldValue))
	}
	if len(row.value) > 0 {
		w.coldDigest.add(w.hashRow(prefix, row.key[1:], row.value))
	}
}

// Recent returns a cold row that is still in memory. Its bytes never change. If the row is found with an empty value,
// it was deleted, whatever a checkpoint says.
func (w *World) Recent(key []byte) (value []byte, found bool) {
	hash := hashKey(key)
	for i := len(w.recent) - 1; i >= 0 && !found; i-- {
		value, found = w.recent[i].get(hash, key)
	}
	return value, found
}

// getCold reads a cold row for the current transaction, which sees the rows that it has staged itself.
func (w *World) getCold(cold Cold, prefix byte, key string) ([]byte, error) {
	w.keyBuf = appendColdKey(w.keyBuf[:0], prefix, key)
	for _, row := range slices.Backward(w.stagedCold) {
		if bytes.Equal(row.key, w.keyBuf) {
			return row.value, nil
		}
	}
	return layeredCold{w, cold}.Get(w.keyBuf)
}

// SealRecent closes the newest memtable of cold rows and begins another, so that Evict can drop the closed one.
func (w *World) SealRecent() {
	if open := w.recent[len(w.recent)-1]; open.count > 0 {
		open.lastSeq = w.seq
		w.recent = append(w.recent, &memtable{})
	}
}

// sealedMemtables returns all the cold rows in memory, in memtables that no longer change and so can be shared.
func (w *World) sealedMemtables() []*memtable {
	w.SealRecent()
	return slices.Clone(w.recent[:len(w.recent)-1])
}

// RecentBytes returns about how many bytes of cold rows are in memory.
func (w *World) RecentBytes() (total int64) {
	for _, m := range w.recent {
		total += m.bytes
	}
	return total
}

// Evict drops the sealed memtables that were written up to seq. From then on the world's Cold must find their rows.
func (w *World) Evict(seq uint64) {
	n := 0
	for n < len(w.recent)-1 && w.recent[n].lastSeq <= seq {
		n++
	}
	w.recent = slices.Delete(w.recent, 0, n)
}
