package player

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/space"
)

// Ground is what the player has of the terrain where it is. It is a copy, which never changes.
type Ground struct {
	CellSize space.Length
	// Legend is JSON with the names of the map's layers and tilesets, or nothing if there is no map.
	Legend json.RawMessage
	// Chunks are in order of X and then Z. Ground that is flat and bare has none.
	Chunks []Chunk
	// Revision differs whenever the rest may. Complete is set once all around where the player arrived has come.
	Revision int64
	Complete bool
}

// Chunk is 16 by 16 cells.
type Chunk struct {
	// Corner is where its first cell begins.
	Corner space.Vec
	// Coarse marks one that is far away, and has a cell for each four by four, with no tiles.
	Coarse bool
	// Revision differs whenever its cells may.
	Revision int64

	data []byte
}

// Cell is a square of the ground.
type Cell struct {
	Kind   string
	Height space.Length
	// Edited and Built mark one whose kind is the game's, and is drawn over its tiles.
	Wall, Edited, Built bool
	Tiles               []Tile
}

// Tile is one of the map's, in a layer of the legend. Its ID is Tiled's global one, with the flags that flip it.
type Tile = ground.Tile

// Cells returns the chunk's, along X and then along Z.
func (c Chunk) Cells() (cells []Cell) {
	decoded, _ := ground.Decode(c.data) // it was checked as it came
	for _, cell := range decoded {
		cells = append(cells, Cell(cell))
	}
	return cells
}

// Ground returns the player's.
func (p *Player) Ground() Ground {
	p.mu.Lock()
	defer p.mu.Unlock()
	l := &p.core.Land
	g := Ground{CellSize: l.CellSize, Legend: slices.Clone(l.Legend), Revision: l.Revision, Complete: l.Complete}
	for _, at := range slices.SortedFunc(maps.Keys(l.Chunks), ground.Point.Compare) {
		c := l.Chunks[at]
		first := at.Cell(0)
		g.Chunks = append(g.Chunks, Chunk{space.Vec{X: space.Length(first.X) * l.CellSize, Z: space.Length(first.Z) * l.CellSize}, c.Coarse(), c.Revision, c.Data})
	}
	return g
}

// Cell returns the one that has a point, and reports whether the player has that in full.
func (p *Player) Cell(at space.Vec) (_ Cell, known bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l := &p.core.Land
	if len(l.Chunks) == 0 {
		return Cell{}, false
	}
	cell := ground.At(at, l.CellSize)
	if c, has := l.Chunks[cell.Chunk()]; has && !c.Coarse() {
		return Cell(ground.DecodeCell(c.Data, cell.Index())), true
	}
	return Cell{}, false
}
