package interest

import "golang.org/x/sys/cpu"

func markBusy(set []uint8, entities []index, all []changeSet) {
	whole := len(entities) / 8
	if !cpu.X86.HasAVX2 || whole == 0 {
		whole = 0
	} else {
		markBusyAVX2(&set[:whole][0], &entities[0], whole, &all[0])
	}
	markBusyPortable(set[whole:], entities[8*whole:], all)
}

// markBusyAVX2 checks no bounds. A view has only indexes of the scene, whose slices never shrink.
//
//go:noescape
func markBusyAVX2(set *uint8, entities *index, bytes int, all *changeSet)
