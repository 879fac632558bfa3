package replica

import (
	"maps"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/internal/geo/terrain"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/space"
)

// Chunk is an encoded chunk, as it came. It is replaced and never changed.
type Chunk struct {
	Data []byte
	// Revision is the ground's revision when the chunk came.
	Revision int64
}

// Coarse reports whether the chunk has only one cell for each four by four.
func (c Chunk) Coarse() bool { return c.Data[0] == ground.CoarseSide }

// LoadedGround is what a client has of the ground.
type LoadedGround struct {
	wire.Ground
	Chunks map[ground.Point]Chunk
	// Revision counts the changes to the ground.
	Revision int64
	// Complete is set once all the chunks within reach of where the player arrived have come.
	Complete bool

	centre      ground.Point
	announcedAt int64 // the revision at which the node last announced the ground; older chunks are out of date
	// terrain has the chunks next to the centre, for prediction. It is made when needed.
	terrain *terrain.Terrain
}

func (g *LoadedGround) handleMessage(kind wire.Kind, r *codec.Reader) {
	g.Revision++
	switch kind {
	case wire.KindGround:
		m := wire.ReadGround(r)
		if r.Err() != nil {
			return
		}
		if m.Name != g.Name || g.Chunks == nil {
			g.Chunks = map[ground.Point]Chunk{}
			g.Complete = false
			g.terrain = nil
		}
		g.Ground = m
		g.announcedAt = g.Revision
	case wire.KindCentre:
		g.centre = wire.ReadPoint(r)
		g.terrain = nil
		maps.DeleteFunc(g.Chunks, func(at ground.Point, _ Chunk) bool { return at.Distance(g.centre) > wire.KeptChunks })
	case wire.KindChunk:
		at := wire.ReadPoint(r)
		data := r.Bytes()
		if ground.Check(data) != nil || g.Chunks == nil {
			r.Fail()
			return
		}
		g.Chunks[at] = Chunk{Data: append([]byte{}, data...), Revision: g.Revision}
		if len(data) == 0 {
			delete(g.Chunks, at)
		}
		if at.Distance(g.centre) <= 1 {
			g.terrain = nil
		}
	case wire.KindGroundComplete:
		maps.DeleteFunc(g.Chunks, func(_ ground.Point, c Chunk) bool { return c.Revision < g.announcedAt })
		g.Complete = true
		g.terrain = nil
	}
}

// nearby returns the heights of the nine chunks around the centre, or nil if the ground has no chunks.
func (g *LoadedGround) nearby() *terrain.Terrain {
	if g.terrain != nil || len(g.Chunks) == 0 {
		return g.terrain
	}
	g.terrain = terrain.New(g.CellSize)
	for i := range int32(9) {
		at := g.centre.Add(ground.Point{X: i%3 - 1, Z: i/3 - 1})
		if c, has := g.Chunks[at]; has && !c.Coarse() {
			cells, _ := ground.Decode(c.Data) // it was checked as it came
			ground.SetHeights(g.terrain, at, cells)
		}
	}
	return g.terrain
}

// slide returns where a walker gets to: along the ground, and along a wall that is in the way.
func (g *LoadedGround) slide(from, to space.Vec) space.Vec {
	t := g.nearby()
	if t == nil || !from.Near(to, ground.Side*g.CellSize) {
		return to
	}
	stop, hit := t.Walk(from, to)
	switch hit {
	case terrain.HitX:
		stop, _ = t.Walk(stop, space.Vec{X: stop.X, Z: to.Z})
	case terrain.HitZ:
		stop, _ = t.Walk(stop, space.Vec{X: to.X, Z: stop.Z})
	}
	return stop
}
