package interest

import "github.com/worlddb/worldd/internal/players/wire"

// slotSet has a bit for each slot.
type slotSet [wire.MaxSlots / 8]uint8

// markBusyPortable sets the slots that have something waiting, or whose entity has news, and clears the others of their bytes.
func markBusyPortable(set []uint8, entities []index, all []changeSet) {
	for at := 0; at < len(entities); at += 8 {
		var bits uint32
		for i, e := range entities[at:min(at+8, len(entities))] {
			bits |= (uint32(e) | -uint32(all[e&^pendingBit])) >> 31 << (i & 7)
		}
		set[at/8] = uint8(bits)
	}
}
