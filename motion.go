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

// Position returns where an entity is at the last tick.
func (tx *Tx) Position(e Entity) space.Vec { return tx.node(e).Position }

// Velocity returns how an entity moves, per second. A child has none of its own.
func (tx *Tx) Velocity(e Entity) space.Vec { return tx.core().Present(tx.node(e)).Motion.Velocity }

// Facing returns where an entity looks, about a metre long. At first it is +Z.
func (tx *Tx) Facing(e Entity) space.Vec { return tx.node(e).Body.Facing }

// Face turns an entity toward a direction. A zero one changes nothing.
func (tx *Tx) Face(e Entity, direction space.Vec) {
	n := tx.node(e)
	if b := n.Body; direction != (space.Vec{}) {
		b.Facing = direction.WithLength(space.Metre)
		tx.core().SetBody(n, b)
	}
}

// SetSpeed sets the most that steering and walking move an entity in a second; at first 6 m. Steering
// changes its velocity by at most acceleration in a second, or with 0, as at first, at once. A walk that is under way keeps its speed.
func (tx *Tx) SetSpeed(e Entity, speed, acceleration space.Length) {
	if min(speed, acceleration) < 0 || max(speed, acceleration) > space.MaxSpeed/2 {
		tx.core().Refuse("invalid_op", "a speed and an acceleration are 0 to %d m", space.MaxSpeed/2/space.Metre)
	}
	n := tx.node(e)
	b := n.Body
	b.Speed = speed
	b.Acceleration = acceleration
	tx.core().SetBody(n, b)
}

// Steer does what a player's input does. From the next tick the entity follows the ground in that
// direction, and slides along walls. A metre or more is full speed, and zero stops it.
func (tx *Tx) Steer(e Entity, direction space.Vec) {
	n := tx.core().Root(int64(e))
	b := n.Body
	b.Steer = steering.Direction(direction)
	if b.Gait != world.Flying || tx.core().Present(n).Motion.ForMillis == 0 {
		b.Gait = world.Steered
	}
	if b.Gait == world.Steered && n.Body.Gait != world.Steered {
		b.Motion = tx.core().Present(n).Motion
		b.Motion.ForMillis = 0 // so that it is planned at the next tick, even if it is to stop
	}
	tx.core().SetBody(n, b)
}

// WalkTo sends an entity along the ground in a straight line, at its speed. It stops there, or at what is in the way.
// In a flight it does nothing.
func (tx *Tx) WalkTo(e Entity, target space.Vec) {
	n := tx.core().Root(int64(e))
	if !target.Bounded(world.MaxZoneCoordinate) {
		tx.core().ZoneAt(n.Zone, target)
	}
	b := tx.core().Present(n)
	way := target.Sub(n.Position).Flat()
	if b.Gait == world.Flying && b.Motion.ForMillis > 0 {
		return
	}
	from, _ := n.Zone.Terrain().Walk(n.Position, n.Position)
	b.Gait = world.Walking
	b.Steer = space.Vec{}
	b.Motion = space.Motion{Position: from, StartMillis: b.Motion.StartMillis}
	if speed := int64(b.Speed); speed > 0 && way != (space.Vec{}) {
		millis := (int64(way.Length())*1000 + speed - 1) / speed
		b.Motion.Velocity = way.Scale(1000, millis)
		b.Motion.ForMillis = int32(min(millis, math.MaxInt32))
		b.Facing = way.WithLength(space.Metre)
	}
	tx.core().SetBody(n, b)
}

// Launch sends an entity through the air for up to a minute, as an arrow, a jump or a knock-back. It stops
// sooner where it hits the terrain or the world's edge. Steering waits until then.
func (tx *Tx) Launch(e Entity, velocity, acceleration space.Vec, duration time.Duration) {
	n := tx.core().Root(int64(e))
	millis := duration.Milliseconds()
	if millis < 1 || millis > space.MaxRampMillis {
		tx.core().Refuse("invalid_op", "a flight takes from a millisecond to a minute")
	}
	b := tx.core().Present(n)
	b.Gait = world.Flying
	b.Motion = space.Motion{Position: n.Position, Velocity: velocity, ForMillis: int32(millis), StartMillis: b.Motion.StartMillis}
	if acceleration != (space.Vec{}) {
		b.Motion.Acceleration = acceleration
		b.Motion.RampMillis = int32(millis)
	}
	tx.core().SetBody(n, b)
}

// Teleport sets an entity down at rest, in the open world if it is there, and otherwise in its instance.
func (tx *Tx) Teleport(e Entity, to space.Vec) {
	n := tx.node(e)
	tx.core().Put(n, tx.core().ZoneAt(n.Zone, to), to)
}

// InRange reports whether two entities are in the world, in one space, and within a distance of each other.
func (tx *Tx) InRange(a, b Entity, distance space.Length) bool {
	first := tx.core().Find(int64(a))
	second := tx.core().Find(int64(b))
	return first != nil && second != nil && sim.SamePlace(first, second) && first.Position.Near(second.Position, distance)
}

// Near gives the entities within a distance of a point, in no set order. It looks across the
// seams of the open world, or in the instance in which the handler runs.
func (tx *Tx) Near(centre space.Vec, distance space.Length) iter.Seq[Entity] {
	return func(yield func(Entity) bool) {
		tx.core().Near(space.Sphere{Centre: centre, Radius: distance}, func(n *sim.Node) bool { return yield(Entity(n.ID)) })
	}
}

// Within is Near for a sphere, a cone or a box.
func (tx *Tx) Within(shape space.Shape) iter.Seq[Entity] {
	return func(yield func(Entity) bool) {
		tx.core().Near(shape.Around(), func(n *sim.Node) bool { return !shape.Contains(n.Position) || yield(Entity(n.ID)) })
	}
}
