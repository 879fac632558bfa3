package replica

import (
	"cmp"
	"slices"
)

// roster is the entities in order of id, since a game lists them far more often than one comes or goes.
type roster []listed

// listed has the id beside the pointer, so that a search touches no entity.
type listed struct {
	id int64
	*Entity
}

func (r roster) search(id int64) (at int, found bool) {
	return slices.BinarySearchFunc(r, id, func(e listed, id int64) int { return cmp.Compare(e.id, id) })
}

func (r roster) get(id int64) *Entity {
	if at, found := r.search(id); found {
		return r[at].Entity
	}
	return nil
}

func (r *roster) add(e *Entity) {
	at, _ := r.search(e.ID)
	*r = slices.Insert(*r, at, listed{e.ID, e})
}

func (r *roster) remove(id int64) {
	if at, found := r.search(id); found {
		*r = slices.Delete(*r, at, at+1)
	}
}
