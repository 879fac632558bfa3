package sim

import "github.com/worlddb/worldd/space"

// componentSet is a set of component types, with one bit for each.
type componentSet [MaxComponents / 64]uint64

func (c *componentSet) set(bit int, present bool) {
	c[bit/64] &^= 1 << (bit % 64)
	if present {
		c[bit/64] |= 1 << (bit % 64)
	}
}

func (c *componentSet) containsAll(other *componentSet) bool {
	missing := other[0]&^c[0] | other[1]&^c[1] | other[2]&^c[2] | other[3]&^c[3]
	return missing == 0
}

// Query selects the entities that have all of a set of components. Each zone caches the query's result.
type Query struct {
	rules       *Rules
	components  []*DeclaredType
	required    componentSet // the same components, as a set
	playersOnly bool
	index       int // the query's index in Rules.queries
}

// AddQuery declares a query for the entities, or only the players, that have all the given components.
func (r *Rules) AddQuery(playersOnly bool, components ...*DeclaredType) *Query {
	r.CheckNotInUse()
	q := &Query{rules: r, components: components, playersOnly: playersOnly, index: len(r.queries)}
	for _, component := range components {
		q.required.set(component.bit, true)
		if !r.includes(component.rules) {
			Misdeclared("the component %q is of another game", component.Name)
		}
	}
	r.queries = append(r.queries, q)
	return q
}

func (q *Query) matches(e *Entity) bool {
	return e.components.containsAll(&q.required) && (!q.playersOnly || e.isPlayer())
}

// queryResult is a zone's cached result of one query. It is valid while its version equals the zone's.
type queryResult struct {
	ids     []int64
	version uint64
}

// matching returns the ids of the zone's entities that match a query, in order. The slice belongs to the cache.
func (z *Zone) matching(q *Query) []int64 {
	cached := &z.queryResults[q.index]
	if cached.version != z.version {
		cached.ids = cached.ids[:0]
		cached.version = z.version
		for _, e := range z.entities {
			if q.matches(e) {
				cached.ids = append(cached.ids, e.ID)
			}
		}
	}
	return cached.ids
}

// FindEntity returns the entity that has an id, or nil if there is none.
func (inv *Invocation) FindEntity(id int64) *Entity {
	inv.checkRunning()
	return inv.sim.findEntity(id)
}

func (s *Sim) findEntity(id int64) *Entity {
	if s.reader != nil {
		return s.readEntity(id)
	}
	return s.entities[id]
}

// Entity returns the entity that has an id. It aborts the handler if there is none.
func (inv *Invocation) Entity(id int64) *Entity {
	e := inv.FindEntity(id)
	if e == nil {
		inv.Refuse("unknown_entity", "there is no entity %d", id)
	}
	return e
}

// SamePlace reports whether two entities share a coordinate space, so that their positions can be compared.
func SamePlace(a, b *Entity) bool { return a.Zone.place == b.Zone.place }

// borrowList returns an empty list of ids from the free lists. yieldEntities puts it back.
func (s *Sim) borrowList() (ids []int64) {
	if n := len(s.freeLists); n > 0 {
		ids = s.freeLists[n-1]
		s.freeLists = s.freeLists[:n-1]
	}
	return ids[:0]
}

// yieldEntities yields each entity of a borrowed list that still exists and passes keep, which may be nil. The list is
// a copy, so the handler may change the world while it iterates.
func (s *Sim) yieldEntities(ids []int64, keep, yield func(*Entity) bool) {
	for _, id := range ids {
		e := s.findEntity(id)
		if e == nil || (keep != nil && !keep(e)) {
			continue
		}
		if !yield(e) {
			break
		}
	}
	s.freeLists = append(s.freeLists, ids)
}

// Each yields the entities of the handler's zone that match a query, in order of id. If the handler runs in no zone, it
// yields the matches of one zone after another.
func (inv *Invocation) Each(q *Query, yield func(*Entity) bool) {
	inv.requireScene()
	s := inv.sim
	if !s.rules.includes(q.rules) {
		panic("worldd: the query is of another game")
	}

	ids := s.borrowList()
	if inv.zone != nil {
		ids = append(ids, inv.zone.matching(q)...)
	} else {
		for _, zones := range [...][]*Zone{s.openZones, s.instances} {
			for _, z := range zones {
				if !z.Spec.Retired {
					ids = append(ids, z.matching(q)...)
				}
			}
		}
	}
	s.yieldEntities(ids, q.matches, yield)
}

// Changed reports whether, after the seq since, an entity entered its zone or had one of the query's components set.
func (inv *Invocation) Changed(q *Query, e *Entity, since uint64) bool {
	if e.arrivedSeq > since {
		return true
	}
	if e.writtenSeq <= since {
		return false
	}
	for _, component := range q.components {
		if row, _ := inv.txn.Component(e.ID, component.Name); row.Revision > since {
			return true
		}
	}
	return false
}

// Near yields the entities within a sphere in the handler's place, whichever zone they are in.
func (inv *Invocation) Near(around space.Sphere, yield func(*Entity) bool) {
	s := inv.sim
	s.nearby = inv.place().grid.AppendNear(s.nearby[:0], around.Centre, around.Radius)
	ids := s.borrowList()
	for _, e := range s.nearby {
		ids = append(ids, e.ID)
	}
	clear(s.nearby)
	s.yieldEntities(ids, nil, yield)
}

// Children yields an entity's children.
func (inv *Invocation) Children(id int64, yield func(*Entity) bool) {
	ids := inv.Txn().Children(inv.sim.borrowList(), id)
	inv.sim.yieldEntities(ids, nil, yield)
}

// Members yields the entities of a group.
func (inv *Invocation) Members(group string, yield func(*Entity) bool) {
	ids := inv.Txn().Members(inv.sim.borrowList(), group)
	inv.sim.yieldEntities(ids, nil, yield)
}
