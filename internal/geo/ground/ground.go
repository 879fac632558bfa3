// Package ground encodes the terrain's cells, in chunks. A chunk has the same bytes in the journal and on the wire:
//
//	chunk  | side: 16, or 4 if it is coarse | palette: count, cells | (run length, index in the palette) ... |
//	cell   | flags: 1 wall, 2 edited, 4 built | height, signed | kind | count, (layer, tile) ... |
//
// The runs go along X, and then along Z. No bytes at all is a chunk of flat, bare ground.
package ground

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/geo/terrain"
	"github.com/worlddb/worldd/space"
)

const (
	sideBits = 4
	// Side is the number of cells along a chunk's side.
	Side = 1 << sideBits
	// CoarseSide is the same for a coarse chunk, which has one cell for each four by four.
	CoarseSide = 4
	// MaxMapBytes bounds a map's chunk, so that it still fits a message after an edit to each of its cells.
	MaxMapBytes = 5 << 10
	// MaxKindBytes bounds the name of a cell's kind.
	MaxKindBytes = 32
	// MaxHeight bounds a cell's height, both above and below 0.
	MaxHeight = 10_000 * space.Metre
)

// The default and the bounds of a cell's size.
const (
	DefaultCellSize = space.Metre
	MinCellSize     = 25 * space.Centimetre
	MaxCellSize     = 16 * space.Metre
)

// The flags of an encoded cell.
const (
	flagWall = 1 << iota
	flagEdited
	flagBuilt
)

// Point is a cell's column and row, or a chunk's.
type Point struct{ X, Z int32 }

// At returns the cell that has a position.
func At(p space.Vec, cellSize space.Length) Point {
	// The mask lowers a negative coordinate, so that the division rounds down.
	floor := func(v space.Length) int32 { return int32((v - v>>31&(cellSize-1)) / cellSize) }
	return Point{floor(p.X), floor(p.Z)}
}

// Chunk returns the chunk that has a cell.
func (p Point) Chunk() Point { return Point{p.X >> sideBits, p.Z >> sideBits} }

// Compare orders points by X, and then by Z.
func (p Point) Compare(o Point) int { return cmp.Or(cmp.Compare(p.X, o.X), cmp.Compare(p.Z, o.Z)) }

// Add returns p + o.
func (p Point) Add(o Point) Point { return Point{p.X + o.X, p.Z + o.Z} }

// Distance returns the greater of the distances along X and along Z.
func (p Point) Distance(o Point) int32 { return max(p.X-o.X, o.X-p.X, p.Z-o.Z, o.Z-p.Z) }

// Index returns a cell's index in its chunk.
func (p Point) Index() int { return int(p.Z&(Side-1))*Side + int(p.X&(Side-1)) }

// Cell returns the cell that has an index in the chunk p.
func (p Point) Cell(index int) Point {
	return Point{p.X*Side + int32(index%Side), p.Z*Side + int32(index/Side)}
}

// Tile is a tile in one of a map's layers. Its ID includes the flags that flip it.
type Tile struct {
	Layer int
	ID    uint32
}

// Cell is a square of the ground.
type Cell struct {
	Kind                string
	Height              space.Length
	Wall, Edited, Built bool
	Tiles               []Tile
}

// CheckKind returns an error unless a cell can have that kind.
func CheckKind(kind string) error {
	if len(kind) > MaxKindBytes || !utf8.ValidString(kind) || strings.ContainsFunc(kind, unicode.IsControl) {
		return fmt.Errorf("a kind of ground is up to %d bytes of text, not %.40q", MaxKindBytes, kind)
	}
	return nil
}

// Level returns the height that a terrain.Terrain has for the cell, which is space.Wall for a wall.
func (c *Cell) Level() space.Length {
	if c.Wall {
		return space.Wall
	}
	return c.Height
}

// Append encodes the cell.
func (c *Cell) Append(dst []byte) []byte {
	var flags byte
	if c.Wall {
		flags |= flagWall
	}
	if c.Edited {
		flags |= flagEdited
	}
	if c.Built {
		flags |= flagBuilt
	}
	dst = append(dst, flags)
	dst = binary.AppendVarint(dst, int64(c.Height))
	dst = codec.AppendString(dst, c.Kind)
	dst = binary.AppendUvarint(dst, uint64(len(c.Tiles)))
	for _, t := range c.Tiles {
		dst = binary.AppendUvarint(dst, uint64(t.Layer))
		dst = binary.AppendUvarint(dst, uint64(t.ID))
	}
	return dst
}

