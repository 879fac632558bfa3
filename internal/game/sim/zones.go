package sim

import (
	"slices"

	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

const (
	// seamWidth is the width of the band along a border in which an entity stays with the zone that owns it.
	seamWidth = 16 * space.Metre
	// seamMargin is how far the seam extends to either side of the border.
	seamMargin = seamWidth / 2
	// A zone wakes when a player comes within wakeDistance, and sleeps when no player is within sleepDistance.
	wakeDistance  = 64 * space.Metre
	sleepDistance = 96 * space.Metre
)

// FindZone returns the named zone or instance. It returns nil for an unknown name or a retired open-world zone.
func (inv *Invocation) FindZone(name string) *Zone {
	z := inv.sim.zones[name]
	if inv.sim.reader != nil {
		z = inv.sim.readZone(name)
	}
	if z != nil && (!z.Spec.Retired || z.Spec.Instance) {
		return z
	}
	return nil
}

// NamedZone is like FindZone, but aborts the handler instead of returning nil.
func (inv *Invocation) NamedZone(name string) *Zone {
	z := inv.FindZone(name)
	if z == nil {
		inv.Refuse("unknown_zone", "there is no zone %.140s", name)
	}
	return z
}

// ZoneAt returns the zone that contains a point, in the same place as from. A nil from means the open world. It aborts
// the handler if no zone contains the point.
func (inv *Invocation) ZoneAt(from *Zone, at space.Vec) *Zone {
	inv.requireScene()
	z := inv.sim.zoneAt(from, at)
	if z == nil || !at.Bounded(world.MaxZoneCoordinate) {
		inv.Refuse("out_of_bounds", "no zone has the point %d, %d, %d mm", at.X, at.Y, at.Z)
	}
	return z
}

// zoneAt is like Invocation.ZoneAt, but returns nil if no zone contains the point.
func (s *Sim) zoneAt(from *Zone, at space.Vec) *Zone {
	if from == nil || !from.Spec.Instance {
		return zoneContaining(s.openZones, at)
	}
	if from.Spec.Reaches(at, 0) {
		return from
	}
	return nil
}

// zoneContaining returns the one of zones that contains a point and is not retired, or nil.
func zoneContaining(zones []*Zone, at space.Vec) *Zone {
	for _, z := range zones {
		if z.Spec.Reaches(at, 0) && !z.Spec.Retired {
			return z
		}
	}
	return nil
}

// neighbours returns the other zones that a player in z can be near enough to keep awake. An instance has none.
func (s *Sim) neighbours(z *Zone) []*Zone {
	if z.neighbours != nil {
		return z.neighbours
	}
	z.neighbours = []*Zone{}
	if z.Spec.Instance {
		return z.neighbours
	}
	for _, other := range s.openZones {
		if other != z && !other.Spec.Retired && areWithin(z.Spec, other.Spec, sleepDistance+seamMargin) {
			z.neighbours = append(z.neighbours, other)
		}
	}
	return z.neighbours
}

// areWithin reports whether two zones are less than a distance apart along both axes.
func areWithin(a, b *world.ZoneSpec, distance space.Length) bool {
	alongX := a.Min.X-distance < b.Max.X && b.Min.X < a.Max.X+distance
	alongZ := a.Min.Z-distance < b.Max.Z && b.Min.Z < a.Max.Z+distance
	return alongX && alongZ
}

// runOpenHooks lets the game populate each zone of the open world. A zone's open hooks succeed only once in its life.
func (s *Sim) runOpenHooks() {
	for _, z := range s.openZones {
		hook := Hook{Moment: OnOpen, Zone: z.Name}
		opened := z.Flags&world.ZoneOpened != 0
		if opened || z.Spec.Retired || len(s.hooks[hook]) == 0 {
			continue
		}
		err := s.transact("open "+z.Name, serverActor, func(t *world.Txn) error {
			if err := t.SetZoneFlag(z.Name, world.ZoneOpened, true); err != nil {
				return err
			}
			return s.runHooks(t, hook, scope{trusted: true, zone: z})
		})
		s.ReportError("open hook of "+z.Name, err)
	}
}

// updateZones is the first phase of a tick. It closes abandoned instances, wakes zones or puts them to sleep, and lists
// the awake zones in s.awakeZones. Bodies are paused while their zone sleeps.
func (s *Sim) updateZones() {
	s.closeAbandonedInstances()
	s.decideAwakeZones()

	s.awakeZones = s.awakeZones[:0]
	for _, zones := range [...][]*Zone{s.openZones, s.instances} {
		for _, z := range zones {
			if z.shouldBeAwake != z.isAwake() {
				s.commitAwakeFlag(z)
			}
			if z.isAwake() {
				s.awakeZones = append(s.awakeZones, z)
				s.resumeBodies(z)
			}
		}
	}

	for _, e := range s.movers {
		if !e.Zone.isAwake() {
			s.setPaused(e, true)
		}
	}
	s.commitEdits()
}

// decideAwakeZones sets shouldBeAwake on exactly the zones that have a player in or near them.
func (s *Sim) decideAwakeZones() {
	for _, zones := range [...][]*Zone{s.openZones, s.instances} {
		for _, z := range zones {
			z.shouldBeAwake = z.Players > 0
		}
	}

	for _, z := range s.openZones {
		if z.Players == 0 {
			continue
		}
		for _, other := range s.neighbours(z) {
			if other.shouldBeAwake {
				continue
			}
			distance := wakeDistance
			if other.isAwake() {
				distance = sleepDistance
			}
			other.shouldBeAwake = slices.ContainsFunc(z.entities, func(e *Entity) bool {
				return e.isPlayer() && other.Spec.Reaches(e.Position, distance)
			})
		}
	}
}

func (s *Sim) commitAwakeFlag(z *Zone) {
	err := s.transact(reasonTick, serverActor, func(t *world.Txn) error {
		return t.SetZoneFlag(z.Name, world.ZoneAwake, z.shouldBeAwake)
	})
	s.ReportError("waking of "+z.Spec.Name, err)
}

// resumeBodies lets the bodies that were paused while a zone slept continue from where they stopped.
func (s *Sim) resumeBodies(z *Zone) {
	if !z.hasPausedBodies {
		return
	}
	z.hasPausedBodies = false
	for _, e := range z.entities {
		if e.Body.Paused {
			s.setPaused(e, false)
		}
	}
}

// setPaused queues an edit that pauses or resumes an entity's body at its current position.
func (s *Sim) setPaused(e *Entity, paused bool) {
	body := s.currentBody(e)
	body.Paused = paused
	s.edits = append(s.edits, bodyEdit{id: e.ID, body: body})
}
