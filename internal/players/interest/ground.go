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

// chunk holds a chunk's coarse encoding, and then its fine one.
type chunk [2][]byte

func newChunk(cells []ground.Cell) *chunk {
	return &chunk{ground.Encode(ground.Coarsen(cells)), ground.Encode(cells)}
}

// placeGround is the ground of one place.
type placeGround struct {
	message  []byte // the encoded wire.Ground that announces it
	cellSize space.Length
	// mapChunks are the chunks of the place's map, which the instances of a template share.
	mapChunks map[ground.Point]*chunk
	// changedChunks are the chunks that have changed in this place. They hide the map's.
	changedChunks map[ground.Point]*chunk
}

// editedChunk names a chunk that has changed in the current frame.
type editedChunk struct {
	ground *placeGround
	at     ground.Point
}

// loadGround copies all of a world's maps and changed chunks.
func (s *Scene) loadGround(w *world.World) {
	s.catalog = w.Catalog()
	s.grounds = map[string]*placeGround{}
	s.maps = map[string]map[ground.Point]*chunk{}
	for _, m := range s.catalog.Maps {
		s.maps[m.Template] = map[ground.Point]*chunk{}
		w.EachMapChunk(m, func(at ground.Point, data []byte) {
			cells, _ := ground.Decode(data) // it was checked as it was stored
			s.maps[m.Template][at] = &chunk{ground.Encode(ground.Coarsen(cells)), slices.Clone(data)}
		})
	}

	loadChanged := func(place string) {
		w.EachChangedChunk(place, func(at ground.Point) {
			s.groundOf(place).changedChunks[at] = newChunk(w.Chunk(place, at))
		})
	}
	loadChanged("")
	w.EachZone(func(name string, _ world.ZoneState) {
		if world.Place(name) != "" {
			loadChanged(name)
		}
	})
}

// groundOf returns a place's ground, and creates it if need be.
func (s *Scene) groundOf(place string) *placeGround {
	if s.grounds[place] == nil {
		m := s.catalog.Map(place)
		message := wire.Ground{CellSize: m.CellSize, Name: place + "#" + m.Digest, Legend: m.Legend}
		s.grounds[place] = &placeGround{
			message:       message.Append(nil),
			cellSize:      m.CellSize,
			mapChunks:     s.maps[m.Template],
			changedChunks: map[ground.Point]*chunk{},
		}
	}
	return s.grounds[place]
}

// readGround copies each chunk that the news names, once, and forgets the ground of the instances that have closed.
func (s *Scene) readGround(w *world.World, n *news.News) {
	clear(s.editedChunks)
	s.editedChunks = s.editedChunks[:0]
	slices.SortFunc(n.Chunks, func(a, b world.PlacedChunk) int {
		return cmp.Or(cmp.Compare(a.Place, b.Place), a.Compare(b.Point))
	})
	for _, c := range slices.Compact(n.Chunks) {
		g := s.groundOf(c.Place)
		g.changedChunks[c.Point] = newChunk(w.Chunk(c.Place, c.Point))
		s.editedChunks = append(s.editedChunks, editedChunk{ground: g, at: c.Point})
	}
	for _, instance := range n.Closed {
		delete(s.grounds, instance)
	}
}
