package btree

import "bytes"

// cursor walks a tree that no longer changes, in key order.
type cursor struct {
	leaves []*node
	index  int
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
	for _, kid := range n.children {
		c.collect(kid)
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

// compare orders two cursors by key. One that is done comes last.
func (c *cursor) compare(other *cursor) int {
	if c.done() || other.done() {
		return len(other.leaves) - len(c.leaves)
	}
	return bytes.Compare(c.key(), other.key())
}

// Diff calls fn, in key order, for each row in which t differs from old.
// It reads only the leaves that the two do not share.
func (t *Tree) Diff(old *Tree, fn func(key, value []byte, deleted bool) error) error {
	was := old.cursor()
	is := t.cursor()
	for !was.done() || !is.done() {
		var err error
		switch order := was.compare(is); {
		case order < 0:
			err = fn(was.key(), nil, true)
			was.next()
		case order > 0:
			err = fn(is.key(), is.value(), false)
			is.next()
		case was.leaves[0] == is.leaves[0]:
			*was = cursor{leaves: was.leaves[1:]}
			*is = cursor{leaves: is.leaves[1:]}
		default:
			if !bytes.Equal(was.value(), is.value()) {
				err = fn(is.key(), is.value(), false)
			}
			was.next()
			is.next()
		}
		if err != nil {
			return err
		}
	}
	return nil
}
