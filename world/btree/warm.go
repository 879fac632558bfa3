package btree

import "math/bits"

// warmWidth is about how many cache misses a core keeps in flight.
const warmWidth = 16

// Warm brings the rows that have these heads into the CPU's cache. A head is the first eight bytes of a key.
//
// One lookup is a chain of cache misses, each waiting for the last. Warm steps many
// lookups together, so that their misses overlap, and the real ones then hit.
// It returns a sum of what it read, only so that the reads are not optimised away.
func (t *Tree) Warm(heads []uint64) (sum uint64) {
	for t.root != nil && len(heads) > 1 {
		n := min(len(heads), warmWidth)
		sum += t.root.warm(heads[:n])
		heads = heads[n:]
	}
	return sum
}

// warm takes up to warmWidth lookups down from n together, one level at a time. Lookup g is at the node at[g],
// where its binary search has narrowed to size[g] rows from lo[g] on.
func (n *node) warm(heads []uint64) (sum uint64) {
	var at [warmWidth]*node
	var lo, size [warmWidth]int
	for g := range heads {
		at[g] = n
	}
	for {
		// Each search ends at the last key that is not above its head.
		for g := range heads {
			lo[g] = 0
			size[g] = at[g].count
		}
		for range bits.Len(fanout - 1) {
			for g, head := range heads {
				half := size[g] / 2
				_, above := bits.Sub64(head, at[g].heads[(lo[g]+half)%fanout], 0)
				lo[g] += (int(above) - 1) & half
				size[g] -= half
			}
		}
		if at[0].children == nil { // all leaves are at one depth
			break
		}
		for g := range heads {
			at[g] = at[g].children[lo[g]]
		}
	}

	// Read where each row is, and then its first and last byte.
	var start, end [warmWidth]uint32
	for g := range heads {
		start[g] = at[g].start(lo[g])
		end[g] = at[g].rows[lo[g]].end
	}
	for g := range heads {
		if end[g] > start[g] {
			sum += uint64(at[g].data[start[g]] + at[g].data[end[g]-1])
		}
	}
	return sum
}
