package terrain

import (
	"github.com/worlddb/worldd/internal/geo/wide"
	"github.com/worlddb/worldd/space"
)

// Hit says what stopped a movement.
type Hit uint8

// A movement is stopped by nothing, by the side of a cell that it met going along X or Z, or by the ground.
const (
	Clear Hit = iota
	HitX
	HitZ
	HitGround
)

// Walk follows the ground in a straight line, and returns where the walker stops and why.
// No speed passes through a wall, and a walker that is inside one can step out only onto free ground.
func (t *Terrain) Walk(from, to space.Vec) (space.Vec, Hit) {
	stop, hit := t.sweep(from, to, func(_ space.Vec, leaving, entering space.Length) Hit {
		isTooSteep := int64(entering)-int64(leaving) > int64(space.MaxStep)
		if entering == space.Wall || isTooSteep {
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

// Fly goes through the air in a straight line, and returns where the flight stops and why.
// It also tells whether one point can see another.
func (t *Terrain) Fly(from, to space.Vec) (space.Vec, Hit) {
	stop, hit := t.sweep(from, to, func(at space.Vec, leaving, entering space.Length) Hit {
		switch {
		case at.Y < leaving && leaving != space.Wall:
			return HitGround
		case at.Y < entering:
			return HitX
		}
		return Clear
	})
	ground := t.Height(stop)
	if stop.Y >= ground || ground == space.Wall {
		return stop, hit
	}
	if from.Y >= ground && from.Y > to.Y {
		// Go back to where the line met the ground, unless rounding puts that in another cell.
		met := from.Add(to.Sub(from).Scale(int64(from.Y-ground), int64(from.Y-to.Y)))
		if t.Height(met) == ground {
			stop = met
		}
	}
	stop.Y = ground
	return stop, HitGround
}

// crossing is a line's progress through the cells along one axis.
type crossing struct {
	cell, lastCell int64
	step           int64 // 1 or -1
	// nextBorder is the distance from the line's start to the next border, and length the distance to its end.
	// Both are doubled, because a border lies between two millimetres.
	nextBorder, length int64
}

func (t *Terrain) newCrossing(from, to space.Length) crossing {
	c := crossing{
		cell:     t.cellIndex(from),
		lastCell: t.cellIndex(to),
		step:     1,
		length:   2 * (int64(max(from, to)) - int64(min(from, to))),
	}
	inside := int64(from) - c.cell*t.cellSize
	c.nextBorder = 2*(t.cellSize-inside) - 1
	if to < from {
		c.step = -1
		c.nextBorder = 2*inside + 1
	}
	return c
}

func (c *crossing) isDone() bool { return c.cell == c.lastCell }

// comesNoLater reports whether the line meets c's next border no later than other's.
func (c *crossing) comesNoLater(other *crossing) bool {
	return wide.AtMost(uint64(c.nextBorder), uint64(other.length), uint64(other.nextBorder), uint64(c.length))
}

// clampToCell returns the coordinate in the crossing's current cell that is nearest to v.
func (t *Terrain) clampToCell(c *crossing, v space.Length) space.Length {
	low := c.cell * t.cellSize
	return space.Length(min(max(int64(v), low), low+t.cellSize-1))
}

// borderCheck decides whether a movement may pass a border. It is given the last point before the border, and the
// heights of the cells on either side. It returns HitX for any side, and sweep works out which axis that was.
type borderCheck func(at space.Vec, leaving, entering space.Length) Hit

// sweep follows a line from cell to cell, until check stops it.
func (t *Terrain) sweep(from, to space.Vec, check borderCheck) (space.Vec, Hit) {
	if t.isFlat() {
		return to, Clear
	}
	x := t.newCrossing(from.X, to.X)
	z := t.newCrossing(from.Z, to.Z)
	for !x.isDone() || !z.isDone() {
		// It moves along one axis at a time, so nothing slips between two walls that meet at a corner.
		axis := &x
		side := HitX
		column := x.cell + x.step
		row := z.cell
		if x.isDone() || !z.isDone() && !x.comesNoLater(&z) {
			axis = &z
			side = HitZ
			column = x.cell
			row = z.cell + z.step
		}

		at := from.Add(to.Sub(from).Scale(axis.nextBorder, axis.length))
		at.X = t.clampToCell(&x, at.X)
		at.Z = t.clampToCell(&z, at.Z)
		hit := check(at, t.height(x.cell, z.cell), t.height(column, row))
		if hit == HitGround {
			return at, HitGround
		}
		if hit != Clear {
			return at, side
		}
		axis.cell += axis.step
		axis.nextBorder += 2 * t.cellSize
	}
	return to, Clear
}
