// Package terrain holds the heights of the ground, and works out how far a walk or a flight gets over them.
// The server and the Go client's prediction share it, so that they agree.
package terrain

import (
	"cmp"
	"fmt"

	"github.com/worlddb/worldd/space"
)

// Terrain is a grid of square cells from the origin, each with a height. Where no height has been set, and
// everywhere in a nil Terrain, the ground is flat at 0.
type Terrain struct {
	cellSize int64
	patches  map[[2]int32]*patch
	base     *Terrain // for an overlay, has the patches that it lacks
}

const patchBits = 4

// patch holds the heights of 16 by 16 cells.
type patch [1 << (2 * patchBits)]space.Length

// New returns flat ground with cells of a size. It panics if the size is not above 0.
func New(cellSize space.Length) *Terrain {
	if cellSize <= 0 {
		panic(fmt.Sprintf("a terrain cannot have cells of %d mm", cellSize))
	}
	return &Terrain{cellSize: int64(cellSize)}
}

// Overlay returns a terrain that has the heights of t, except where its own are set. It takes constant time, and t
// must not change afterwards.
func (t *Terrain) Overlay() *Terrain { return &Terrain{cellSize: t.cellSize, base: t} }

// CellSize returns the side of a cell.
func (t *Terrain) CellSize() space.Length { return space.Length(t.cellSize) }

// patchOf returns which patch has a cell, and the cell's index in it.
func patchOf(column, row int64) (key [2]int32, index int64) {
	const mask = 1<<patchBits - 1
	key = [2]int32{int32(column >> patchBits), int32(row >> patchBits)}
	return key, (row&mask)<<patchBits | column&mask
}

// findPatch returns a patch of t or of its bases, or nil.
func (t *Terrain) findPatch(key [2]int32) *patch {
	for ; t != nil; t = t.base {
		if p := t.patches[key]; p != nil {
			return p
		}
	}
	return nil
}

// Set gives a cell its height, which may be space.Wall. Columns go along X, and rows along Z.
func (t *Terrain) Set(column, row int, height space.Length) {
	key, index := patchOf(int64(column), int64(row))
	if t.height(int64(column), int64(row)) == height {
		return
	}
	if t.patches == nil {
		t.patches = map[[2]int32]*patch{}
	}
	if t.patches[key] == nil {
		// An overlay begins with a copy of its base's patch.
		t.patches[key] = new(*cmp.Or(t.findPatch(key), &patch{}))
	}
	t.patches[key][index] = height
}

func (t *Terrain) height(column, row int64) space.Length {
	key, index := patchOf(column, row)
	if p := t.findPatch(key); p != nil {
		return p[index]
	}
	return 0
}

// cellIndex returns the column or the row that has a coordinate.
func (t *Terrain) cellIndex(coordinate space.Length) int64 {
	offset := int64(coordinate)
	if offset < 0 {
		offset -= t.cellSize - 1
	}
	return offset / t.cellSize
}

// isFlat reports whether no cell has been set, which spares a sweep.
func (t *Terrain) isFlat() bool { return t == nil || t.patches == nil && t.base.isFlat() }

// Height returns the height of the ground at a point.
func (t *Terrain) Height(at space.Vec) space.Length {
	if t.isFlat() {
		return 0
	}
	return t.height(t.cellIndex(at.X), t.cellIndex(at.Z))
}
