package sim

import (
	"github.com/worlddb/worldd/internal/geo/terrain"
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

// FindZone returns an instance, a zone that is not retired, or nil.
func (tx *Tx) FindZone(name string) *Zone {
	if z := tx.sim.zones[name]; z != nil && (!z.Spec.Retired || z.Spec.Instance) {
		return z
	}
	return nil
}

// NamedZone refuses a zone that does not exist, or is retired.
func (tx *Tx) NamedZone(name string) *Zone {
	z := tx.FindZone(name)
	if z == nil {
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
	tx.Txn()
	if tx.zone == nil {
		return &tx.sim.outside
	}
	return tx.zone.place
}

// Terrain returns the ground where the handler runs.
func (tx *Tx) Terrain() *terrain.Terrain { return tx.place().terrain }

// SamePlace reports whether two entities' positions can be compared.
func SamePlace(a, b *Node) bool { return a.Zone.place == b.Zone.place }

// list returns an empty list, which each takes back.
func (s *Sim) list() (ids []int64) {
	if n := len(s.lists); n > 0 {
		ids = s.lists[n-1]
		s.lists = s.lists[:n-1]
	}
	return ids[:0]
}

// each gives those of the entities that still exist and pass keep. The list is a copy, so the handler may change the world meanwhile.
func (s *Sim) each(ids []int64, keep, yield func(*Node) bool) {
	for _, id := range ids {
		if n := s.nodes[id]; n != nil && (keep == nil || keep(n)) && !yield(n) {
			break
		}
	}
	s.lists = append(s.lists, ids)
}

// Each gives a query's entities in the handler's zone by id, or without one those of zone after zone.
func (tx *Tx) Each(q *Query, yield func(*Node) bool) {
	s := tx.sim
	tx.Txn()
	if q.rules != s.rules {
		panic("worldd: the query is of another game")
	}
	ids := s.list()
	if tx.zone != nil {
		ids = append(ids, tx.zone.answer(q)...)
	} else {
		for _, zones := range [...][]*Zone{s.open, s.instances} {
			for _, z := range zones {
				if !z.Spec.Retired {
					ids = append(ids, z.answer(q)...)
				}
			}
		}
	}
	s.each(ids, q.matches, yield)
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
	s.found = tx.place().grid.AppendNear(s.found[:0], around.Centre, around.Radius)
	ids := s.list()
	for _, n := range s.found {
		ids = append(ids, n.ID)
	}
	clear(s.found)
	s.each(ids, nil, yield)
}

// Children gives an entity's children.
func (tx *Tx) Children(id int64, yield func(*Node) bool) {
	s := tx.sim
	s.each(tx.Txn().Children(s.list(), id), nil, yield)
}

// Members gives a group's entities.
func (tx *Tx) Members(group string, yield func(*Node) bool) {
	s := tx.sim
	s.each(tx.Txn().Members(s.list(), group), nil, yield)
}
