package bots

import (
	"slices"
	"time"

	"github.com/worlddb/worldd/space"
)

const (
	// A search looks at so many cells, and its way is kept for so long.
	maxSearched, routeLife = 3000, 3 * time.Second
	// A way is straight if that is free for so far.
	lookAhead = 8 * space.Metre
)

// route is the middles of the cells that lead around a wall.
type route struct {
	cells []space.Vec
	found time.Time
}

func (a *adventurer) halt() { a.Steer(space.Vec{}, space.Vec{}) }

func (a *adventurer) isClear(to space.Vec) bool {
	way := to.Sub(a.self.Position).Flat()
	for far := min(way.Length(), lookAhead); far > 0; far -= space.Metre / 2 {
		if a.isWall(a.self.Position.Add(way.WithLength(far))) {
			return false
		}
	}
	return true
}

// walk heads for a goal, and reports whether it is within reach of that.
func (a *adventurer) walk(goal space.Vec, reach space.Length) bool {
	at := a.self.Position.Flat()
	r := &a.route
	if at.Near(goal.Flat(), reach) {
		a.halt()
		return true
	}
	if time.Since(r.found) > routeLife {
		r.cells = nil
		if !a.isClear(goal) {
			*r = route{a.search(goal.Flat()), time.Now()}
		}
	}
	for len(r.cells) > 0 && at.Near(r.cells[0], space.Metre) || len(r.cells) > 1 && at.Near(r.cells[1], lookAhead) && a.isClear(r.cells[1]) {
		r.cells = r.cells[1:]
	}
	if len(r.cells) > 0 {
		goal = r.cells[0]
	}
	way := goal.Sub(at).Flat().WithLength(run)
	a.Steer(way, way)
	return false
}

// search returns the way to the cell that is nearest to a goal, of those that it gets to look at.
func (a *adventurer) search(goal space.Vec) (way []space.Vec) {
	size := a.cellSize
	start := a.middle(a.self.Position)
	from := map[space.Vec]space.Vec{start: start}
	queue := []space.Vec{start}
	best := start
	for ; len(queue) > 0 && len(from) < maxSearched && !best.Near(goal, size); queue = queue[1:] {
		for _, step := range []space.Vec{{X: size}, {X: -size}, {Z: size}, {Z: -size}} {
			next := queue[0].Add(step)
			if _, seen := from[next]; seen || a.isWall(next) {
				continue
			}
			from[next] = queue[0]
			queue = append(queue, next)
			if next.Sub(goal).Length() < best.Sub(goal).Length() {
				best = next
			}
		}
	}
	for ; best != start; best = from[best] {
		way = append(way, best)
	}
	slices.Reverse(way)
	return way
}
