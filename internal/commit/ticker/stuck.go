package ticker

import (
	"log/slog"
	"runtime"
	"strings"
	"time"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/game/sim"
)

// A running handler holds up the whole world, so the node watches how long each one takes.
const (
	// stuckWarning is how long a handler runs before it is logged with its stack.
	stuckWarning = time.Second
	// stuckLimit is how long a handler runs before the node gives up, and calls Config.OnStuck.
	stuckLimit = 10 * time.Second
	// StuckPoll is how often a Stopwatch is polled.
	StuckPoll = 250 * time.Millisecond
	// maxStackBytes bounds the dump of all goroutines in which the handler's stack is looked for.
	maxStackBytes = 16 << 20
)

// Stopwatch times the handler that a sim.Watch shows. It counts its own polls and does not read the clock, so that no
// handler is blamed for time in which the process was suspended.
type Stopwatch struct {
	turn uint64
	held time.Duration
}

// Poll is to be called every StuckPoll. It logs a handler that runs for too long, and later passes its label to
// onStuck, which may be nil.
func (s *Stopwatch) Poll(watch *sim.Watch, log *slog.Logger, onStuck func(handler string)) {
	label, turn := watch.Running()
	s.held += StuckPoll
	if label == "" || turn != s.turn {
		s.turn = turn
		s.held = 0
	}
	if s.held == stuckWarning {
		log.Error("a handler is stuck", "handler", label, "stack", handlerStack())
	} else if s.held == stuckLimit && onStuck != nil {
		onStuck(label)
	}
}

// watchHandlers reports a handler of an epoch that runs for too long.
func (t *Ticker) watchHandlers(e *engine.Epoch, watch *sim.Watch) {
	var stopwatch Stopwatch
	for {
		select {
		case <-time.After(StuckPoll):
		case <-e.Ended():
			// Nothing can shut down while a handler holds the epoch's lock, so the watch goes on.
			if label, _ := watch.Running(); label != "" {
				time.Sleep(StuckPoll)
			}
		}
		if label, _ := watch.Running(); label == "" && e.Cause() != nil {
			return
		}
		stopwatch.Poll(watch, t.Log, t.config.OnStuck)
	}
}

// handlerStack returns the stacks of the goroutines that are running handlers.
func handlerStack() string {
	all := make([]byte, maxStackBytes)
	size := runtime.Stack(all, true)
	var stacks []string
	for stack := range strings.SplitSeq(string(all[:size]), "\n\n") {
		if strings.Contains(stack, "sim.(*Sim).invoke") {
			stacks = append(stacks, stack)
		}
	}
	return strings.Join(stacks, "\n\n")
}
