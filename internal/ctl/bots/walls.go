package bots

import (
	"sync"

	"github.com/worlddb/worldd/space"
)

// walls caches which cells of the open world a fleet has seen to be walls. No bot changes a cell, and decoding one on
// every look would cost more than the server's work.
type walls struct {
	mu    sync.Mutex
	known map[space.Vec]bool // by the cell's centre
}

// cellCentre returns the centre of the cell that a point is in.
func (a *adventurer) cellCentre(at space.Vec) space.Vec {
	centre := func(v space.Length) space.Length {
		offset := (v%a.cellSize + a.cellSize) % a.cellSize // not negative, even if v is
		return v - offset + a.cellSize/2
	}
	return space.Vec{X: centre(at.X), Z: centre(at.Z)}
}

func (a *adventurer) isWall(at space.Vec) bool {
	at = a.cellCentre(at)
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
