package interest

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/internal/players/news"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

// chunk holds a chunk's encodings. The coarse one is made when a view first needs it, so that a large map is quick to
// load.
type chunk struct {
	fine       []byte
	coarse     []byte
	makeCoarse sync.Once
}

// encoding returns the chunk's bytes at a level. A nil chunk is flat and bare, and has none.
func (c *chunk) encoding(level chunkLevel) []byte {
	switch {
	case c == nil || len(c.fine) == 0:
		return nil
	case level == fine:
		return c.fine
	}
	c.makeCoarse.Do(func() {
		cells, _ := ground.Decode(c.fine) // it was checked as it was stored
		c.coarse = ground.Encode(ground.Coarsen(cells))
	})
	return c.coarse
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
	s.grounds = map[string]*placeGround{}
	s.maps = map[string]map[ground.Point]*chunk{}
	for _, m := range s.catalog.Maps {
		s.loadMap(w, m)
	}

	loadChanged := func(place string) {
		w.EachChangedChunk(place, func(at ground.Point) {
			s.groundOf(place).changedChunks[at] = &chunk{fine: ground.Encode(w.Chunk(place, at))}
		})
	}
	loadChanged("")
	w.EachZone(func(name string, _ world.ZoneState) {
		if world.Place(name) != "" {
			loadChanged(name)
		}
	})
}

// loadMap copies a map's chunks. It keeps those that the template's last map had too.
func (s *Scene) loadMap(w *world.World, m world.MapSpec) {
	old := s.maps[m.Template]
	chunks := make(map[ground.Point]*chunk, len(old))
	w.EachMapChunk(m, func(at ground.Point, data []byte) {
		c := old[at]
		if !bytes.Equal(c.encoding(fine), data) {
			c = &chunk{fine: slices.Clone(data)}
		}
		chunks[at] = c
	})
	s.maps[m.Template] = chunks
}

// followMaps gives a new ground to each place whose map differs from the old catalog's. Views then send it afresh.
func (s *Scene) followMaps(w *world.World, old *world.Catalog) {
	maps.DeleteFunc(s.maps, func(template string, _ map[ground.Point]*chunk) bool {
		return !slices.ContainsFunc(s.catalog.Maps, func(m world.MapSpec) bool { return m.Template == template })
	})
	for _, m := range s.catalog.Maps {
		isLoaded := func(was world.MapSpec) bool { return was.Template == m.Template && was.Digest == m.Digest }
		if !slices.ContainsFunc(old.Maps, isLoaded) {
			s.loadMap(w, m)
		}
	}

	replaced := map[*placeGround]*placeGround{}
	for place, was := range s.grounds {
		before := old.Map(place)
		after := s.catalog.Map(place)
		if before.Digest == after.Digest && before.CellSize == after.CellSize && bytes.Equal(before.Legend, after.Legend) {
			continue
		}
		next := s.newGround(place)
		next.changedChunks = was.changedChunks
		for at := range next.changedChunks { // each has the old map under its edits
			s.outdatedChunks = append(s.outdatedChunks, world.PlacedChunk{Place: place, Point: at})
		}
		s.grounds[place] = next
		replaced[was] = next
	}
	for _, p := range s.places {
		p.ground = cmp.Or(replaced[p.ground], p.ground)
	}
}

// groundOf returns a place's ground, and creates it if need be.
func (s *Scene) groundOf(place string) *placeGround {
	if s.grounds[place] == nil {
		s.grounds[place] = s.newGround(place)
	}
	return s.grounds[place]
}

// newGround returns a place's ground, with no edits. Its name does not depend on the map's chunks, so after an edit of
// the map a client goes on showing each old chunk until the new one has come.
func (s *Scene) newGround(place string) *placeGround {
	m := s.catalog.Map(place)
	name := fmt.Sprintf("%s#%d#%x", place, m.CellSize, wire.Sum(m.Legend))
	message := wire.Ground{CellSize: m.CellSize, Name: name, Legend: m.Legend}
	return &placeGround{
		message:       message.Append(nil),
		cellSize:      m.CellSize,
		mapChunks:     s.maps[m.Template],
		changedChunks: map[ground.Point]*chunk{},
	}
}

// readGround copies each chunk that the news names, once, and forgets the ground of the instances that have closed.
func (s *Scene) readGround(w *world.World, n *news.News) {
	slices.SortFunc(n.Chunks, func(a, b world.PlacedChunk) int {
		return cmp.Or(cmp.Compare(a.Place, b.Place), a.Compare(b.Point))
	})
	for _, c := range slices.Compact(n.Chunks) {
		s.readChunk(w, c)
	}
	for _, instance := range n.Closed {
		delete(s.grounds, instance)
	}
}

// readChunk copies a chunk with its edits.
func (s *Scene) readChunk(w *world.World, c world.PlacedChunk) {
	g := s.groundOf(c.Place)
	g.changedChunks[c.Point] = &chunk{fine: ground.Encode(w.Chunk(c.Place, c.Point))}
	s.editedChunks = append(s.editedChunks, editedChunk{ground: g, at: c.Point})
}
