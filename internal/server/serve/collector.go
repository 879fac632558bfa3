package serve

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// A large heap has few pointers, so collecting it often costs little and saves much.
	leastGarbagePercent = 33
	// A small one would then be collected many times a second, and each time delays a tick.
	garbageBytes, mostGarbagePercent = 64 << 20, 200
	collectorPoll                    = 250 * time.Millisecond
)

// garbagePercent returns the GOGC for a live heap. It moves in steps, since setting it stops the world.
func garbagePercent(liveBytes uint64) int {
	const step = 5
	return int(min(max(100*garbageBytes/max(liveBytes, 1)/step*step, leastGarbagePercent), mostGarbagePercent))
}

// paceCollector keeps GOGC fit for the heap, unless the operator has set it.
func paceCollector(ctx context.Context) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for percent := 0; os.Getenv("GOGC") == ""; {
		metrics.Read(live)
		if wanted := garbagePercent(live[0].Value.Uint64()); wanted != percent {
			percent = wanted
			debug.SetGCPercent(percent)
		}
		select {
		case <-time.After(collectorPoll):
		case <-ctx.Done():
			return
		}
	}
}
