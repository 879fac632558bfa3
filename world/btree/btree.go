// Package btree is an ordered map of byte strings that clones in constant time.
//
// Rows are packed into leaves, so the garbage collector follows pointers for each leaf and none for each row.
//
// Clones are copy-on-write. Each node has an owner, and a tree changes in place only the nodes that it owns.
// Clone gives both trees new owners, so they share every node until one of them writes to it. That sharing also makes
// Diff cheap, so nobody has to track what has changed.
//
// All rows are in the leaves, all leaves are at the same depth, and no leaf in a tree is empty.
// An inner node counts the rows under each of its children, so a rank takes logarithmic time.
//
// The package is no part of worldd's API promise, and may change in any release.
package btree

import (
	"bytes"
	"slices"
)

// owner marks the nodes that a tree may change in place. It is not empty, so that each owner has its own address.
type owner struct{ _ byte }

// Tree is an ordered map. The zero value is empty. Reads may run concurrently with each other, and with writes to
// a clone. The slices that a tree returns are valid until its next write.
type Tree struct {
	root  *node
	owner *owner
	rows  int64

	fingers [2]finger // the rows that Seek found last, the newest first
}

// Len returns the number of rows.
func (t *Tree) Len() int64 { return t.rows }

// Clone returns an independent copy. It counts as a write to t.
func (t *Tree) Clone() Tree {
	t.owner = new(owner)
	return Tree{root: t.root, owner: new(owner), rows: t.rows}
}

// Fork is Clone for a tree that has not been written since it was cloned, and never will be. It counts as a read.
func (t *Tree) Fork() Tree { return Tree{root: t.root, owner: new(owner), rows: t.rows} }

// Get returns the value at key.
func (t *Tree) Get(key []byte) ([]byte, bool) {
	if f, found := t.find(headOf(key), key); found {
		return f.leaf.value(f.index), true
	}
	return nil, false
}

// find returns the position in a leaf at which key is or would go, and whether it is there.
func (t *Tree) find(head uint64, key []byte) (finger, bool) {
	n := t.root
	if n == nil {
		return finger{}, false
	}
	for n.children != nil {
		n = n.children[n.childIndex(head, key)]
	}
	i, found := n.search(0, head, key)
	return finger{leaf: n, index: i}, found
}

// own returns the node in slot, ready to be changed. If the tree does not own that node, own replaces it with a copy.
func (t *Tree) own(slot **node) *node {
	n := *slot
	if n.owner != t.owner {
		c := *n
		c.owner = t.owner
		c.data = bytes.Clone(n.data)
		c.children = slices.Clone(n.children)
		c.sizes = slices.Clone(n.sizes)
		n = &c
		*slot = n
	}
	return n
}

// Put sets key to value, neither of which may alias the tree. It appends the value that it replaced to old,
// and reports whether there was one.
func (t *Tree) Put(key, value, old []byte) ([]byte, bool) {
	if t.root == nil {
		t.root = &node{owner: t.owner}
	}
	head := headOf(key)
	if f, found := t.findInFingers(head, key); found && len(f.leaf.value(f.index)) == len(value) {
		old = append(old, f.leaf.value(f.index)...)
		copy(f.leaf.value(f.index), value)
		return old, true
	}
	old, found, right := t.put(&t.root, head, key, value, old, true)
	if !found {
		t.rows++
	}
	if right != nil {
		root := &node{owner: t.owner, children: []*node{t.root, right}, sizes: []int64{t.root.size(), right.size()}}
		root.insert(0, nil, nil)
		root.insert(1, right.key(0), nil)
		t.root = root
	}
	return old, found
}

// Append is Put for a key that is likely to be above all others, as in a load. That case needs no search.
func (t *Tree) Append(key, value []byte) {
	last := t.root
	for last != nil && last.children != nil {
		last = last.children[last.count-1]
	}
	if last != nil && last.owner == t.owner && last.canAppend(key, value) {
		last.insert(last.count, key, value)
		// A tree that owns a leaf owns the nodes above it too.
		for n := t.root; n != last; n = n.children[n.count-1] {
			n.sizes[n.count-1]++
		}
		t.rows++
		return
	}
	t.Put(key, value, nil)
}

