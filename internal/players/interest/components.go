package interest

import (
	"bytes"
	"slices"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/players/publish"
	"github.com/worlddb/worldd/world"
)

// component is a value that some player may be sent, or the tombstone of one that has been removed.
type component struct {
	index    int // in the schema
	audience publish.Audience
	removed  bool
	revision uint64 // of the world's row
	stamp    uint32 // rises with each change to any of the entity's components
	data     []byte
}

// withdrawnComponent is a component that clients may still have under an earlier schema.
type withdrawnComponent struct {
	name     string
	audience publish.Audience
}

// readComponents copies those of an entity's components that have changed, and that some player may be sent.
func (s *Scene) readComponents(w *world.World, i entityIndex) {
	e := s.entities[i]
	var present [sim.MaxComponents]bool
	w.EachComponent(e.id, func(name string, row world.Component) {
		t := s.publisher.Type(w, row.Type)
		if t.Audience == publish.ForNobody {
			return
		}
		old := e.findComponent(t.Index)
		isSameRow := old >= 0 && e.components[old].revision == row.Revision
		if isSameRow && !e.isOutdated {
			present[t.Index] = true
			return
		}
		data, ok := t.Value(row.Data)
		if !ok {
			return
		}
		present[t.Index] = true
		if isSameRow && e.components[old].audience == t.Audience && bytes.Equal(e.components[old].data, data) {
			return
		}
		s.setComponent(i, component{index: t.Index, audience: t.Audience, revision: row.Revision, data: slices.Clone(data)})
		// A client replaces a component by its name, so the new value is enough if it reaches all who had the old one.
		e.withdrawn = slices.DeleteFunc(e.withdrawn, func(c withdrawnComponent) bool {
			return c.name == name && c.audience <= t.Audience
		})
	})

	// This goes backward, because setComponent moves a component to the end.
	for at := len(e.components) - 1; at >= 0; at-- {
		if c := e.components[at]; !present[c.index] && !c.removed {
			s.setComponent(i, component{index: c.index, audience: c.audience, removed: true})
		}
	}
	if len(e.withdrawn) > 0 {
		s.noteChange(i, mustReenter)
	}
	e.withdrawn = nil
	e.isOutdated = false
}

// reindex gives an entity's components their indexes in a new schema, and withdraws those that have none.
func (e *entity) reindex(change *publish.Change) {
	kept := e.components[:0]
	for _, c := range e.components {
		if index := change.Indexes[c.index]; index >= 0 {
			c.index = index
			kept = append(kept, c)
		} else {
			e.withdrawn = append(e.withdrawn, withdrawnComponent{name: change.Names[c.index], audience: c.audience})
		}
	}
	clear(e.components[len(kept):])
	e.components = kept
}

// setComponent replaces one of an entity's components, and gives it the entity's next stamp.
func (s *Scene) setComponent(i entityIndex, c component) {
	e := s.entities[i]
	if old := e.findComponent(c.index); old >= 0 {
		if e.components[old].audience != c.audience {
			s.noteChange(i, mustReenter)
		}
		e.components = slices.Delete(e.components, old, old+1)
	}
	e.stamp++
	c.stamp = e.stamp
	e.components = append(e.components, c)
	s.noteChange(i, componentsChanged)
}

// findComponent returns the position in e.components of the component that has an index in the schema, or -1.
func (e *entity) findComponent(index int) int {
	return slices.IndexFunc(e.components, func(c component) bool { return c.index == index })
}

// nextComponent returns the position in e.components of the first component that has changed since a stamp, and that an
// audience may be sent. It returns -1 if there is none.
func (e *entity) nextComponent(since uint32, audience publish.Audience) int {
	first := -1
	for i := len(e.components) - 1; i >= 0 && isLater(e.components[i].stamp, since); i-- {
		if e.components[i].audience >= audience {
			first = i
		}
	}
	return first
}

// componentFrom returns the component with the lowest index in the schema, from a given one on, that the entity has and
// an audience may be sent. It returns nil if there is none.
func (e *entity) componentFrom(index int, audience publish.Audience) (lowest *component) {
	for i := range e.components {
		c := &e.components[i]
		if c.index >= index && !c.removed && c.audience >= audience && (lowest == nil || c.index < lowest.index) {
			lowest = c
		}
	}
	return lowest
}

// isLater compares two stamps, which wrap around.
func isLater(stamp, than uint32) bool { return int32(stamp-than) > 0 }
