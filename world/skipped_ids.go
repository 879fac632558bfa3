package world

import (
	"encoding/binary"
	"slices"
	"strconv"
)

// idRange is a run of item ids that a restore skipped, since the history that it left out may have issued them.
// The world never issues them by itself, so an exact line can make an item under the id that it had there.
type idRange struct{ first, last int64 }

// withSkipped returns ranges with the ids after last and up to taken. Copies of a world share the old slice.
func withSkipped(ranges []idRange, last, taken int64) []idRange {
	if taken <= last {
		return ranges
	}
	return append(slices.Clip(ranges), idRange{last + 1, taken})
}

func appendRanges(dst []byte, ranges []idRange) []byte {
	for _, r := range ranges {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(r.first))
		dst = binary.LittleEndian.AppendUint64(dst, uint64(r.last))
	}
	return dst
}

func decodeRanges(data []byte) (ranges []idRange) {
	for ; len(data) >= 16; data = data[16:] {
		ranges = append(ranges, idRange{int64(binary.LittleEndian.Uint64(data)), int64(binary.LittleEndian.Uint64(data[8:]))})
	}
	return ranges
}

func inRanges(ranges []idRange, id int64) bool {
	return slices.ContainsFunc(ranges, func(r idRange) bool { return r.first <= id && id <= r.last })
}

// reissueMark is the once that a skipped id uses up, so that it is never used twice. No caller's once has a NUL.
func reissueMark(id int64) string { return "\x00item " + strconv.FormatInt(id, 10) }
