package mobs

import (
	"container/heap"

	"github.com/worlddb/worldd/space"
)

// maxSearch bounds the cells that one search visits.
const maxSearch = 1500

type step struct {
	at          space.Vec
	cost, guess int64
	before      *step
}

type frontier []*step

func (f frontier) Len() int           { return len(f) }
func (f frontier) Less(i, j int) bool { return f[i].guess < f[j].guess }
func (f frontier) Swap(i, j int)      { f[i], f[j] = f[j], f[i] }
func (f *frontier) Push(s any)        { *f = append(*f, s.(*step)) }
func (f *frontier) Pop() any {
	last := (*f)[len(*f)-1]
	*f = (*f)[:len(*f)-1]
	return last
}

// walkable is what a search needs of a worldd.Terrain.
type walkable interface {
	CellSize() space.Length
	Walk(from, to space.Vec) (stop space.Vec, arrived bool)
}

func straight(t walkable, from, to space.Vec) bool {
	_, arrived := t.Walk(from, to)
	return arrived
}

// waypoint returns the farthest point of a short way to a goal that can be walked to in a straight line. It reports whether it found a way.
func waypoint(t walkable, from, goal space.Vec) (space.Vec, bool) {
	if straight(t, from, goal) {
		return goal, true
	}
	size := t.CellSize()
	middle := func(v space.Length) space.Length { return v - (v%size+size)%size + size/2 }
	cell := func(p space.Vec) space.Vec { return space.Vec{X: middle(p.X), Z: middle(p.Z)} }
	open := &frontier{{at: from}}
	done := map[space.Vec]bool{}
	for open.Len() > 0 && len(done) < maxSearch {
		s := heap.Pop(open).(*step)
		here := cell(s.at)
		if here == cell(goal) {
			for s.before != nil && !straight(t, from, s.at) {
				s = s.before
			}
			return s.at, true
		}
		if done[here] {
			continue
		}
		done[here] = true
		for i := range space.Length(9) {
			next := here.Add(space.Vec{X: (i%3 - 1) * size, Z: (i/3 - 1) * size})
			if done[next] {
				continue
			}
			if at, arrived := t.Walk(s.at, next); arrived {
				cost := s.cost + int64(at.Sub(s.at).Length())
				heap.Push(open, &step{at, cost, cost + int64(goal.Sub(at).Length()), s})
			}
		}
	}
	return from, false
}
