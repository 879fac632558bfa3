package interest

import (
	"slices"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/players/publish"
	"github.com/worlddb/worldd/world"
)

// component is a value that some player may be sent, or the mark of one that is removed.
type component struct {
	index    int
	audience publish.Audience
	removed  bool
	revision uint64
	stamp    uint32 // rises with each change to the entity's components
	data     []byte
}

func (s *Scene) readComponents(w *world.World, i index) {
	e := s.entities[i]
	find := func(index int) int {
		return slices.IndexFunc(e.components, func(c component) bool { return c.index == index })
	}
	set := func(c component) {
		if old := find(c.index); old >= 0 {
			if e.components[old].audience != c.audience {
				s.note(i, remade)
			}
			e.components = slices.Delete(e.components, old, old+1)
		}
		e.stamp++
		c.stamp = e.stamp
		e.components = append(e.components, c)
		s.note(i, dressed)
	}
	var present [sim.MaxComponents]bool
	w.EachComponent(e.id, func(_ string, row world.Component) {
		t := s.publisher.Type(w, row.Type)
		if t.Audience == publish.ForNobody {
			return
		}
		if old := find(t.Index); old >= 0 && e.components[old].revision == row.Revision {
			present[t.Index] = true
		} else if data, ok := t.Value(row.Data); ok {
			present[t.Index] = true
			set(component{index: t.Index, audience: t.Audience, revision: row.Revision, data: slices.Clone(data)})
		}
	})
	for at := len(e.components) - 1; at >= 0; at-- {
		if c := e.components[at]; !present[c.index] && !c.removed {
			set(component{index: c.index, audience: c.audience, removed: true})
		}
	}
}

func (s *Scene) setGroups(i index, groups []string) {
	e := s.entities[i]
	if slices.Equal(e.groups, groups) {
		return
	}
	for _, group := range slices.Concat(e.groups, groups) {
		was := slices.Contains(e.groups, group)
		is := slices.Contains(groups, group)
		if was == is {
			continue
		}
		members := slices.DeleteFunc(s.groups[group], func(member index) bool {
			s.note(member, regrouped)
			return member == i
		})
		if is {
			members = append(members, i)
		}
		s.groups[group] = members
		if len(members) == 0 {
			delete(s.groups, group)
		}
	}
	e.groups = groups
	s.note(i, regrouped)
}

func (s *Scene) setZone(e *entity, zone string) {
	delete(s.players[e.zone], e.id)
	if len(s.players[e.zone]) == 0 {
		delete(s.players, e.zone)
	}
	e.zone = zone
	if e.player && zone != "" {
		if s.players[zone] == nil {
			s.players[zone] = map[int64]bool{}
		}
		s.players[zone][e.id] = true
	}
}

// Hearers gives the ids of the players within a notice's zone or radius.
func (s *Scene) Hearers(scope world.Scope, fn func(id int64)) {
	if scope.Reach == world.ToZone {
		for id := range s.players[scope.Target] {
			fn(id)
		}
		return
	}
	p := s.places[scope.Target]
	if _, instance := world.Template(scope.Target); !instance {
		p = s.places[""]
	}
	if p != nil {
		s.found = p.grid.AppendNear(s.found[:0], scope.Around.Centre, scope.Around.Radius)
		for _, i := range s.found {
			if e := s.entities[i]; e.player {
				fn(e.id)
			}
		}
	}
}
