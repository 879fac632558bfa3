package worldd

import (
	"reflect"

	"github.com/worlddb/worldd/internal/game/sim"
)

// Command is an action that a player or a service can ask for, with arguments of type A and a result of type R.
type Command[A, R any] struct{ command *sim.Command }

// NewCommand declares a command that players can call, and that services can call with the op "call". The handler runs
// for the caller's account. It says no by returning [Refuse].
//
// Arguments and results are JSON, encoded as by encoding/json. Use struct{} for none. A call with a member that A lacks
// is refused, so a caller cannot name its own damage or position unless A has a field for it.
//
// A player's arguments are limited to 8 KiB, and its result to 16 KiB. A service's are limited to 64 KiB each.
func NewCommand[A, R any](g *Game, name string, run func(*Tx, A) (R, error)) Command[A, R] {
	command := newCallable(name, run)
	g.rules().AddCommand(command)
	return Command[A, R]{command}
}

// newCallable describes a command or a query to the package sim.
func newCallable[A, R any](name string, run func(*Tx, A) (R, error)) *sim.Command {
	// bind decodes the arguments of one call, and returns the handler that runs the call and sets its result.
	bind := func(text string, result *any) (func(*sim.Invocation) error, error) {
		var args A
		call := func(tx *sim.Invocation) (err error) {
			*result, err = run((*Tx)(tx), args)
			return err
		}
		return call, sim.DecodeJSON(text, &args, true)
	}
	return &sim.Command{Name: name, Args: reflect.TypeFor[A](), Result: reflect.TypeFor[R](), Bind: bind}
}

// NewServiceCommand is like [NewCommand], but declares a command that only services can call.
func NewServiceCommand[A, R any](g *Game, name string, run func(*Tx, A) (R, error)) Command[A, R] {
	c := NewCommand(g, name, run)
	c.command.ServicesOnly = true
	return c
}

// Name returns the name by which the command is called.
func (c Command[A, R]) Name() string { return c.command.Name }
