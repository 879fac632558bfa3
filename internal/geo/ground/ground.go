// Package ground is the terrain's cells, in chunks. A chunk has the same bytes in the journal and on the wire:
//
//	chunk  | side: 16, or 4 if it is coarse | count, cells | (run length, cell's index) ... |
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
	// Side is that of a chunk, in cells. A coarse one has a cell for each four by four.
	Side, CoarseSide = 1 << sideBits, 4
	// A chunk of a map has at most MaxMapBytes, so that with an edit to each cell it still fits a message.
	MaxMapBytes  = 5 << 10
	MaxKindBytes = 32
	MaxHeight    = 10_000 * space.Metre
	// The sizes of a cell.
	DefaultCellSize, MinCellSize, MaxCellSize = space.Metre, 25 * space.Centimetre, 16 * space.Metre
)

// Point is a cell's column and row, or a chunk's.
type Point struct{ X, Z int32 }

// At returns the cell that has a position.
func At(p space.Vec, cellSize space.Length) Point {
	floor := func(v space.Length) int32 { return int32((v - v>>31&(cellSize-1)) / cellSize) }
	return Point{floor(p.X), floor(p.Z)}
}

// Chunk returns the chunk that has a cell.
func (p Point) Chunk() Point { return Point{p.X >> sideBits, p.Z >> sideBits} }

// Compare orders points.
func (p Point) Compare(o Point) int { return cmp.Or(cmp.Compare(p.X, o.X), cmp.Compare(p.Z, o.Z)) }

// Add returns p + o.
func (p Point) Add(o Point) Point { return Point{p.X + o.X, p.Z + o.Z} }

// Distance returns the greater of those along the axes.
func (p Point) Distance(o Point) int32 { return max(p.X-o.X, o.X-p.X, p.Z-o.Z, o.Z-p.Z) }

// Index returns a cell's place in its chunk.
func (p Point) Index() int { return int(p.Z&(Side-1))*Side + int(p.X&(Side-1)) }

// Cell returns a chunk's cell by its place.
func (p Point) Cell(index int) Point {
	return Point{p.X*Side + int32(index%Side), p.Z*Side + int32(index/Side)}
}

// Tile is one of a map's, with the flags that flip it.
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

// Level returns what a terrain.Terrain has for the cell.
func (c *Cell) Level() space.Length {
	if c.Wall {
		return space.Wall
	}
	return c.Height
}

// Append encodes the cell.
func (c *Cell) Append(dst []byte) []byte {
	var flags byte
	for i, set := range [...]bool{c.Wall, c.Edited, c.Built} {
		if set {
			flags |= 1 << i
		}
	}
	dst = binary.AppendUvarint(codec.AppendString(binary.AppendVarint(append(dst, flags), int64(c.Height)), c.Kind), uint64(len(c.Tiles)))
	for _, t := range c.Tiles {
		dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(t.Layer)), uint64(t.ID))
	}
	return dst
}

// ReadCell decodes one, into memory of its own.
func ReadCell(r *codec.Reader) Cell {
	flags := r.Uint()
	height := r.Signed()
	c := Cell{Height: space.Length(height), Kind: string(r.Bytes()), Wall: flags&1 != 0, Edited: flags&2 != 0, Built: flags&4 != 0}
	for n := r.Uint(); n > 0 && r.Err() == nil; n-- {
		c.Tiles = append(c.Tiles, Tile{int(r.Int() & math.MaxInt32), uint32(r.Uint())})
	}
	if height < -int64(MaxHeight) || height > int64(MaxHeight) {
		r.Fail()
	}
	return c
}

// Encode encodes a chunk's cells, of either side.
func Encode(cells []Cell) []byte {
	var palette, runs []byte
	indexes := map[string]int{}
	last := -1
	length := 0
	for i := 0; i <= len(cells); i++ {
		index := -1
		if i < len(cells) {
			encoded := cells[i].Append(nil)
			var known bool
			index, known = indexes[string(encoded)]
			if !known {
				index = len(indexes)
				palette = append(palette, encoded...)
				indexes[string(encoded)] = index
			}
		}
		if index != last && length > 0 {
			runs = binary.AppendUvarint(binary.AppendUvarint(runs, uint64(length)), uint64(last))
			length = 0
		}
		last = index
		length = length + 1
	}
	if slices.Equal(palette, new(Cell).Append(nil)) {
		return nil
	}
	side := byte(Side)
	if len(cells) != Side*Side {
		side = CoarseSide
	}
	return slices.Concat(binary.AppendUvarint([]byte{side}, uint64(len(indexes))), palette, runs)
}

// Decode returns a chunk's cells. Equal ones share their tiles.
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

// DecodeCell returns one cell of a chunk that is known to be sound, and reads no more than it must.
func DecodeCell(data []byte, index int) Cell {
	r := codec.NewReader(data)
	r.Uint()
	var starts [Side * Side]int
	for i := range min(r.Uint(), uint64(len(starts))) {
		starts[i] = len(data) - len(r.Rest())
		_ = r.Uint()
		_ = r.Uint()
		_ = r.Bytes()
		for range 2 * r.Uint() {
			r.Uint()
		}
	}
	for r.Err() == nil {
		length := int(r.Int())
		which := r.Uint()
		index -= length
		if index < 0 {
			r = codec.NewReader(data[starts[which]:])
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
		most := 0
		for j := range step * step {
			c := &cells[(i/CoarseSide*step+j/step)*Side+i%CoarseSide*step+j%step]
			counts[c.Kind]++
			if counts[c.Kind] > most {
				coarse[i] = Cell{Kind: c.Kind, Height: c.Height, Wall: c.Wall}
				most = counts[c.Kind]
			}
		}
	}
	return coarse
}

// Lay puts a whole chunk into a terrain.
func Lay(t *terrain.Terrain, chunk Point, cells []Cell) {
	for i := range cells {
		at := chunk.Cell(i)
		t.Set(int(at.X), int(at.Z), cells[i].Level())
	}
}
