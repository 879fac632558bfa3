package world

import (
	"bytes"
	"cmp"
	"runtime"
	"slices"

	"github.com/worlddb/worldd/internal/encoding/codec"
)

// sortedRow points to a row of one of several memtables.
type sortedRow struct {
	head     [2]uint64 // the first headBytes of the key, which decide most comparisons
	memtable int32
	place    uint32
}

const headBytes = 16

// mergeMemtables calls fn once for each key, in order, with the key's newest value.
func mergeMemtables(memtables []*memtable, fn RowFunc) error {
	const groupRows = 32
	var lastKey []byte
	for group := range slices.Chunk(sortRows(memtables), groupRows) {
		// The rows are scattered in memory. Touch two bytes of each first, so that their cache misses overlap.
		var touched [groupRows]byte
		for i, r := range group {
			chunk := memtables[r.memtable].chunks[r.place>>chunkBits]
			offset := int(r.place % chunkBytes)
			touched[i] = chunk[offset] + chunk[min(offset+48, len(chunk)-1)]
		}
		runtime.KeepAlive(touched)

		for _, r := range group {
			key, value := memtables[r.memtable].row(r.place)
			if bytes.Equal(key, lastKey) {
				continue
			}
			if err := fn(key, value); err != nil {
				return err
			}
			lastKey = key
		}
	}
	return nil
}

// sortRows orders all rows by key, and the rows of one key newest first.
func sortRows(memtables []*memtable) (rows []sortedRow) {
	for i, m := range memtables {
		rows = slices.Grow(rows, m.count)
		for c, chunk := range m.chunks {
			r := codec.NewReader(chunk)
			for len(r.Rest()) > 0 {
				var head [headBytes]byte
				place := c<<chunkBits | (len(chunk) - len(r.Rest()))
				copy(head[:], r.Bytes())
				r.Bytes() // skip the value
				rows = append(rows, sortedRow{
					head:     [2]uint64{bigEndian.Uint64(head[:]), bigEndian.Uint64(head[len(head)/2:])},
					memtable: int32(i),
					place:    uint32(place),
				})
			}
		}
	}
	sortByHead(rows, 0, func(a, b sortedRow) int {
		if a.head[0] != b.head[0] {
			return cmp.Compare(a.head[0], b.head[0])
		}
		if a.head[1] != b.head[1] {
			return cmp.Compare(a.head[1], b.head[1])
		}
		aKey, _ := memtables[a.memtable].row(a.place)
		bKey, _ := memtables[b.memtable].row(b.place)
		return cmp.Or(bytes.Compare(aKey, bKey), cmp.Compare(b.memtable, a.memtable), cmp.Compare(b.place, a.place))
	})
	return rows
}

// fewRows is the number of rows up to which sorting by comparison is quicker than a radix sort.
const fewRows = 48

// sortByHead is an in-place radix sort of rows whose heads are equal in their first agreed bytes.
// It sorts small groups, and rows whose whole heads are equal, with compare.
func sortByHead(rows []sortedRow, agreed int, compare func(a, b sortedRow) int) {
	if len(rows) <= fewRows || agreed == headBytes {
		slices.SortFunc(rows, compare)
		return
	}
	digit := func(r *sortedRow) byte { return byte(r.head[agreed/8] >> (56 - agreed%8*8)) }

	// Each digit gets a bucket. next is the first row of the bucket that is not yet known to belong there.
	var next, ends [256]int
	for i := range rows {
		ends[digit(&rows[i])]++
	}
	for d := 1; d < len(ends); d++ {
		next[d] = ends[d-1]
		ends[d] += ends[d-1]
	}

	start := 0
	for d, end := range ends {
		for next[d] < end {
			home := digit(&rows[next[d]])
			rows[next[d]], rows[next[home]] = rows[next[home]], rows[next[d]]
			next[home]++
		}
		if end-start > 1 {
			sortByHead(rows[start:end], agreed+1, compare)
		}
		start = end
	}
}
