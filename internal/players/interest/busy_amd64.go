package interest

import "golang.org/x/sys/cpu"

// markBusy does what markBusyPortable does, eight slots at a time if the processor has AVX2.
func markBusy(set []uint8, entities []entityIndex, changes []changeSet) {
	wholeBytes := len(entities) / 8
	if !cpu.X86.HasAVX2 || wholeBytes == 0 {
		markBusyPortable(set, entities, changes)
		return
	}
	markBusyAVX2(&set[:wholeBytes][0], &entities[0], wholeBytes, &changes[0])
	markBusyPortable(set[wholeBytes:], entities[8*wholeBytes:], changes)
}

// markBusyAVX2 fills so many bytes of set. It checks no bounds, which is safe because a view holds only indexes of the
// scene, whose slices never shrink.
//
//go:noescape
func markBusyAVX2(set *uint8, entities *entityIndex, bytes int, changes *changeSet)
