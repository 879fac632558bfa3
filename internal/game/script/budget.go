package script

import (
	"fmt"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/dop251/goja"

	"github.com/worlddb/worldd/internal/game/sim"
)

const (
	// handlerBudget is how long one call of a handler may run, and loadBudget how long a script's top level may.
	handlerBudget = 500 * time.Millisecond
	loadBudget    = 2 * time.Second
	// maxHeapGrowth is how much the heap may grow during either.
	maxHeapGrowth = 256 << 20
	pollInterval  = 10 * time.Millisecond
)

// A regular expression cannot be interrupted, so it has a limit of its own. Nothing else in the program uses regexp2.
func init() { regexp2.DefaultMatchTimeout = handlerBudget }

// watchdog interrupts a runtime that passes its budget. It counts its own polls and does not read the clock, so that no
// handler is blamed for time in which the process was suspended.
//
// Most calls end long before a poll. So a call only sets a few fields, and one timer serves all the calls until it
// finds none running.
type watchdog struct {
	runtime *goja.Runtime

	mu        sync.Mutex
	timer     *time.Timer
	isArmed   bool
	budget    time.Duration // 0 between calls
	polled    time.Duration // of the present call
	heapBytes uint64        // at the present call's first poll
	excess    string        // how the present call has passed its budget, or ""
}

// runWithinBudget is like run, and interrupts body if that passes the budget.
func (m *machine) runWithinBudget(inv *sim.Invocation, budget time.Duration, body func()) error {
	m.watch(budget)
	defer m.watch(0)
	return m.run(inv, body)
}

// watch begins a call with a budget, or ends the call if that is 0.
func (w *watchdog) watch(budget time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.budget = budget
	w.polled = 0
	w.excess = ""
	w.runtime.ClearInterrupt()
	if budget == 0 || w.isArmed {
		return
	}
	w.isArmed = true
	if w.timer == nil {
		w.timer = time.AfterFunc(pollInterval, w.poll)
	} else {
		w.timer.Reset(pollInterval)
	}
}

func (w *watchdog) poll() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.isArmed = w.budget > 0
	if !w.isArmed {
		return
	}
	w.timer.Reset(pollInterval)
	w.polled += pollInterval
	// The runtime has no count of its own memory. Others use the heap too, but not this quickly.
	heapBytes := readHeapBytes()
	if w.polled == pollInterval {
		w.heapBytes = heapBytes
	}
	w.heapBytes = min(w.heapBytes, heapBytes)
	if heapBytes > w.heapBytes+maxHeapGrowth {
		w.excess = fmt.Sprintf("%s: it has taken over %d MiB of memory", overBudget, maxHeapGrowth>>20)
	} else if w.polled > w.budget {
		w.excess = fmt.Sprintf("%s: it has run for over %v", overBudget, w.budget)
	}
	if w.excess != "" {
		w.runtime.Interrupt(w.excess)
	}
}

// overrun returns how the present call has passed its budget, or "". A loop in Go asks, since it sees no interrupt.
func (w *watchdog) overrun() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.excess
}

// overBudget begins the message of an interrupt.
const overBudget = "the script has been stopped"

func readHeapBytes() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
