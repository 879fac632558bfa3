package sim

import (
	"slices"

	"github.com/worlddb/worldd/internal/geo/steering"
	"github.com/worlddb/worldd/internal/geo/terrain"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

// borderStep is the spacing of the points at which a path that leaves its zone is tested.
const borderStep = 25 * space.Centimetre

// planMovers plans the coming tick for the movers that applyInputs has not planned, drops the movers that have come to
// rest, and commits all the resulting edits.
func (s *Sim) planMovers() {
	tick, clock := s.world.Clock()
	// The loop runs backward, because removing a mover puts the last mover in its slot.
	for _, e := range slices.Backward(s.movers) {
		if !e.wantsToMove(clock) {
			s.setMoving(e, false)
		} else if e.plannedTick != tick+1 {
			s.planMotion(e, e.Body)
		}
	}
	s.commitEdits()
}

// planMotion adjusts a body's motion so that it hits nothing in the coming tick, and queues the result as an edit. A
// body that carries on as it was writes nothing.
func (s *Sim) planMotion(e *Entity, body world.Body) {
	now := s.clock()
	next := s.nextClock()
	flightEnded := body.Gait == world.Flying && body.Motion.Ended(now)
	if flightEnded && (e.isPlayer() || body.Steer != (space.Vec{})) {
		body.Gait = world.Steered
	}
	if body.Gait == world.Steered {
		s.steer(e, &body, now, next)
	}

	stop, hit := s.sweep(e, body.Motion.At(now), body.Motion.At(next), body.Gait == world.Flying)
	if hit != terrain.Clear {
		body.Motion = space.Motion{Position: stop, StartMillis: now}
	}
	if body != e.Body {
		s.edits = append(s.edits, bodyEdit{id: e.ID, handoff: s.handoffZone(e, body.Motion.At(now)), body: body})
	}
}

// steer sets a body's motion to approach the velocity that its Steer asks for. Any part of that velocity which points
// into a wall is dropped, so the body slides along the wall.
func (s *Sim) steer(e *Entity, body *world.Body, now, next int64) {
	from := e.Position
	wanted := body.Steer.Scale(int64(body.Speed), int64(space.Metre))
	var blockedX, blockedZ bool
	for range 2 { // a wall can block each of the two axes
		step := wanted.Scale(next-now, millisPerSecond)
		stop, hit := s.sweep(e, from, from.Add(step), false)
		if hit == terrain.Clear {
			break
		}

		// Along the blocked axis, closing the gap to the wall replaces this tick's step.
		atWall := from
		if hit == terrain.HitX {
			atWall.X = stop.X
			wanted.X = 0
			blockedX = true
		} else {
			atWall.Z = stop.Z
			wanted.Z = 0
			blockedZ = true
		}
		if reached, hit := s.sweep(e, from, atWall, false); hit == terrain.Clear {
			from = reached
		}
	}

	onCourse := wanted == body.Motion.Cruise() && body.Motion.ForMillis == 0
	if onCourse && from == e.Position {
		return
	}

	velocity := body.Motion.From(now).Velocity.Flat()
	if blockedX {
		velocity.X = 0
	}
	if blockedZ {
		velocity.Z = 0
	}
	// A body that is still sliding faster than it wants to would gain speed if it closed the gap now.
	if body.Acceleration > 0 && velocity.Dot(velocity) > wanted.Dot(wanted) {
		from = e.Position
		if onCourse {
			return
		}
	}
	body.Motion = steering.Toward(from, velocity, wanted, body.Acceleration, now)
}

// sweep returns how far an entity gets along a straight path, and what stops it. It is stopped by the terrain, and by
// the border of the zones that it may enter.
func (s *Sim) sweep(e *Entity, from, to space.Vec, flying bool) (space.Vec, terrain.Hit) {
	sweepTerrain := func(to space.Vec) (space.Vec, terrain.Hit) {
		if flying {
			return e.Zone.place.terrain.Fly(from, to)
		}
		return e.Zone.place.terrain.Walk(from, to)
	}
	stop, hit := sweepTerrain(to)
	if own := e.Zone.Spec; own.Reaches(from, 0) && own.Reaches(stop, 0) {
		return stop, hit
	}

	lastZone := s.enterableZoneAt(e, from)
	if lastZone == nil {
		return from, terrain.HitX // a new manifest has left the entity outside every zone
	}

	// The path is tested in steps, or a fast entity could leap over a gap or over a zone that is closed to it.
	lastPoint := from
	path := stop.Sub(from)
	steps := int64(path.Flat().Length()/borderStep) + 1
	for i := int64(1); i <= steps; i++ {
		at := from.Add(path.Scale(i, steps))
		if z := s.enterableZoneAt(e, at); z != nil {
			lastZone = z
			lastPoint = at
			continue
		}

		// The path leaves the zones here, so the entity stops just inside the last zone.
		border := terrain.HitZ
		if s.enterableZoneAt(e, space.Vec{X: at.X, Z: lastPoint.Z}) == nil {
			border = terrain.HitX
		}
		bounds := lastZone.Spec
		at.X = min(max(at.X, bounds.Min.X), bounds.Max.X-1)
		at.Z = min(max(at.Z, bounds.Min.Z), bounds.Max.Z-1)
		stop, _ = sweepTerrain(at)
		return stop, border
	}
	return stop, hit
}

// enterableZoneAt returns the zone that contains a point near an entity, if the entity may enter that zone or is
// already within it. Otherwise it returns nil.
func (s *Sim) enterableZoneAt(e *Entity, at space.Vec) *Zone {
	if e.Zone.Spec.Reaches(at, 0) {
		return e.Zone
	}
	z := zoneContaining(s.neighbours(e.Zone), at)
	if z != nil && (z.Spec.Reaches(e.Position, 0) || s.checkMayEnter(z, e) == nil) {
		return z
	}
	return nil
}

// handoffZone returns the zone that takes over an entity at a point. It returns nil unless the point is past the seam
// of the entity's own zone.
func (s *Sim) handoffZone(e *Entity, at space.Vec) *Zone {
	if e.Zone.Spec.Reaches(at, seamMargin) {
		return nil
	}
	return s.enterableZoneAt(e, at)
}

// settleMovers runs after the clock has advanced. It keeps walking entities on the ground, and hands off the entities
// that have crossed a seam.
func (s *Sim) settleMovers() {
	for _, e := range s.movers {
		handoff := s.handoffZone(e, e.Position)
		height := e.Zone.place.terrain.Height(e.Position)
		if e.Body.Gait == world.Flying || height == space.Wall {
			height = e.Position.Y
		}
		if handoff == nil && height == e.Position.Y {
			continue
		}

		// Only the height changes. Restarting the motion from here could lose a millimetre of its progress.
		body := e.Body
		body.Motion.Position.Y += height - e.Position.Y
		s.edits = append(s.edits, bodyEdit{id: e.ID, handoff: handoff, body: body})
	}
	s.commitEdits()
}
