package sim

import (
	"github.com/worlddb/worldd/space"
)

// Find returns an entity's node, or nil.
func (tx *Tx) Find(id int64) *Node {
	tx.Txn()
	return tx.sim.nodes[id]
}

// Node refuses an entity that is not in the world.
func (tx *Tx) Node(id int64) *Node {
	n := tx.Find(id)
	if n == nil {
		tx.Refuse("unknown_entity", "there is no entity %d", id)
	}
	return n
}

// Zone returns the zone in which the handler runs, or nil.
func (tx *Tx) Zone() *Zone { return tx.zone }

// FindZone returns a zone or an instance, or nil.
func (tx *Tx) FindZone(name string) *Zone { return tx.sim.zones[name] }

// NamedZone refuses a zone that does not exist, or is retired.
func (tx *Tx) NamedZone(name string) *Zone {
	z := tx.FindZone(name)
	if z == nil || z.Spec.Retired && !z.Spec.Instance {
		tx.Refuse("unknown_zone", "there is no zone %.140s", name)
	}
	return z
}

// In runs fn in another zone.
func (tx *Tx) In(z *Zone, fn func()) {
	outer := tx.zone
	tx.zone = z
	fn()
	tx.zone = outer
}

func (tx *Tx) place() *place {
	if tx.Txn(); tx.zone == nil {
		return &tx.sim.outside
	}
	return tx.zone.place
}

// Terrain returns the ground where the handler runs.
func (tx *Tx) Terrain() *space.Terrain { return tx.place().terrain }

// SamePlace reports whether two entities' positions can be compared.
func SamePlace(a, b *Node) bool { return a.Zone.place == b.Zone.place }

// each gives the listed entities from start on that still exist and pass keep, and takes the list off the stack.
// The list is a copy, so the handler may change the world meanwhile.
func (s *Sim) each(start int, keep, yield func(*Node) bool) {
	for i, end := start, len(s.ids); i < end; i++ {
		if n := s.nodes[s.ids[i]]; n != nil && (keep == nil || keep(n)) && !yield(n) {
			break
		}
	}
	s.ids = s.ids[:start]
}

// Each gives a query's entities in the handler's zone by id, or without one those of zone after zone.
func (tx *Tx) Each(q *Query, yield func(*Node) bool) {
	s := tx.sim
	if tx.Txn(); q.rules != s.rules {
		panic("worldd: the query is of another game")
	}
	start := len(s.ids)
	if tx.zone != nil {
		s.ids = append(s.ids, tx.zone.answer(q)...)
	} else {
		for _, zones := range [...][]*Zone{s.open, s.instances} {
			for _, z := range zones {
				s.ids = append(s.ids, z.answer(q)...)
			}
		}
	}
	s.each(start, q.matches, yield)
}

// Changed reports whether an entity has entered its zone, or one of the query's components has been set, after a seq.
func (tx *Tx) Changed(q *Query, n *Node, since uint64) bool {
	if n.arrived > since || n.written <= since {
		return n.arrived > since
	}
	for _, k := range q.kinds {
		if c, _ := tx.txn.Component(n.ID, k.Name); c.Revision > since {
			return true
		}
	}
	return false
}

// Near gives the entities within a sphere, across seams too.
func (tx *Tx) Near(around space.Sphere, yield func(*Node) bool) {
	s := tx.sim
	if !around.Centre.Bounded(space.MaxCoordinate) {
		return
	}
	s.found = tx.place().grid.AppendNear(s.found[:0], around.Centre, around.Radius)
	start := len(s.ids)
	for _, n := range s.found {
		s.ids = append(s.ids, n.ID)
	}
	clear(s.found)
	s.each(start, nil, yield)
}

// Children gives an entity's children.
func (tx *Tx) Children(id int64, yield func(*Node) bool) {
	s := tx.sim
	start := len(s.ids)
	s.ids = tx.Txn().Children(s.ids, id)
	s.each(start, nil, yield)
}

// Members gives a group's entities.
func (tx *Tx) Members(group string, yield func(*Node) bool) {
	s := tx.sim
	start := len(s.ids)
	s.ids = tx.Txn().Members(s.ids, group)
	s.each(start, nil, yield)
}
