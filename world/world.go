// Package world is the ledger and the entities: a state machine with no I/O, clock, goroutine or float.
//
// Execute decides a request on a working world and encodes the events that it
// causes. Apply plays those events on the committed world. Both change state through
// the same event code, and only Execute knows the rules, so a later change of rules
// cannot change what a journal means.
//
// All state is rows of bytes in ordered tables (rows.go). Undo, the state hash and
// checkpoints work on rows, and so need no code for each kind of thing.
package world

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"

	"github.com/worlddb/worldd/world/btree"
	"github.com/zeebo/xxh3"
)

// World is the state at one seq. Reads may run beside each other, but not beside a write.
type World struct {
	counters
	tables  [tableCount]btree.Tree
	recent  []*memtable // cold rows that are still in memory, oldest first
	catalog *catalogIndex

	// idFloor lies under new ids, so that a timeline that was cut short does not
	// issue those of the part that it left out. It is no part of the hash.
	idFloor               IDs
	hotDigest, coldDigest digest
	// skippedIDs are the item ids under the floor that this timeline did not issue. They are no part of the hash either.
	skippedIDs []idRange

	// A working world keeps an undo log in place of the digests, which hold only until it changes.
	isWorking bool
	game      Game
	undoLog   []undoRow
	undoData  []byte

	missingBlobs map[string]bool // nil unless it keeps its blobs; then the sleepers whose blobs it never had

	observer Observer // nil on a node without players

	txStart    uint64 // seq before the transaction in hand
	touched    []touchedAccount
	stagedCold []coldRow
	txn        Txn
	warming    warming
	// Scratch space, so that a transaction allocates nothing.
	keyBuf, valueBuf, oldBuf, hashBuf []byte
	event                             Event
}

type counters struct {
	seq               uint64
	accounts          int64
	lastContainer     int64
	lastItem          int64
	lastVersion       int64
	sleepers          int64
	lastEntity        int64
	tick, clockMillis int64
	// embeddedBlobs counts the sleepers whose blobs are not in the vault. Where a blob lies is no part of the hash.
	embeddedBlobs int64
}

// New returns the world before its first event.
func New() *World {
	return &World{catalog: indexCatalog(Catalog{}), recent: []*memtable{{}}}
}

// Seq returns the number of the last event.
func (w *World) Seq() uint64 { return w.seq }

// Working returns a copy on which Execute can run ahead. It takes constant time,
// and counts as a write to w. The copy shares the cold rows that are in memory.
func (w *World) Working() *World {
	return &World{counters: w.counters, tables: w.cloneTables(), recent: append(w.sealedMemtables(), &memtable{}), catalog: w.catalog, idFloor: w.idFloor, skippedIDs: w.skippedIDs, hotDigest: w.hotDigest, coldDigest: w.coldDigest, isWorking: true}
}

func (w *World) cloneTables() (clone [tableCount]btree.Tree) {
	for i := range w.tables {
		clone[i] = w.tables[i].Clone()
	}
	return clone
}

// Hash identifies the whole logical state, in constant time.
func (w *World) Hash() string {
	sum := sha256.Sum256(w.appendSummary(nil))
	return hex.EncodeToString(sum[:16])
}

func (w *World) appendSummary(dst []byte) []byte {
	for _, v := range []uint64{
		w.seq, uint64(w.accounts), uint64(w.lastContainer), uint64(w.lastItem), uint64(w.lastVersion), uint64(w.sleepers),
		uint64(w.lastEntity), uint64(w.tick), uint64(w.clockMillis),
		w.hotDigest.lo, w.hotDigest.hi, w.coldDigest.lo, w.coldDigest.hi,
	} {
		dst = binary.LittleEndian.AppendUint64(dst, v)
	}
	return dst
}

// digest is the sum of the hashes of a set of rows, so it is kept up in any order.
// It detects accidents; it does not resist an attacker.
type digest struct{ lo, hi uint64 }

func (d *digest) add(row digest) {
	d.lo = d.lo + row.lo
	d.hi = d.hi + row.hi
}
func (d *digest) remove(row digest) {
	d.lo = d.lo - row.lo
	d.hi = d.hi - row.hi
}

func (w *World) hashRow(prefix byte, key, value []byte) digest {
	w.hashBuf = append(append(append(w.hashBuf[:0], prefix, byte(len(key)), byte(len(key)>>8)), key...), value...)
	h := xxh3.Hash128(w.hashBuf)
	return digest{h.Lo, h.Hi}
}

func (w *World) put(t table, key, value []byte) {
	var found bool
	w.oldBuf, found = w.tables[t].Put(key, value, w.oldBuf[:0])
	if w.isWorking {
		w.logUndo(t, key, found, true)
		return
	}
	if found {
		w.hotDigest.remove(w.hashRow(t.prefix(), key, w.oldBuf))
	}
	w.hotDigest.add(w.hashRow(t.prefix(), key, value))
}

func (w *World) remove(t table, key []byte) {
	var found bool
	w.oldBuf, found = w.tables[t].Delete(key, w.oldBuf[:0])
	if w.isWorking {
		w.logUndo(t, key, found, false)
	} else if found {
		w.hotDigest.remove(w.hashRow(t.prefix(), key, w.oldBuf))
	}
}

// undoRow restores one row. Its key and old value are in World.undone.
type undoRow struct {
	table           table
	key, value, end int
	existed         bool
}

func (w *World) logUndo(t table, key []byte, existed, exists bool) {
	start := len(w.undoData)
	w.undoData = append(append(w.undoData, key...), w.oldBuf...)
	w.undoLog = append(w.undoLog, undoRow{t, start, start + len(key), len(w.undoData), existed})
	if t >= entityTable && w.game != nil {
		w.notifyGame(t, key, exists)
	}
}

func (w *World) rollback(to counters) {
	w.undoTo(0, to)
	w.begin()
}

// undoTo leaves the first n writes of the transaction.
func (w *World) undoTo(n int, to counters) {
	w.counters = to
	for _, u := range slices.Backward(w.undoLog[n:]) {
		key := w.undoData[u.key:u.value]
		if u.existed {
			w.oldBuf, _ = w.tables[u.table].Put(key, w.undoData[u.value:u.end], w.oldBuf[:0])
		} else {
			w.oldBuf, _ = w.tables[u.table].Delete(key, w.oldBuf[:0])
		}
		if w.game != nil {
			w.notifyGame(u.table, key, u.existed)
		}
	}
	w.undoLog = w.undoLog[:n]
}
