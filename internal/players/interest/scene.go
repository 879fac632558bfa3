// Package interest decides what each player is told of the committed world, and when.
//
// A Scene is a node's copy of the entities, in which each change is encoded once. A View is what one
// player has of it. Entering, leaving and components go by the reliable lane, and are written only when that has
// room, so the latest value wins. Motion goes by the latest-state lane, as tracks that both ends reckon from.
//
// There is no goroutine, lock or clock here. Between two changes of the scene, views can have their turns side by side.
package interest

import (
	"cmp"
	"strings"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/geo/grid"
	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/internal/players/news"
	"github.com/worlddb/worldd/internal/players/publish"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

// index is an entity's place in the scene. No entity has 0.
type index int32

// changeSet is what has happened to an entity in the frame at hand.
type changeSet uint32

const (
	moved   changeSet = 1 << iota // it has new tracks
	drifted                       // only because the old ones had drifted
	dressed                       // a component differs
	remade                        // it has to enter afresh
	born
	jumped
	sprinted
	regrouped // who shares a group with it may differ
	steered   // its exact body differs
	gone
	wasRead
	wasReadWhole
)

type entity struct {
	id     int64
	player bool
	zone   string
	place  *place
	handle grid.Handle
	mover  int32 // its place among the movers, plus one

	parent int64
	offset space.Vec
	// body has a child's motion as that of its root, and times as on the wire. It began at bodyTick.
	body     wire.Body
	bodyTick int64
	tracks

	components []component // by stamp
	stamp      uint32
	groups     []string
}

// place is one space of coordinates.
type place struct {
	name     string
	grid     *grid.Grid[index]
	salt     uint32
	land     *land
	entities int
}

// Scene is the entities of a committed world, as of its last frame. Views only read it.
type Scene struct {
	Rate wire.Rate
	Tick int64
	// Load is how far updates are slowed, from 0 to MaxLoad.
	Load int

	publisher   *publish.Publisher
	frame       uint32
	lastTick    int64
	clockOffset int64 // the game's time, less the wire's
	extent      space.Length

	// These go by index. The last three are apart, since every view runs through them.
	entities []*entity
	news     []changeSet
	at       []space.Vec
	salts    []uint32 // of its place

	byID     map[int64]index
	free     []index
	changed  []index // those with changeSet
	arrivals []index // born or jumped
	sprints  []sprint
	movers   []index
	places   map[string]*place
	groups   map[string][]index
	players  map[string]map[int64]bool // by zone
	// stirred has the last frame in which anything happened, for each region by its hash.
	stirred  [1 << 14]uint32
	lastStir uint32

	catalog world.Catalog
	maps    map[string]map[ground.Point]*chunk // by template
	lands   map[string]*land                   // by place
	edited  []landChunk                        // in this frame

	found    []index
	encoding []byte
}

// NewScene copies a world's entities.
func NewScene(w *world.World, publisher *publish.Publisher) *Scene {
	s := &Scene{
		Rate: wire.Rate(cmp.Or(w.Catalog().TickRate, sim.DefaultTickRate)), publisher: publisher,
		entities: []*entity{nil}, news: []changeSet{0}, at: []space.Vec{{}}, salts: []uint32{0},
		byID: map[int64]index{}, places: map[string]*place{}, groups: map[string][]index{}, players: map[string]map[int64]bool{},
	}
	for _, z := range w.Catalog().Zones {
		s.extent = max(s.extent, z.Max.X, z.Max.Z, -z.Min.X, -z.Min.Z)
	}
	s.loadGround(w)
	var all news.News
	w.EachEntity(0, func(e world.Entity) bool {
		all.Altered = append(all.Altered, e.ID)
		return true
	})
	s.Read(w, &all)
	s.Advance()
	return s
}

// Read begins a frame, and copies what has changed. Advance goes on from there, and no longer needs the world.
func (s *Scene) Read(w *world.World, n *news.News) {
	for _, i := range s.changed {
		if s.news[i]&gone != 0 {
			s.entities[i] = nil
			s.free = append(s.free, i)
		}
		s.news[i] = 0
	}
	tick, clock := w.Clock()
	s.changed = s.changed[:0]
	s.arrivals = s.arrivals[:0]
	s.sprints = s.sprints[:0]
	s.frame = s.frame + 1
	s.lastTick, s.Tick, s.clockOffset = s.Tick, tick, clock-s.Rate.Millis(tick)
	s.readGround(w, n)
	for _, id := range n.Altered {
		s.read(w, id, wasReadWhole)
	}
	for _, id := range n.Moved {
		s.read(w, id, wasRead)
	}
}

func (s *Scene) note(i index, what changeSet) {
	if s.news[i] == 0 {
		s.changed = append(s.changed, i)
	}
	s.news[i] |= what
}

func (s *Scene) read(w *world.World, id int64, depth changeSet) {
	i := s.byID[id]
	if s.news[i]&depth != 0 {
		return
	}
	row, exists := w.Entity(id)
	switch {
	case !exists && i != 0:
		s.remove(i)
		return
	case !exists:
		return
	case i == 0:
		i = s.add(id, row.Account != "")
		depth = wasReadWhole
	}
	s.note(i, wasRead|depth)
	if depth == wasReadWhole {
		s.readComponents(w, i)
		s.setGroups(i, w.Groups(nil, id))
	}
	if s.readBody(w, i, row) {
		for _, child := range w.Children(nil, id) {
			s.read(w, child, wasRead)
		}
	}
}

func (s *Scene) add(id int64, player bool) (i index) {
	if n := len(s.free); n > 0 {
		i = s.free[n-1]
		s.free = s.free[:n-1]
	} else {
		i = index(len(s.entities))
		s.entities = append(s.entities, nil)
		s.news = append(s.news, 0)
		s.at = append(s.at, space.Vec{})
		s.salts = append(s.salts, 0)
	}
	s.entities[i] = &entity{id: id, player: player}
	s.byID[id] = i
	s.note(i, born|steered)
	return i
}

func (s *Scene) remove(i index) {
	s.setGroups(i, nil)
	s.setMoving(i, false)
	s.setPlace(i, nil)
	s.setZone(s.entities[i], "")
	s.note(i, gone)
	delete(s.byID, s.entities[i].id)
}

// readBody reports whether the entity's children may be elsewhere now.
func (s *Scene) readBody(w *world.World, i index, row world.Entity) bool {
	e := s.entities[i]
	b := &row.Body
	root := row
	offset := space.Vec{}
	for root.Body.Parent != 0 {
		offset = offset.Add(root.Body.Motion.Position)
		root, _ = w.Entity(root.Body.Parent)
	}
	if own := b.Motion.Position; b.Parent != e.parent || b.Parent != 0 && own != e.offset {
		e.parent = b.Parent
		e.offset = own
		s.note(i, remade)
	}
	motion := root.Body.Motion
	motion.StartMillis -= s.clockOffset
	if root.Body.Paused {
		motion = space.Motion{Position: motion.Position}
	}
	motion.Position = motion.Position.Add(offset)
	body := wire.Body{Track: wire.Track{Motion: motion, Facing: b.Facing}, Steer: b.Steer, Speed: b.Speed, Acceleration: b.Acceleration, Flying: b.Gait == world.Flying, Input: b.Input}
	if body == e.body && root.Zone == e.zone {
		return false
	}
	if root.Zone != e.zone {
		s.setZone(e, strings.Clone(root.Zone))
		s.setPlace(i, s.placeOf(e.zone, w.ZoneSpec(e.zone)))
	}
	s.turn(i, body)
	return true
}

// placeOf gives an instance a space of its own, and also a retired zone, whose ground another may have now.
func (s *Scene) placeOf(zone string, spec *world.ZoneSpec) *place {
	name := ""
	extent := 2 * s.extent
	if spec.Instance || spec.Retired {
		name = zone
		extent = max(spec.Max.X-spec.Min.X, spec.Max.Z-spec.Min.Z)
	}
	if s.places[name] == nil {
		s.places[name] = &place{name: name, grid: grid.New[index](extent), salt: s.frame + uint32(len(s.places)), land: s.landOf(world.Place(zone))}
	}
	return s.places[name]
}

func (s *Scene) setPlace(i index, to *place) {
	e := s.entities[i]
	if from := e.place; from == to {
		return
	} else if from != nil {
		s.stir(i)
		s.note(i, jumped)
		from.grid.Remove(e.handle)
		from.entities--
		if from.entities == 0 {
			delete(s.places, from.name)
		}
	}
	e.place = to
	if to != nil {
		e.handle = to.grid.Insert(i, s.at[i])
		to.entities = to.entities + 1
		s.salts[i] = to.salt
	}
}
