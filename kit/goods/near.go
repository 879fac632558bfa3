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

// ObjectsNear iterates over the map objects of a class that are within reach of the handler's player, measured along
// the ground. Unlike [worldd.Tx.Objects], it looks across the borders of zones.
func ObjectsNear(tx *worldd.Tx, class string, reach space.Length) iter.Seq[worldd.MapObject] {
	return func(yield func(worldd.MapObject) bool) {
		at := tx.Position(tx.Player()).Flat()
		playersMap := MapOf(tx.Zone())
		for template, object := range tx.Manifest().Objects(class) {
			if template == playersMap && object.Position.Near(at, reach) && !yield(object) {
				return
			}
		}
	}
}
