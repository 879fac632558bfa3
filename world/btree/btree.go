// Package btree is an ordered map of byte strings that clones in constant time.
//
// Rows are packed into leaves, so the collector follows one pointer per leaf and
// none per row. A clone shares every node until one side writes to it. That
// sharing also makes Diff cheap, so nobody has to track what changed.
package btree

import (
	"bytes"
	"slices"
)

// owner marks the nodes that a tree may change in place. It has a size so that each is distinct.
type owner struct{ _ byte }

// Tree is the map. The zero value is empty. Reads may run beside each other and
// beside writes to a clone. Slices that it returns are valid until the next write.
type Tree struct {
	root  *node
	owner *owner
	rows  int64

	fingers [2]finger
}

// Len returns the number of rows.
func (t *Tree) Len() int64 { return t.rows }

// Clone returns an independent copy. It counts as a write to t.
func (t *Tree) Clone() Tree {
	t.owner = new(owner)
	return Tree{root: t.root, owner: new(owner), rows: t.rows}
}

// Get returns the value at key.
func (t *Tree) Get(key []byte) ([]byte, bool) {
	if f, found := t.find(headOf(key), key); found {
		return f.leaf.value(f.index), true
	}
	return nil, false
}

func (t *Tree) find(head uint64, key []byte) (finger, bool) {
	n := t.root
	if n == nil {
		return finger{}, false
	}
	for n.children != nil {
		n = n.children[n.childIndex(head, key)]
	}
	i, found := n.search(0, head, key)
	return finger{n, i}, found
}

// own makes the node in slot safe to change.
func (t *Tree) own(slot **node) *node {
	n := *slot
	if n.owner != t.owner {
		c := *n
		c.owner = t.owner
		c.data = bytes.Clone(n.data)
		c.children = slices.Clone(n.children)
		n = &c
		*slot = n
	}
	return n
}

// Put sets key to value, neither of which may alias the tree. It appends the
// value that it replaced to old, and reports whether there was one.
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
		root := &node{owner: t.owner, children: []*node{t.root, right}}
		root.insert(0, nil, nil)
		root.insert(1, right.key(0), nil)
		t.root = root
	}
	return old, found
}

// Append is Put for a key that may be above all others, as in a load. That case needs no search.
func (t *Tree) Append(key, value []byte) {
	n := t.root
	for n != nil && n.children != nil {
		n = n.children[n.count-1]
	}
	if n != nil && n.owner == t.owner && n.count < fanout-1 && len(n.data)+len(key)+len(value) <= leafBytes && bytes.Compare(n.key(n.count-1), key) < 0 {
		n.insert(n.count, key, value)
		t.rows++
	} else {
		t.Put(key, value, nil)
	}
}

func (t *Tree) put(slot **node, head uint64, key, value, old []byte, rightmost bool) (_ []byte, found bool, right *node) {
	n := t.own(slot)
	var i int
	if n.children != nil {
		i = n.childIndex(head, key)
		old, found, right = t.put(&n.children[i], head, key, value, old, rightmost && i == n.count-1)
		if right == nil {
			return old, found, nil
		}
		i++
		n.insert(i, right.key(0), nil)
		n.children = slices.Insert(n.children, i, right)
	} else if i, found = n.search(0, head, key); found {
		old = append(old, n.value(i)...)
		n.replace(i, value)
	} else {
		n.insert(i, key, value)
	}
	switch {
	case !n.isOverfull():
		return old, found, nil
	case rightmost && i == n.count-1: // rows that arrive in order fill their nodes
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
	if n.children[i].count == 0 {
		n.remove(i)
		return
	}
	// Sparse leaves merge, or a table that once was large would stay so.
	for j := max(i, 1); j <= i+1 && j < n.count; j++ {
		left := n.children[j-1]
		right := n.children[j]
		if left.children == nil && left.count+right.count <= fanout/2 && len(left.data)+len(right.data) <= leafBytes/2 {
			t.own(&n.children[j-1]).appendFrom(right, 0)
			n.remove(j)
			return
		}
	}
}

// Ascend calls fn for each row from the key from on, until fn returns false.
func (t *Tree) Ascend(from []byte, fn func(key, value []byte) bool) {
	if t.root != nil {
		t.root.ascend(from, fn)
	}
}

func (n *node) ascend(from []byte, fn func(key, value []byte) bool) bool {
	if n.children != nil {
		for _, kid := range n.children[n.childIndex(headOf(from), from):] {
			if !kid.ascend(from, fn) {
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
