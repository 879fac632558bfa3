package engine

import (
	"fmt"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
)

// errPaused leaves a request's key unused, so that it can be sent again when the game runs.
var errPaused = fmt.Errorf("%w: the game is paused, since the leader's binary cannot run the world's rules",
	ErrUnavailable)

// Paused returns why this node cannot run the world's rules, or nil if it runs them. A paused epoch takes deployments,
// and the transactions that need no rules. It has no ticks, fires no timers, and ends no sessions.
func (e *Epoch) Paused() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.paused
}

// pausedGame keeps an idle Sim's scene up to date, and fails whatever would have run a handler.
type pausedGame struct{ *sim.Sim }

// Call implements world.Game.
func (pausedGame) Call(*world.Txn, string, string, string) (string, error) { return "", errPaused }

// Join implements world.Game.
func (pausedGame) Join(*world.Txn, string, string, int64) (int64, error) { return 0, errPaused }

// Leave implements world.Game.
func (pausedGame) Leave(*world.Txn, string) error { return errPaused }

// BeforeDelete implements world.Game.
func (pausedGame) BeforeDelete(*world.Txn, string) error { return errPaused }

// AfterFreeze implements world.Game.
func (pausedGame) AfterFreeze(*world.Txn, string) error { return errPaused }
