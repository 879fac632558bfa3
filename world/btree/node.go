package btree

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	// fanout is the number of rows or children at which a node splits.
	fanout = 64
	// leafBytes is the size above which a leaf splits, however few its rows.
	// It bounds the bytes that an insert moves and that a copy-on-write copies.
	leafBytes = 4096
)

// node is a leaf of rows, or an inner node. An inner node's rows have no values, and its key i is the lower bound of
// children[i]. The pointers come first, so that the garbage collector stops scanning before the arrays.
type node struct {
	data     []byte // each row's key and value, in order
	children []*node
	sizes    []int64 // the number of rows under each child
	owner    *owner
	count    int
	heads    [fanout]uint64 // each key's first eight bytes, which decide most comparisons
	rows     [fanout]span
}

// span locates a row in node.data. A row begins where the one before it ends.
type span struct {
	end    uint32
	keyLen uint32
}

// headOf returns a key's head: its first eight bytes as a number, padded with zeros. Heads sort as their keys do.
func headOf(key []byte) uint64 {
	if len(key) >= 8 {
		return binary.BigEndian.Uint64(key)
	}
	var padded [8]byte
	copy(padded[:], key)
	return binary.BigEndian.Uint64(padded[:])
}

// start returns the offset of row i in n.data.
func (n *node) start(i int) uint32 {
	if i == 0 {
		return 0
	}
	return n.rows[i-1].end
}

func (n *node) key(i int) []byte {
	start := n.start(i)
	return n.data[start : start+n.rows[i].keyLen]
}

func (n *node) value(i int) []byte {
	row := n.rows[i]
	return n.data[n.start(i)+row.keyLen : row.end : row.end]
}

// search returns the position of the first key that is not below key, from position lo on, and whether it equals key.
func (n *node) search(lo int, head uint64, key []byte) (int, bool) {
	// Heads are often hashes, which defeat the branch predictor: search without branches.
	for size := n.count - lo; size > 0; size /= 2 {
		_, below := bits.Sub64(n.heads[(lo+size/2)%fanout], head, 0)
		lo += -int(below) & (size - size/2)
	}

	// Only the keys that have the same head need to be compared in full.
	hi := lo
	if lo < n.count && n.heads[n.count-1] == head { // keys that begin alike can fill whole nodes
		hi = n.count
	}
	for hi < n.count && n.heads[hi] == head {
		hi++
	}
	for lo < hi {
		mid := (lo + hi) / 2
		switch c := bytes.Compare(n.key(mid), key); {
		case c == 0:
			return mid, true
		case c < 0:
			lo = mid + 1
		default:
			hi = mid
		}
	}
	return lo, false
}

// childIndex returns the position of the child under which key belongs. The first child has no lower bound.
func (n *node) childIndex(head uint64, key []byte) int {
	i, found := n.search(1, head, key)
	if found {
		return i
	}
	return i - 1
}

// resize changes the length of n.data[off:end] to size. It moves the bytes that follow, and the ends of the rows from
// position i on.
func (n *node) resize(i int, off, end uint32, size int) {
	grow := size - int(end-off)
	oldLen := len(n.data)
	if grow == 0 {
		return
	}
	n.data = slices.Grow(n.data, max(grow, 0))[:max(oldLen, oldLen+grow)]
	copy(n.data[int(end)+grow:], n.data[end:oldLen])
	n.data = n.data[:oldLen+grow]
	for ; i < n.count; i++ {
		n.rows[i].end += uint32(grow)
	}
}

func (n *node) insert(i int, key, value []byte) {
	off := n.start(i)
	copy(n.heads[i+1:n.count+1], n.heads[i:n.count])
	copy(n.rows[i+1:n.count+1], n.rows[i:n.count])
	n.heads[i] = headOf(key)
	n.rows[i] = span{end: off, keyLen: uint32(len(key))}
	n.count++
	n.resize(i, off, off, len(key)+len(value))
	copy(n.data[off:], key)
	copy(n.data[int(off)+len(key):], value)
}

func (n *node) replace(i int, value []byte) {
	off := n.start(i) + n.rows[i].keyLen
	n.resize(i, off, n.rows[i].end, len(value))
	copy(n.data[off:], value)
}

func (n *node) remove(i int) {
	n.resize(i, n.start(i), n.rows[i].end, 0)
	copy(n.heads[i:], n.heads[i+1:n.count])
	copy(n.rows[i:], n.rows[i+1:n.count])
	n.count--
	if n.children != nil {
		n.children = slices.Delete(n.children, i, i+1)
		n.sizes = slices.Delete(n.sizes, i, i+1)
	}
}

// appendFrom appends the rows of src from position i on.
func (n *node) appendFrom(src *node, i int) {
	shift := uint32(len(n.data)) - src.start(i)
	n.data = append(n.data, src.data[src.start(i):]...)
	for ; i < src.count; i++ {
		n.heads[n.count] = src.heads[i]
		n.rows[n.count] = span{end: src.rows[i].end + shift, keyLen: src.rows[i].keyLen}
		n.count++
	}
}

func (n *node) isOverfull() bool {
	isLargeLeaf := n.children == nil && n.count > 1 && len(n.data) > leafBytes
	return n.count == fanout || isLargeLeaf
}

// split moves the rows from position i on to a new node.
func (n *node) split(i int) *node {
	movedBytes := len(n.data) - int(n.start(i))
	capacity := max(movedBytes, min(len(n.data), leafBytes)) // with room to grow as large as n was
	right := &node{owner: n.owner, data: make([]byte, 0, capacity)}
	right.appendFrom(n, i)
	n.data = n.data[:n.start(i)]
	n.count = i
	if cap(n.data) > 3*len(n.data) {
		n.data = bytes.Clone(n.data)
	}
	if n.children != nil {
		right.children = slices.Clone(n.children[i:])
		n.children = slices.Delete(n.children, i, len(n.children))
		right.sizes = slices.Clone(n.sizes[i:])
		n.sizes = n.sizes[:i]
	}
	return right
}
