// Package worldd is the library that a studio builds its game server with. docs/tutorial.md makes a small game with it,
// and the package worlddtest runs a game inside a test.
//
// A game declares its components, documents, tables, commands, queries, views, systems, timers and notices on a [Game],
// and then calls [Main]. A mistake in a declaration panics as the program starts: an invalid or repeated name, for
// example, or a type that cannot be stored. Declaring anything once the game is running panics too. docs/data.md says
// which kind of data to use for what.
//
// # Handlers
//
// The functions that a game gives to its commands, systems, timers and hooks are called handlers. Each handler runs on
// the leader, in a transaction of its own: a [Tx]. Everything that it changes, in the ledger and in the entities, is
// journaled together, and survives a crash and a failover.
//
// Handlers run one at a time, and a handler may be run again before its changes count. So a handler must keep no state
// outside the world, do no I/O, and take time and randomness from its Tx. A handler that runs for a second is logged,
// and after ten seconds the process exits.
//
// The handlers of queries and views only read, and run on any node and any core: see [NewLookup] and [NewView].
//
// The journal records what handlers changed. Replay runs no handlers, so a new rule never changes the past.
//
// # Names
//
// An id or a name, such as an account's, a group's or a command's, is 1 to 128 bytes of text with no '/' and no control
// character. docs/limits.md has the other limits.
package worldd

import (
	"io/fs"
	"os"
	"reflect"
	"testing/fstest"

	"github.com/worlddb/worldd/internal/ctl/cli"
	"github.com/worlddb/worldd/internal/game/manifest"
	"github.com/worlddb/worldd/internal/game/script"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/server/serve"
)

// Game is a set of rules, with the manifest that a new world begins with. It holds no state, so many worlds can run the
// same Game.
type Game sim.Rules

// NewGame returns a game with no rules yet. The text is its manifest, in TOML. A new world begins with that manifest,
// unless the server is given another with --world.
func NewGame(text string) *Game { return NewGameFS(fstest.MapFS{manifest.File: {Data: []byte(text)}}) }

// NewGameFS is like [NewGame], for a manifest that names maps or includes other files. The manifest is the file
// world.toml at the top of files, which is typically an [embed.FS].
func NewGameFS(files fs.FS) *Game {
	rules := sim.NewRules(files)
	rules.SetScriptLoader(scriptHost.Load)
	return (*Game)(rules)
}

// scriptHost gives rules in TypeScript the same Tx and Manifest that rules in Go have.
var scriptHost = script.Host{
	Tx:       func(inv *sim.Invocation) any { return (*Tx)(inv) },
	Manifest: func(m *sim.Manifest) any { return Manifest{m} },
}

func (g *Game) rules() *sim.Rules { return (*sim.Rules)(g) }

// Shared returns the game's one value of the type T, which create makes at the first call. With it, modules that are
// declared apart, and in any order, can find what they have in common. Call it while declaring, and not from a handler.
func Shared[T any](g *Game, create func(*Game) *T) *T {
	return g.rules().Shared(reflect.TypeFor[T](), func() any { return create(g) }).(*T)
}

// Main runs the worldd command line with the game's rules, and then exits the process.
func Main(game *Game) { os.Exit(cli.Run(serve.Command(game.rules()), nil)) }

// Phase says when in a tick a system runs. Every phase comes after the entities have moved.
type Phase int

// The phases, in order.
const (
	Think  Phase = iota // perceive and decide
	Act                 // fight, gather, spawn
	Settle              // deaths, rewards and tidying up
)

// System declares a system. Its handler is called at each tick, once for each zone that is awake, each time in a
// transaction of its own. It may use every account.
//
// Within a phase, systems run in the order in which they were declared. A run that fails is undone and logged, and the
// system runs again at the next tick.
func (g *Game) System(phase Phase, name string, run func(*Tx) error) {
	g.rules().AddSystem(int(phase), name, handler(run))
}

// OnJoin declares a hook that runs when a character enters the world. The character has the components that it left
// with, and [Tx.Player] returns its entity. An error from the hook refuses the join.
func (g *Game) OnJoin(run func(*Tx) error) {
	g.rules().AddHook(sim.Hook{Moment: sim.OnJoin}, handler(run))
}

// OnLeave declares a hook that runs just before a character leaves the world. If the hook fails, it is undone and
// logged, and the character still leaves.
func (g *Game) OnLeave(run func(*Tx) error) {
	g.rules().AddHook(sim.Hook{Moment: sim.OnLeave}, handler(run))
}

// KeepInWorld declares a check that can keep a character in the world, as during a fight. The check runs for the
// character's account, and whatever it changes is undone.
//
// If it returns true when the player logs out or its session lapses, the session ends, but the character stands where
// it is. It leaves when the check, which is repeated four times a second, returns false, or after 30 seconds. A new
// login takes it back. While the check returns true, joining as another character is refused as "character_busy".
//
// An operator's kick, a freeze and a deletion take such a character out at once. So does a check that fails.
func (g *Game) KeepInWorld(check func(*Tx) bool) {
	g.rules().AddHook(sim.Hook{Moment: sim.OnDepart}, handler(func(tx *Tx) error {
		if check(tx) {
			return sim.ErrStay
		}
		return nil
	}))
}

// OnDelete declares a hook that runs for an account just before it is deleted, to hand on what others have a claim to.
// The account has left the world, but still has its holdings, documents and rows, and can pay out even if it is frozen.
//
// No hook can prevent a deletion. If the hook fails, it is undone and logged, and the account is still deleted. An
// account that is too large for one transaction is deleted in parts, and the hook runs before and after those, so it
// must do no harm when it runs again.
func (g *Game) OnDelete(run func(*Tx) error) {
	g.rules().AddHook(sim.Hook{Moment: sim.OnDelete}, handler(run))
}

// Reserve declares an account in which the game keeps other players' goods, such as an escrow. Joining the world as
// that account, and deleting it, are refused as "not_allowed". The game still has to create it.
func (g *Game) Reserve(account string) { g.rules().ReserveAccount(account) }

// OnFreeze declares a hook that runs for an account just after it has been frozen, to call off its open deals. Nothing
// can leave the account, but goods can return to it. If the hook fails, it is undone and logged, and the account is
// still frozen.
func (g *Game) OnFreeze(run func(*Tx) error) {
	g.rules().AddHook(sim.Hook{Moment: sim.OnFreeze}, handler(run))
}

// OnOpen declares a hook that fills a zone with its first entities. For a zone of the open world, it runs once in the
// zone's life. For a template (a zone with instance = true), it runs for each new instance.
//
// If the hook fails, the instance is not opened. A zone of the open world is tried again by the next leader.
func (g *Game) OnOpen(zone string, run func(*Tx) error) {
	g.rules().AddHook(sim.Hook{Moment: sim.OnOpen, Zone: zone}, handler(run))
}

// OnClose declares a hook that runs just before an instance of the template is removed, with its entities. If the hook
// fails, it is undone and logged, and the instance is still removed.
func (g *Game) OnClose(template string, run func(*Tx) error) {
	g.rules().AddHook(sim.Hook{Moment: sim.OnClose, Zone: template}, handler(run))
}

// handler adapts a game's handler to the type that the package sim calls.
func handler(run func(*Tx) error) func(*sim.Invocation) error {
	return func(tx *sim.Invocation) error { return run((*Tx)(tx)) }
}
