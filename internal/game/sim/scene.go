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

// Entity is the scene's cached state of one entity. Other code only reads its exported fields: to change them, it
// writes the entity's rows.
type Entity struct {
	ID       int64
	Account  string // "" unless the entity is a player
	Body     world.Body
	Position space.Vec // as of the last tick
	Zone     *Zone
	Parent   *Entity

	children   []*Entity
	gridHandle grid.Handle
	moverIndex int // the entity's index in scene.movers, or -1
	components componentSet
	// arrivedSeq is when the entity entered its zone, and writtenSeq is when one of its components was last written.
	// After an undo they may be too high, which only makes the entity look changed once too often.
	arrivedSeq, writtenSeq uint64

	inputs      []Input // the player's queued inputs, sorted by tick
	inInputList bool    // whether the entity is in Sim.withInputs
	plannedTick int64   // the last tick for which an input was applied
}

func (e *Entity) isPlayer() bool { return e.Account != "" }

// wantsToMove reports whether the entity's body is moving, or would be if nothing were in its way.
func (e *Entity) wantsToMove(clock int64) bool {
	body := &e.Body
	return !body.Motion.Ended(clock) || body.Steer != (space.Vec{}) || (body.Gait == world.Flying && e.isPlayer())
}

// Zone is the scene's cached state of a zone of the open world, or of an instance.
type Zone struct {
	Name string
	Spec *world.ZoneSpec
	world.ZoneState

	place           *place
	entities        []*Entity     // sorted by id
	version         uint64        // increases whenever a query's result may have changed
	queryResults    []queryResult // indexed by Query.index
	lastRun         []uint64      // the seq after each system's last run here, indexed by system.index
	neighbours      []*Zone       // nil until first needed
	hasPausedBodies bool
	shouldBeAwake   bool // decided again at each tick
}

func (z *Zone) isAwake() bool { return z.Flags&world.ZoneAwake != 0 }

// Terrain returns the terrain of the zone's place.
func (z *Zone) Terrain() *terrain.Terrain { return z.place.terrain }

// place is one coordinate space: the open world, or an instance.
type place struct {
	grid    *grid.Grid[*Entity]
	terrain *terrain.Terrain
}

// scene indexes the working world's entities and zones. The world notifies it of every write to their rows, including
// the writes of an undo, so it needs no undo code of its own.
type scene struct {
	rules    *Rules
	handlers // empty if the rules are inactive
	world    *world.World

	entities    map[int64]*Entity
	zones       map[string]*Zone
	openZones   []*Zone // the zones of the open world
	instances   []*Zone // oldest first
	openWorld   place
	mapTerrains map[string]*terrain.Terrain // the unedited terrain of each map, by template

	// movers are the root entities that want to move. The other two slices are parallel to it.
	movers       []*Entity
	trajectories []Trajectory
	positions    []space.Vec
}

// load builds the scene from the world's rows. mapTerrains has those of the maps' terrains that are built already.
func (s *scene) load(rules *Rules, active handlers, w *world.World, mapTerrains map[string]*terrain.Terrain) {
	*s = scene{
		rules:       rules,
		handlers:    active,
		world:       w,
		entities:    map[int64]*Entity{},
		zones:       map[string]*Zone{},
		mapTerrains: mapTerrains,
	}

	var extent space.Length
	for _, spec := range w.Catalog().Zones {
		extent = max(extent, spec.Max.X, spec.Max.Z, -spec.Min.X, -spec.Min.Z)
	}
	s.openWorld = place{grid: grid.New[*Entity](2 * extent), terrain: s.loadTerrain("")}

	w.EachZone(func(name string, _ world.ZoneState) { s.ZoneWritten(name) })
	w.EachEntity(0, func(row world.Entity) bool {
		s.loadEntity(row)
		return true
	})
}

// loadEntity adds an entity and its components to the scene, after any of its ancestors that are still missing.
func (s *scene) loadEntity(row world.Entity) {
	if parent, found := s.world.Entity(row.Body.Parent); found && s.entities[parent.ID] == nil {
		s.loadEntity(parent)
	}
	s.EntityWritten(row.ID)
	s.world.EachComponent(row.ID, func(name string, _ world.Component) { s.ComponentWritten(row.ID, name, true) })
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
		z = s.addZone(name)
	}
	z.ZoneState = state
}

func (s *scene) addZone(name string) *Zone {
	z := &Zone{
		Name:         strings.Clone(name),
		Spec:         s.world.ZoneSpec(name),
		place:        &s.openWorld,
		version:      1,
		queryResults: make([]queryResult, len(s.rules.queries)),
		lastRun:      make([]uint64, len(s.systems)),
	}
	s.zones[z.Name] = z

	if z.Spec.Instance {
		size := z.Spec.Max.Sub(z.Spec.Min)
		z.place = &place{grid: grid.New[*Entity](max(size.X, size.Z)), terrain: s.loadTerrain(name)}
		s.instances = append(s.instances, z)
		return z
	}
	if z.Spec.Retired {
		// Another zone may cover the same ground by now, so a retired zone gets a place of its own.
		z.place = &place{grid: grid.New[*Entity](0), terrain: terrain.New(space.Metre)}
	}
	s.openZones = append(s.openZones, z)
	return z
}

