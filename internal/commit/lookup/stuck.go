package lookup

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd/internal/commit/ticker"
	"github.com/worlddb/worldd/internal/game/sim"
)

// run is a reader that is in use.
type run struct {
	watch sim.Watch
	// isWaiting is set while its handler waits for the vault, which is not the handler's fault.
	isWaiting atomic.Bool
	stopwatch ticker.Stopwatch
}

// runningSet has the readers that are in use.
type runningSet struct {
	mu   sync.Mutex
	runs map[*run]struct{}
}

func (s *runningSet) add() *run {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.runs == nil {
		s.runs = map[*run]struct{}{}
	}
	added := &run{}
	s.runs[added] = struct{}{}
	return added
}

func (s *runningSet) remove(ended *run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.runs, ended)
}

// WatchHandlers reports each query or view that runs for too long, until the node closes. Nothing but the end of the
// process can take a core, or the players' frames, back from such a handler.
func (r *Runner) WatchHandlers() {
	poll := time.NewTicker(ticker.StuckPoll)
	defer poll.Stop()
	for {
		select {
		case <-poll.C:
		case <-r.Life.Done():
			return
		}
		r.running.mu.Lock()
		runs := slices.Collect(maps.Keys(r.running.runs))
		r.running.mu.Unlock()
		for _, running := range runs {
			if !running.isWaiting.Load() {
				running.stopwatch.Poll(&running.watch, r.Log, r.config.OnStuck)
			}
		}
	}
}
