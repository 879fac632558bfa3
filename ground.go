package worldd

import (
	"encoding/json"
	"iter"

	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

// Cell is a square of the ground, as large as a tile of the map.
type Cell struct {
	// Kind is up to 32 bytes of text, such as "grass". A map's is the class of the topmost tile that has one.
	Kind   string
	Height space.Length
	Wall   bool
}

// Cell returns the one that has a point, as players see it: the map's, under any edit, under any structure.
// Like the other methods for the ground, it refuses a point that no zone has as "out_of_bounds".
func (tx *Tx) Cell(at space.Vec) Cell {
	c, _ := tx.core().Cell(at)
	return Cell{c.Kind, c.Height, c.Wall}
}

// SetCell edits the cell that has a point. The edit lasts, also over a new map, until it is restored or its instance closes.
// It refuses a wall over a player as "occupied".
func (tx *Tx) SetCell(at space.Vec, c Cell) {
	tx.core().SetCell(at, &ground.Cell{Kind: c.Kind, Height: c.Height, Wall: c.Wall})
}

// RestoreCell takes a cell's edit away, if it has one.
func (tx *Tx) RestoreCell(at space.Vec) { tx.core().SetCell(at, nil) }

// Blueprint describes a structure.
type Blueprint struct {
	// Kind is what its cells have while it stands.
	Kind string
	// Width and Depth are cells along X and Z, from 1 to 32.
	Width, Depth int
	// Passable makes it a floor, and no wall.
	Passable bool
}

// Build makes an entity that takes up ground, from the cell that has a point on. It belongs to the handler's account, if that has one.
// It refuses a wall, another structure's ground, or a wall over a player, as "occupied". The ground is free again when the entity is despawned, and does not move with it.
func (tx *Tx) Build(at space.Vec, b Blueprint) Entity {
	return Entity(tx.core().Build(at, b.Width, b.Depth, ground.Cell{Kind: b.Kind, Wall: !b.Passable}))
}

// StructureAt returns the structure whose ground has a point, or 0, and the account that built it.
func (tx *Tx) StructureAt(at space.Vec) (e Entity, builder string) {
	_, id := tx.core().Cell(at)
	s, _ := tx.core().Txn().Structure(id)
	return Entity(id), s.Account
}

// MapObject is something that a map's author has placed, such as a spawn or a portal.
type MapObject struct {
	ID          int64
	Name, Class string
	// Position is the middle of the box that has it, on the ground. A point has no Size.
	Position, Size space.Vec
	// Properties is a JSON object, with those of its layer, its template and its tile.
	Properties json.RawMessage
}

func mapObject(o world.MapObject) MapObject {
	return MapObject{o.ID, o.Name, o.Class, o.Position, o.Size, append([]byte{}, o.Properties...)}
}

// Objects gives the map's objects of a class, in the handler's zone, or in the open world if it runs in none.
func (tx *Tx) Objects(class string) iter.Seq[MapObject] {
	return func(yield func(MapObject) bool) {
		for o := range tx.core().Objects(class) {
			if !yield(mapObject(o)) {
				return
			}
		}
	}
}
