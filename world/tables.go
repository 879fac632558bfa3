package world

import (
	"bytes"
	"encoding/binary"

	"github.com/zeebo/xxh3"
)

// table identifies one ordered set of hot rows. The numbers are a stored format: add a new table at the end.
//
// Each container has a number, so that the keys of its rows are short and sort together. An account is its own default
// container, and its documents, characters and display name are keyed by that container's number.
type table uint8

// The tables, each with its "key -> value".
const (
	catalogTable      table = iota // "" -> the catalog
	supplyTable                    // currency index -> total
	directoryTable                 // awake account -> the seq at which it last woke or left the world, if ever
	holderTable                    // hash of account, holder -> holderRow
	ownerTable                     // container number -> holder
	stackTable                     // container number, kind index, item id -> stack
	itemTable                      // item id -> container number, kind index
	slotTable                      // container number, slot, 0, item id -> nothing
	docTable                       // account number, name -> version, value
	nameTable                      // account number -> display name, folded name
	asleepTable                    // currency index -> the part of its total that sleepers hold
	entityTable                    // entity id -> revision, account, zone, body
	componentTable                 // entity id, name -> revision, type, data
	childTable                     // parent's id, child's id -> nothing
	typeTable                      // type id -> Type, as JSON
	zoneTable                      // zone -> ZoneState
	playerTable                    // account -> Player
	characterTable                 // account number, name -> Character
	groupTable                     // 'e', entity id, group; and 'g', group, 0, entity id -> nothing
	timerTable                     // account, 0, name, 0, key -> due time, tries, type, data
	dueTable                       // name, 0, due time, the timer's key -> nothing
	sessionTable                   // account -> Session
	answerTable                    // generation, command's number -> its answer
	ticketTable                    // expiry, id of a used ticket -> nothing
	mapTable                       // map's digest, 0, chunk -> its cells
	cellTable                      // place, 0, chunk, cell, layer -> edit's account or structure's entity, cell
	structureTable                 // entity id -> Structure
	tokenTable                     // seq of creation -> name, role, hash of the secret
	disabledTable                  // command -> nothing
	revertTable                    // 0 -> the seq of the last revert
	storedTimersTable              // 0 -> the number of timers in cold rows
	gameRowTable                   // game table's id, key -> version, owner, value
	gameIndexTable                 // index's id, its fields, the row's key -> nothing
	rowOwnerTable                  // account, 0, game table's id, key -> nothing
	indexWorkTable                 // id of an index that is being filled or dropped -> the next row to fill
	holdTable                      // a hold's container -> expiry, the stack that was split, 1 if restored, source
	holdExpiryTable                // expiry, a hold's container -> nothing
	keyDayTable                    // day -> the digest and the number of the keys that are dated on it
	keyFloorTable                  // 0 -> the date before which keys are forgotten
	finishedStepTable              // deploy step -> the accounts or rows that it visited
	walkTable                      // deploy step that is walking -> visited, total, game table, cursor
	newInWalkTable                 // deploy step, 0, an account or a row's key that is newer than the walk -> nothing
	deploymentTable                // number -> Deployment
	listingTable                   // number of a recent deployment -> each file's name, and the hashes of its pieces
	pieceTable                     // hash -> a compressed piece of a deployment's file
	tableCount
)

// prefix returns the byte that comes before the table's keys in a checkpoint and in the hash of a row.
func (t table) prefix() byte { return HotRows + byte(t) }

// bigEndian encodes the numbers in keys, so that the keys sort in the order of the numbers.
var bigEndian = binary.BigEndian

// The sizes of the fixed parts of keys.
const (
	numberBytes     = 8               // of numberKey
	kindKeyBytes    = numberBytes + 4 // of kindKey
	holderHashBytes = 8               // of the hash with which holderKey begins
)

// keyBuffer has room to build a key in a local variable, so that a lookup does not allocate.
type keyBuffer [8 + 2*MaxNameBytes + 16]byte

// holderKey appends a key of holderTable. It begins with a hash of the account, because ids often share long prefixes
// and the tree compares the first eight bytes of keys fastest.
func holderKey(dst []byte, holder string) []byte {
	dst = bigEndian.AppendUint64(dst, xxh3.HashString(AccountOf(holder)))
	return append(dst, holder...)
}

// numberKey appends a number as a part of a key.
func numberKey(dst []byte, number int64) []byte { return bigEndian.AppendUint64(dst, uint64(number)) }

// readNumberKey returns the number with which a key begins.
func readNumberKey(key []byte) int64 { return int64(bigEndian.Uint64(key)) }

// kindKey appends the prefix of a container's stacks of one kind in stackTable.
func kindKey(dst []byte, container int64, kind int) []byte {
	return bigEndian.AppendUint32(numberKey(dst, container), uint32(kind))
}

// slotKey appends the prefix of one slot's rows in slotTable.
func slotKey(dst []byte, container int64, slot string) []byte {
	dst = numberKey(dst, container)
	dst = append(dst, slot...)
	return append(dst, 0)
}

// docKey appends a key of docTable or of characterTable.
func docKey(dst []byte, account int64, name string) []byte {
	return append(numberKey(dst, account), name...)
}

// scan calls fn for the rows whose keys begin with prefix, in order, until fn returns false.
func (w *World) scan(t table, prefix []byte, fn func(key, value []byte) bool) {
	w.dependOnPrefix(t, prefix)
	w.tables[t].Ascend(prefix, func(key, value []byte) bool {
		return bytes.HasPrefix(key, prefix) && fn(key, value)
	})
}

func (w *World) hasAny(t table, prefix []byte) (found bool) {
	w.scan(t, prefix, func(_, _ []byte) bool {
		found = true
		return false
	})
	return found
}

// keysWithPrefix returns copies of the keys that begin with prefix, so that the caller can remove their rows.
func (w *World) keysWithPrefix(t table, prefix []byte) (keys [][]byte) {
	w.scan(t, prefix, func(key, _ []byte) bool {
		keys = append(keys, append([]byte{}, key...))
		return true
	})
	return keys
}

// put writes a hot row. A working world logs how to undo the write, and any other world updates its digest and its
// log of writes.
func (w *World) put(t table, key, value []byte) {
	var found bool
	w.oldBuf, found = w.tables[t].Put(key, value, w.oldBuf[:0])
	if w.isWorking {
		w.logUndo(t, key, found, true)
		return
	}
	if w.writes != nil {
		w.writes.add(t, key)
	}
	if found {
		w.hotDigest.remove(w.hashRow(t.prefix(), key, w.oldBuf))
	}
	w.hotDigest.add(w.hashRow(t.prefix(), key, value))
}

// remove deletes a hot row, if it exists. Like put, it updates the undo log or the digest.
func (w *World) remove(t table, key []byte) {
	var found bool
	w.oldBuf, found = w.tables[t].Delete(key, w.oldBuf[:0])
	if w.isWorking {
		w.logUndo(t, key, found, false)
		return
	}
	if w.writes != nil {
		w.writes.add(t, key)
	}
	if found {
		w.hotDigest.remove(w.hashRow(t.prefix(), key, w.oldBuf))
	}
}

// countRows returns the number of rows whose keys begin with prefix. It reads all of them.
func (w *World) countRows(t table, prefix []byte) (n int64) {
	w.scan(t, prefix, func(_, _ []byte) bool {
		n++
		return true
	})
	return n
}

// appendNumbers appends each number to a row's value as an unsigned varint.
func appendNumbers[N int | int64 | uint64](dst []byte, numbers ...N) []byte {
	for _, n := range numbers {
		dst = binary.AppendUvarint(dst, uint64(n))
	}
	return dst
}
