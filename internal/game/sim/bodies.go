package sim

import (
	"strconv"

	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

const (
	// defaultSpeed is that of a new entity.
	defaultSpeed = 6 * space.Metre
	// MaxDepth bounds an entity's ancestors, and MaxOffset how far it is from its parent.
	MaxDepth = 8
	// MaxFamily bounds an entity with its descendants, since they go in one transaction.
	MaxFamily = 1000
	MaxOffset = 1000 * space.Metre
)

func (s *Sim) clock() int64 {
	_, clock := s.world.Clock()
	return clock
}

// standing returns the body at rest at a point, which is not under the ground.
func (s *Sim) standing(b world.Body, z *Zone, at space.Vec) world.Body {
	if ground := z.place.terrain.Height(at); ground != space.Wall {
		at.Y = max(at.Y, ground)
	}
	b.Parent = 0
	b.Gait = world.Placed
	b.Paused = false
	b.Steer = space.Vec{}
	b.Motion = space.Motion{Position: at, StartMillis: s.clock()}
	return b
}

func newBody() world.Body { return world.Body{Speed: defaultSpeed, Facing: space.Vec{Z: space.Metre}} }

// zoneAt returns the zone of from's place that has a point, or nil. From may be nil for the open world.
func (s *Sim) zoneAt(from *Zone, at space.Vec) *Zone {
	if from != nil && from.Spec.Instance {
		if from.Spec.Reaches(at, 0) {
			return from
		}
		return nil
	}
	return zoneAmong(s.open, at)
}

func zoneAmong(zones []*Zone, at space.Vec) *Zone {
	for _, z := range zones {
		if z.Spec.Reaches(at, 0) && !z.Spec.Retired {
			return z
		}
	}
	return nil
}

// ZoneAt refuses a point that no zone of from's place has.
func (tx *Tx) ZoneAt(from *Zone, at space.Vec) *Zone {
	z := tx.sim.zoneAt(from, at)
	if z == nil || !at.Bounded(world.MaxZoneCoordinate) {
		tx.Refuse("out_of_bounds", "no zone has the point %d, %d, %d mm", at.X, at.Y, at.Z)
	}
	return z
}

// Spawn makes an entity where the handler runs.
func (tx *Tx) Spawn(at space.Vec) int64 {
	t := tx.Txn()
	z := tx.ZoneAt(tx.zone, at)
	id := t.NextEntity()
	b := tx.sim.standing(newBody(), z, at)
	tx.Must(t.Spawn(id, z.Name, &b))
	return id
}

// Root refuses a child, which moves only with its parent.
func (tx *Tx) Root(id int64) *Node {
	n := tx.Node(id)
	if n.Parent != nil {
		tx.Refuse("invalid_op", "entity %d moves with its parent: detach it first", id)
	}
	return n
}

// Present returns an entity's body, with its motion begun now.
func (tx *Tx) Present(n *Node) world.Body { return tx.sim.present(n) }

func (s *Sim) present(n *Node) world.Body {
	b := n.Body
	if b.Paused {
		b.Motion.StartMillis = s.clock()
	} else {
		b.Motion = b.Motion.From(s.clock())
	}
	return b
}

// SetBody changes a body within its zone. One whose motion is new comes from Present.
func (tx *Tx) SetBody(n *Node, b world.Body) {
	if !world.ValidMotion(&b.Motion) || !b.Motion.Cruise().Bounded(space.MaxSpeed) {
		tx.Refuse("invalid_op", "nothing moves or accelerates at over %d m/s along an axis", space.MaxSpeed/space.Metre)
	}
	if n.Parent == nil && !n.Zone.Awake() && !b.Paused && !b.Motion.Ended(tx.sim.clock()) {
		b.Motion = b.Motion.From(tx.sim.clock())
		b.Paused = true
	}
	if b != n.Body {
		tx.Must(tx.Txn().Move(n.ID, &b))
	}
}

// gate refuses a player whose assets are too old for a zone.
func gate(z *Zone, assets int64) error {
	if assets >= z.Spec.Assets {
		return nil
	}
	r := refusal("assets_outdated", "the zone %s needs version %d of the game's assets, and this client has %d", z.Spec.Name, z.Spec.Assets, assets)
	r.Have = assets
	r.Need = z.Spec.Assets
	return r
}

func (s *Sim) admits(z *Zone, n *Node) error {
	if n.Account == "" || z == n.Zone || z.Spec.Assets == 0 {
		return nil
	}
	p, _ := s.world.Player(n.Account)
	return gate(z, p.Assets)
}

// Put sets an entity down at rest. It leaves any parent.
func (tx *Tx) Put(n *Node, z *Zone, at space.Vec) {
	tx.Must(tx.sim.admits(z, n))
	tx.Must(tx.Txn().Handoff(n.ID, z.Name, new(tx.sim.standing(n.Body, z, at))))
}

// Home returns where a player entered instances from, or its own place outside them.
func (tx *Tx) Home(n *Node) (*Zone, space.Vec) { return tx.sim.home(n) }

func (s *Sim) home(n *Node) (*Zone, space.Vec) {
	if !n.Zone.Spec.Instance {
		return s.refuge(n.Zone.Name, n.Position)
	}
	p, _ := s.world.Player(n.Account)
	return s.refuge(p.HomeZone, p.Home)
}

// refuge returns a point of the open world and the zone that it lies in, unless the manifest has dropped that: then the start.
func (s *Sim) refuge(zone string, at space.Vec) (*Zone, space.Vec) {
	if here := s.zoneAt(nil, at); zone != "" && here != nil {
		return here, at
	}
	if z := s.zones[s.world.Catalog().Start]; z != nil {
		return z, z.Spec.Spawn
	}
	return nil, at
}

func height(n *Node) (levels int) {
	for _, child := range n.children {
		levels = max(levels, 1+height(child))
	}
	return levels
}

func family(n *Node) (size int) {
	for _, child := range n.children {
		size += family(child)
	}
	return size + 1
}

// Attach makes an entity a child. With no entity, it makes a new one.
func (tx *Tx) Attach(n, parent *Node, offset space.Vec) int64 {
	b := newBody()
	depth := 0
	size := 1
	root := parent
	if n != nil {
		b = n.Body
		depth = height(n)
		size = family(n)
	}
	for above := parent; above != nil; above = above.Parent {
		depth = depth + 1
		root = above
		if above == n {
			tx.Refuse("invalid_op", "entity %d cannot be its own ancestor", n.ID)
		}
	}
	if n != nil && n.Account != "" || depth > MaxDepth || !offset.Bounded(MaxOffset) {
		tx.Refuse("invalid_op", "a child is no player, has at most %d ancestors, and is within %d m of its parent", MaxDepth, MaxOffset/space.Metre)
	}
	if family(root)+size > MaxFamily {
		tx.Refuse("too_complex", "an entity and its descendants are at most %d", MaxFamily)
	}
	b = world.Body{Parent: parent.ID, Motion: space.Motion{Position: offset}, Facing: b.Facing, Speed: b.Speed, Acceleration: b.Acceleration}
	if n != nil {
		tx.Must(tx.txn.Handoff(n.ID, "", &b))
		return n.ID
	}
	id := tx.txn.NextEntity()
	tx.Must(tx.txn.Spawn(id, "", &b))
	return id
}

// OpenInstance makes a copy of a template, and has the game fill it.
func (tx *Tx) OpenInstance(template string) string {
	t := tx.Txn()
	id := t.NextEntity()
	name := template + "/" + strconv.FormatInt(id, 10)
	if spec := t.ZoneSpec(name); spec == nil || spec.Retired || spec.Name != template {
		tx.Refuse("unknown_zone", "the manifest has no zone %.140s with instance = true", template)
	}
	tx.Must(t.OpenInstance(name, id, tx.Now().UnixMicro()))
	tx.Must(tx.sim.runHooks(t, Hook{OnOpen, template}, role{trusted: true, zone: tx.sim.zones[name]}))
	return name
}
