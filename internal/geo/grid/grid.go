// Package grid is a spatial index that finds the values near a point.
//
// It is deterministic: the order of its results follows from the calls that were made.
package grid

import (
	"math/bits"

	"github.com/worlddb/worldd/space"
)

const (
	// A cell is about 33 m wide, so a query of 50 m looks at about 16 cells.
	cellBits = 15
	// A grid has at most 128 cells along each side.
	maxSideBits = 7
)

// Grid finds the values near a point. Its cells wrap around, so it accepts any position, and one beyond its extent
// costs only time.
type Grid[T any] struct {
	sideBits int
	cells    [][]entry
	slots    []slot[T] // by handle
	free     []Handle
}

// Handle names a value in a grid.
type Handle int32

// entry is what a cell has of a value.
type entry struct {
	at     space.Vec
	handle Handle
}

// slot holds a value, and locates its entry: that is cells[cell][index].
type slot[T any] struct {
	value       T
	cell, index int32
}

// New returns a grid for an area that is about extent wide.
func New[T any](extent space.Length) *Grid[T] {
	sideBits := min(bits.Len32(uint32(max(extent, 0)>>cellBits)), maxSideBits)
	return &Grid[T]{sideBits: sideBits, cells: make([][]entry, 1<<(2*sideBits))}
}

func (g *Grid[T]) cell(x, z int64) int32 {
	mask := int64(1)<<g.sideBits - 1
	return int32(x&mask | (z&mask)<<g.sideBits)
}

func (g *Grid[T]) cellOf(at space.Vec) int32 {
	return g.cell(int64(at.X>>cellBits), int64(at.Z>>cellBits))
}

// Insert adds a value at a position, and returns its handle.
func (g *Grid[T]) Insert(value T, at space.Vec) Handle {
	h := Handle(len(g.slots))
	if n := len(g.free); n > 0 {
		h = g.free[n-1]
		g.free = g.free[:n-1]
	} else {
		g.slots = append(g.slots, slot[T]{})
	}
	g.slots[h].value = value
	g.link(h, at)
	return h
}

// link adds an entry to the cell that has a position.
func (g *Grid[T]) link(h Handle, at space.Vec) {
	s := &g.slots[h]
	s.cell = g.cellOf(at)
	s.index = int32(len(g.cells[s.cell]))
	g.cells[s.cell] = append(g.cells[s.cell], entry{at: at, handle: h})
}

// unlink removes a value's entry from its cell, whose last entry fills the gap.
func (g *Grid[T]) unlink(h Handle) {
	s := &g.slots[h]
	cell := g.cells[s.cell]
	last := cell[len(cell)-1]
	cell[s.index] = last
	g.slots[last.handle].index = s.index
	g.cells[s.cell] = cell[:len(cell)-1]
}

// Move gives a value another position.
func (g *Grid[T]) Move(h Handle, to space.Vec) {
	if s := &g.slots[h]; s.cell == g.cellOf(to) {
		g.cells[s.cell][s.index].at = to
		return
	}
	g.unlink(h)
	g.link(h, to)
}

// Remove takes a value out. Its handle may be given to another value.
func (g *Grid[T]) Remove(h Handle) {
	g.unlink(h)
	g.slots[h] = slot[T]{}
	g.free = append(g.free, h)
}

// AppendNear appends the values within a distance of a point.
func (g *Grid[T]) AppendNear(dst []T, centre space.Vec, distance space.Length) []T {
	if distance < 0 || !centre.Bounded(space.MaxCoordinate) {
		return dst
	}
	span := func(middle space.Length) (first, last int64) {
		first = (int64(middle) - int64(distance)) >> cellBits
		last = (int64(middle) + int64(distance)) >> cellBits
		return first, min(last, first+1<<g.sideBits-1) // so that no cell is visited twice
	}
	firstX, lastX := span(centre.X)
	firstZ, lastZ := span(centre.Z)
	distanceSquared := int64(distance) * int64(distance)
	for z := firstZ; z <= lastZ; z++ {
		for x := firstX; x <= lastX; x++ {
			for _, e := range g.cells[g.cell(x, z)] {
				if d := e.at.Sub(centre); d.Dot(d) <= distanceSquared {
					dst = append(dst, g.slots[e.handle].value)
				}
			}
		}
	}
	return dst
}
