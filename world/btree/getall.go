package btree

import (
	"bytes"
	"math/bits"
)

// GetAllWidth is the most keys that GetAll takes.
const GetAllWidth = warmWidth

// GetAll is Get for up to GetAllWidth keys. It puts each key's value, or nil, at the same position in values.
//
// It steps all the lookups together, so that their cache misses overlap. Unlike Warm it compares whole keys, so it also
// helps with keys that begin alike. It returns a sum of what it read ahead, only so that those reads are not optimised
// away.
func (t *Tree) GetAll(keys, values [][]byte) (sum byte) {
	clear(values)
	if t.root == nil || len(keys) == 0 {
		return 0
	}
	var lookups [GetAllWidth]lookup
	for g := range keys {
		lookups[g].at = t.root
	}
	for {
		sum += searchTogether(lookups[:len(keys)], keys)
		if lookups[0].at.children == nil { // all leaves are at one depth
			break
		}
		for g := range keys {
			lookups[g].at = lookups[g].at.children[lookups[g].lo]
		}
	}
	for g, key := range keys {
		if l := &lookups[g]; bytes.Equal(l.at.key(l.lo), key) {
			values[g] = l.at.value(l.lo)
		}
	}
	return sum
}

// lookup is a binary search in one node, which has narrowed to size rows from lo on.
type lookup struct {
	at       *node
	lo, size int
}

// searchTogether ends each lookup at its node's last key that is not above the sought one, or else at the first.
func searchTogether(lookups []lookup, keys [][]byte) (sum byte) {
	for g := range lookups {
		lookups[g].lo = 0
		lookups[g].size = lookups[g].at.count
	}
	var middles [GetAllWidth][]byte
	for range bits.Len(fanout - 1) {
		// The first loop has no branch that depends on what it reads, so the CPU makes all of its reads at once.
		for g := range lookups {
			l := &lookups[g]
			middles[g] = l.at.key(l.lo + l.size/2)
			if len(middles[g]) > 0 {
				sum += middles[g][0]
			}
		}
		for g := range lookups {
			l := &lookups[g]
			half := l.size / 2
			if bytes.Compare(middles[g], keys[g]) <= 0 {
				l.lo += half
			}
			l.size -= half
		}
	}
	return sum
}
