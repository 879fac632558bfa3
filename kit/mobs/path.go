package mobs

import (
	"container/heap"

	"github.com/worlddb/worldd/space"
)

// maxSearch bounds the cells that one search visits.
const maxSearch = 1500

// step is a point that a search has reached.
type step struct {
	at       space.Vec
	cost     int64 // the length of the path from the start
	estimate int64 // cost, plus the straight distance to the goal
	previous *step
}

// frontier is a [heap.Interface] of the steps still to visit, with the lowest estimate first.
type frontier []*step

func (f frontier) Len() int           { return len(f) }
func (f frontier) Less(i, j int) bool { return f[i].estimate < f[j].estimate }
func (f frontier) Swap(i, j int)      { f[i], f[j] = f[j], f[i] }
func (f *frontier) Push(s any)        { *f = append(*f, s.(*step)) }
func (f *frontier) Pop() any {
	last := (*f)[len(*f)-1]
	*f = (*f)[:len(*f)-1]
	return last
}

// walkable is the part of [worldd.Terrain] that a search needs.
type walkable interface {
	CellSize() space.Length
	Walk(from, to space.Vec) (stop space.Vec, arrived bool)
}

func canWalkStraight(t walkable, from, to space.Vec) bool {
	_, arrived := t.Walk(from, to)
	return arrived
}

// waypoint searches the cells with A* for a short path to a goal. It returns the farthest point of that path that can
// be walked to in a straight line. If it finds no path, it returns from and false.
func waypoint(t walkable, from, goal space.Vec) (space.Vec, bool) {
	if canWalkStraight(t, from, goal) {
		return goal, true
	}
	size := t.CellSize()
	middle := func(v space.Length) space.Length { return v - (v%size+size)%size + size/2 }
	centreOfCell := func(p space.Vec) space.Vec { return space.Vec{X: middle(p.X), Z: middle(p.Z)} }

	open := &frontier{{at: from}}
	visited := map[space.Vec]bool{}
	for open.Len() > 0 && len(visited) < maxSearch {
		current := heap.Pop(open).(*step)
		here := centreOfCell(current.at)
		if here == centreOfCell(goal) {
			for current.previous != nil && !canWalkStraight(t, from, current.at) {
				current = current.previous
			}
			return current.at, true
		}
		if visited[here] {
			continue
		}
		visited[here] = true

		// Try the 3 by 3 cells around here.
		for i := range space.Length(9) {
			next := here.Add(space.Vec{X: (i%3 - 1) * size, Z: (i/3 - 1) * size})
			if visited[next] {
				continue
			}
			if at, arrived := t.Walk(current.at, next); arrived {
				cost := current.cost + int64(at.Sub(current.at).Length())
				estimate := cost + int64(goal.Sub(at).Length())
				heap.Push(open, &step{at: at, cost: cost, estimate: estimate, previous: current})
			}
		}
	}
	return from, false
}
