package sim

import (
	"iter"

	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/internal/geo/terrain"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

// loadTerrain builds the terrain of a place, which is "" for the open world or else an instance's name. The place's
// edits are an overlay on the terrain of its map, which all instances of a template share.
func (s *scene) loadTerrain(place string) *terrain.Terrain {
	catalog := s.world.Catalog()
	spec := catalog.Map(place)
	base := s.mapTerrains[spec.Template]
	if base == nil {
		base = terrain.New(spec.CellSize)
		s.world.EachMapChunk(spec, func(at ground.Point, data []byte) {
			cells, _ := ground.Decode(data) // the chunk was validated when it was stored
			ground.SetHeights(base, at, cells)
		})
		s.mapTerrains[spec.Template] = base
	}

	edited := base.Overlay()
	s.world.EachChangedChunk(place, func(at ground.Point) { ground.SetHeights(edited, at, s.world.Chunk(place, at)) })
	return edited
}

// CellWritten implements world.Game.
func (s *scene) CellWritten(place string, at ground.Point) {
	written := &s.openWorld
	if z := s.zones[place]; z != nil {
		written = z.place
	} else if place != "" {
		return // the instance is closing
	}
	cell, _ := s.world.Cell(place, at)
	written.terrain.Set(int(at.X), int(at.Z), cell.Level())
}

// Terrain returns the terrain of the place in which the handler runs.
func (inv *Invocation) Terrain() *terrain.Terrain { return inv.place().terrain }

// Covers reports whether a zone of the handler's place contains a point.
func (inv *Invocation) Covers(at space.Vec) bool {
	inv.requireScene()
	return inv.sim.zoneAt(inv.zone, at) != nil && at.Bounded(world.MaxZoneCoordinate)
}

// locateCell returns the name of the handler's place, and the coordinates of the cell that contains a point. It aborts
// the handler if no zone contains the point.
func (inv *Invocation) locateCell(at space.Vec) (place string, coords ground.Point) {
	inv.checkRunning()
	z := inv.ZoneAt(inv.zone, at)
	return world.Place(z.Name), ground.At(at, z.place.terrain.CellSize())
}

// Cell returns the cell that contains a point, and the entity of the structure on it, or 0 if there is none.
func (inv *Invocation) Cell(at space.Vec) (ground.Cell, int64) {
	place, coords := inv.locateCell(at)
	return inv.txn.Cell(place, coords)
}

// checkCell aborts the handler if a cell's kind or height is invalid.
func (inv *Invocation) checkCell(cell *ground.Cell) {
	if err := ground.CheckKind(cell.Kind); err != nil {
		inv.Refuse("invalid_op", "%v", err)
	}
	if cell.Height < -ground.MaxHeight || cell.Height > ground.MaxHeight {
		inv.Refuse("invalid_op", "the ground is within %d m of the height 0", ground.MaxHeight/space.Metre)
	}
}

// SetCell replaces the cell that contains a point. A nil cell restores the map's own.
func (inv *Invocation) SetCell(at space.Vec, cell *ground.Cell) {
	place, coords := inv.locateCell(at)
	heights := inv.Terrain()
	before := heights.Height(at)
	if cell == nil {
		inv.Must(inv.txn.RestoreCell(place, coords))
	} else {
		inv.checkCell(cell)
		inv.Must(inv.txn.EditCell(place, coords, inv.account, *cell))
	}

	after := heights.Height(at)
	if before == space.Wall || after == before {
		return
	}
	if after == space.Wall {
		inv.checkNoPlayerOn(&world.Plot{First: coords, Width: 1, Depth: 1}, at)
		return
	}
	inv.moveWithGround(at, before, after)
}

// moveWithGround raises or lowers the entities that stand on the cell at a point, whose height has changed. Entities
// that move would find the new ground by themselves, but those at rest would not.
func (inv *Invocation) moveWithGround(at space.Vec, before, after space.Length) {
	cellSize := inv.Terrain().CellSize()
	coords := ground.At(at, cellSize)
	at.Y = before
	inv.Near(space.Sphere{Centre: at, Radius: 2 * cellSize}, func(e *Entity) bool {
		body := e.Body
		onGround := e.Parent == nil && e.Position.Y == before && body.Gait != world.Flying
		if onGround && ground.At(e.Position, cellSize) == coords {
			body.Motion.Position.Y += after - before
			inv.SetBody(e, body)
		}
		return true
	})
}

// checkNoPlayerOn aborts the handler if a player is on a plot that is becoming a wall. The player would be trapped, or
// could step out on the wall's far side. The point within must lie in the plot.
func (inv *Invocation) checkNoPlayerOn(plot *world.Plot, within space.Vec) {
	const verticalMargin = 50 * space.Metre
	cellSize := inv.Terrain().CellSize()
	under, _ := inv.Cell(within)
	within.Y = under.Height
	radius := space.Length(plot.Width+plot.Depth)*cellSize + verticalMargin

	occupied := false
	inv.Near(space.Sphere{Centre: within, Radius: radius}, func(e *Entity) bool {
		occupied = e.isPlayer() && plotContains(plot, ground.At(e.Position, cellSize))
		return !occupied
	})
	if occupied {
		inv.Refuse("occupied", "a player is in the way")
	}
}

func plotContains(plot *world.Plot, at ground.Point) bool {
	alongX := at.X >= plot.First.X && at.X < plot.First.X+plot.Width
	alongZ := at.Z >= plot.First.Z && at.Z < plot.First.Z+plot.Depth
	return alongX && alongZ
}

// Build creates a structure of width by depth cells, whose first cell contains a point. It returns the structure's
// entity, which stands at its middle.
func (inv *Invocation) Build(at space.Vec, width, depth int, cell ground.Cell) int64 {
	place, first := inv.locateCell(at)
	inv.checkCell(&cell)
	if min(width, depth) < 1 || max(width, depth) > world.MaxStructureSide {
		inv.Refuse("invalid_op", "a structure is 1 to %d cells wide and deep", world.MaxStructureSide)
	}
	structure := world.Structure{
		Place:   place,
		Account: inv.account,
		Plot:    world.Plot{First: first, Width: int32(width), Depth: int32(depth), Cell: cell},
	}

	cellSize := inv.Terrain().CellSize()
	corner := func(p ground.Point) space.Vec {
		return space.Vec{X: space.Length(p.X) * cellSize, Z: space.Length(p.Z) * cellSize}
	}
	halfCell := space.Vec{X: cellSize / 2, Z: cellSize / 2}
	for p := range structure.Cells {
		if under, existing := inv.Cell(corner(p).Add(halfCell)); under.Wall || existing != 0 {
			inv.Refuse("occupied", "the cell %d, %d is a wall, or has a structure", p.X, p.Z)
		}
	}
	if cell.Wall {
		inv.checkNoPlayerOn(&structure.Plot, at)
	}

	size := corner(ground.Point{X: structure.Width, Z: structure.Depth})
	middle := corner(first).Add(size.Scale(1, 2))
	middle.Y = inv.Terrain().Height(middle)
	id := inv.Spawn(middle)
	inv.Must(inv.txn.Build(id, &structure))
	return id
}

// Objects yields the map's objects of a class that lie in the handler's zone, or in any zone of the open world if the
// handler runs in no zone. Each object's position is set on the ground.
func (inv *Invocation) Objects(class string) iter.Seq[world.MapObject] {
	return func(yield func(world.MapObject) bool) {
		inv.requireScene()
		catalog := inv.Txn().Catalog()
		zone := inv.zone
		place := ""
		if zone != nil {
			place = world.Place(zone.Name)
		}

		for _, object := range catalog.Map(place).Objects {
			if object.Class != class || inv.sim.zoneAt(zone, object.Position) == nil {
				continue
			}
			if zone != nil && !zone.Spec.Reaches(object.Position, 0) {
				continue
			}
			under, _ := inv.Cell(object.Position)
			object.Position.Y = under.Height
			if !yield(object) {
				return
			}
		}
	}
}
