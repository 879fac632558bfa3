package replica

import (
	"bytes"
	"slices"

	"github.com/worlddb/worldd/internal/encoding/codec"
)

// ChangeKind says what a Change reports.
type ChangeKind int

// The kinds of Change.
const (
	Entered ChangeKind = iota
	Left
	ComponentSet
	ComponentRemoved
)

// Change is one difference between what a game has been told of the entities and what its client sees.
type Change struct {
	Kind   ChangeKind
	Entity *Entity
	// Components are the entity's own. For Left, they are those that were last reported.
	Components []Component
	// Component is the new value for ComponentSet, and the last reported one for ComponentRemoved.
	Component Component
}

// Reported is what a game has been told of the entities. Changes come from comparing it with the world, and not from a
// queue of messages. So it is never larger than one view, however seldom the game asks, and an entity that a new
// connection sends again is no change. The zero value has reported nothing.
type Reported struct {
	entities []reportedEntity // in order of id
	spare    []reportedEntity // the memory for the next list
	revision int64            // the world's EntitiesRevision at the last update
}

type reportedEntity struct {
	entity     *Entity
	components []Component
}

// Update reports each difference from the world, beginning with the entities that have left. Afterwards r
// matches the world.
func (r *Reported) Update(w *World, report func(Change)) {
	if r.revision == w.EntitiesRevision {
		return
	}
	r.revision = w.EntitiesRevision

	staying := r.entities[:0]
	for _, old := range r.entities {
		if w.Entity(old.entity.ID) == nil {
			report(Change{Kind: Left, Entity: old.entity, Components: old.components})
		} else {
			staying = append(staying, old)
		}
	}

	next := r.spare[:0]
	for e := range w.Entities {
		if len(staying) > 0 && staying[0].entity.ID == e.ID {
			reportComponents(e, staying[0].components, report)
			staying = staying[1:]
		} else {
			report(Change{Kind: Entered, Entity: e, Components: e.Components})
		}
		next = append(next, reportedEntity{entity: e, components: e.Components})
	}
	clear(r.entities)
	r.spare = r.entities
	r.entities = next
}

// Clear reports that every entity has left.
func (r *Reported) Clear(report func(Change)) {
	for _, old := range r.entities {
		report(Change{Kind: Left, Entity: old.entity, Components: old.components})
	}
	*r = Reported{}
}

// reportComponents reports how an entity's components differ from the old ones.
func reportComponents(e *Entity, old []Component, report func(Change)) {
	// A list of components never changes, so the same memory has the same values.
	if len(old) > 0 && len(old) == len(e.Components) && &old[0] == &e.Components[0] {
		return
	}
	for _, c := range old {
		if !slices.ContainsFunc(e.Components, c.hasSameName) {
			report(Change{Kind: ComponentRemoved, Entity: e, Components: e.Components, Component: c})
		}
	}
	for _, c := range e.Components {
		if i := slices.IndexFunc(old, c.hasSameName); i < 0 || !c.hasSameValue(old[i]) {
			report(Change{Kind: ComponentSet, Entity: e, Components: e.Components, Component: c})
		}
	}
}

func (c Component) hasSameName(other Component) bool { return c.Kind.Name == other.Kind.Name }

// hasSameValue also compares across schemas, in which the same bytes can mean different values.
func (c Component) hasSameValue(other Component) bool {
	if c.Kind == other.Kind {
		return bytes.Equal(c.Data, other.Data)
	}
	return bytes.Equal(c.json(), other.json())
}

func (c Component) json() []byte {
	r := codec.NewReader(c.Data)
	return c.Kind.Shape.AppendJSON(nil, &r)
}
