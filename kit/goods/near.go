package goods

import (
	"iter"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/space"
)

// MapOf returns the name by which [worldd.Manifest.Objects] knows a zone's map: the template's name for an instance,
// and "" for the open world.
func MapOf(z worldd.Zone) string {
	if z.Template() == string(z) {
		return ""
	}
	return z.Template()
}

// IsInSight reports whether no wall stands between the handler's player and a point. The point itself may be in a
// wall, as a door or a stall is.
func IsInSight(tx *worldd.Tx, point space.Vec) bool {
	terrain := tx.Terrain()
	from := tx.Position(tx.Player()).Flat()
	// High above any ground, only walls stop a flight.
	from.Y = skyHeight
	point.Y = skyHeight
	stop, arrived := terrain.Fly(from, point)
	return arrived || terrain.Height(point) == space.Wall && stop.Near(point, 3*terrain.CellSize()/2)
}

const skyHeight = 20_000 * space.Metre

// ObjectsNear iterates over the map objects of a class that are within reach of the handler's player, measured along
// the ground, and are not behind a wall. Unlike [worldd.Tx.Objects], it looks across the borders of zones.
func ObjectsNear(tx *worldd.Tx, class string, reach space.Length) iter.Seq[worldd.MapObject] {
	return func(yield func(worldd.MapObject) bool) {
		at := tx.Position(tx.Player()).Flat()
		playersMap := MapOf(tx.Zone())
		for template, object := range tx.Manifest().Objects(class) {
			if template == playersMap && object.Position.Near(at, reach) && IsInSight(tx, object.Position) && !yield(object) {
				return
			}
		}
	}
}
