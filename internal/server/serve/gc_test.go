package serve

import "testing"

func TestASmallHeapGetsMoreRoomForGarbage(t *testing.T) {
	for mib, want := range map[uint64]int{0: 200, 10: 200, 64: 100, 65: 95, 128: 50, 200: 33, 1 << 20: 33} {
		if got := garbagePercent(mib << 20); got != want {
			t.Errorf("%d MiB: GOGC %d, want %d", mib, got, want)
		}
	}
}
