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
	// Kind is up to 32 bytes of text, such as "grass". In a map, it is the class of the topmost tile that has a class.
	Kind string
	// Height is the height of the ground, at most 10 km up or down.
	Height space.Length
	// Wall is set if nothing can enter the cell.
	Wall bool
}

// Cell returns the cell that contains a point, as players see it: a structure covers an edit, and an edit covers the
// map. Like the other methods for the ground, it refuses a point that lies in no zone as "out_of_bounds".
func (tx *Tx) Cell(at space.Vec) Cell {
	c, _ := tx.core().Cell(at)
	return Cell{Kind: c.Kind, Height: c.Height, Wall: c.Wall}
}

// SetCell edits the cell that contains a point. The edit lasts, even if the map is replaced, until [Tx.RestoreCell]
// removes it or its instance closes. SetCell refuses to put a wall on a player as "occupied".
func (tx *Tx) SetCell(at space.Vec, c Cell) {
	tx.core().SetCell(at, &ground.Cell{Kind: c.Kind, Height: c.Height, Wall: c.Wall})
}

// RestoreCell removes the edit, if any, of the cell that contains a point.
func (tx *Tx) RestoreCell(at space.Vec) { tx.core().SetCell(at, nil) }

// Blueprint describes a structure for [Tx.Build].
type Blueprint struct {
	// Kind is the [Cell.Kind] of the structure's cells while it stands.
	Kind string
	// Width and Depth are the number of cells along X and along Z, from 1 to 32.
	Width, Depth int
	// Passable makes the structure a floor. Otherwise it is a wall.
	Passable bool
}

// Build makes a structure: an entity that takes up a rectangle of cells. The rectangle begins with the cell that
// contains the point, and extends toward +X and +Z. The structure belongs to the handler's account, if there is one.
//
// Build refuses as "occupied" a cell that is a wall or has another structure, and a wall on a player. The cells do not
// move with the entity, and are free again when it is despawned.
func (tx *Tx) Build(at space.Vec, b Blueprint) Entity {
	return Entity(tx.core().Build(at, b.Width, b.Depth, ground.Cell{Kind: b.Kind, Wall: !b.Passable}))
}

// StructureAt returns the structure that takes up the cell at a point, and the account that built it. The entity is 0
// if there is no structure.
func (tx *Tx) StructureAt(at space.Vec) (e Entity, builder string) {
	_, id := tx.core().Cell(at)
	structure, _ := tx.core().Txn().Structure(id)
	return Entity(id), structure.Account
}

// MapObject is something that a map's author has placed, such as a spawn or a portal. See docs/maps.md.
type MapObject struct {
	// ID, Name and Class are those that the object has in the map.
	ID          int64
	Name, Class string
	// Position is the middle of the object's bounding box, on the ground. Size is the size of that box, and is zero for
	// a point.
	Position, Size space.Vec
	// Properties is a JSON object. It includes the properties of the object's layer, its template and its tile.
	Properties json.RawMessage
}

func mapObject(o world.MapObject) MapObject {
	return MapObject{
		ID:         o.ID,
		Name:       o.Name,
		Class:      o.Class,
		Position:   o.Position,
		Size:       o.Size,
		Properties: append([]byte{}, o.Properties...),
	}
}

// Objects iterates over the map objects of a class in the handler's zone. If the handler runs in no zone, it iterates
// over those of the whole open world.
func (tx *Tx) Objects(class string) iter.Seq[MapObject] {
	return func(yield func(MapObject) bool) {
		for o := range tx.core().Objects(class) {
			if !yield(mapObject(o)) {
				return
			}
		}
	}
}
