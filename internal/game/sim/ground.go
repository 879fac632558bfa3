package sim

import (
	"iter"

	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/internal/geo/terrain"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

// terrainOf returns a place's, over that of its map, which its instances share.
func (s *scene) terrainOf(place string) *terrain.Terrain {
	catalog := s.world.Catalog()
	m := catalog.Map(place)
	if s.maps[m.Template] == nil {
		base := terrain.New(m.CellSize)
		s.world.EachMapChunk(m, func(at ground.Point, data []byte) {
			cells, _ := ground.Decode(data) // it was checked as it was stored
			ground.Lay(base, at, cells)
		})
		s.maps[m.Template] = base
	}
	t := s.maps[m.Template].Overlay()
	s.world.EachChangedChunk(place, func(at ground.Point) { ground.Lay(t, at, s.world.Chunk(place, at)) })
	return t
}

// CellWritten implements world.Game.
func (s *scene) CellWritten(name string, at ground.Point) {
	p := &s.outside
	if z := s.zones[name]; z != nil {
		p = z.place
	} else if name != "" {
		return // the instance is closing
	}
	c, _ := s.world.Cell(name, at)
	p.terrain.Set(int(at.X), int(at.Z), c.Level())
}

// cellAt refuses a point that no zone of the handler's place has.
func (tx *Tx) cellAt(at space.Vec) (place string, cell ground.Point) {
	tx.Txn()
	z := tx.ZoneAt(tx.zone, at)
	return world.Place(z.Name), ground.At(at, z.place.terrain.CellSize())
}

// Cell returns the cell that has a point, and the entity of any structure on it.
func (tx *Tx) Cell(at space.Vec) (ground.Cell, int64) { return tx.Txn().Cell(tx.cellAt(at)) }

func (tx *Tx) checkCell(c *ground.Cell) {
	if err := ground.CheckKind(c.Kind); err != nil {
		tx.Refuse("invalid_op", "%v", err)
	} else if c.Height < -ground.MaxHeight || c.Height > ground.MaxHeight {
		tx.Refuse("invalid_op", "the ground is within %d m of the height 0", ground.MaxHeight/space.Metre)
	}
}

// SetCell edits the cell that has a point, or with nil restores it.
func (tx *Tx) SetCell(at space.Vec, c *ground.Cell) {
	place, cell := tx.cellAt(at)
	heights := tx.place().terrain
	before := heights.Height(at)
	if c == nil {
		tx.Must(tx.txn.RestoreCell(place, cell))
	} else {
		tx.checkCell(c)
		tx.Must(tx.txn.EditCell(place, cell, tx.account, *c))
	}
	if after := heights.Height(at); after == space.Wall && before != space.Wall {
		tx.sparePlayers(&world.Plot{First: cell, Width: 1, Depth: 1}, at)
	} else if after != before && before != space.Wall {
		// Those who move find the new ground by themselves.
		at.Y = before
		tx.Near(space.Sphere{Centre: at, Radius: 2 * heights.CellSize()}, func(n *Node) bool {
			if b := n.Body; n.Parent == nil && n.Position.Y == before && b.Gait != world.Flying && ground.At(n.Position, heights.CellSize()) == cell {
				b.Motion.Position.Y += after - before
				tx.SetBody(n, b)
			}
			return true
		})
	}
}

// sparePlayers refuses new walls where one stands, since from within a wall it could walk through all that adjoin it.
func (tx *Tx) sparePlayers(p *world.Plot, within space.Vec) {
	size := tx.place().terrain.CellSize()
	under, _ := tx.Cell(within)
	within.Y = under.Height
	var found bool
	tx.Near(space.Sphere{Centre: within, Radius: space.Length(p.Width+p.Depth)*size + 50*space.Metre}, func(n *Node) bool {
		at := ground.At(n.Position, size)
		found = n.Account != "" && at.X >= p.First.X && at.X < p.First.X+p.Width && at.Z >= p.First.Z && at.Z < p.First.Z+p.Depth
		return !found
	})
	if found {
		tx.Refuse("occupied", "a player is in the way")
	}
}

// Build makes a structure, whose first cell has a point.
func (tx *Tx) Build(at space.Vec, width, depth int, c ground.Cell) int64 {
	place, first := tx.cellAt(at)
	tx.checkCell(&c)
	if min(width, depth) < 1 || max(width, depth) > world.MaxStructureSide {
		tx.Refuse("invalid_op", "a structure is 1 to %d cells wide and deep", world.MaxStructureSide)
	}
	s := world.Structure{Place: place, Account: tx.account, Plot: world.Plot{First: first, Width: int32(width), Depth: int32(depth), Cell: c}}
	size := tx.place().terrain.CellSize()
	corner := func(p ground.Point) space.Vec {
		return space.Vec{X: space.Length(p.X) * size, Z: space.Length(p.Z) * size}
	}
	for p := range s.Cells {
		if under, structure := tx.Cell(corner(p).Add(space.Vec{X: size / 2, Z: size / 2})); under.Wall || structure != 0 {
			tx.Refuse("occupied", "the cell %d, %d is a wall, or has a structure", p.X, p.Z)
		}
	}
	if c.Wall {
		tx.sparePlayers(&s.Plot, at)
	}
	middle := corner(first).Add(corner(ground.Point{X: s.Width, Z: s.Depth}).Scale(1, 2))
	middle.Y = tx.place().terrain.Height(middle)
	id := tx.Spawn(middle)
	tx.Must(tx.txn.Build(id, &s))
	return id
}

// Objects gives those of a class in the handler's zone, or if it runs in none, in the open world. They stand on the ground.
func (tx *Tx) Objects(class string) iter.Seq[world.MapObject] {
	return func(yield func(world.MapObject) bool) {
		catalog := tx.Txn().Catalog()
		place := ""
		zone := tx.zone
		if zone != nil {
			place = world.Place(zone.Name)
		}
		for _, o := range catalog.Map(place).Objects {
			if o.Class != class || tx.sim.zoneAt(zone, o.Position) == nil || zone != nil && !zone.Spec.Reaches(o.Position, 0) {
				continue
			}
			c, _ := tx.Cell(o.Position)
			o.Position.Y = c.Height
			if !yield(o) {
				return
			}
		}
	}
}
