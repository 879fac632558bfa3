package mobs

import (
	"slices"
	"testing"

	"github.com/worlddb/worldd/internal/geo/terrain"
	"github.com/worlddb/worldd/space"
)

type maze struct{ *terrain.Terrain }

func (m maze) Walk(from, to space.Vec) (space.Vec, bool) {
	stop, hit := m.Terrain.Walk(from, to)
	return stop, hit == terrain.Clear
}

func TestAWayThroughAMazeIsFoundOrGivenUp(t *testing.T) {
	ground := maze{terrain.New(space.Metre)}
	rows := []string{"#########", "#.#...#.#", "#.#.#.#.#", "#...#...#", "#########"}
	for z, row := range rows {
		for x, c := range row {
			if c == '#' {
				ground.Set(x-4, z-2, space.Wall)
			}
		}
	}
	start := space.Vec{X: -2900, Z: -100}
	goal := space.Vec{X: 3200, Z: -700}
	way := []space.Vec{start}
	for at := start; at != goal; way = append(way, at) {
		next, found := waypoint(ground, at, goal)
		at, _ = ground.Walk(at, next)
		if !found || at != next || slices.Contains(way, at) {
			t.Fatalf("after %v: %v, %t", way, next, found)
		}
	}
	if _, found := waypoint(ground, space.Metres(20, 0, 20), goal); found {
		t.Error("there is a way in from outside")
	}
}
