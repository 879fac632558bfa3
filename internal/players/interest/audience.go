package interest

import (
	"slices"

	"github.com/worlddb/worldd/world"
)

// setGroups records which groups an entity is in, and notes the change for all members of those it joins or leaves.
func (s *Scene) setGroups(i entityIndex, groups []string) {
	e := s.entities[i]
	if slices.Equal(e.groups, groups) {
		return
	}
	for _, group := range slices.Concat(e.groups, groups) {
		wasMember := slices.Contains(e.groups, group)
		isMember := slices.Contains(groups, group)
		if wasMember == isMember {
			continue
		}
		members := s.groups[group]
		for _, member := range members {
			s.noteChange(member, groupsChanged)
		}
		members = slices.DeleteFunc(members, func(member entityIndex) bool { return member == i })
		if isMember {
			members = append(members, i)
		}
		s.groups[group] = members
		if len(members) == 0 {
			delete(s.groups, group)
		}
	}
	e.groups = groups
	s.noteChange(i, groupsChanged)
}

// setZone records which zone an entity is in. The empty name is for one that has despawned.
func (s *Scene) setZone(e *entity, zone string) {
	delete(s.playersByZone[e.zone], e.id)
	if len(s.playersByZone[e.zone]) == 0 {
		delete(s.playersByZone, e.zone)
	}
	e.zone = zone
	if e.isPlayer && zone != "" {
		if s.playersByZone[zone] == nil {
			s.playersByZone[zone] = map[int64]bool{}
		}
		s.playersByZone[zone][e.id] = true
	}
}

// EachRecipient calls fn with the entity id of each player within a notice's zone or radius.
func (s *Scene) EachRecipient(scope world.Scope, fn func(id int64)) {
	if scope.Reach == world.ToZone {
		for id := range s.playersByZone[scope.Target] {
			fn(id)
		}
		return
	}

	where := s.places[scope.Target]
	if _, isInstance := world.Template(scope.Target); !isInstance {
		where = s.places[""]
	}
	if where == nil {
		return
	}
	s.found = where.grid.AppendNear(s.found[:0], scope.Around.Centre, scope.Around.Radius)
	for _, i := range s.found {
		if e := s.entities[i]; e.isPlayer {
			fn(e.id)
		}
	}
}
