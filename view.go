package worldd

import (
	"reflect"
	"slices"

	"github.com/worlddb/worldd/internal/game/sim"
)

// View is a page of a table that players can subscribe to, with arguments of type A. A subscriber is sent the rows, and
// then each change to them. No player sees a table in any other way.
type View[A, T any] struct{ view *sim.View }

// Show lists what a view sends of each row. Nothing else of a row leaves the server.
type Show struct {
	// Fields are the names of the fields to send.
	Fields []string
	// Key and Owner send the row's key and its owner. Both are often the ids of other players' accounts.
	Key, Owner bool
	// Rank sends each row's place in the index.
	Rank bool
}

// NewView declares a view of an index. For each subscriber, choose decides which range that player sees, or returns
// [Refuse]. The view shows up to the range's limit, and at most 256 KiB. Arguments are as for a command, and are
// limited to 1 KiB.
//
// choose is a handler that only reads, as that of [NewLookup] is. It runs again whenever something that it has read
// changes, including a row that it did not find. So a player stops seeing a view at the very commit that takes the
// right away, and a refusal then ends the subscription. For that reason choose cannot read the time, [Tx.Rand], or an
// entity's position: set a timer that changes a row instead.
//
// Subscribers who are given the same range share the work of reading it.
func NewView[A, T any](
	g *Game, name string, index Index[T], show Show, choose func(*Tx, A) (Range, error),
) View[A, T] {
	if index.table.rules != g.rules() {
		sim.Misdeclared("the view %q is of another game's table", name)
	}
	view := newView(name, func(tx *Tx, args A) (sim.Selection, error) {
		chosen, err := choose(tx, args)
		if err != nil {
			return sim.Selection{}, err
		}
		return sim.Selection{Range: index.query(tx, chosen)}, nil
	})
	view.Members = slices.Clone(show.Fields)
	view.ShowsKey = show.Key
	view.ShowsOwner = show.Owner
	view.ShowsRank = show.Rank
	view.RowSchema = sim.RowSchema(view, index.table.rowType.Fields())
	g.rules().AddView(view)
	return View[A, T]{view}
}

// Name returns the name by which players subscribe to the view.
func (v View[A, T]) Name() string { return v.view.Name }

// ContainerView is a container that players can subscribe to, such as a guild's bank, with arguments of type A.
type ContainerView[A any] struct{ view *sim.View }

// NewContainerView declares a view of the balances and the stacks of a holder. It sends each stack's id, kind,
// quantity, slot and version, and those members of its attrs that attrs names. It shows at most 1,000 balances and
// stacks, and 256 KiB.
//
// choose returns the holder, and is otherwise as for [NewView]. It needs [Tx.Allow] for any account but the viewer's.
func NewContainerView[A any](
	g *Game, name string, attrs []string, choose func(*Tx, A) (holder string, err error),
) ContainerView[A] {
	view := newView(name, func(tx *Tx, args A) (sim.Selection, error) {
		holder, err := choose(tx, args)
		if err != nil {
			return sim.Selection{}, err
		}
		return sim.Selection{Holder: tx.allowedHolder(holder)}, nil
	})
	view.OfContainer = true
	view.Members = slices.Clone(attrs)
	view.RowSchema = sim.ContainerSchema(attrs)
	g.rules().AddView(view)
	return ContainerView[A]{view}
}

// Name returns the name by which players subscribe to the view.
func (v ContainerView[A]) Name() string { return v.view.Name }

// newView describes a view's function to the package sim.
func newView[A any](name string, choose func(*Tx, A) (sim.Selection, error)) *sim.View {
	bind := func(text string, into *sim.Selection) (func(*sim.Invocation) error, error) {
		var args A
		run := func(tx *sim.Invocation) (err error) {
			*into, err = choose((*Tx)(tx), args)
			return err
		}
		return run, sim.DecodeJSON(text, &args, true)
	}
	return &sim.View{Name: name, Args: reflect.TypeFor[A](), Bind: bind}
}
