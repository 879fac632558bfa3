package worldd

import "github.com/worlddb/worldd/internal/game/sim"

// Lookup is a query: a question that a player or a service can ask, with arguments of type A and a result of type R.
// (A [Query] is something else. It selects entities.)
type Lookup[A, R any] struct{ lookup *sim.Command }

// NewLookup declares a query that players can call, and that services can call with POST /v1/query/NAME. It is like a
// command that only reads, with the same rules for its arguments, its result and [Tx.Allow]. But it runs on the
// caller's node, on a snapshot of the committed world. So it writes nothing to the journal, holds up no other handler,
// and wakes no account. A player's query sees the effects of the commands that have been answered.
//
// Queries run on all cores at once, so the handler must not change any variable outside itself.
//
// The handler can read tables, accounts, holds, documents and settings, and an entity whose id it knows, with its
// components. It fails if it changes anything, sends a notice, uses a timer or the ground, or searches for entities
// with a [Query], [Component.All], [Tx.Near] or [Tx.Within].
func NewLookup[A, R any](g *Game, name string, run func(*Tx, A) (R, error)) Lookup[A, R] {
	lookup := newCallable(name, run)
	g.rules().AddLookup(lookup)
	return Lookup[A, R]{lookup}
}

// NewServiceLookup is like [NewLookup], but declares a query that only services can call.
func NewServiceLookup[A, R any](g *Game, name string, run func(*Tx, A) (R, error)) Lookup[A, R] {
	l := NewLookup(g, name, run)
	l.lookup.ServicesOnly = true
	return l
}

// Name returns the name by which the query is called.
func (l Lookup[A, R]) Name() string { return l.lookup.Name }