// canAppend reports whether a row belongs at the end of a leaf, and fits there without a split.
func (n *node) canAppend(key, value []byte) bool {
	hasRoom := n.count < fanout-1 && len(n.data)+len(key)+len(value) <= leafBytes
	return hasRoom && bytes.Compare(n.key(n.count-1), key) < 0
}

// put is Put for the subtree in slot. rightmost says that the subtree is at the tree's right edge.
// If the subtree's root splits, put returns the new right half, which the caller must link in.
func (t *Tree) put(
	slot **node, head uint64, key, value, old []byte, rightmost bool,
) (_ []byte, found bool, right *node) {
	n := t.own(slot)
	var i int
	if n.children != nil {
		i = n.childIndex(head, key)
		old, found, right = t.put(&n.children[i], head, key, value, old, rightmost && i == n.count-1)
		if !found {
			n.sizes[i]++
		}
		if right == nil {
			return old, found, nil
		}
		moved := right.size()
		n.sizes[i] -= moved
		i++
		n.sizes = slices.Insert(n.sizes, i, moved)
		n.insert(i, right.key(0), nil)
		n.children = slices.Insert(n.children, i, right)
	} else {
		i, found = n.search(0, head, key)
		if found {
			old = append(old, n.value(i)...)
			n.replace(i, value)
		} else {
			n.insert(i, key, value)
		}
	}

	switch {
	case !n.isOverfull():
		return old, found, nil
	case rightmost && i == n.count-1:
		// Split off only the last row, so that rows which arrive in order leave their nodes full.
		return old, found, n.split(i)
	default:
		return old, found, n.split(n.count / 2)
	}
}

// Delete removes key. It appends the value to old, and reports whether there was one.
func (t *Tree) Delete(key, old []byte) ([]byte, bool) {
	t.fingers = [2]finger{}
	value, found := t.Get(key)
	if !found {
		return old, false
	}
	old = append(old, value...)
	t.delete(&t.root, headOf(key), key)
	t.rows--
	for len(t.root.children) == 1 {
		t.root = t.root.children[0]
	}
	if t.root.count == 0 {
		t.root = nil
	}
	return old, true
}

func (t *Tree) delete(slot **node, head uint64, key []byte) {
	n := t.own(slot)
	if n.children == nil {
		i, _ := n.search(0, head, key)
		n.remove(i)
		return
	}
	i := n.childIndex(head, key)
	t.delete(&n.children[i], head, key)
	n.sizes[i]--
	if n.children[i].count == 0 {
		n.remove(i)
		return
	}

	// Merge the leaf with a neighbour if both are sparse. Otherwise a tree that once was large would keep its memory.
	for j := max(i, 1); j <= i+1 && j < n.count; j++ {
		left := n.children[j-1]
		right := n.children[j]
		areSparse := left.count+right.count <= fanout/2 && len(left.data)+len(right.data) <= leafBytes/2
		if left.children == nil && areSparse {
			t.own(&n.children[j-1]).appendFrom(right, 0)
			n.sizes[j-1] += n.sizes[j]
			n.remove(j)
			return
		}
	}
}

// Ascend calls fn, in order, for each row whose key is not below from, until fn returns false.
func (t *Tree) Ascend(from []byte, fn func(key, value []byte) bool) {
	if t.root != nil {
		t.root.ascend(from, fn)
	}
}

func (n *node) ascend(from []byte, fn func(key, value []byte) bool) bool {
	if n.children != nil {
		for _, child := range n.children[n.childIndex(headOf(from), from):] {
			if !child.ascend(from, fn) {
				return false
			}
			from = nil
		}
		return true
	}
	for i, _ := n.search(0, headOf(from), from); i < n.count; i++ {
		if !fn(n.key(i), n.value(i)) {
			return false
		}
	}
	return true
}
