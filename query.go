package worldd

import (
	"iter"

	"github.com/worlddb/worldd/internal/game/sim"
)

// Filter narrows a [Query]. It is either a [Component] of any type, which passes the entities that have that component,
// or [IsPlayer].
type Filter interface {
	// filter returns the component that an entity must have, or nil for IsPlayer.
	filter() *sim.DeclaredType
}

func (c Component[T]) filter() *sim.DeclaredType { return c.kind }

type playerFilter struct{}

func (playerFilter) filter() *sim.DeclaredType { return nil }

// IsPlayer narrows a query to players.
var IsPlayer Filter = playerFilter{}

// Query selects the entities that pass a set of filters. Each zone caches the result until it may have changed.
type Query struct{ query *sim.Query }

// NewQuery declares a query for the entities that pass all the filters. With no filters it selects every entity. It
// panics if a component belongs to another game.
func NewQuery(g *Game, filters ...Filter) Query {
	var kinds []*sim.DeclaredType
	for _, f := range filters {
		if kind := f.filter(); kind != nil {
			kinds = append(kinds, kind)
		}
	}
	playersOnly := len(kinds) < len(filters)
	return Query{g.rules().AddQuery(playersOnly, kinds...)}
}

// All iterates over the query's entities in the handler's zone, in order of id. If the handler runs in no zone, it goes
// through every zone in turn.
//
// The loop may change the world. It skips an entity that no longer passes the filters, and does not see new entities.
func (q Query) All(tx *Tx) iter.Seq[Entity] { return q.ChangedSince(tx, 0) }

// ChangedSince is like [Query.All], but only for the entities that have entered the zone, or have had one of the
// query's components set, after the given revision. A system typically passes [Tx.LastRun].
//
// After a restart or a failover, every entity counts as having just entered its zone.
func (q Query) ChangedSince(tx *Tx, since Revision) iter.Seq[Entity] {
	return func(yield func(Entity) bool) { q.each(tx, since, yield) }
}

func (q Query) each(tx *Tx, since Revision, yield func(Entity) bool) {
	tx.core().Each(q.query, func(n *sim.Entity) bool {
		return !tx.core().Changed(q.query, n, uint64(since)) || yield(Entity(n.ID))
	})
}
