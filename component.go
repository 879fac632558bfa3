package worldd

import (
	"iter"
	"reflect"
	"unsafe"

	"github.com/worlddb/worldd/internal/game/sim"
)

// Audience says which players are sent a component.
type Audience string

// The audiences.
const (
	ServerOnly Audience = "server"
	OwnerOnly  Audience = "owner"  // the player who is the entity
	GroupOnly  Audience = "group"  // it, and those who share a group with it, wherever they are
	Nearby     Audience = "nearby" // those, and all who see it
)

// Component is a kind of data that entities can have.
type Component[T any] struct {
	kind *sim.Kind
	all  *sim.Query
}

// NewComponent declares one. T is made of numbers, bools, strings, slices, arrays and structs with exported fields.
//
// Fields are stored by name, which a json tag can set. A later release may add, drop, reorder and
// widen them; for any other change, see [Upgrade]. Values of a component that a release does not declare are kept.
func NewComponent[T any](g *Game, name string, audience Audience) Component[T] {
	if audience != ServerOnly && audience != OwnerOnly && audience != GroupOnly && audience != Nearby {
		sim.Misdeclared("the component %q has no such audience", name)
	}
	kind := g.rules().AddKind(sim.OfComponent, name, string(audience), reflect.TypeFor[T]())
	return Component[T]{kind, g.rules().AddQuery(false, kind)}
}

// Upgrade says how to read the values that were stored at an earlier version. A component begins at
// version 1, and is at one more than its highest upgrade. Values are upgraded as they are read, so keep every upgrade for good.
func Upgrade[Old, T any](c Component[T], from int, convert func(Old) T) {
	c.kind.AddUpgrade(from, reflect.TypeFor[Old](), func(old, into unsafe.Pointer) { *(*T)(into) = convert(*(*Old)(old)) })
}

func decode[T any](tx *Tx, k *sim.Kind, typeID int64, data []byte) T {
	p := tx.core().Scratch(k)
	var zero T
	*(*T)(p) = zero
	tx.core().Decode(k, typeID, data, p)
	return *(*T)(p)
}

func encode[T any](tx *Tx, k *sim.Kind, value T) (typeID int64, data []byte) {
	p := tx.core().Scratch(k)
	*(*T)(p) = value
	return tx.core().Encode(k, p)
}

// Get returns a copy of an entity's value, and whether it has one. An entity that is not in the world has none.
func (c Component[T]) Get(tx *Tx, e Entity) (value T, has bool) {
	if row, has := tx.core().Txn().Component(int64(e), c.kind.Name); has {
		return decode[T](tx, c.kind, row.Type, row.Data), true
	}
	return value, false
}

// Has reports whether an entity has a value.
func (c Component[T]) Has(tx *Tx, e Entity) bool {
	_, has := tx.core().Txn().Component(int64(e), c.kind.Name)
	return has
}

// Set gives an entity a value. Setting the one that it has writes nothing.
func (c Component[T]) Set(tx *Tx, e Entity, value T) {
	typeID, data := encode(tx, c.kind, value)
	tx.core().Must(tx.core().Txn().SetComponent(tx.node(e).ID, c.kind.Name, typeID, data))
}

// Remove takes an entity's value away, if it has one.
func (c Component[T]) Remove(tx *Tx, e Entity) {
	tx.core().Must(tx.core().Txn().RemoveComponent(int64(e), c.kind.Name))
}

// All gives the entities that have a value, as [Query.All] does.
func (c Component[T]) All(tx *Tx) iter.Seq2[Entity, T] { return c.ChangedSince(tx, 0) }

// ChangedSince gives those whose value has been set after a revision, as [Query.ChangedSince] does.
func (c Component[T]) ChangedSince(tx *Tx, since Revision) iter.Seq2[Entity, T] {
	return func(yield func(Entity, T) bool) {
		Query{c.all}.each(tx, since, func(e Entity) bool {
			value, _ := c.Get(tx, e)
			return yield(e, value)
		})
	}
}

// Filter is a [Component] of any type, or [IsPlayer].
type Filter interface{ filter() *sim.Kind }

func (c Component[T]) filter() *sim.Kind { return c.kind }

type playerFilter struct{}

func (playerFilter) filter() *sim.Kind { return nil }

// IsPlayer narrows a query to players.
var IsPlayer Filter = playerFilter{}

// Query stands for the entities that pass some filters. Each zone keeps its answer until that may have changed.
type Query struct{ query *sim.Query }

// NewQuery declares one. With no filters it has every entity.
func NewQuery(g *Game, filters ...Filter) Query {
	var kinds []*sim.Kind
	for _, f := range filters {
		if k := f.filter(); k != nil {
			kinds = append(kinds, k)
		}
	}
	return Query{g.rules().AddQuery(len(kinds) < len(filters), kinds...)}
}

// All gives the entities in the handler's zone, by id, or those of every zone if it runs in none.
// The loop may change the world: it skips an entity that no longer passes, and does not see new ones.
func (q Query) All(tx *Tx) iter.Seq[Entity] { return q.ChangedSince(tx, 0) }

// ChangedSince is All for those that have entered the zone, or had one of the query's components set, after a revision such as [Tx.LastRun].
// After a restart or a failover, all count as having just entered.
func (q Query) ChangedSince(tx *Tx, since Revision) iter.Seq[Entity] {
	return func(yield func(Entity) bool) { q.each(tx, since, yield) }
}

func (q Query) each(tx *Tx, since Revision, yield func(Entity) bool) {
	tx.core().Each(q.query, func(n *sim.Node) bool {
		return !tx.core().Changed(q.query, n, uint64(since)) || yield(Entity(n.ID))
	})
}
