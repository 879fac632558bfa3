package bots

import (
	"slices"
	"time"

	"github.com/worlddb/worldd/space"
)

const (
	// maxSearched bounds the cells that a search for a route looks at.
	maxSearched = 3000
	// routeLife is how long a route is followed before it is searched again.
	routeLife = 3 * time.Second
	// lookAhead is how far the straight line to a goal must be free of walls for a bot to take it.
	lookAhead = 8 * space.Metre
)

// route is a path around a wall, as the centres of its cells.
type route struct {
	cells []space.Vec
	found time.Time
}

func (a *adventurer) halt() { a.Steer(space.Vec{}, space.Vec{}) }

// isClear reports whether the straight line to a point has no wall within lookAhead.
func (a *adventurer) isClear(to space.Vec) bool {
	way := to.Sub(a.self.Position).Flat()
	for far := min(way.Length(), lookAhead); far > 0; far -= space.Metre / 2 {
		if a.isWall(a.self.Position.Add(way.WithLength(far))) {
			return false
		}
	}
	return true
}

// walk heads for a goal, and reports whether the bot is within reach of it.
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
			*r = route{cells: a.search(goal.Flat()), found: time.Now()}
		}
	}
	for len(r.cells) > 0 {
		reached := at.Near(r.cells[0], space.Metre)
		canSkip := !reached && len(r.cells) > 1 && at.Near(r.cells[1], lookAhead) && a.isClear(r.cells[1])
		if !reached && !canSkip {
			break
		}
		r.cells = r.cells[1:]
	}
	if len(r.cells) > 0 {
		goal = r.cells[0]
	}
	way := goal.Sub(at).Flat().WithLength(run)
	a.Steer(way, way)
	return false
}

// search does a breadth-first search, and returns the path to the cell that it found nearest to a goal.
func (a *adventurer) search(goal space.Vec) (way []space.Vec) {
	size := a.cellSize
	start := a.cellCentre(a.self.Position)
	cameFrom := map[space.Vec]space.Vec{start: start}
	queue := []space.Vec{start}
	best := start
	for ; len(queue) > 0 && len(cameFrom) < maxSearched && !best.Near(goal, size); queue = queue[1:] {
		for _, step := range []space.Vec{{X: size}, {X: -size}, {Z: size}, {Z: -size}} {
			next := queue[0].Add(step)
			if _, seen := cameFrom[next]; seen || a.isWall(next) {
				continue
			}
			cameFrom[next] = queue[0]
			queue = append(queue, next)
			if next.Sub(goal).Length() < best.Sub(goal).Length() {
				best = next
			}
		}
	}
	for ; best != start; best = cameFrom[best] {
		way = append(way, best)
	}
	slices.Reverse(way)
	return way
}
