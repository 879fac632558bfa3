package replica

import (
	"maps"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/internal/geo/terrain"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/space"
)

// Chunk is one as it came. It is replaced and never changed.
type Chunk struct {
	Data []byte
	// Revision is that of the land when it came.
	Revision int64
}

// Coarse reports whether it has a cell for each four by four.
func (c Chunk) Coarse() bool { return c.Data[0] == ground.CoarseSide }

// Land is what a client has of the ground.
type Land struct {
	wire.Ground
	Chunks map[ground.Point]Chunk
	// Revision counts its changes. Complete is set once all within reach of where the player arrived has come.
	Revision int64
	Complete bool

	centre ground.Point
	begun  int64 // the revision at which this connection began on it
	// terrain has the chunks next to the centre, for prediction. It is made when needed.
	terrain *terrain.Terrain
}

func (l *Land) message(kind wire.Kind, r *codec.Reader) {
	l.Revision++
	switch kind {
	case wire.KindGround:
		m := wire.ReadGround(r)
		if r.Err() != nil {
			return
		}
		if m.Name != l.Name || l.Chunks == nil {
			l.Chunks = map[ground.Point]Chunk{}
			l.Complete = false
			l.terrain = nil
		}
		l.Ground = m
		l.begun = l.Revision
	case wire.KindCentre:
		l.centre = wire.ReadPoint(r)
		l.terrain = nil
		maps.DeleteFunc(l.Chunks, func(at ground.Point, _ Chunk) bool { return at.Distance(l.centre) > wire.KeptChunks })
	case wire.KindChunk:
		at := wire.ReadPoint(r)
		data := r.Bytes()
		if ground.Check(data) != nil || l.Chunks == nil {
			r.Fail()
			return
		}
		l.Chunks[at] = (Chunk{append([]byte{}, data...), l.Revision})
		if len(data) == 0 {
			delete(l.Chunks, at)
		}
		if at.Distance(l.centre) <= 1 {
			l.terrain = nil
		}
	case wire.KindGroundComplete:
		maps.DeleteFunc(l.Chunks, func(_ ground.Point, c Chunk) bool { return c.Revision < l.begun })
		l.Complete = true
		l.terrain = nil
	}
}

func (l *Land) nearby() *terrain.Terrain {
	if l.terrain != nil || len(l.Chunks) == 0 {
		return l.terrain
	}
	l.terrain = terrain.New(l.CellSize)
	for i := range int32(9) {
		at := l.centre.Add(ground.Point{X: i%3 - 1, Z: i/3 - 1})
		if c, has := l.Chunks[at]; has && !c.Coarse() {
			cells, _ := ground.Decode(c.Data) // it was checked as it came
			ground.Lay(l.terrain, at, cells)
		}
	}
	return l.terrain
}

// slide returns where a walker gets to: along the ground, and along a wall that is in the way.
func (l *Land) slide(from, to space.Vec) space.Vec {
	t := l.nearby()
	if t == nil || !from.Near(to, ground.Side*l.CellSize) {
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
