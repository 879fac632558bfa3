package interest

import "github.com/worlddb/worldd/internal/players/wire"

// slotSet has a bit for each slot.
type slotSet [wire.MaxSlots / 8]uint8

// markBusyPortable sets the bit of each busy slot: one that has something pending, or whose entity has changed.
// It overwrites every byte of set that covers a slot.
func markBusyPortable(set []uint8, entities []entityIndex, changes []changeSet) {
	for first := 0; first < len(entities); first += 8 {
		var bits uint32
		for i, e := range entities[first:min(first+8, len(entities))] {
			// The top bit is set in a pending entry, and in the negation of a changeSet that is not empty.
			isBusy := (uint32(e) | -uint32(changes[e&^pendingBit])) >> 31
			bits |= isBusy << (i & 7)
		}
		set[first/8] = uint8(bits)
	}
}
