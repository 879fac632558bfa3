package serve

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// GOGC is set so that about targetGarbageBytes build up between collections, within two bounds. A large heap has few
// pointers, so collecting it often costs little and saves much memory. At that setting a small heap would be collected
// many times a second, and each collection delays a tick.
const (
	targetGarbageBytes = 64 << 20
	minGarbagePercent  = 33
	maxGarbagePercent  = 200

	gcTuningInterval = 250 * time.Millisecond
)

// garbagePercent returns the GOGC for a live heap. The value moves in steps, since setting it pauses the process.
func garbagePercent(liveBytes uint64) int {
	const step = 5
	percent := 100 * targetGarbageBytes / max(liveBytes, 1)
	percent -= percent % step
	return int(min(max(percent, minGarbagePercent), maxGarbagePercent))
}

// tuneGC adjusts GOGC to the size of the heap until ctx ends. It does nothing if the operator has set GOGC.
func tuneGC(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	liveHeap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	current := 0
	for {
		metrics.Read(liveHeap)
		if wanted := garbagePercent(liveHeap[0].Value.Uint64()); wanted != current {
			current = wanted
			debug.SetGCPercent(current)
		}
		select {
		case <-time.After(gcTuningInterval):
		case <-ctx.Done():
			return
		}
	}
}
