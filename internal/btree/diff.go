package btree

import "bytes"

// Cursor walks a tree that no longer changes, in key order.
type Cursor struct {
	leaves []*node
	i      int
}

// Cursor returns a cursor at the first row.
func (t *Tree) Cursor() *Cursor {
	c := &Cursor{}
	if t.root != nil {
		c.collect(t.root)
	}
	return c
}

func (c *Cursor) collect(n *node) {
	if n.kids == nil {
		c.leaves = append(c.leaves, n)
	}
	for _, kid := range n.kids {
		c.collect(kid)
	}
}

// Done reports whether the cursor is past the last row.
func (c *Cursor) Done() bool { return len(c.leaves) == 0 }

// Key returns the current row's key.
func (c *Cursor) Key() []byte { return c.leaves[0].key(c.i) }

// Value returns the current row's value.
func (c *Cursor) Value() []byte { return c.leaves[0].value(c.i) }

// Next moves to the next row.
func (c *Cursor) Next() {
	if c.i++; c.i == c.leaves[0].n {
		c.leaves, c.i = c.leaves[1:], 0
	}
}

// Compare orders two cursors by key. One that is done comes last.
func (c *Cursor) Compare(other *Cursor) int {
	if c.Done() || other.Done() {
		return len(other.leaves) - len(c.leaves)
	}
	return bytes.Compare(c.Key(), other.Key())
}

// Diff calls fn, in key order, for each row in which t differs from old.
// It reads only the leaves that the two do not share.
func (t *Tree) Diff(old *Tree, fn func(key, value []byte, deleted bool) error) error {
	was, is := old.Cursor(), t.Cursor()
	for !was.Done() || !is.Done() {
		var err error
		switch order := was.Compare(is); {
		case order < 0:
			err = fn(was.Key(), nil, true)
			was.Next()
		case order > 0:
			err = fn(is.Key(), is.Value(), false)
			is.Next()
		case was.leaves[0] == is.leaves[0]:
			*was, *is = Cursor{leaves: was.leaves[1:]}, Cursor{leaves: is.leaves[1:]}
		default:
			if !bytes.Equal(was.Value(), is.Value()) {
				err = fn(is.Key(), is.Value(), false)
			}
			was.Next()
			is.Next()
		}
		if err != nil {
			return err
		}
	}
	return nil
}
