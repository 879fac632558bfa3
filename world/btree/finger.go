package btree

import "bytes"

// finger remembers where a row was found. A transfer checks, reads and writes two rows, and with two fingers it
// searches for each of them only once.
type finger struct {
	leaf  *node
	index int
}

// findInFingers returns the finger on a key that Seek has found lately, if that finger is still valid. It accepts only
// a leaf that the tree owns. Such a leaf is still in the tree, because Delete drops the fingers.
func (t *Tree) findInFingers(head uint64, key []byte) (finger, bool) {
	for _, f := range t.fingers {
		n := f.leaf
		if n == nil || f.index >= n.count || n.heads[f.index] != head {
			continue
		}
		if n.owner == t.owner && bytes.Equal(n.key(f.index), key) {
			return f, true
		}
	}
	return finger{}, false
}

// Seek is Get for a row that is about to be read again or written.
// It keeps a finger on the row, and so counts as a write.
func (t *Tree) Seek(key []byte) ([]byte, bool) {
	head := headOf(key)
	f, found := t.findInFingers(head, key)
	if !found {
		f, found = t.find(head, key)
		if !found {
			return nil, false
		}
		t.fingers = [2]finger{f, t.fingers[0]}
	}
	return f.leaf.value(f.index), true
}