// EntityWritten implements world.Game.
func (s *scene) EntityWritten(id int64) {
	row, exists := s.world.Entity(id)
	e := s.entities[id]
	if !exists {
		s.removeEntity(e)
		return
	}
	if e == nil {
		e = &Entity{ID: id, Account: strings.Clone(row.Account), moverIndex: -1}
		s.entities[id] = e
	}

	_, clock := s.world.Clock()
	e.Body = row.Body
	s.setParent(e, s.entities[row.Body.Parent])
	s.setMoving(e, e.Parent == nil && !row.Body.Paused && e.wantsToMove(clock))
	if e.Parent != nil {
		s.setPosition(e, e.Parent.Zone, e.Parent.Position.Add(row.Body.Motion.Position))
	} else {
		s.setPosition(e, s.zones[row.Zone], row.Body.At(clock))
	}
	if row.Body.Paused {
		e.Zone.hasPausedBodies = true
	}
}

func (s *scene) removeEntity(e *Entity) {
	s.setParent(e, nil)
	s.setMoving(e, false)
	s.setZone(e, nil)
	delete(s.entities, e.ID)
	e.inputs = nil
}

// ComponentWritten implements world.Game. A component that the game does not declare stays in the world's rows, but
// the scene ignores it.
func (s *scene) ComponentWritten(entity int64, name string, present bool) {
	declared := s.rules.components[name]
	if declared == nil {
		return
	}
	e := s.entities[entity]
	before := e.components
	e.components.set(declared.bit, present)
	if e.components != before {
		e.Zone.version++
	}
	e.writtenSeq = max(e.writtenSeq, s.world.Seq())
}

func (s *scene) setParent(e, parent *Entity) {
	if e.Parent == parent {
		return
	}
	if e.Parent != nil {
		e.Parent.children = slices.DeleteFunc(e.Parent.children, func(child *Entity) bool { return child == e })
	}
	e.Parent = parent
	if parent != nil {
		parent.children = append(parent.children, e)
	}
}

// setMoving adds an entity to the movers, refreshes its trajectory, or removes it from the movers.
func (s *scene) setMoving(e *Entity, moving bool) {
	switch {
	case moving && e.moverIndex < 0:
		e.moverIndex = len(s.movers)
		s.movers = append(s.movers, e)
		s.trajectories = append(s.trajectories, NewTrajectory(&e.Body.Motion))
		s.positions = append(s.positions, space.Vec{})

	case moving:
		s.trajectories[e.moverIndex] = NewTrajectory(&e.Body.Motion)

	case e.moverIndex >= 0:
		// The last mover, which may be e itself, fills the gap.
		gap, last := e.moverIndex, len(s.movers)-1
		s.movers[gap] = s.movers[last]
		s.movers[gap].moverIndex = gap
		s.trajectories[gap] = s.trajectories[last]
		e.moverIndex = -1

		s.movers[last] = nil
		s.movers = s.movers[:last]
		s.trajectories = s.trajectories[:last]
		s.positions = s.positions[:last]
	}
}

// setPosition moves an entity, and its descendants with it, to a point of a zone.
func (s *scene) setPosition(e *Entity, z *Zone, at space.Vec) {
	e.Position = at
	if e.Zone != z {
		s.setZone(e, z)
	}
	z.place.grid.Move(e.gridHandle, at)
	for _, child := range e.children {
		s.setPosition(child, z, at.Add(child.Body.Motion.Position))
	}
}

// setZone takes an entity out of its zone and that zone's grid, and adds it to z unless z is nil.
func (s *scene) setZone(e *Entity, z *Zone) {
	if old := e.Zone; old != nil {
		i := old.indexOf(e.ID)
		old.entities = slices.Delete(old.entities, i, i+1)
		old.version++
		old.place.grid.Remove(e.gridHandle)
	}

	e.Zone = z
	e.arrivedSeq = s.world.Seq()
	if z != nil {
		z.entities = slices.Insert(z.entities, z.indexOf(e.ID), e)
		z.version++
		e.gridHandle = z.place.grid.Insert(e, e.Position)
	}
}

// indexOf returns the index in z.entities at which an entity is, or would be inserted.
func (z *Zone) indexOf(id int64) int {
	i, _ := slices.BinarySearchFunc(z.entities, id, func(e *Entity, id int64) int { return cmp.Compare(e.ID, id) })
	return i
}

// advanceMovers brings the movers' positions up to the world's clock.
func (s *scene) advanceMovers() {
	_, clock := s.world.Clock()
	Step(s.positions, s.trajectories, clock, func(i int) space.Vec { return s.movers[i].Body.Motion.At(clock) })
	for i, e := range s.movers {
		s.setPosition(e, e.Zone, s.positions[i])
	}
}
