package btree

import "bytes"

// cursor walks a tree that no longer changes, in key order.
type cursor struct {
	leaves []*node // the current leaf, and all that follow it
	index  int     // of the row in the current leaf
}

// cursor returns a cursor at the first row.
func (t *Tree) cursor() *cursor {
	c := &cursor{}
	if t.root != nil {
		c.collect(t.root)
	}
	return c
}

func (c *cursor) collect(n *node) {
	if n.children == nil {
		c.leaves = append(c.leaves, n)
	}
	for _, child := range n.children {
		c.collect(child)
	}
}

func (c *cursor) done() bool { return len(c.leaves) == 0 }

func (c *cursor) key() []byte { return c.leaves[0].key(c.index) }

func (c *cursor) value() []byte { return c.leaves[0].value(c.index) }

func (c *cursor) next() {
	c.index++
	if c.index == c.leaves[0].count {
		c.leaves = c.leaves[1:]
		c.index = 0
	}
}

// compare orders two cursors by their keys. A cursor that is done comes last.
func (c *cursor) compare(other *cursor) int {
	if c.done() || other.done() {
		return len(other.leaves) - len(c.leaves)
	}
	return bytes.Compare(c.key(), other.key())
}

// Diff calls fn, in key order, for each row in which t differs from old.
// It reads only the leaves that the two do not share.
func (t *Tree) Diff(old *Tree, fn func(key, value []byte, deleted bool) error) error {
	before := old.cursor()
	after := t.cursor()
	for !before.done() || !after.done() {
		var err error
		switch order := before.compare(after); {
		case order < 0:
			err = fn(before.key(), nil, true)
			before.next()
		case order > 0:
			err = fn(after.key(), after.value(), false)
			after.next()
		case before.leaves[0] == after.leaves[0]: // a shared leaf has no difference
			*before = cursor{leaves: before.leaves[1:]}
			*after = cursor{leaves: after.leaves[1:]}
		default:
			if !bytes.Equal(before.value(), after.value()) {
				err = fn(after.key(), after.value(), false)
			}
			before.next()
			after.next()
		}
		if err != nil {
			return err
		}
	}
	return nil
}
