package world

import (
	"time"

	"github.com/worlddb/worldd/world/btree"
	"github.com/worlddb/worldd/world/schema"
)

// World is the whole state at one seq. Reads may run concurrently with each other, but not with a write.
type World struct {
	counters
	tables  [tableCount]btree.Tree // the hot rows
	recent  []*memtable            // the cold rows that are still in memory, oldest first
	catalog *catalogIndex

	// New ids are issued above idFloor, so that a restored timeline does not issue the ids of the history that it
	// left out. The floor is no part of the state hash.
	idFloor               IDs
	hotDigest, coldDigest digest
	// skippedIDs are the item ids under the floor that this timeline did not issue. The hash leaves them out too.
	skippedIDs []idRange

	// A working world keeps an undo log and does not update the digests, so they are stale after its first change.
	isWorking bool
	game      Game
	clock     func() time.Time
	undoLog   []undoRow
	undoData  []byte // the keys and old values that undoLog points into
	// plannedCatalog is the decoded catalog of the deployment that a working world is executing, or nil.
	plannedCatalog *catalogIndex
	// uniqueKeys has, by id, what a working world checks writes against while a deployment's unique index is filled.
	uniqueKeys map[int64]keysByFields

	// missingBlobs is nil unless KeepBlobs was called. Then it has the sleepers whose blobs this world never had.
	missingBlobs map[string]bool

	observer    Observer  // nil on a node without players
	writes      *WriteLog // nil unless a player of this node has a view
	nameChanges *nameChanges

	// These are nil unless the world is that of a transaction that only reads.
	reading *reading
	reads   *[]Dependency

	// These belong to the current transaction.
	txStart    uint64 // the seq before it
	touched    []touchedAccount
	stagedCold []coldRow
	txn        Txn

	// These are scratch space, so that a transaction allocates nothing.
	warming                           warming
	keyBuf, valueBuf, oldBuf, hashBuf []byte
	event                             Event
	oldCells, newCells                []schema.Cell
}

// counters is the state that is not in rows. An undo restores it by copying it whole.
type counters struct {
	seq               uint64
	accounts          int64 // awake or hibernated, but not deleted
	lastContainer     int64 // the highest container number
	lastItem          int64
	lastVersion       int64 // of any document or row of a game table
	sleepers          int64
	lastEntity        int64
	tick, clockMillis int64
	// embeddedBlobs counts the sleepers whose blobs are in the world, and not only in the vault.
	// Where a blob is kept is no part of the state hash.
	embeddedBlobs int64
}

// New returns an empty world, as it is before its first event.
func New() *World {
	return &World{catalog: indexCatalog(Catalog{}), recent: []*memtable{{}}}
}

// Seq returns the number of the last event.
func (w *World) Seq() uint64 { return w.seq }

// Working returns a working world: a copy of w on which Execute can run ahead of the journal. It takes constant time,
// and counts as a write to w. The copy shares the cold rows that are in memory.
func (w *World) Working() *World {
	return &World{
		counters:   w.counters,
		tables:     w.cloneTables(),
		recent:     append(w.sealedMemtables(), &memtable{}),
		catalog:    w.catalog,
		idFloor:    w.idFloor,
		skippedIDs: w.skippedIDs,
		hotDigest:  w.hotDigest,
		coldDigest: w.coldDigest,
		isWorking:  true,
	}
}

// SetClock gives a working world the time, by which it decides when holds and dated keys expire. The events say what
// was decided, so a world that applies them needs no clock.
func (w *World) SetClock(now func() time.Time) { w.clock = now }

// now returns the working world's time. Without a clock it is the start of 1970, at which nothing has expired.
func (w *World) now() time.Time {
	if w.clock == nil {
		return time.Unix(0, 0)
	}
	return w.clock()
}

func (w *World) cloneTables() (clone [tableCount]btree.Tree) {
	for i := range w.tables {
		clone[i] = w.tables[i].Clone()
	}
	return clone
}
