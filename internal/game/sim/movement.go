package sim

import (
	"slices"

	"github.com/worlddb/worldd/internal/geo/steering"
	"github.com/worlddb/worldd/internal/geo/terrain"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

// takeInputs plans the players whose input is for the coming tick.
func (s *Sim) takeInputs() {
	tick, _ := s.world.Clock()
	s.steering = slices.DeleteFunc(s.steering, func(n *Node) bool {
		if len(n.inputs) > 0 && n.inputs[0].Tick <= tick+1 {
			b := n.Body
			in := n.inputs[0]
			n.inputs = slices.Delete(n.inputs, 0, 1)
			b.Input = max(b.Input, in.Number)
			b.Steer = steering.Direction(in.Steer)
			if b.Gait != world.Flying {
				b.Gait = world.Steered
			}
			if in.Facing != (space.Vec{}) {
				b.Facing = in.Facing.WithLength(space.Metre)
			}
			s.plan(n, b)
			n.planned = tick + 1
		}
		n.steering = len(n.inputs) > 0
		return !n.steering
	})
}

func (s *Sim) planMovers() {
	tick, clock := s.world.Clock()
	for _, n := range slices.Backward(s.movers) {
		if !n.restless(clock) {
			s.setMoving(n, false)
		} else if n.planned != tick+1 {
			s.plan(n, n.Body)
		}
	}
	s.commitEdits()
}

// plan fits a body's motion to the coming tick. One that goes on as it was writes nothing.
func (s *Sim) plan(n *Node, b world.Body) {
	now := s.clock()
	next := s.nextClock()
	if b.Gait == world.Flying && b.Motion.Ended(now) && (n.Account != "" || b.Steer != space.Vec{}) {
		b.Gait = world.Steered
	}
	if b.Gait == world.Steered {
		s.steer(n, &b, now, next)
	}
	if stop, hit := s.reach(n, b.Motion.At(now), b.Motion.At(next), b.Gait == world.Flying); hit != terrain.Clear {
		b.Motion = space.Motion{Position: stop, StartMillis: now}
	}
	if b != n.Body {
		s.edits = append(s.edits, edit{n.ID, s.heir(n, b.Motion.At(now)), b})
	}
}

// steer makes the motion head for the velocity that is wanted, less any part that goes into a wall.
func (s *Sim) steer(n *Node, b *world.Body, now, next int64) {
	from := n.Position
	want := b.Steer.Scale(int64(b.Speed), int64(space.Metre))
	var blockedX, blockedZ bool
	for range 2 {
		stop, hit := s.reach(n, from, from.Add(want.Scale(next-now, 1000)), false)
		if hit == terrain.Clear {
			break
		}
		// Closing the gap to the wall takes the place of this tick's step along that axis.
		touch := from
		if hit == terrain.HitX {
			touch.X = stop.X
			want.X = 0
			blockedX = true
		} else {
			touch.Z = stop.Z
			want.Z = 0
			blockedZ = true
		}
		if at, hit := s.reach(n, from, touch, false); hit == terrain.Clear {
			from = at
		}
	}
	settled := want == b.Motion.Cruise() && b.Motion.ForMillis == 0
	if settled && from == n.Position {
		return
	}
	velocity := b.Motion.From(now).Velocity.Flat()
	if blockedX {
		velocity.X = 0
	}
	if blockedZ {
		velocity.Z = 0
	}
	// One that still slides faster than it wants to would gain speed by closing the gap now.
	if b.Acceleration > 0 && velocity.Dot(velocity) > want.Dot(want) {
		from = n.Position
		if settled {
			return
		}
	}
	b.Motion = steering.Toward(from, velocity, want, b.Acceleration, now)
}

// reach returns how far an entity gets, past neither the terrain nor the zones that it may enter.
func (s *Sim) reach(n *Node, from, to space.Vec, flying bool) (space.Vec, terrain.Hit) {
	sweep := func(to space.Vec) (space.Vec, terrain.Hit) {
		if flying {
			return n.Zone.place.terrain.Fly(from, to)
		}
		return n.Zone.place.terrain.Walk(from, to)
	}
	stop, hit := sweep(to)
	if own := n.Zone.Spec; own.Reaches(from, 0) && own.Reaches(stop, 0) {
		return stop, hit
	}
	here := s.zoneFor(n, from)
	last := from
	way := stop.Sub(from)
	if here == nil {
		return from, terrain.HitX // a new manifest has left it outside
	}
	// In strides, or a fast one would leap a gap or a zone that is closed to it.
	for i, strides := int64(1), int64(way.Flat().Length()/borderStride)+1; i <= strides; i++ {
		at := from.Add(way.Scale(i, strides))
		if z := s.zoneFor(n, at); z != nil {
			here = z
			last = at
			continue
		}
		border := terrain.HitZ
		spec := here.Spec
		if s.zoneFor(n, space.Vec{X: at.X, Z: last.Z}) == nil {
			border = terrain.HitX
		}
		at.X = min(max(at.X, spec.Min.X), spec.Max.X-1)
		at.Z = min(max(at.Z, spec.Min.Z), spec.Max.Z-1)
		stop, _ = sweep(at)
		return stop, border
	}
	return stop, hit
}

const borderStride = 25 * space.Centimetre

// zoneFor returns the zone that has a point near an entity, if the entity may be there, or is there already.
func (s *Sim) zoneFor(n *Node, at space.Vec) *Zone {
	if n.Zone.Spec.Reaches(at, 0) {
		return n.Zone
	}
	if z := zoneAmong(s.neighbours(n.Zone), at); z != nil && (z.Spec.Reaches(n.Position, 0) || s.admits(z, n) == nil) {
		return z
	}
	return nil
}

// heir returns the zone that takes an entity over at a point past the seam, or nil.
func (s *Sim) heir(n *Node, at space.Vec) *Zone {
	if n.Zone.Spec.Reaches(at, seamReach) {
		return nil
	}
	return s.zoneFor(n, at)
}

// settleMovers keeps walkers on the ground, and hands over those who have crossed a seam.
func (s *Sim) settleMovers() {
	for _, n := range s.movers {
		to := s.heir(n, n.Position)
		ground := n.Zone.place.terrain.Height(n.Position)
		if n.Body.Gait == world.Flying || ground == space.Wall {
			ground = n.Position.Y
		}
		if to == nil && ground == n.Position.Y {
			continue
		}
		b := n.Body
		b.Motion.Position.Y += ground - n.Position.Y // and no more, so that no millimetre of the way is lost
		s.edits = append(s.edits, edit{n.ID, to, b})
	}
	s.commitEdits()
}
