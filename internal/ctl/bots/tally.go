package bots

import (
	"maps"
	"sync"
)

// Outcomes counts the outcomes of the adventurers' commands, as the server reported them.
type Outcomes struct {
	// Done counts the commands that succeeded, by name.
	Done map[string]int `json:"done"`
	// Trades counts the trades that were completed.
	Trades int `json:"trades"`
	// Refused counts the commands that failed, by name and code.
	Refused map[string]int `json:"refused"`
	// Looted has the total that was looted of each currency and kind.
	Looted map[string]int64 `json:"looted"`
}

// tally collects the outcomes of a whole fleet.
type tally struct {
	mu       sync.Mutex
	outcomes Outcomes
}

// update calls fn with the outcomes, under the lock.
func (t *tally) update(fn func(*Outcomes)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	fn(&t.outcomes)
}

// Outcomes returns a copy of the outcomes so far. It can be called while the fleet plays.
func (f *Fleet) Outcomes() Outcomes {
	f.tally.mu.Lock()
	defer f.tally.mu.Unlock()
	outcomes := f.tally.outcomes
	outcomes.Done = maps.Clone(outcomes.Done)
	outcomes.Refused = maps.Clone(outcomes.Refused)
	outcomes.Looted = maps.Clone(outcomes.Looted)
	return outcomes
}
