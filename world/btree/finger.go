package btree

import "bytes"

// finger is where a row was. A transfer checks two rows, reads them and writes them, and so searches for each only once.
type finger struct {
	leaf  *node
	index int
}

// findInFingers returns a row that Seek has found lately. Its leaf is the tree's own, and so still in it: Delete drops the fingers.
func (t *Tree) findInFingers(head uint64, key []byte) (finger, bool) {
	for _, f := range t.fingers {
		if n := f.leaf; n != nil && f.index < n.count && n.heads[f.index] == head && n.owner == t.owner && bytes.Equal(n.key(f.index), key) {
			return f, true
		}
	}
	return finger{}, false
}

// Seek is Get for a row that is about to be read again or written. It counts as a write.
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
