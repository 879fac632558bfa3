package world

import (
	"encoding/binary"
	"slices"
	"strconv"
)

// idRange is a run of item ids, first and last included.
//
// A restore skips the ids that the history which it leaves out may have issued. The world never issues those by itself,
// so an exact request can create an item under the id that it had in that history.
type idRange struct{ first, last int64 }

// withSkipped returns ranges with one more, for the ids above last and up to taken.
// It leaves the old slice alone, because copies of a world share it.
func withSkipped(ranges []idRange, last, taken int64) []idRange {
	if taken <= last {
		return ranges
	}
	return append(slices.Clip(ranges), idRange{first: last + 1, last: taken})
}

func appendRanges(dst []byte, ranges []idRange) []byte {
	for _, r := range ranges {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(r.first))
		dst = binary.LittleEndian.AppendUint64(dst, uint64(r.last))
	}
	return dst
}

func decodeRanges(data []byte) (ranges []idRange) {
	const idBytes = 8
	for ; len(data) >= 2*idBytes; data = data[2*idBytes:] {
		ranges = append(ranges, idRange{
			first: int64(binary.LittleEndian.Uint64(data)),
			last:  int64(binary.LittleEndian.Uint64(data[idBytes:])),
		})
	}
	return ranges
}

func inRanges(ranges []idRange, id int64) bool {
	return slices.ContainsFunc(ranges, func(r idRange) bool { return r.first <= id && id <= r.last })
}

// reissueMark returns the once key that is used up when a skipped id is issued, so that the id is never issued twice.
// No caller's once key has a NUL.
func reissueMark(id int64) string { return "\x00item " + strconv.FormatInt(id, 10) }

// IDs are an item id, a document version and an entity id.
type IDs struct{ Item, Version, Entity int64 }

// LastIDs returns the highest ids that are taken.
func (w *World) LastIDs() IDs {
	return IDs{
		Item:    max(w.lastItem, w.idFloor.Item),
		Version: max(w.lastVersion, w.idFloor.Version),
		Entity:  max(w.lastEntity, w.idFloor.Entity),
	}
}

// SkipIDs makes the world issue only ids above taken. A restore calls it with the ids of the history that it left out.
func (w *World) SkipIDs(taken IDs) {
	w.skippedIDs = withSkipped(w.skippedIDs, w.LastIDs().Item, taken.Item)
	w.idFloor = IDs{
		Item:    max(taken.Item, w.idFloor.Item),
		Version: max(taken.Version, w.idFloor.Version),
		Entity:  max(taken.Entity, w.idFloor.Entity),
	}
}
