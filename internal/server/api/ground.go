package api

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"

	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/space"
)

// One request returns one square of the ground.
const (
	squareSideChunks = 8
	squareSideCells  = squareSideChunks * ground.Side
	// maxSquareIndex is beyond any position, and keeps a cell's column within 32 bits.
	maxSquareIndex = 1 << 20
	// tileFlipBits are the bits of a tile's id that only flip or turn the tile.
	tileFlipBits = 0xF << 28
)

// groundReply is a square of cells, with run-length encoding.
type groundReply struct {
	Seq      uint64       `json:"seq,string"`
	CellSize space.Length `json:"cell_size"`
	Side     int          `json:"side"`
	// Palette has each distinct cell once.
	Palette []paletteCell `json:"palette"`
	// Runs has pairs of a number of cells and their index in Palette. The cells go along X, and then along Z.
	Runs []int `json:"runs"`
}

// paletteCell is a cell with only its top tile, which makes it comparable.
type paletteCell struct {
	Kind   string       `json:"kind"`
	Height space.Length `json:"height"`
	Tile   uint32       `json:"tile"`
	Wall   bool         `json:"wall"`
	Edited bool         `json:"edited"`
	Built  bool         `json:"built"`
}

// getGround serves GET /v1/ground.
func (s *Server) getGround(r *http.Request) (groundReply, error) {
	shareOf(r).takeTurn()
	query := r.URL.Query()
	x, xErr := squareParam(query, "x")
	z, zErr := squareParam(query, "z")
	if err := cmp.Or(xErr, zErr); err != nil {
		return groundReply{}, err
	}

	result := groundReply{Side: squareSideCells}
	var chunks square
	err := s.node.Committed.View(func(state *replay.State) error {
		instance, err := instanceParam(query, state.World)
		if err != nil {
			return err
		}
		for i := range int32(len(chunks)) {
			chunks[i] = state.World.Chunk(instance, ground.Point{
				X: x*squareSideChunks + i%squareSideChunks,
				Z: z*squareSideChunks + i/squareSideChunks,
			})
		}
		catalog := state.World.Catalog()
		result.Seq = state.Seq
		result.CellSize = catalog.Map(instance).CellSize
		return nil
	})
	if err != nil {
		return groundReply{}, err
	}
	result.Palette, result.Runs = chunks.encodeRuns()
	return result, nil
}

// squareParam returns a coordinate that counts squares. An absent parameter is 0.
func squareParam(query url.Values, name string) (int32, error) {
	n, err := strconv.ParseInt(cmp.Or(query.Get(name), "0"), 10, 32)
	if err != nil || n < -maxSquareIndex || n > maxSquareIndex {
		return 0, invalid("%s counts squares of %d cells, from %d to %d, and cannot be %.30q",
			name, squareSideCells, -maxSquareIndex, maxSquareIndex, query.Get(name))
	}
	return int32(n), nil
}

// square holds the chunks of one square, along X and then along Z.
type square [squareSideChunks * squareSideChunks][]ground.Cell

// cell returns the cell at an index, which counts along X and then along Z.
func (s *square) cell(index int) paletteCell {
	at := ground.Point{X: int32(index % squareSideCells), Z: int32(index / squareSideCells)}
	chunk := at.Chunk()
	full := &s[chunk.Z*squareSideChunks+chunk.X][at.Index()]
	cell := paletteCell{Kind: full.Kind, Height: full.Height, Wall: full.Wall, Edited: full.Edited, Built: full.Built}
	if len(full.Tiles) > 0 {
		cell.Tile = full.Tiles[len(full.Tiles)-1].ID &^ tileFlipBits
	}
	return cell
}

// encodeRuns returns the Palette and the Runs of a groundReply.
func (s *square) encodeRuns() (palette []paletteCell, runs []int) {
	const cellCount = squareSideCells * squareSideCells
	indexes := map[paletteCell]int{}
	for i := 0; i < cellCount; {
		cell := s.cell(i)
		start := i
		for i < cellCount && s.cell(i) == cell {
			i++
		}
		if _, isKnown := indexes[cell]; !isKnown {
			indexes[cell] = len(palette)
			palette = append(palette, cell)
		}
		runs = append(runs, i-start, indexes[cell])
	}
	return palette, runs
}
