package world

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"runtime"
	"slices"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/btree"
)

const (
	chunkBits  = 16
	chunkBytes = 1 << chunkBits
	// maxChunks leaves room for any transaction's rows within a 32-bit place.
	maxChunks = 1 << 15
)

// rowSeed differs in each process, so that nobody can choose keys that collide.
// It affects only where a row is indexed in memory.
var rowSeed = maphash.MakeSeed()

// memtable holds the cold rows written in one span of events. An empty value deletes a row.
//
// Every transaction writes a random key here, so it is a log with a hash index,
// which costs one cache miss, and is sorted only when a checkpoint writes it.
type memtable struct {
	chunks  [][]byte    // each row is its key and its value, behind their lengths
	slots   []indexSlot // open addressing, at most half full
	count   int
	bytes   int64
	ordered btree.Tree // the keys of the sleepers and blobs that it adds, which are also listed
	lastSeq uint64     // set when sealed; then nothing changes any more
}

type indexSlot struct {
	hash  uint32 // 0 in an empty slot
	place uint32 // chunk and offset
}

func hashKey(key []byte) uint32 { return uint32(maphash.Bytes(rowSeed, key)) | 1 }

// home rises with the hash, so that growing the index reads and writes it in order.
func (g *memtable) home(hash uint32) int { return int(uint64(hash) * uint64(len(g.slots)) >> 32) }

func (g *memtable) row(place uint32) (key, value []byte) {
	r := codec.NewReader(g.chunks[place>>chunkBits][place%chunkBytes:])
	return r.Bytes(), r.Bytes()
}

// find returns key's slot, or the empty one that it would take. A nil key matches no row.
func (g *memtable) find(hash uint32, key []byte) *indexSlot {
	for i := g.home(hash); ; i = (i + 1) & (len(g.slots) - 1) {
		s := &g.slots[i]
		if s.hash == 0 {
			return s
		}
		if s.hash == hash && key != nil {
			if k, _ := g.row(s.place); bytes.Equal(k, key) {
				return s
			}
		}
	}
}

func (g *memtable) get(hash uint32, key []byte) (value []byte, found bool) {
	if g.count == 0 {
		return nil, false
	}
	s := g.find(hash, key)
	if s.hash != 0 {
		_, value = g.row(s.place)
	}
	return value, s.hash != 0
}

func (g *memtable) put(key, value []byte) {
	if old := g.slots; 2*g.count >= len(old) {
		g.slots = make([]indexSlot, max(2*len(old), 64))
		for _, s := range old {
			if s.hash != 0 {
				*g.find(s.hash, nil) = s
			}
		}
	}
	const lengthBytes = 8
	last := len(g.chunks) - 1
	size := len(key) + len(value) + lengthBytes
	if last < 0 || len(g.chunks[last])+size > chunkBytes {
		last = last + 1
		g.chunks = append(g.chunks, make([]byte, 0, max(size, chunkBytes)))
	}
	g.bytes += int64(size)
	hash := hashKey(key)
	s := g.find(hash, key)
	if s.hash == 0 {
		g.count++
	}
	*s = indexSlot{hash, uint32(last<<chunkBits | len(g.chunks[last]))}
	g.chunks[last] = codec.AppendString(codec.AppendString(g.chunks[last], codec.View(key)), codec.View(value))
}

// sortedRow is a row's place, with the start of its key, which decides most comparisons.
type sortedRow struct {
	head     [2]uint64
	memtable int32
	place    uint32
}

// mergeMemtables gives each key once, in order, with its newest value.
func mergeMemtables(generations []*memtable, fn RowFunc) error {
	rows := sortRows(generations)
	read := func(r sortedRow) (key, value []byte) { return generations[r.memtable].row(r.place) }
	var last []byte
	for group := range slices.Chunk(rows, 32) {
		var ends [32]byte
		for i, r := range group { // the rows are scattered: let their cache misses overlap
			chunk := generations[r.memtable].chunks[r.place>>chunkBits]
			ends[i] = chunk[r.place%chunkBytes] + chunk[min(int(r.place%chunkBytes)+48, len(chunk)-1)]
		}
		runtime.KeepAlive(ends)
		for _, r := range group {
			if key, value := read(r); !bytes.Equal(key, last) {
				if err := fn(key, value); err != nil {
					return err
				}
				last = key
			}
		}
	}
	return nil
}

// sortRows orders all rows by key, and the rows of one key newest first.
func sortRows(generations []*memtable) (rows []sortedRow) {
	for i, g := range generations {
		rows = slices.Grow(rows, g.count)
		for c, chunk := range g.chunks {
			for r := codec.NewReader(chunk); len(r.Rest()) > 0; r.Bytes() {
				var head [16]byte
				place := c<<chunkBits | (len(chunk) - len(r.Rest()))
				copy(head[:], r.Bytes())
				rows = append(rows, sortedRow{[2]uint64{bigEndian.Uint64(head[:]), bigEndian.Uint64(head[8:])}, int32(i), uint32(place)})
			}
		}
	}
	sortByHead(rows, 0, func(a, b sortedRow) int {
		if a.head[0] != b.head[0] {
			return cmp.Compare(a.head[0], b.head[0])
		}
		if a.head[1] != b.head[1] {
			return cmp.Compare(a.head[1], b.head[1])
		}
		aKey, _ := generations[a.memtable].row(a.place)
		bKey, _ := generations[b.memtable].row(b.place)
		return cmp.Or(bytes.Compare(aKey, bKey), cmp.Compare(b.memtable, a.memtable), cmp.Compare(b.place, a.place))
	})
	return rows
}

// fewRows are quicker to sort by comparing them.
const fewRows = 48

// sortByHead is a radix sort, in place, of rows whose heads agree in so many bytes. Small groups are left to compare.
func sortByHead(rows []sortedRow, agreed int, compare func(a, b sortedRow) int) {
	if len(rows) <= fewRows || agreed == 16 {
		slices.SortFunc(rows, compare)
		return
	}
	digit := func(r *sortedRow) byte { return byte(r.head[agreed/8] >> (56 - agreed%8*8)) }
	var next, ends [256]int
	for i := range rows {
		ends[digit(&rows[i])]++
	}
	for d := 1; d < len(ends); d++ {
		next[d] = ends[d-1]
		ends[d] += ends[d-1]
	}
	start := 0
	for d, end := range ends {
		for next[d] < end {
			home := digit(&rows[next[d]])
			rows[next[d]], rows[next[home]] = rows[next[home]], rows[next[d]]
			next[home]++
		}
		if end-start > 1 {
			sortByHead(rows[start:end], agreed+1, compare)
		}
		start = end
	}
}
