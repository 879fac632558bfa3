package bots

import (
	"sync"

	"github.com/worlddb/worldd/space"
)

// walls is what a fleet has seen of the open world's cells, which none of its bots changes. Decoding one each time would cost more than the server's work.
type walls struct {
	mu    sync.Mutex
	known map[space.Vec]bool // by the cell's middle
}

func (a *adventurer) middle(at space.Vec) space.Vec {
	middle := func(v space.Length) space.Length { return v - (v%a.cellSize+a.cellSize)%a.cellSize + a.cellSize/2 }
	return space.Vec{X: middle(at.X), Z: middle(at.Z)}
}

func (a *adventurer) isWall(at space.Vec) bool {
	at = a.middle(at)
	a.walls.mu.Lock()
	wall, known := a.walls.known[at]
	a.walls.mu.Unlock()
	if known {
		return wall
	}
	cell, known := a.Cell(at)
	if known {
		a.walls.mu.Lock()
		defer a.walls.mu.Unlock()
		a.walls.known[at] = cell.Wall
	}
	return cell.Wall
}
