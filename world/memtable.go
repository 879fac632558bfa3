package world

import (
	"bytes"
	"hash/maphash"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/btree"
)

const (
	chunkBits  = 16
	chunkBytes = 1 << chunkBits
	// maxChunks leaves room for any transaction's rows within a 32-bit place.
	// A transaction that finishes with more chunks seals the memtable.
	maxChunks = 1 << 15
)

// rowSeed differs in each process, so that nobody can choose keys that collide.
// It affects only where a row is indexed in memory.
var rowSeed = maphash.MakeSeed()

// memtable holds the cold rows that were written during one span of seqs. An empty value deletes a row.
//
// Every transaction with a key writes a row here, in no order. So a memtable is a log with a hash index, in which
// a lookup costs one cache miss. Its rows are sorted only when a checkpoint writes them.
type memtable struct {
	chunks  [][]byte    // the log: each row is its key and its value, behind their lengths
	slots   []indexSlot // the hash index: open addressing, at most half full
	count   int         // of distinct keys
	bytes   int64
	ordered btree.Tree // the keys of the rows that coldKeys must list
	lastSeq uint64     // set when the memtable is sealed, after which it never changes
}

type indexSlot struct {
	hash  uint32 // 0 in an empty slot
	place uint32 // the row's chunk in the high bits, and its offset there in the low chunkBits
}

// hashKey returns the hash by which a key is indexed. It is never 0, which marks an empty slot.
func hashKey(key []byte) uint32 { return uint32(maphash.Bytes(rowSeed, key)) | 1 }

// home returns the slot at which the search for a hash begins. A higher hash has a later home, so that growing the
// index reads and writes it in order.
func (m *memtable) home(hash uint32) int { return int(uint64(hash) * uint64(len(m.slots)) >> 32) }

func (m *memtable) row(place uint32) (key, value []byte) {
	r := codec.NewReader(m.chunks[place>>chunkBits][place%chunkBytes:])
	return r.Bytes(), r.Bytes()
}

// find returns key's slot, or the empty one that it would take. A nil key matches no row.
func (m *memtable) find(hash uint32, key []byte) *indexSlot {
	for i := m.home(hash); ; i = (i + 1) & (len(m.slots) - 1) {
		s := &m.slots[i]
		if s.hash == 0 {
			return s
		}
		if s.hash == hash && key != nil {
			if k, _ := m.row(s.place); bytes.Equal(k, key) {
				return s
			}
		}
	}
}

func (m *memtable) get(hash uint32, key []byte) (value []byte, found bool) {
	if m.count == 0 {
		return nil, false
	}
	s := m.find(hash, key)
	if s.hash != 0 {
		_, value = m.row(s.place)
	}
	return value, s.hash != 0
}

func (m *memtable) put(key, value []byte) {
	if 2*m.count >= len(m.slots) {
		m.growIndex()
	}

	const lengthBytes = 8 // room for the two lengths
	size := len(key) + len(value) + lengthBytes
	last := len(m.chunks) - 1
	if last < 0 || len(m.chunks[last])+size > chunkBytes {
		m.chunks = append(m.chunks, make([]byte, 0, max(size, chunkBytes)))
		last++
	}
	m.bytes += int64(size)

	hash := hashKey(key)
	s := m.find(hash, key)
	if s.hash == 0 {
		m.count++
	}
	*s = indexSlot{hash: hash, place: uint32(last<<chunkBits | len(m.chunks[last]))}
	chunk := codec.AppendString(m.chunks[last], codec.View(key))
	m.chunks[last] = codec.AppendString(chunk, codec.View(value))
}

// growIndex doubles the hash index.
func (m *memtable) growIndex() {
	const minSlots = 64
	old := m.slots
	m.slots = make([]indexSlot, max(2*len(old), minSlots))
	for _, s := range old {
		if s.hash != 0 {
			*m.find(s.hash, nil) = s
		}
	}
}
