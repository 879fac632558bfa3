package player

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/space"
)

// Ground is the terrain that the player has received, around where it is. It is a copy, which never changes.
type Ground struct {
	// CellSize is the length of a cell's side.
	CellSize space.Length
	// Legend is JSON with the names of the map's layers and tilesets. It is empty if there is no map.
	Legend json.RawMessage
	// Chunks are in order of X and then Z. Ground that is flat and bare has no chunks.
	Chunks []Chunk
	// Revision changes whenever the other fields may have changed, so a game can tell when to redraw.
	Revision int64
	// Complete is set once all the ground around the place where the player arrived has been received.
	Complete bool
}

// Chunk is a square of 16 by 16 cells.
type Chunk struct {
	// Corner is the position at which the chunk's first cell begins.
	Corner space.Vec
	// Coarse marks a distant chunk. It has only one cell for each square of 4 by 4, and no tiles.
	Coarse bool
	// Revision changes whenever the chunk's cells may have changed.
	Revision int64

	data []byte
}

// Cell is a square of the ground.
type Cell struct {
	Kind   string // such as "grass"
	Height space.Length
	// Wall marks a cell that nothing can enter. Edited marks one that the game has edited, and Built one that has a
	// structure. In those two cases Kind is the game's, and is to be drawn over the tiles.
	Wall, Edited, Built bool
	Tiles               []Tile
}

// Tile is a tile of the map, in one of the legend's layers. Its ID is Tiled's global tile id, including the flags that
// flip the tile.
type Tile = ground.Tile

// Cells returns the chunk's cells, along X and then along Z.
func (c Chunk) Cells() (cells []Cell) {
	decoded, _ := ground.Decode(c.data) // the data was checked when it arrived
	for _, cell := range decoded {
		cells = append(cells, Cell(cell))
	}
	return cells
}

// Ground returns a copy of the terrain that the player has received.
func (p *Player) Ground() Ground {
	p.mu.Lock()
	defer p.mu.Unlock()
	land := &p.core.Ground
	g := Ground{
		CellSize: land.CellSize,
		Legend:   slices.Clone(land.Legend),
		Revision: land.Revision,
		Complete: land.Complete,
	}
	for _, at := range slices.SortedFunc(maps.Keys(land.Chunks), ground.Point.Compare) {
		chunk := land.Chunks[at]
		first := at.Cell(0)
		corner := space.Vec{X: space.Length(first.X) * land.CellSize, Z: space.Length(first.Z) * land.CellSize}
		g.Chunks = append(g.Chunks, Chunk{Corner: corner, Coarse: chunk.Coarse(), Revision: chunk.Revision, data: chunk.Data})
	}
	return g
}

// Cell returns the cell that contains a point. It reports false if the player has no chunk there, or only a coarse one.
func (p *Player) Cell(at space.Vec) (_ Cell, known bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	land := &p.core.Ground
	if len(land.Chunks) == 0 {
		return Cell{}, false
	}
	cell := ground.At(at, land.CellSize)
	if c, has := land.Chunks[cell.Chunk()]; has && !c.Coarse() {
		return Cell(ground.DecodeCell(c.Data, cell.Index())), true
	}
	return Cell{}, false
}
