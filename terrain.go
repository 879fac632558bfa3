package worldd

import (
	"github.com/worlddb/worldd/internal/geo/terrain"
	"github.com/worlddb/worldd/space"
)

// Terrain is the ground's heights and lines of sight. It is valid as long as its Tx, and shows that one's edits.
type Terrain struct{ core *terrain.Terrain }

// Terrain returns the ground where the handler runs.
func (tx *Tx) Terrain() Terrain { return Terrain{tx.core().Terrain()} }

// CellSize returns the side of a cell.
func (t Terrain) CellSize() space.Length { return t.core.CellSize() }

// Height returns that of the ground at a point, or [space.Wall].
func (t Terrain) Height(at space.Vec) space.Length { return t.core.Height(at) }

// Walk follows the ground in a straight line, and returns how far that goes. A wall stops it, as does a rise
// of over [space.MaxStep], but the edge of a zone does not. Whoever is in a wall already can walk out.
func (t Terrain) Walk(from, to space.Vec) (stop space.Vec, arrived bool) {
	stop, hit := t.core.Walk(from, to)
	return stop, hit == terrain.Clear
}

// Fly goes in a straight line through the air, and returns how far that goes. So it also tells whether one point can see another.
func (t Terrain) Fly(from, to space.Vec) (stop space.Vec, arrived bool) {
	stop, hit := t.core.Fly(from, to)
	return stop, hit == terrain.Clear
}
