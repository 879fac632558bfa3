package sim

import (
	"cmp"
	"slices"
	"strings"

	"github.com/worlddb/worldd/internal/geo/grid"
	"github.com/worlddb/worldd/internal/geo/terrain"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

// Node is an entity in the scene. Only the scene changes it.
type Node struct {
	ID       int64
	Account  string
	Body     world.Body
	Position space.Vec // at the last tick
	Zone     *Zone
	Parent   *Node

	children []*Node
	handle   grid.Handle
	mover    int // its place among the movers, or -1
	mask     mask
	// These seqs may be too high after an undo, which makes an entity look changed once too often.
	arrived, written uint64
	inputs           []Input
	steering         bool  // it is in the list of those with inputs
	planned          int64 // the tick for which its input has been taken
}

// Zone is a zone or an instance in the scene.
type Zone struct {
	Name string
	Spec *world.ZoneSpec
	world.ZoneState

	place      *place
	members    []*Node // by id
	version    uint64  // changes when a query's answer may
	answers    []answer
	lastRun    []uint64 // the seq after each system's
	neighbours []*Zone  // nil until needed
	hasPaused  bool
	wanted     bool // awake, at this tick
}

type answer struct {
	ids     []int64
	version uint64
}

// Awake reports whether the zone ticks.
func (z *Zone) Awake() bool { return z.Flags&world.ZoneAwake != 0 }

// Terrain returns the zone's ground.
func (z *Zone) Terrain() *terrain.Terrain { return z.place.terrain }

// place is one space of coordinates: the open world, or an instance.
type place struct {
	grid    *grid.Grid[*Node]
	terrain *terrain.Terrain
}

// scene indexes the working world's entities. It follows every write to their rows, so an undo needs no code of its own.
type scene struct {
	rules *Rules
	handlers
	world *world.World
	nodes map[int64]*Node
	zones map[string]*Zone
	// open are the zones of the open world, and instances the rest, oldest first.
	open, instances []*Zone
	outside         place
	maps            map[string]*terrain.Terrain // by template

	movers    []*Node
	courses   []Course
	positions []space.Vec
}

func (s *scene) load(rules *Rules, active handlers, w *world.World) {
	*s = scene{rules: rules, handlers: active, world: w, nodes: map[int64]*Node{}, zones: map[string]*Zone{}, maps: map[string]*terrain.Terrain{}}
	var extent space.Length
	for _, z := range w.Catalog().Zones {
		extent = max(extent, z.Max.X, z.Max.Z, -z.Min.X, -z.Min.Z)
	}
	s.outside = place{grid.New[*Node](2 * extent), s.terrainOf("")}
	w.EachZone(func(name string, _ world.ZoneState) { s.ZoneWritten(name) })
	var add func(world.Entity)
	add = func(e world.Entity) {
		if parent, has := w.Entity(e.Body.Parent); has && s.nodes[parent.ID] == nil {
			add(parent)
		}
		s.EntityWritten(e.ID)
		w.EachComponent(e.ID, func(name string, _ world.Component) { s.ComponentWritten(e.ID, name, true) })
	}
	w.EachEntity(0, func(e world.Entity) bool {
		add(e)
		return true
	})
}

// ZoneWritten implements world.Game.
func (s *scene) ZoneWritten(name string) {
	state, exists := s.world.Zone(name)
	z := s.zones[name]
	if !exists {
		delete(s.zones, name)
		s.instances = slices.DeleteFunc(s.instances, func(other *Zone) bool { return other == z })
		return
	}
	if z == nil {
		z = &Zone{
			Name: strings.Clone(name), Spec: s.world.ZoneSpec(name), place: &s.outside, version: 1,
			answers: make([]answer, len(s.rules.queries)), lastRun: make([]uint64, len(s.systems)),
		}
		s.zones[z.Name] = z
		if z.Spec.Instance {
			size := z.Spec.Max.Sub(z.Spec.Min)
			z.place, s.instances = &place{grid.New[*Node](max(size.X, size.Z)), s.terrainOf(name)}, append(s.instances, z)
		} else if s.open = append(s.open, z); z.Spec.Retired {
			z.place = &place{grid: grid.New[*Node](0), terrain: terrain.New(space.Metre)} // another zone may have its ground now
		}
	}
	z.ZoneState = state
}

// EntityWritten implements world.Game.
func (s *scene) EntityWritten(id int64) {
	e, exists := s.world.Entity(id)
	n := s.nodes[id]
	if !exists {
		s.setParent(n, nil)
		s.setMoving(n, false)
		s.setZone(n, nil)
		delete(s.nodes, id)
		n.inputs = nil
		return
	}
	if n == nil {
		n = &Node{ID: id, Account: strings.Clone(e.Account), mover: -1}
		s.nodes[id] = n
	}
	n.Body = e.Body
	s.setParent(n, s.nodes[e.Body.Parent])
	_, clock := s.world.Clock()
	s.setMoving(n, n.Parent == nil && !e.Body.Paused && n.restless(clock))
	if n.Parent != nil {
		s.put(n, n.Parent.Zone, n.Parent.Position.Add(e.Body.Motion.Position))
	} else {
		s.put(n, s.zones[e.Zone], e.Body.At(clock))
	}
	n.Zone.hasPaused = n.Zone.hasPaused || e.Body.Paused
}

// restless reports whether a body moves, or would if it could.
func (n *Node) restless(clock int64) bool {
	b := &n.Body
	return !b.Motion.Ended(clock) || b.Steer != (space.Vec{}) || b.Gait == world.Flying && n.Account != ""
}

// ComponentWritten implements world.Game. A component that the game does not declare stays in the world alone.
func (s *scene) ComponentWritten(entity int64, name string, present bool) {
	if k, n := s.rules.components[name], s.nodes[entity]; k != nil {
		was := n.mask
		n.mask.set(k.bit, present)
		if n.mask != was {
			n.Zone.version++
		}
		n.written = max(n.written, s.world.Seq())
	}
}

func (s *scene) setParent(n, parent *Node) {
	if n.Parent == parent {
		return
	}
	if n.Parent != nil {
		n.Parent.children = slices.DeleteFunc(n.Parent.children, func(c *Node) bool { return c == n })
	}
	n.Parent = parent
	if parent != nil {
		parent.children = append(parent.children, n)
	}
}

func (s *scene) setMoving(n *Node, moving bool) {
	switch last := len(s.movers) - 1; {
	case moving && n.mover < 0:
		n.mover, s.movers, s.courses, s.positions = last+1, append(s.movers, n), append(s.courses, NewCourse(&n.Body.Motion)), append(s.positions, space.Vec{})
	case moving:
		s.courses[n.mover] = NewCourse(&n.Body.Motion)
	case n.mover >= 0:
		s.movers[n.mover], s.courses[n.mover], s.movers[last].mover = s.movers[last], s.courses[last], n.mover
		s.movers[last] = nil
		n.mover = -1
		s.movers = s.movers[:last]
		s.courses = s.courses[:last]
		s.positions = s.positions[:last]
	}
}

// put moves a node and its descendants.
func (s *scene) put(n *Node, z *Zone, at space.Vec) {
	n.Position = at
	if n.Zone != z {
		s.setZone(n, z)
	}
	z.place.grid.Move(n.handle, at)
	for _, child := range n.children {
		s.put(child, z, at.Add(child.Body.Motion.Position))
	}
}

func (s *scene) setZone(n *Node, z *Zone) {
	index := func(z *Zone) int {
		z.version++
		i, _ := slices.BinarySearchFunc(z.members, n.ID, func(m *Node, id int64) int { return cmp.Compare(m.ID, id) })
		return i
	}
	if old := n.Zone; old != nil {
		i := index(old)
		old.members = slices.Delete(old.members, i, i+1)
		old.place.grid.Remove(n.handle)
	}
	n.Zone = z
	n.arrived = s.world.Seq()
	if z != nil {
		z.members = slices.Insert(z.members, index(z), n)
		n.handle = z.place.grid.Insert(n, n.Position)
	}
}

// advance moves the movers to where they are at the world's clock.
func (s *scene) advance() {
	_, clock := s.world.Clock()
	Step(s.positions, s.courses, clock, func(i int) space.Vec { return s.movers[i].Body.Motion.At(clock) })
	for i, n := range s.movers {
		s.put(n, n.Zone, s.positions[i])
	}
}

func (q *Query) matches(n *Node) bool {
	return n.mask.covers(&q.mask) && (!q.players || n.Account != "")
}

func (z *Zone) answer(q *Query) []int64 {
	a := &z.answers[q.index]
	if a.version != z.version {
		a.ids = a.ids[:0]
		a.version = z.version
		for _, n := range z.members {
			if q.matches(n) {
				a.ids = append(a.ids, n.ID)
			}
		}
	}
	return a.ids
}
