package worldd

import (
	"iter"
	"reflect"
	"unsafe"

	"github.com/worlddb/worldd/internal/game/sim"
)

// Audience says which players are sent a component.
type Audience string

// The audiences, from the narrowest to the widest. Each includes those before it.
const (
	ServerOnly Audience = "server" // no player
	OwnerOnly  Audience = "owner"  // the player who is the entity
	GroupOnly  Audience = "group"  // also the players who share a group with the entity, wherever they are
	Nearby     Audience = "nearby" // also every player who sees the entity
)

// Component is a kind of data that entities can have, such as health. An entity has at most one value of each
// component.
type Component[T any] struct {
	kind *sim.DeclaredType
	all  *sim.Query // the entities that have a value
}

// NewComponent declares a component, whose values are sent to the given audience. T is made of numbers, bools, strings,
// slices, arrays, and structs with exported fields. A game has at most 256 components, and a stored value is at most 16
// KiB.
//
// Fields are stored by name, which a json tag can set. A later release of the game may add, drop, reorder and widen
// fields; for any other change, see [Upgrade]. If a release does not declare a component, its stored values are kept.
func NewComponent[T any](g *Game, name string, audience Audience) Component[T] {
	if audience != ServerOnly && audience != OwnerOnly && audience != GroupOnly && audience != Nearby {
		sim.Misdeclared("the component %q has no such audience", name)
	}
	kind := g.rules().AddType(sim.OfComponent, name, string(audience), reflect.TypeFor[T]())
	return Component[T]{kind: kind, all: g.rules().AddQuery(false, kind)}
}

// Upgrade declares how to read the values of a component that were stored at the version from, when its type was Old. A
// component begins at version 1, and its current version is one more than that of its highest upgrade.
//
// Values are upgraded as they are read, so keep every upgrade for good. Upgrade panics if from is under 1, or if that
// version already has an upgrade.
func Upgrade[Old, T any](c Component[T], from int, convert func(Old) T) {
	c.kind.AddUpgrade(from, reflect.TypeFor[Old](), func(old, into unsafe.Pointer) {
		*(*T)(into) = convert(*(*Old)(old))
	})
}

// decode returns the value that data holds. It goes through the kind's scratch value, so that the result need not
// escape to the heap.
func decode[T any](tx *Tx, kind *sim.DeclaredType, typeID int64, data []byte) T {
	scratch := tx.core().Scratch(kind)
	var zero T
	*(*T)(scratch) = zero
	tx.core().Decode(kind, typeID, data, scratch)
	return *(*T)(scratch)
}

// encode returns a value's stored form, and the id of the type that describes those bytes.
func encode[T any](tx *Tx, kind *sim.DeclaredType, value T) (typeID int64, data []byte) {
	scratch := tx.core().Scratch(kind)
	*(*T)(scratch) = value
	return tx.core().Encode(kind, scratch)
}

// Get returns a copy of an entity's value, and whether the entity has one. An entity that is not in the world has none.
// To change the value, change the copy and call [Component.Set].
func (c Component[T]) Get(tx *Tx, e Entity) (value T, has bool) {
	if row, has := tx.core().Txn().Component(int64(e), c.kind.Name); has {
		return decode[T](tx, c.kind, row.Type, row.Data), true
	}
	return value, false
}

// Has reports whether an entity has a value of the component.
func (c Component[T]) Has(tx *Tx, e Entity) bool {
	_, has := tx.core().Txn().Component(int64(e), c.kind.Name)
	return has
}

// Set gives an entity a value. Setting the value that it already has writes nothing.
func (c Component[T]) Set(tx *Tx, e Entity, value T) {
	typeID, data := encode(tx, c.kind, value)
	tx.core().Must(tx.core().Txn().SetComponent(tx.node(e).ID, c.kind.Name, typeID, data))
}

// Remove takes an entity's value away, if it has one.
func (c Component[T]) Remove(tx *Tx, e Entity) {
	tx.core().Must(tx.core().Txn().RemoveComponent(int64(e), c.kind.Name))
}

// All iterates over the entities that have the component, with their values. See [Query.All] for the zone and order.
func (c Component[T]) All(tx *Tx) iter.Seq2[Entity, T] { return c.ChangedSince(tx, 0) }

// ChangedSince is like [Component.All], but only for the entities that have changed after the given revision, as
// [Query.ChangedSince] defines it.
func (c Component[T]) ChangedSince(tx *Tx, since Revision) iter.Seq2[Entity, T] {
	return func(yield func(Entity, T) bool) {
		Query{c.all}.each(tx, since, func(e Entity) bool {
			value, _ := c.Get(tx, e)
			return yield(e, value)
		})
	}
}
