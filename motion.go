package worldd

import (
	"iter"
	"math"
	"time"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/geo/steering"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

// Position returns where an entity is, as of the last tick.
func (tx *Tx) Position(e Entity) space.Vec {
	tx.core().RequireClock()
	return tx.node(e).Position
}

// Velocity returns an entity's velocity, in millimetres a second. A child has no velocity of its own.
func (tx *Tx) Velocity(e Entity) space.Vec {
	tx.core().RequireClock()
	return tx.core().CurrentBody(tx.node(e)).Motion.Velocity
}

// Facing returns the direction in which an entity looks, as a vector about a metre long. A new entity faces +Z.
func (tx *Tx) Facing(e Entity) space.Vec { return tx.node(e).Body.Facing }

// Face turns an entity to look in a direction. A zero direction changes nothing.
func (tx *Tx) Face(e Entity, direction space.Vec) {
	node := tx.node(e)
	if direction == (space.Vec{}) {
		return
	}
	body := node.Body
	body.Facing = direction.WithLength(space.Metre)
	tx.core().SetBody(node, body)
}

// SetSpeed sets how fast steering and walking move an entity, per second. A new entity has a speed of 6 m.
//
// Steering changes the entity's velocity by at most acceleration each second. With an acceleration of 0, which a new
// entity has, the change is immediate. A walk that is under way keeps its speed.
//
// SetSpeed refuses a value under 0 or over 500 m as "invalid_op".
func (tx *Tx) SetSpeed(e Entity, speed, acceleration space.Length) {
	if min(speed, acceleration) < 0 || max(speed, acceleration) > space.MaxSpeed/2 {
		tx.core().Refuse("invalid_op", "a speed and an acceleration are 0 to %d m", space.MaxSpeed/2/space.Metre)
	}
	node := tx.node(e)
	body := node.Body
	body.Speed = speed
	body.Acceleration = acceleration
	tx.core().SetBody(node, body)
}

// Steer moves an entity as a player's input does. From the next tick, the entity follows the ground in the given
// direction, and slides along walls. A direction of a metre or more means full speed, and zero stops the entity.
//
// Like [Tx.WalkTo] and [Tx.Launch], it refuses a child as "invalid_op".
func (tx *Tx) Steer(e Entity, direction space.Vec) {
	node := tx.core().RootEntity(int64(e))
	body := node.Body
	body.Steer = steering.Direction(direction)
	if body.Gait != world.Flying || tx.core().CurrentBody(node).Motion.ForMillis == 0 {
		body.Gait = world.Steered
	}
	if body.Gait == world.Steered && node.Body.Gait != world.Steered {
		body.Motion = tx.core().CurrentBody(node).Motion
		body.Motion.ForMillis = 0 // makes the next tick plan the motion, even if the entity is to stop
	}
	tx.core().SetBody(node, body)
}

// WalkTo sends an entity along the ground in a straight line, at its speed. The entity stops at the target, or at
// whatever is in the way. WalkTo does nothing while the entity is in flight after a [Tx.Launch].
func (tx *Tx) WalkTo(e Entity, target space.Vec) {
	node := tx.core().RootEntity(int64(e))
	if !target.Bounded(world.MaxZoneCoordinate) {
		tx.core().ZoneAt(node.Zone, target) // refuses the target as "out_of_bounds"
	}
	body := tx.core().CurrentBody(node)
	if body.Gait == world.Flying && body.Motion.ForMillis > 0 {
		return
	}

	// A walk of no length gives the point on the ground below the entity.
	from, _ := node.Zone.Terrain().Walk(node.Position, node.Position)
	body.Gait = world.Walking
	body.Steer = space.Vec{}
	body.Motion = space.Motion{Position: from, StartMillis: body.Motion.StartMillis}

	way := target.Sub(node.Position).Flat()
	if speed := int64(body.Speed); speed > 0 && way != (space.Vec{}) {
		millis := (int64(way.Length())*1000 + speed - 1) / speed
		body.Motion.Velocity = way.Scale(1000, millis)
		body.Motion.ForMillis = int32(min(millis, math.MaxInt32))
		body.Facing = way.WithLength(space.Metre)
	}
	tx.core().SetBody(node, body)
}

// Launch sends an entity through the air, as for an arrow, a jump or a knock-back. The velocity is per second, and the
// acceleration, such as gravity, per second squared.
//
// The flight ends after the duration, or sooner if the entity hits the terrain or the world's edge. Steering waits
// until then. Launch refuses a duration under a millisecond or over a minute as "invalid_op".
func (tx *Tx) Launch(e Entity, velocity, acceleration space.Vec, duration time.Duration) {
	node := tx.core().RootEntity(int64(e))
	millis := duration.Milliseconds()
	if millis < 1 || millis > space.MaxRampMillis {
		tx.core().Refuse("invalid_op", "a flight takes from a millisecond to a minute")
	}
	body := tx.core().CurrentBody(node)
	body.Gait = world.Flying
	body.Motion = space.Motion{
		Position:    node.Position,
		Velocity:    velocity,
		ForMillis:   int32(millis),
		StartMillis: body.Motion.StartMillis,
	}
	if acceleration != (space.Vec{}) {
		body.Motion.Acceleration = acceleration
		body.Motion.RampMillis = int32(millis)
	}
	tx.core().SetBody(node, body)
}

// Teleport puts an entity at a point, at rest. An entity in the open world stays in the open world, and one in an
// instance stays in that instance: [Tx.Enter] moves between them. Teleport refuses a point that lies in no zone as
// "out_of_bounds".
//
// A player is never put in a wall. It lands beside the wall, or else at the zone's spawn point.
func (tx *Tx) Teleport(e Entity, to space.Vec) {
	node := tx.node(e)
	tx.core().Teleport(node, tx.core().ZoneAt(node.Zone, to), to)
}

// InRange reports whether two entities are within a distance of each other. They must both be in the open world, or
// both in the same instance. It reports false if either entity does not exist.
func (tx *Tx) InRange(a, b Entity, distance space.Length) bool {
	tx.core().RequireClock()
	first := tx.core().FindEntity(int64(a))
	second := tx.core().FindEntity(int64(b))
	if first == nil || second == nil {
		return false
	}
	return sim.SamePlace(first, second) && first.Position.Near(second.Position, distance)
}

// Near iterates over the entities within a distance of a point, in no particular order. If the handler runs in an
// instance, Near searches that instance. Otherwise it searches the open world, across the borders of its zones.
func (tx *Tx) Near(centre space.Vec, distance space.Length) iter.Seq[Entity] {
	return func(yield func(Entity) bool) {
		around := space.Sphere{Centre: centre, Radius: distance}
		tx.core().Near(around, func(node *sim.Entity) bool { return yield(Entity(node.ID)) })
	}
}

// Within is like [Tx.Near], for the entities inside a shape: a [space.Sphere], a [space.Cone] or a [space.Box].
func (tx *Tx) Within(shape space.Shape) iter.Seq[Entity] {
	return func(yield func(Entity) bool) {
		tx.core().Near(shape.Around(), func(node *sim.Entity) bool {
			return !shape.Contains(node.Position) || yield(Entity(node.ID))
		})
	}
}
