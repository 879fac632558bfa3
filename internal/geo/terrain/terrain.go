// Package terrain is the heights of the ground, and how far a walk or a flight gets over them.
// The server and the Go client's prediction share it, so that they agree.
package terrain

import (
	"cmp"
	"fmt"

	"github.com/worlddb/worldd/internal/geo/wide"
	"github.com/worlddb/worldd/space"
)

// Terrain is a grid of square cells from the origin, each with a height. Where none has been set, and in a nil one, the ground is flat at 0.
type Terrain struct {
	cell    int64
	patches map[[2]int32]*patch
	base    *Terrain
}

const patchBits = 4

type patch [1 << (2 * patchBits)]space.Length

// New returns flat ground with cells of a size. It panics if that is not above 0.
func New(cell space.Length) *Terrain {
	if cell <= 0 {
		panic(fmt.Sprintf("a terrain cannot have cells of %d mm", cell))
	}
	return &Terrain{cell: int64(cell)}
}

// Overlay returns a terrain that is t until its own cells are set. It takes constant time, and t must not change afterwards.
func (t *Terrain) Overlay() *Terrain { return &Terrain{cell: t.cell, base: t} }

// CellSize returns the side of a cell.
func (t *Terrain) CellSize() space.Length { return space.Length(t.cell) }

func patchOf(column, row int64) (key [2]int32, index int64) {
	const mask = 1<<patchBits - 1
	return [2]int32{int32(column >> patchBits), int32(row >> patchBits)}, row&mask<<patchBits | column&mask
}

func (t *Terrain) find(key [2]int32) *patch {
	for ; t != nil; t = t.base {
		if p := t.patches[key]; p != nil {
			return p
		}
	}
	return nil
}

// Set gives a cell its height, or makes it a Wall. Columns go along X, and rows along Z.
func (t *Terrain) Set(column, row int, height space.Length) {
	key, index := patchOf(int64(column), int64(row))
	if t.height(int64(column), int64(row)) == height {
		return
	}
	if t.patches == nil {
		t.patches = map[[2]int32]*patch{}
	}
	if t.patches[key] == nil {
		t.patches[key] = new(*cmp.Or(t.find(key), &patch{}))
	}
	t.patches[key][index] = height
}

func (t *Terrain) height(column, row int64) space.Length {
	key, index := patchOf(column, row)
	if p := t.find(key); p != nil {
		return p[index]
	}
	return 0
}

func (t *Terrain) index(coordinate space.Length) int64 {
	offset := int64(coordinate)
	if offset < 0 {
		offset -= t.cell - 1
	}
	return offset / t.cell
}

// flat reports whether no cell has been set, which spares a sweep.
func (t *Terrain) flat() bool { return t == nil || t.patches == nil && t.base.flat() }

// Height returns that of the ground at a point.
func (t *Terrain) Height(at space.Vec) space.Length {
	if t.flat() {
		return 0
	}
	return t.height(t.index(at.X), t.index(at.Z))
}

// Hit says what stopped a movement.
type Hit uint8

// A movement is stopped by nothing, by a side that it met going along X or Z, or by the ground.
const (
	Clear Hit = iota
	HitX
	HitZ
	HitGround
)

// Walk follows the ground in a straight line, and returns how far that goes. No speed passes through a wall.
// Whoever is in one already can walk out.
func (t *Terrain) Walk(from, to space.Vec) (space.Vec, Hit) {
	stop, hit := t.sweep(from, to, func(_ space.Vec, left, entered space.Length) Hit {
		if entered == space.Wall && left != space.Wall || int64(entered)-int64(left) > int64(space.MaxStep) {
			return HitX
		}
		return Clear
	})
	stop.Y = t.Height(stop)
	if stop.Y == space.Wall {
		stop.Y = from.Y
	}
	return stop, hit
}

// Fly goes in a straight line through the air, and returns how far that goes. It also tells whether one point can see another.
func (t *Terrain) Fly(from, to space.Vec) (space.Vec, Hit) {
	stop, hit := t.sweep(from, to, func(at space.Vec, left, entered space.Length) Hit {
		switch {
		case at.Y < left && left != space.Wall:
			return HitGround
		case at.Y < entered:
			return HitX
		}
		return Clear
	})
	ground := t.Height(stop)
	if stop.Y >= ground || ground == space.Wall {
		return stop, hit
	}
	if from.Y >= ground && from.Y > to.Y {
		// Back to where the line met the ground, unless rounding puts that in another cell.
		if met := from.Add(to.Sub(from).Scale(int64(from.Y-ground), int64(from.Y-to.Y))); t.Height(met) == ground {
			stop = met
		}
	}
	stop.Y = ground
	return stop, HitGround
}

// crossing is a line's way through the cells along one axis.
type crossing struct {
	index, last, step int64
	// next is the distance to the next border, and whole that of the line. Both are doubled,
	// since a border lies between two millimetres.
	next, whole int64
}

func (t *Terrain) cross(from, to space.Length) crossing {
	c := crossing{index: t.index(from), last: t.index(to), step: 1, whole: 2 * (int64(max(from, to)) - int64(min(from, to)))}
	inside := int64(from) - c.index*t.cell
	c.next = 2*(t.cell-inside) - 1
	if to < from {
		c.step = -1
		c.next = 2*inside + 1
	}
	return c
}

// keep returns the coordinate in the crossing's cell that is nearest to v.
func (t *Terrain) keep(c *crossing, v space.Length) space.Length {
	low := c.index * t.cell
	return space.Length(min(max(int64(v), low), low+t.cell-1))
}

// sweep asks judge at each border, with the last point before it. Any side is HitX to judge.
func (t *Terrain) sweep(from, to space.Vec, judge func(at space.Vec, left, entered space.Length) Hit) (space.Vec, Hit) {
	if t.flat() {
		return to, Clear
	}
	x := t.cross(from.X, to.X)
	z := t.cross(from.Z, to.Z)
	for x.index != x.last || z.index != z.last {
		// One axis at a time, so nothing slips between two walls that meet at a corner.
		c := &x
		side := HitX
		column := x.index + x.step
		row := z.index
		if x.index == x.last || z.index != z.last && !wide.AtMost(uint64(x.next), uint64(z.whole), uint64(z.next), uint64(x.whole)) {
			c = &z
			side = HitZ
			column = x.index
			row = z.index + z.step
		}
		at := from.Add(to.Sub(from).Scale(c.next, c.whole))
		at.X, at.Z = t.keep(&x, at.X), t.keep(&z, at.Z)
		if hit := judge(at, t.height(x.index, z.index), t.height(column, row)); hit == HitGround {
			return at, hit
		} else if hit != Clear {
			return at, side
		}
		c.index = c.index + c.step
		c.next = c.next + 2*t.cell
	}
	return to, Clear
}
