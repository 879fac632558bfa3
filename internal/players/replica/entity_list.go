package replica

import (
	"cmp"
	"slices"
)

// entityList holds the entities in order of id, because a game lists them far more often than one comes
// or goes.
type entityList []listEntry

// listEntry has the id beside the pointer, so that a search touches no entity.
type listEntry struct {
	id int64
	*Entity
}

func (l entityList) search(id int64) (at int, found bool) {
	return slices.BinarySearchFunc(l, id, func(e listEntry, id int64) int { return cmp.Compare(e.id, id) })
}

func (l entityList) get(id int64) *Entity {
	if at, found := l.search(id); found {
		return l[at].Entity
	}
	return nil
}

func (l *entityList) add(e *Entity) {
	at, _ := l.search(e.ID)
	*l = slices.Insert(*l, at, listEntry{id: e.ID, Entity: e})
}

func (l *entityList) remove(id int64) {
	if at, found := l.search(id); found {
		*l = slices.Delete(*l, at, at+1)
	}
}
