// Package interest decides what each player is told of the committed world, and when.
//
// A Scene is a node's copy of the entities, in which each change is encoded once for all players. A View records what
// one player's client has of the scene. In each frame the gateway calls Scene.Read and Scene.Advance, and then runs an
// Update for every view that has something to do.
//
// Entering, leaving and components go by the connection's reliable stream. They are read from the scene only when the
// stream has room, so nothing queues and the latest value wins. Motion goes by the latest-state lane, as tracks from
// which both ends extrapolate. A track is sent as a delta only against one that the client is known to have.
//
// The package has no goroutine or clock. Updates only read the scene, so the updates of different views can run
// in parallel between two changes of the scene.
package interest

import (
	"strings"

	"github.com/worlddb/worldd/internal/geo/grid"
	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/internal/players/news"
	"github.com/worlddb/worldd/internal/players/publish"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

// entityIndex is an entity's position in the scene's slices. No entity has index 0.
// The assembly in busy_amd64.s depends on its size.
type entityIndex int32

// changeSet is what has happened to an entity in the current frame.
// The assembly in busy_amd64.s depends on its size, and on its top bit being clear.
type changeSet uint32

const (
	trackChanged      changeSet = 1 << iota // it has new tracks
	drifted                                 // the tracks are new only because the old ones had drifted
	componentsChanged                       // a component was set or removed
	mustReenter                             // clients have to be sent the entity afresh
	spawned                                 // it is new to the scene
	jumped                                  // it moved more than jumpDistance at once, or to another place
	sprinted                                // it moved faster than sprintSpeed
	groupsChanged                           // the entities that share a group with it may differ
	bodyChanged                             // its exact body differs
	despawned                               // it is gone, and its index is freed in the next frame
	bodyRead                                // its body has been read from the world
	fullyRead                               // its components and groups have been read too
)

// entity is the scene's copy of one of the world's entities.
type entity struct {
	id         int64
	isPlayer   bool
	zone       string
	place      *place
	gridHandle grid.Handle
	mover      int32 // its position in Scene.movers plus one, or 0 while it is at rest

	parent int64
	offset space.Vec // from the parent
	// body uses the wire's times, and began at bodyTick. A child's body has its root's motion, shifted by the offsets.
	body     wire.Body
	bodyTick int64
	tracks

	components []component // ordered by stamp
	stamp      uint32      // of the latest change to a component
	groups     []string
	// isOutdated says that a deployment may have changed how its stored components are sent.
	isOutdated bool
	// withdrawn has the components that a deployment has redeclared or removed, until the entity is read again.
	withdrawn []withdrawnComponent
}

// place is one coordinate space: the open world, or an instance.
type place struct {
	name        string
	grid        *grid.Grid[entityIndex]
	salt        uint32 // tells its regions from those of other places in Scene.regionActiveIn
	ground      *placeGround
	entityCount int
}

// Scene holds the entities and the ground of a committed world, as of the last frame. Views only read it.
type Scene struct {
	Rate wire.Rate
	Tick int64
	// Load is how far updates are slowed, from 0 to MaxLoad.
	Load int

	publisher   *publish.Publisher
	frame       uint32
	lastTick    int64        // of the frame before
	clockOffset int64        // the game's time minus the wire's, in milliseconds
	extent      space.Length // how far the zones reach from the origin

	// These go by entityIndex. The last three are not fields of entity, because every view runs through them.
	entities  []*entity
	changes   []changeSet
	positions []space.Vec
	salts     []uint32 // of the entity's place

	byID          map[int64]entityIndex
	freeIndexes   []entityIndex
	changed       []entityIndex // the entities whose changeSet is not empty
	arrivals      []entityIndex // the entities that have spawned or jumped in this frame
	sprints       []sprint      // of this frame
	movers        []entityIndex
	places        map[string]*place
	groups        map[string][]entityIndex
	playersByZone map[string]map[int64]bool

	// regionActiveIn has, by a region's hash, the last frame in which anything happened there.
	regionActiveIn [1 << regionHashBits]uint32
	// activeIn is the last frame in which anything happened in any region.
	activeIn uint32

	catalog      world.Catalog
	maps         map[string]map[ground.Point]*chunk // by template
	grounds      map[string]*placeGround            // by place
	editedChunks []editedChunk                      // in this frame

	// These say that a deployment in this frame has changed the tick rate, or the indexes of the components.
	isRetimed, isReindexed bool
	// These wait for Reread.
	outdatedEntities []entityIndex
	outdatedChunks   []world.PlacedChunk

	// These buffers are reused from call to call.
	found    []entityIndex
	encoding []byte
}

// NewScene copies a world's entities and ground.
func NewScene(w *world.World, publisher *publish.Publisher) *Scene {
	s := &Scene{
		catalog:   w.Catalog(),
		publisher: publisher,

		// Index 0 is taken from the start, so that no entity gets it.
		entities:  []*entity{nil},
		changes:   []changeSet{0},
		positions: []space.Vec{{}},
		salts:     []uint32{0},

		byID:          map[int64]entityIndex{},
		places:        map[string]*place{},
		groups:        map[string][]entityIndex{},
		playersByZone: map[string]map[int64]bool{},
	}
	s.Rate = RateOf(&s.catalog)
	s.extent = extentOf(&s.catalog)
	s.loadGround(w)

	var everything news.News
	w.EachEntity(0, func(e world.Entity) bool {
		everything.Altered = append(everything.Altered, e.ID)
		return true
	})
	s.Read(w, &everything, publisher)
	s.Advance()
	return s
}

// Read begins a frame, and copies the rows that the news names. Advance does the rest of the scene's work for the
// frame, and does not need the world. The publisher is the one for the world's catalog.
func (s *Scene) Read(w *world.World, n *news.News, publisher *publish.Publisher) {
	s.clearChanges()
	s.frame++
	if len(n.Deployments) > 0 {
		s.followDeployments(w, n.Deployments, publisher)
	}
	tick, clock := w.Clock()
	s.lastTick = s.Tick
	s.Tick = tick
	s.clockOffset = clock - s.Rate.Millis(tick)

	s.readGround(w, n)
	for _, id := range n.Altered {
		s.readEntity(w, id, fullyRead)
	}
	for _, id := range n.Moved {
		s.readEntity(w, id, bodyRead)
	}
}

// clearChanges forgets what happened in the last frame, and frees the indexes of the entities that despawned in it.
func (s *Scene) clearChanges() {
	for _, i := range s.changed {
		if s.changes[i]&despawned != 0 {
			s.entities[i] = nil
			s.freeIndexes = append(s.freeIndexes, i)
		}
		s.changes[i] = 0
	}
	s.changed = s.changed[:0]
	s.arrivals = s.arrivals[:0]
	s.sprints = s.sprints[:0]
	clear(s.editedChunks)
	s.editedChunks = s.editedChunks[:0]
	s.isRetimed = false
	s.isReindexed = false
}

func (s *Scene) noteChange(i entityIndex, change changeSet) {
	if s.changes[i] == 0 {
		s.changed = append(s.changed, i)
	}
	s.changes[i] |= change
}

// readEntity copies an entity from the world, unless this frame has done so already. depth is bodyRead or fullyRead.
func (s *Scene) readEntity(w *world.World, id int64, depth changeSet) {
	i := s.byID[id]
	if s.changes[i]&depth != 0 {
		return
	}
	row, exists := w.Entity(id)
	if !exists {
		if i != 0 {
			s.removeEntity(i)
		}
		return
	}
	if i == 0 {
		i = s.addEntity(id, row.Account != "")
		depth = fullyRead
	}

	s.noteChange(i, bodyRead|depth)
	if depth == fullyRead {
		s.readComponents(w, i)
		s.setGroups(i, w.Groups(nil, id))
	}
	if changed := s.readBody(w, i, row); changed {
		for _, child := range w.Children(nil, id) {
			s.readEntity(w, child, bodyRead)
		}
	}
}

func (s *Scene) addEntity(id int64, isPlayer bool) (i entityIndex) {
	if n := len(s.freeIndexes); n > 0 {
		i = s.freeIndexes[n-1]
		s.freeIndexes = s.freeIndexes[:n-1]
	} else {
		i = entityIndex(len(s.entities))
		s.entities = append(s.entities, nil)
		s.changes = append(s.changes, 0)
		s.positions = append(s.positions, space.Vec{})
		s.salts = append(s.salts, 0)
	}
	s.entities[i] = &entity{id: id, isPlayer: isPlayer}
	s.byID[id] = i
	s.noteChange(i, spawned|bodyChanged)
	return i
}

func (s *Scene) removeEntity(i entityIndex) {
	s.setGroups(i, nil)
	s.setMoving(i, false)
	s.setPlace(i, nil)
	s.setZone(s.entities[i], "")
	s.noteChange(i, despawned)
	delete(s.byID, s.entities[i].id)
}

// readBody copies an entity's parent, zone and body. It reports whether the zone or the body has changed, in which case
// the entity's children may have moved too.
func (s *Scene) readBody(w *world.World, i entityIndex, row world.Entity) bool {
	e := s.entities[i]
	stored := &row.Body

	// A child's stored position is its offset from its parent.
	if stored.Parent != e.parent || stored.Parent != 0 && stored.Motion.Position != e.offset {
		e.parent = stored.Parent
		e.offset = stored.Motion.Position
		s.noteChange(i, mustReenter)
	}
	root := row
	var offsetFromRoot space.Vec
	for root.Body.Parent != 0 {
		offsetFromRoot = offsetFromRoot.Add(root.Body.Motion.Position)
		root, _ = w.Entity(root.Body.Parent)
	}

	motion := root.Body.Motion
	motion.StartMillis -= s.clockOffset
	if root.Body.Paused {
		motion = space.Motion{Position: motion.Position}
	}
	motion.Position = motion.Position.Add(offsetFromRoot)
	body := wire.Body{
		Track:        wire.Track{Motion: motion, Facing: stored.Facing},
		Steer:        stored.Steer,
		Speed:        stored.Speed,
		Acceleration: stored.Acceleration,
		Flying:       stored.Gait == world.Flying,
		Input:        stored.Input,
	}
	if body == e.body && root.Zone == e.zone {
		return false
	}

	if root.Zone != e.zone {
		s.setZone(e, strings.Clone(root.Zone))
		s.setPlace(i, s.placeOf(e.zone, w.ZoneSpec(e.zone)))
	}
	s.setBody(i, body)
	return true
}

// placeOf returns a zone's coordinate space, and creates it if need be. An instance has a space of its own. So does a
// retired zone, because another zone may have taken its ground.
func (s *Scene) placeOf(zone string, spec *world.ZoneSpec) *place {
	name := ""
	extent := 2 * s.extent
	if spec.Instance || spec.Retired {
		name = zone
		extent = max(spec.Max.X-spec.Min.X, spec.Max.Z-spec.Min.Z)
	}
	if s.places[name] == nil {
		s.places[name] = &place{
			name:   name,
			grid:   grid.New[entityIndex](extent),
			salt:   s.frame + uint32(len(s.places)),
			ground: s.groundOf(world.Place(zone)),
		}
	}
	return s.places[name]
}

// setPlace moves an entity into a place's grid, or with nil out of any. A place goes with its last entity.
func (s *Scene) setPlace(i entityIndex, to *place) {
	e := s.entities[i]
	from := e.place
	if from == to {
		return
	}
	if from != nil {
		s.markActive(i)
		s.noteChange(i, jumped)
		from.grid.Remove(e.gridHandle)
		from.entityCount--
		if from.entityCount == 0 {
			delete(s.places, from.name)
		}
	}
	e.place = to
	if to != nil {
		e.gridHandle = to.grid.Insert(i, s.positions[i])
		to.entityCount++
		s.salts[i] = to.salt
	}
}
