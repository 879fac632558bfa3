package btree

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	fanout = 64
	// leafBytes keeps an insert's move and a copy-on-write small when rows are large.
	leafBytes = 4096
)

// node is a leaf of rows, or an inner node whose key i is the lower bound of kids[i].
// The pointers come first, so the collector stops before the arrays.
type node struct {
	data     []byte // each row's key and value, in order
	children []*node
	owner    *owner
	count    int
	heads    [fanout]uint64 // each key's first eight bytes, which decide most comparisons
	rows     [fanout]span
}

type span struct {
	end    uint32
	keyLen uint32
}

func headOf(key []byte) uint64 {
	if len(key) >= 8 {
		return binary.BigEndian.Uint64(key)
	}
	var padded [8]byte
	copy(padded[:], key)
	return binary.BigEndian.Uint64(padded[:])
}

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

// search returns the position of the first key that is not below key, from position lo on.
func (n *node) search(lo int, head uint64, key []byte) (int, bool) {
	// Heads are often hashes, which defeat the branch predictor: search without branches.
	for size := n.count - lo; size > 0; size /= 2 {
		_, below := bits.Sub64(n.heads[(lo+size/2)%fanout], head, 0)
		lo += -int(below) & (size - size/2)
	}
	hi := lo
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

// childIndex returns the position of the kid that holds key. The first kid has no lower bound.
func (n *node) childIndex(head uint64, key []byte) int {
	i, found := n.search(1, head, key)
	if found {
		return i
	}
	return i - 1
}

// resize makes the bytes from off to end size long, and moves rows i and later with them.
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
	}
}

// appendFrom appends the rows of src from position i on.
func (n *node) appendFrom(src *node, i int) {
	shift := uint32(len(n.data)) - src.start(i)
	n.data = append(n.data, src.data[src.start(i):]...)
	for ; i < src.count; i++ {
		n.heads[n.count] = src.heads[i]
		n.rows[n.count] = span{src.rows[i].end + shift, src.rows[i].keyLen}
		n.count++
	}
}

func (n *node) isOverfull() bool {
	return n.count == fanout || n.children == nil && n.count > 1 && len(n.data) > leafBytes
}

// split moves the rows from position i on to a new node.
func (n *node) split(i int) *node {
	right := &node{owner: n.owner, data: make([]byte, 0, max(len(n.data)-int(n.start(i)), min(len(n.data), leafBytes)))}
	right.appendFrom(n, i)
	n.data = n.data[:n.start(i)]
	n.count = i
	if cap(n.data) > 3*len(n.data) {
		n.data = bytes.Clone(n.data)
	}
	if n.children != nil {
		right.children = slices.Clone(n.children[i:])
		n.children = slices.Delete(n.children, i, len(n.children))
	}
	return right
}
