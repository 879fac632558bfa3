package worldd

import (
	"github.com/worlddb/worldd/internal/geo/terrain"
	"github.com/worlddb/worldd/space"
)

// Terrain answers questions about the ground: heights, walks and lines of sight. It shows the edits that its [Tx] has
// made, and is valid only as long as that Tx.
type Terrain struct{ core *terrain.Terrain }

// Terrain returns the ground of the instance in which the handler runs, or else that of the open world.
func (tx *Tx) Terrain() Terrain { return Terrain{tx.core().Terrain()} }

// CellSize returns the length of a cell's side.
func (t Terrain) CellSize() space.Length { return t.core.CellSize() }

// Height returns the height of the ground at a point, or [space.Wall] if there is a wall.
func (t Terrain) Height(at space.Vec) space.Length { return t.core.Height(at) }

// Walk traces a straight walk along the ground, and returns where it stops and whether it arrived. It moves no entity.
//
// A wall stops the walk, as does a rise of over [space.MaxStep], but the edge of a zone does not. A walk that begins
// inside a wall can leave that cell for free ground, but not for another wall.
func (t Terrain) Walk(from, to space.Vec) (stop space.Vec, arrived bool) {
	stop, hit := t.core.Walk(from, to)
	return stop, hit == terrain.Clear
}

// Fly traces a straight line through the air, and returns where it stops and whether it arrived. So it also tells
// whether one point can be seen from another.
func (t Terrain) Fly(from, to space.Vec) (stop space.Vec, arrived bool) {
	stop, hit := t.core.Fly(from, to)
	return stop, hit == terrain.Clear
}
