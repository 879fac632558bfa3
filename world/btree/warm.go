package btree

import "math/bits"

// warmWidth is about how many cache misses a core keeps in flight.
const warmWidth = 16

// Warm brings the rows with these heads, a key's first eight bytes, into the CPU's cache.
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
				lo[g] = lo[g] + (int(above)-1)&half
				size[g] = size[g] - half
			}
		}
		if at[0].children == nil { // all leaves are at one depth
			break
		}
		for g := range heads {
			at[g] = at[g].children[lo[g]]
		}
	}
	for g := range heads {
		lo[g], size[g] = int(at[g].start(lo[g])), int(at[g].rows[lo[g]].end)
	}
	for g := range heads {
		if size[g] > lo[g] {
			sum += uint64(at[g].data[lo[g]] + at[g].data[size[g]-1])
		}
	}
	return sum
}
