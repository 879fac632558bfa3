package btree

// size returns the number of rows in a subtree.
func (n *node) size() int64 {
	if n.children == nil {
		return int64(n.count)
	}
	return sum(n.sizes)
}

func sum(sizes []int64) (total int64) {
	for _, size := range sizes {
		total += size
	}
	return total
}

// Rank returns the number of rows whose keys are below key.
func (t *Tree) Rank(key []byte) int64 {
	n := t.root
	if n == nil {
		return 0
	}
	head := headOf(key)
	var below int64
	for n.children != nil {
		i := n.childIndex(head, key)
		below += sum(n.sizes[:i])
		n = n.children[i]
	}
	i, _ := n.search(0, head, key)
	return below + int64(i)
}

// AscendFromRank calls fn, in order, for each row but the first skip of them, until fn returns false.
func (t *Tree) AscendFromRank(skip int64, fn func(key, value []byte) bool) {
	if t.root != nil {
		t.root.ascendFromRank(skip, fn)
	}
}

func (n *node) ascendFromRank(skip int64, fn func(key, value []byte) bool) bool {
	for i, child := range n.children {
		if skip < n.sizes[i] && !child.ascendFromRank(skip, fn) {
			return false
		}
		skip = max(skip-n.sizes[i], 0)
	}
	if n.children != nil {
		return true
	}
	for i := int(skip); i < n.count; i++ {
		if !fn(n.key(i), n.value(i)) {
			return false
		}
	}
	return true
}
