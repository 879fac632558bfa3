// Package worldd is what a studio builds its game server with. docs/tutorial.md makes a small game.
//
// A game declares components, commands, systems, timers and notices on a [Game], and calls [Main].
// Each handler runs in a transaction, a [Tx], on the leader. All that it changes, in the
// ledger and in the entities, is journaled together, and survives a crash and a failover.
//
// Handlers run one at a time, and one may be run again before it counts. So a handler keeps no
// state outside the world, does no I/O, and takes time and randomness from its Tx. Replay
// runs no handlers, so a new rule never changes the past.
//
// A mistake in a declaration panics, as the program starts.
package worldd

import (
	"io/fs"
	"os"
	"testing/fstest"

	"github.com/worlddb/worldd/internal/ctl/cli"
	"github.com/worlddb/worldd/internal/game/manifest"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/server/serve"
)

// Game is a set of rules. It holds no state, so many worlds can run one.
type Game sim.Rules

// NewGame returns a game with no rules yet. A new world begins with the manifest that has this text, unless it is given --world.
func NewGame(text string) *Game { return NewGameFS(fstest.MapFS{manifest.File: {Data: []byte(text)}}) }

// NewGameFS is NewGame for a manifest that names maps or includes other files. It is world.toml among them, as in an [embed.FS].
func NewGameFS(files fs.FS) *Game { return (*Game)(sim.NewRules(files)) }

func (g *Game) rules() *sim.Rules { return (*sim.Rules)(g) }

// Main runs the worldd command line for a game, and exits the process.
func Main(game *Game) { os.Exit(cli.Run(serve.Command(game.rules()), nil)) }

// Phase says when in a tick a system runs. All run after the entities have moved.
type Phase int

// The phases, in order.
const (
	Think  Phase = iota // perceive and decide
	Act                 // fight, gather, spawn
	Settle              // deaths, rewards and tidying up
)

// System has run called at each tick, once for each zone that is awake, each time in its own
// transaction. Within a phase, systems run in the order in which they were declared.
// One that fails is undone and logged, and runs again at the next tick.
func (g *Game) System(phase Phase, name string, run func(*Tx) error) {
	g.rules().AddSystem(int(phase), name, handler(run))
}

// OnJoin has run called when a character enters the world, with the components that it left with. An error refuses the join.
func (g *Game) OnJoin(run func(*Tx) error) {
	g.rules().AddHook(sim.Hook{Moment: sim.OnJoin}, handler(run))
}

// OnLeave has run called just before a character leaves. If it fails it is undone, and the character still leaves.
func (g *Game) OnLeave(run func(*Tx) error) {
	g.rules().AddHook(sim.Hook{Moment: sim.OnLeave}, handler(run))
}

// OnOpen has run called to fill a zone: once in the life of a zone of the open world, or for each instance of a template.
func (g *Game) OnOpen(zone string, run func(*Tx) error) {
	g.rules().AddHook(sim.Hook{Moment: sim.OnOpen, Zone: zone}, handler(run))
}

// OnClose has run called before an instance of a template is removed with its entities. If it fails it is undone, and the instance still goes.
func (g *Game) OnClose(template string, run func(*Tx) error) {
	g.rules().AddHook(sim.Hook{Moment: sim.OnClose, Zone: template}, handler(run))
}

func handler(run func(*Tx) error) func(*sim.Tx) error {
	return func(tx *sim.Tx) error { return run((*Tx)(tx)) }
}
