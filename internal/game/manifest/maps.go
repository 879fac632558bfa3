package manifest

import (
	"math"
	"slices"

	"github.com/worlddb/worldd/internal/game/tiled"
	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

// startClass is the class of the map object that marks a zone's spawn.
const startClass = "player_start"

// readMap adds to the catalog the map that the table at key describes, if it describes one. The template is "" for the
// open world's map.
func (r *reader) readMap(c *world.Catalog, template string, key []string, table map[string]any) {
	size := table["tile_size"]
	name := table["map"]
	if size == nil && name == nil {
		return
	}

	spec := world.MapSpec{CellSize: c.Map("").CellSize}
	if size != nil {
		metres, _ := asFloat(size)
		mm := math.Round(metres * float64(space.Metre))
		spec.CellSize = space.Length(mm)
		inRange := mm >= float64(ground.MinCellSize) && mm <= float64(ground.MaxCellSize) // false for NaN
		if !inRange {
			r.fail(append(key, "tile_size"), "it is the metres of a tile's side, from 0.25 to 16")
			return
		}
	}

	if file, isText := name.(string); isText && file != "" {
		path := r.resolvePath(append(key, "map"), file)
		var err error
		spec, err = tiled.Read(r.open, path, spec.CellSize)
		if err != nil {
			r.errs = append(r.errs, err)
			return
		}
	} else if name != nil {
		r.fail(append(key, "map"), `it names a JSON map of Tiled's, as in: map = "world.tmj"`)
	}
	spec.Template = template
	c.Maps = append(c.Maps, spec)
}

// placeSpawn takes a zone's spawn from its map, unless the manifest gives a spawn. If players start in the zone, a
// spawn inside a wall is an error.
func (r *reader) placeSpawn(c *world.Catalog, zone *world.ZoneSpec, hasSpawn bool) {
	zoneMap := c.Map("")
	if zone.Instance {
		zoneMap = c.Map(zone.Name)
	}

	marksSpawn := func(o world.MapObject) bool { return o.Class == startClass && zone.Reaches(o.Position, 0) }
	if i := slices.IndexFunc(zoneMap.Objects, marksSpawn); i >= 0 && !hasSpawn {
		zone.Spawn = zoneMap.Objects[i].Position
	}

	playersStartHere := zone.Instance || zone.Name == c.Start
	at := ground.At(zone.Spawn, zoneMap.CellSize)
	if playersStartHere && ground.DecodeCell(zoneMap.Chunks[at.Chunk()], at.Index()).Wall {
		r.fail([]string{"zones", zone.Name, "spawn"},
			"the map has a wall there, at the tile %d, %d: give another spawn, or place an object of the class %s",
			at.X, at.Z, startClass)
	}
}