// ReadCell decodes a cell, into memory of its own.
func ReadCell(r *codec.Reader) Cell {
	flags := r.Uint()
	height := r.Signed()
	c := Cell{
		Height: space.Length(height),
		Kind:   string(r.Bytes()),
		Wall:   flags&flagWall != 0,
		Edited: flags&flagEdited != 0,
		Built:  flags&flagBuilt != 0,
	}
	for n := r.Uint(); n > 0 && r.Err() == nil; n-- {
		c.Tiles = append(c.Tiles, Tile{Layer: int(r.Int() & math.MaxInt32), ID: uint32(r.Uint())})
	}
	if height < -int64(MaxHeight) || height > int64(MaxHeight) {
		r.Fail()
	}
	return c
}

// Encode encodes the cells of a chunk, whole or coarse.
func Encode(cells []Cell) []byte {
	var palette, runs []byte
	indexes := map[string]int{} // in the palette, by a cell's encoding
	var runIndex, runLength int
	endRun := func() {
		if runLength > 0 {
			runs = binary.AppendUvarint(runs, uint64(runLength))
			runs = binary.AppendUvarint(runs, uint64(runIndex))
		}
	}
	for i := range cells {
		encoded := cells[i].Append(nil)
		index, known := indexes[string(encoded)]
		if !known {
			index = len(indexes)
			palette = append(palette, encoded...)
			indexes[string(encoded)] = index
		}
		if index != runIndex {
			endRun()
			runIndex = index
			runLength = 0
		}
		runLength++
	}
	endRun()

	if bare := new(Cell).Append(nil); slices.Equal(palette, bare) {
		return nil
	}
	side := byte(Side)
	if len(cells) != Side*Side {
		side = CoarseSide
	}
	header := binary.AppendUvarint([]byte{side}, uint64(len(indexes)))
	return slices.Concat(header, palette, runs)
}

// Decode returns a chunk's cells. Equal cells share their tiles.
func Decode(data []byte) ([]Cell, error) {
	if len(data) == 0 {
		return make([]Cell, Side*Side), nil
	}
	cells := make([]Cell, 0, min(int(data[0])*int(data[0]), Side*Side))
	err := eachRun(data, func(length uint64, c *Cell) {
		for range length {
			cells = append(cells, *c)
		}
	})
	return cells, err
}

// Check returns the error that Decode would, at far less cost.
func Check(data []byte) error {
	if len(data) == 0 {
		return nil
	}
	return eachRun(data, func(uint64, *Cell) {})
}

// eachRun checks a chunk that is not empty, and calls visit for each run of equal cells.
func eachRun(data []byte, visit func(length uint64, c *Cell)) error {
	r := codec.NewReader(data)
	side := r.Uint()
	count := r.Uint()
	if data[0] != Side && data[0] != CoarseSide || count > side*side {
		return codec.ErrMalformed
	}
	palette := make([]Cell, count)
	for i := range palette {
		palette[i] = ReadCell(&r)
	}
	for left := side * side; left > 0; {
		length := r.Uint()
		index := r.Uint()
		if length == 0 || length > left || index >= count {
			return codec.ErrMalformed
		}
		visit(length, &palette[index])
		left -= length
	}
	return r.Err()
}

// DecodeCell returns one cell of a chunk that is known to be well-formed. It decodes no other cell.
func DecodeCell(data []byte, index int) Cell {
	r := codec.NewReader(data)
	r.Uint()                    // the side
	var starts [Side * Side]int // where in data each cell of the palette begins
	for i := range min(r.Uint(), uint64(len(starts))) {
		starts[i] = len(data) - len(r.Rest())
		r.Uint()  // the flags
		r.Uint()  // the height
		r.Bytes() // the kind
		for range 2 * r.Uint() {
			r.Uint() // a tile's layer or id
		}
	}
	for r.Err() == nil {
		runLength := int(r.Int())
		paletteIndex := r.Uint()
		index -= runLength
		if index < 0 {
			r = codec.NewReader(data[starts[paletteIndex]:])
			return ReadCell(&r)
		}
	}
	return Cell{}
}

// Coarsen returns a chunk as it looks from afar: for each four by four cells, the commonest kind, with no tiles.
func Coarsen(cells []Cell) []Cell {
	const step = Side / CoarseSide
	coarse := make([]Cell, CoarseSide*CoarseSide)
	for i := range coarse {
		counts := map[string]int{}
		highestCount := 0
		firstRow := i / CoarseSide * step
		firstColumn := i % CoarseSide * step
		for j := range step * step {
			c := &cells[(firstRow+j/step)*Side+firstColumn+j%step]
			counts[c.Kind]++
			if counts[c.Kind] > highestCount {
				coarse[i] = Cell{Kind: c.Kind, Height: c.Height, Wall: c.Wall}
				highestCount = counts[c.Kind]
			}
		}
	}
	return coarse
}

// SetHeights sets a terrain's heights from a chunk that is not coarse.
func SetHeights(t *terrain.Terrain, chunk Point, cells []Cell) {
	for i := range cells {
		at := chunk.Cell(i)
		t.Set(int(at.X), int(at.Z), cells[i].Level())
	}
}
