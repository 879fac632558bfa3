package sim

import (
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

// defaultSpeed is the speed of a new entity, per second.
const defaultSpeed = 6 * space.Metre

// Limits on attaching entities to each other.
const (
	// MaxDepth is the most ancestors that an entity can have.
	MaxDepth = 8
	// MaxFamily bounds the count of an entity and its descendants, which one transaction must be able to hold.
	MaxFamily = 1000
	// MaxOffset bounds how far a child is from its parent.
	MaxOffset = 1000 * space.Metre
)

func newBody() world.Body { return world.Body{Speed: defaultSpeed, Facing: space.Vec{Z: space.Metre}} }

// standingAt returns body at rest at a point of a zone, with no parent. A point below the ground is raised onto it.
func (s *Sim) standingAt(body world.Body, z *Zone, at space.Vec) world.Body {
	if height := z.place.terrain.Height(at); height != space.Wall {
		at.Y = max(at.Y, height)
	}
	body.Parent = 0
	body.Gait = world.Placed
	body.Paused = false
	body.Steer = space.Vec{}
	body.Motion = space.Motion{Position: at, StartMillis: s.clock()}
	return body
}

// Spawn creates an entity at a point of the handler's place, and returns its id.
func (inv *Invocation) Spawn(at space.Vec) int64 {
	t := inv.Txn()
	z := inv.ZoneAt(inv.zone, at)
	id := t.NextEntity()
	body := inv.sim.standingAt(newBody(), z, at)
	inv.Must(t.Spawn(id, z.Name, &body))
	return id
}

// RootEntity returns the entity that has an id. It aborts the handler if the entity is a child, which cannot move by
// itself.
func (inv *Invocation) RootEntity(id int64) *Entity {
	e := inv.Entity(id)
	if e.Parent != nil {
		inv.Refuse("invalid_op", "entity %d moves with its parent: detach it first", id)
	}
	return e
}

// CurrentBody returns an entity's body, with its motion restated to start at the current tick.
func (inv *Invocation) CurrentBody(e *Entity) world.Body { return inv.sim.currentBody(e) }

func (s *Sim) currentBody(e *Entity) world.Body {
	body := e.Body
	if body.Paused {
		body.Motion.StartMillis = s.clock()
	} else {
		body.Motion = body.Motion.From(s.clock())
	}
	return body
}

// SetBody replaces an entity's body without changing its zone. To change the motion, start from CurrentBody. A body
// that would move in a sleeping zone is paused.
func (inv *Invocation) SetBody(e *Entity, body world.Body) {
	if !world.ValidMotion(&body.Motion) || !body.Motion.Cruise().Bounded(space.MaxSpeed) {
		inv.Refuse("invalid_op", "nothing moves or accelerates at over %d m/s along an axis", space.MaxSpeed/space.Metre)
	}

	isSleepingRoot := e.Parent == nil && !e.Zone.isAwake()
	if isSleepingRoot && !body.Paused && !body.Motion.Ended(inv.sim.clock()) {
		body.Motion = body.Motion.From(inv.sim.clock())
		body.Paused = true
	}
	if body != e.Body {
		inv.Must(inv.Txn().Move(e.ID, &body))
	}
}

// Teleport sets an entity down at rest at a point of a zone, and detaches it from any parent. A player is never set
// down in a wall.
func (inv *Invocation) Teleport(e *Entity, z *Zone, at space.Vec) {
	inv.Must(inv.sim.checkMayEnter(z, e))
	if e.isPlayer() {
		at = inv.sim.freeGround(z, at)
	}
	t := inv.Txn()
	body := inv.sim.standingAt(e.Body, z, at)
	inv.Must(t.Handoff(e.ID, z.Name, &body))
}

// Attach makes child a child of parent, at an offset from it, and returns the child's id. If child is nil, Attach
// spawns a new entity.
func (inv *Invocation) Attach(child, parent *Entity, offset space.Vec) int64 {
	inv.checkAttach(child, parent, offset)

	old := newBody()
	if child != nil {
		old = child.Body
	}
	body := world.Body{
		Parent:       parent.ID,
		Motion:       space.Motion{Position: offset},
		Facing:       old.Facing,
		Speed:        old.Speed,
		Acceleration: old.Acceleration,
	}

	if child != nil {
		inv.Must(inv.txn.Handoff(child.ID, "", &body))
		return child.ID
	}
	id := inv.txn.NextEntity()
	inv.Must(inv.txn.Spawn(id, "", &body))
	return id
}

// checkAttach aborts the handler if attaching would make a cycle, make a player a child, or exceed a limit.
func (inv *Invocation) checkAttach(child, parent *Entity, offset space.Vec) {
	depth, size := 0, 1
	if child != nil {
		depth = child.subtreeHeight()
		size = child.subtreeSize()
	}
	root := parent
	for ancestor := parent; ancestor != nil; ancestor = ancestor.Parent {
		if ancestor == child {
			inv.Refuse("invalid_op", "entity %d cannot be its own ancestor", child.ID)
		}
		depth++
		root = ancestor
	}

	childIsPlayer := child != nil && child.isPlayer()
	if childIsPlayer || depth > MaxDepth || !offset.Bounded(MaxOffset) {
		inv.Refuse("invalid_op", "a child is no player, has at most %d ancestors, and is within %d m of its parent",
			MaxDepth, MaxOffset/space.Metre)
	}
	if root.subtreeSize()+size > MaxFamily {
		inv.Refuse("too_complex", "an entity and its descendants are at most %d", MaxFamily)
	}
}

// subtreeHeight returns the number of levels of descendants below the entity.
func (e *Entity) subtreeHeight() (levels int) {
	for _, child := range e.children {
		levels = max(levels, 1+child.subtreeHeight())
	}
	return levels
}

// subtreeSize counts the entity and its descendants.
func (e *Entity) subtreeSize() int {
	size := 1
	for _, child := range e.children {
		size += child.subtreeSize()
	}
	return size
}
