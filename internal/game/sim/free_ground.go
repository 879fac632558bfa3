package sim

import (
	"math"

	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

// maxSpawnSearch is how many cells from a zone's spawn point free ground is looked for.
const maxSpawnSearch = 4 * world.MaxStructureSide

// freeGround returns where to set down a player that is meant for a point of a zone. That is the point itself, unless
// it is in a wall.
//
// The nearest free cell could lie beyond a second wall, in a room that the player may not enter. So the player only
// steps off the one thing that covers the point. If it cannot, it goes to the zone's spawn point.
func (s *Sim) freeGround(z *Zone, at space.Vec) space.Vec {
	for _, wanted := range [...]space.Vec{at, z.Spec.Spawn} {
		if z.place.terrain.Height(wanted) != space.Wall {
			return wanted
		}
		plot, height := s.wallAt(z, wanted)
		if beside, found := nearestBeside(z, plot, wanted, max(height, wanted.Y)+space.MaxStep); found {
			return beside
		}
	}

	// The spawn point is itself deep in walls.
	centre := ground.At(z.Spec.Spawn, z.place.terrain.CellSize())
	for radius := range int32(maxSpawnSearch) {
		corner := ground.Point{X: centre.X - radius, Z: centre.Z - radius}
		square := world.Plot{First: corner, Width: 2*radius + 1, Depth: 2*radius + 1}
		if beside, found := nearestBeside(z, square, z.Spec.Spawn, ground.MaxHeight); found {
			return beside
		}
	}
	return z.Spec.Spawn
}

// wallAt returns the plot of the structure at a point, or else the point's one cell. It also returns the height of the
// ground there.
func (s *Sim) wallAt(z *Zone, at space.Vec) (world.Plot, space.Length) {
	coords := ground.At(at, z.place.terrain.CellSize())
	cell, entity := s.world.Cell(world.Place(z.Name), coords)
	if structure, isBuilt := s.world.Structure(entity); isBuilt {
		return structure.Plot, cell.Height
	}
	return world.Plot{First: coords, Width: 1, Depth: 1}, cell.Height
}

// nearestBeside looks at a zone's cells that share a side with a plot, and are no wall and no higher than a limit. It
// returns the middle of the one that is nearest to a point.
func nearestBeside(z *Zone, plot world.Plot, to space.Vec, maxHeight space.Length) (best space.Vec, found bool) {
	size := z.place.terrain.CellSize()
	shortest := space.Length(math.MaxInt32)
	consider := func(column, row int32) {
		middle := space.Vec{X: space.Length(column)*size + size/2, Z: space.Length(row)*size + size/2}
		middle.Y = z.place.terrain.Height(middle)
		distance := middle.Flat().Sub(to.Flat()).Length()
		if middle.Y != space.Wall && middle.Y <= maxHeight && z.Spec.Reaches(middle, 0) && distance < shortest {
			best = middle
			found = true
			shortest = distance
		}
	}
	for i := range plot.Width {
		consider(plot.First.X+i, plot.First.Z-1)
		consider(plot.First.X+i, plot.First.Z+plot.Depth)
	}
	for i := range plot.Depth {
		consider(plot.First.X-1, plot.First.Z+i)
		consider(plot.First.X+plot.Width, plot.First.Z+i)
	}
	return best, found
}
