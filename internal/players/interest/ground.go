package interest

import (
	"cmp"
	"slices"

	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/internal/players/news"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

const (
	// Distances are in chunks, along either axis. A chunk is loaded whole within FineChunks and
	// coarse within CoarseChunks, and stays as it is for one more.
	FineChunks, CoarseChunks = 4, wire.KeptChunks - 1
	// ChunksInFlight may be unacknowledged.
	ChunksInFlight = 16
	windowSide     = 32
)

// chunk is the encodings of one, by level.
type chunk [2][]byte

func newChunk(cells []ground.Cell) *chunk {
	return &chunk{ground.Encode(ground.Coarsen(cells)), ground.Encode(cells)}
}

// land is the ground of one place.
type land struct {
	message  []byte
	cellSize space.Length
	// The instances of a template share its map's chunks.
	mapped, changed map[ground.Point]*chunk
}

type landChunk struct {
	*land
	at ground.Point
}

func (s *Scene) loadGround(w *world.World) {
	s.catalog = w.Catalog()
	s.lands = map[string]*land{}
	s.maps = map[string]map[ground.Point]*chunk{}
	for _, m := range s.catalog.Maps {
		s.maps[m.Template] = map[ground.Point]*chunk{}
		w.EachMapChunk(m, func(at ground.Point, data []byte) {
			cells, _ := ground.Decode(data) // it was checked as it was stored
			s.maps[m.Template][at] = &chunk{ground.Encode(ground.Coarsen(cells)), slices.Clone(data)}
		})
	}
	load := func(place string) {
		w.EachChangedChunk(place, func(at ground.Point) { s.landOf(place).changed[at] = newChunk(w.Chunk(place, at)) })
	}
	load("")
	w.EachZone(func(name string, _ world.ZoneState) {
		if world.Place(name) != "" {
			load(name)
		}
	})
}

func (s *Scene) landOf(place string) *land {
	if s.lands[place] == nil {
		m := s.catalog.Map(place)
		message := wire.Ground{CellSize: m.CellSize, Name: place + "#" + m.Digest, Legend: m.Legend}
		s.lands[place] = &land{message.Append(nil), m.CellSize, s.maps[m.Template], map[ground.Point]*chunk{}}
	}
	return s.lands[place]
}

func (s *Scene) readGround(w *world.World, n *news.News) {
	clear(s.edited)
	s.edited = s.edited[:0]
	slices.SortFunc(n.Chunks, func(a, b world.PlacedChunk) int { return cmp.Or(cmp.Compare(a.Place, b.Place), a.Compare(b.Point)) })
	for _, c := range slices.Compact(n.Chunks) {
		l := s.landOf(c.Place)
		l.changed[c.Point], s.edited = newChunk(w.Chunk(c.Place, c.Point)), append(s.edited, landChunk{l, c.Point})
	}
	for _, instance := range n.Closed {
		delete(s.lands, instance)
	}
}

// level is what a client has of a chunk.
type level uint8

const (
	coarse level = 1 + iota
	fine
	levelBits       = 3
	outdated  level = 4
	held      level = 8 // it has been sent bytes, and not only been spared none
)

// groundView is what a client has of the ground. It forgets by itself the chunks that are far from the centre.
type groundView struct {
	land   *land
	centre ground.Point
	levels *[windowSide * windowSide]level // around the centre, and wrapping; nil while the land is bare
	// ends has the stream's offsets after the last chunks, from oldest on.
	ends              [ChunksInFlight]uint32
	oldest, sent      uint8
	behind, announced bool
}

func (g *groundView) level(at ground.Point) *level {
	return &g.levels[at.Z&(windowSide-1)*windowSide+at.X&(windowSide-1)]
}

func (g *groundView) concerns(edited []landChunk) bool {
	return slices.ContainsFunc(edited, func(c landChunk) bool {
		return c.land == g.land && (g.levels == nil || c.at.Distance(g.centre) <= wire.KeptChunks)
	})
}

// around lists the offsets of the chunks that a client keeps, the nearest first.
var around = func() (offsets []ground.Point) {
	for z := int32(-wire.KeptChunks); z <= wire.KeptChunks; z++ {
		for x := int32(-wire.KeptChunks); x <= wire.KeptChunks; x++ {
			offsets = append(offsets, ground.Point{X: x, Z: z})
		}
	}
	slices.SortStableFunc(offsets, func(a, b ground.Point) int {
		return cmp.Or(cmp.Compare(a.Distance(ground.Point{}), b.Distance(ground.Point{})), cmp.Compare(a.X*a.X+a.Z*a.Z, b.X*b.X+b.Z*b.Z))
	})
	return offsets
}()

func (t *Turn) whereabouts() (*land, ground.Point) {
	l := t.Scene.entities[t.self].place.land
	return l, ground.At(t.at[t.self], l.cellSize).Chunk()
}

// followGround notes whether the client lacks any.
func (t *Turn) followGround() {
	g := &t.ground
	l, centre := t.whereabouts()
	g.behind = g.behind || l != g.land || centre != g.centre && g.levels != nil
	for _, c := range t.edited {
		if c.land == g.land && g.levels == nil {
			g.behind = true
		} else if c.land == g.land && c.at.Distance(g.centre) <= wire.KeptChunks {
			*g.level(c.at) |= outdated
			g.behind = true
		}
	}
	t.Due = t.Due || t.groundDue()
}

func (t *Turn) groundDue() bool {
	g := &t.ground
	return g.behind && t.HasRoom() && (g.sent < ChunksInFlight || t.link.Delivered(g.ends[g.oldest]))
}

// recentre reports whether the land has any chunks.
func (t *Turn) recentre() bool {
	g := &t.ground
	l, centre := t.whereabouts()
	if l != g.land {
		g.land = l
		g.levels = nil
		g.announced = false
		t.link.Write(l.message, 0)
	}
	if len(l.mapped)+len(l.changed) == 0 {
		return false
	}
	if g.levels == nil {
		g.levels = new([windowSide * windowSide]level)
	} else if centre == g.centre {
		return true
	}
	for _, offset := range around {
		if at := g.centre.Add(offset); at.Distance(centre) > wire.KeptChunks {
			*g.level(at) = 0
		}
	}
	g.centre = centre
	t.message = wire.AppendPoint(wire.KindCentre.Begin(t.message[:0]), centre)
	t.link.Write(t.message, 0)
	return true
}

func wanted(has level, distance int32) level {
	switch {
	case distance <= FineChunks || distance == FineChunks+1 && has == fine:
		return fine
	case distance <= CoarseChunks || has != 0:
		return coarse
	}
	return 0
}

// writeGround writes the chunks that the client lacks within a distance, the nearest first, as far as there is room.
func (t *Turn) writeGround(within int32) {
	if !t.groundDue() {
		return
	}
	g := &t.ground
	for i, mapped := 0, t.recentre(); mapped && i < len(around); i++ {
		at := g.centre.Add(around[i])
		has := g.level(at)
		distance := at.Distance(g.centre)
		want := wanted(*has&levelBits, distance)
		if distance > within {
			return
		}
		if want == 0 || *has&^held == want {
			continue
		}
		data := cmp.Or(g.land.changed[at], g.land.mapped[at], &chunk{})[want-coarse]
		if len(data) > 0 || *has&held != 0 {
			if !t.groundDue() {
				return
			}
			t.message = wire.AppendChunk(t.message[:0], at, data)
			t.link.Write(t.message, 0)
			g.ends[g.oldest] = t.link.End()
			g.oldest = (g.oldest + 1) % ChunksInFlight
			g.sent = min(g.sent+1, ChunksInFlight)
		}
		*has = want
		if len(data) > 0 {
			*has |= held
		}
	}
	g.behind = false
	if !g.announced {
		g.announced = true
		t.link.Write(wire.KindGroundComplete.Begin(t.message[:0]), 0)
	}
}
