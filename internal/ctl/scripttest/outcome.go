package scripttest

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// maxHeapBytes stops a test that allocates without end, before the machine runs out of memory.
	maxHeapBytes = 1 << 30
	heapPoll     = 100 * time.Millisecond

	maxLogLines  = 200
	maxLineBytes = 4000
)

// outcome collects what happens in one test. It is the worlddtest.TB of that test's world.
type outcome struct {
	cleanups []func()

	mu sync.Mutex // guards the result, since handlers log from other goroutines
	Result
}

// fatal is the panic of Fatalf. JavaScript cannot catch it.
type fatal string

// observe calls run within the limits of a test, cleans up after it, and completes its result.
func (s *suite) observe(start Result, run func(context.Context) error) Result {
	out := &outcome{Result: start}
	out.Failures = []string{}
	out.Log = append([]string{}, start.Log...)
	s.current = out
	began := time.Now()

	ctx, stop := context.WithCancelCause(context.Background())
	var watching sync.WaitGroup
	watching.Go(func() {
		if excess := awaitExcess(ctx, s.runner.Timeout); excess != nil {
			stop(excess)
			s.Runtime().Interrupt(excess)
		}
	})
	out.catchFatal(func() {
		if err := run(ctx); err != nil {
			out.addFailure(err.Error())
		}
	})
	stop(nil)
	watching.Wait()
	s.Runtime().ClearInterrupt()

	for _, cleanup := range slices.Backward(out.cleanups) {
		out.catchFatal(cleanup)
	}
	out.Passed = len(out.Failures) == 0
	out.Seconds = time.Since(began).Round(time.Millisecond).Seconds()
	return out.Result
}

// awaitExcess returns an error once a test has taken too much time or memory, or nil when ctx ends.
func awaitExcess(ctx context.Context, timeout time.Duration) error {
	deadline := time.After(timeout)
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-deadline:
			return fmt.Errorf("the test has been stopped after %v: give --timeout if it needs longer", timeout)
		case <-time.After(heapPoll):
		}
		if heapBytes() <= maxHeapBytes {
			continue
		}
		runtime.GC() // most of that may be garbage
		if heapBytes() > maxHeapBytes {
			return fmt.Errorf("the test has been stopped: it has taken over %d GiB of memory", maxHeapBytes>>30)
		}
	}
}

func heapBytes() uint64 {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return memory.HeapAlloc
}

// catchFatal calls fn, and records the failure if Fatalf ends it.
func (out *outcome) catchFatal(fn func()) {
	defer func() {
		panicked := recover()
		if message, isFatal := panicked.(fatal); isFatal {
			out.addFailure(string(message))
		} else if panicked != nil {
			panic(panicked)
		}
	}()
	fn()
}

// addFailure records a failure, unless an earlier one has said the same.
func (out *outcome) addFailure(message string) {
	out.mu.Lock()
	defer out.mu.Unlock()
	if !slices.ContainsFunc(out.Failures, func(earlier string) bool { return strings.Contains(earlier, message) }) {
		out.Failures = append(out.Failures, message)
	}
}

func (out *outcome) addLog(line string) {
	out.mu.Lock()
	defer out.mu.Unlock()
	if len(out.Log) < maxLogLines {
		out.Log = append(out.Log, shorten(line, maxLineBytes))
	} else if len(out.Log) == maxLogLines {
		out.Log = append(out.Log, fmt.Sprintf("(only the first %d lines are shown)", maxLogLines))
	}
}

func shorten(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxBytes], "") + "..."
}

// Helper implements worlddtest.TB.
func (*outcome) Helper() {}

// Errorf implements worlddtest.TB.
func (out *outcome) Errorf(format string, args ...any) { out.addFailure(messageOf(format, args)) }

// Fatalf implements worlddtest.TB.
func (*outcome) Fatalf(format string, args ...any) { panic(fatal(messageOf(format, args))) }

// Cleanup implements worlddtest.TB.
func (out *outcome) Cleanup(fn func()) { out.cleanups = append(out.cleanups, fn) }

// messageOf formats a message of worlddtest, without the name of that package.
func messageOf(format string, args []any) string {
	return strings.TrimPrefix(fmt.Sprintf(format, args...), "worlddtest: ")
}
