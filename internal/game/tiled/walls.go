package tiled

import (
	"errors"
	"fmt"
	"math"
)

// drawWallLine makes walls of the cells that a polyline crosses. Each sample also marks the row of the sample before
// it, so that a diagonal line leaves no gap at the corners of its cells.
func (r *reader) drawWallLine(line []point) error {
	const samplesPerCell = 4
	for i, to := range line {
		from := line[max(i-1, 0)]
		steps := math.Ceil(samplesPerCell*math.Hypot(to.X-from.X, to.Y-from.Y)) + 1
		lastY := from.Y
		for step := 0.0; step <= steps; step++ {
			x := from.X + (to.X-from.X)*step/steps
			y := from.Y + (to.Y-from.Y)*step/steps
			for _, row := range [...]float64{lastY, y} {
				if err := r.setWall(math.Floor(x), math.Floor(row)); err != nil {
					return err
				}
			}
			lastY = y
		}
	}
	return nil
}

// fillWallPolygon makes walls of the cells whose centres are inside a polygon.
func (r *reader) fillWallPolygon(polygon []point, bounds box) error {
	low, high := bounds.low, bounds.high
	if (high.X-low.X+1)*(high.Y-low.Y+1) > MaxCells {
		return fmt.Errorf("a map has at most %d cells", MaxCells)
	}

	coversCell := false
	for y := math.Floor(low.Y); y < high.Y; y++ {
		for x := math.Floor(low.X); x < high.X; x++ {
			if !polygonContains(polygon, point{x + 0.5, y + 0.5}) {
				continue
			}
			if err := r.setWall(x, y); err != nil {
				return err
			}
			coversCell = true
		}
	}
	if !coversCell {
		return errors.New("it is a wall, and covers the middle of no tile: make it a larger rectangle or polygon")
	}
	return nil
}

// polygonContains reports whether a ray from p toward positive x crosses an odd number of the polygon's edges.
func polygonContains(polygon []point, p point) (inside bool) {
	for i, a := range polygon {
		b := polygon[(i+1)%len(polygon)]
		spansRow := (a.Y > p.Y) != (b.Y > p.Y)
		if spansRow && p.X < a.X+(p.Y-a.Y)*(b.X-a.X)/(b.Y-a.Y) {
			inside = !inside
		}
	}
	return inside
}

func (r *reader) setWall(x, z float64) error {
	cell, err := r.cell(x, z)
	if err != nil {
		return err
	}
	cell.Wall = true
	return nil
}
