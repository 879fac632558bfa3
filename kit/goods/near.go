package goods

import (
	"iter"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/space"
)

// MapOf returns the name that [worldd.Manifest.Objects] has for a zone's map.
func MapOf(z worldd.Zone) string {
	if z.Template() == string(z) {
		return ""
	}
	return z.Template()
}

// ObjectsNear gives the map's objects of a class that are within reach of the handler's player, along the ground.
// Unlike [worldd.Tx.Objects], it looks across seams.
func ObjectsNear(tx *worldd.Tx, class string, reach space.Length) iter.Seq[worldd.MapObject] {
	return func(yield func(worldd.MapObject) bool) {
		at := tx.Position(tx.Player()).Flat()
		own := MapOf(tx.Zone())
		for on, o := range tx.Manifest().Objects(class) {
			if on == own && o.Position.Near(at, reach) && !yield(o) {
				return
			}
		}
	}
}
