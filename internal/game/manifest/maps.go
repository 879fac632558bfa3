package manifest

import (
	"math"
	"slices"

	"github.com/worlddb/worldd/internal/game/tiled"
	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

// startClass is that of a map's object which gives its zone's spawn.
const startClass = "player_start"

// readMap reads that of the open world, or of a template, from the table at key.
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
		if !(mm >= float64(ground.MinCellSize) && mm <= float64(ground.MaxCellSize)) {
			r.fail(append(key, "tile_size"), "it is the metres of a tile's side, from 0.25 to 16")
			return
		}
	}
	if file, isText := name.(string); isText && file != "" {
		var err error
		spec, err = tiled.Read(r.open, r.beside(append(key, "map"), file), spec.CellSize)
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

// placeSpawn takes a zone's from its map, unless the manifest gives one, and refuses one that no player could leave.
func (r *reader) placeSpawn(c *world.Catalog, z *world.ZoneSpec, given bool) {
	m := c.Map("")
	if z.Instance {
		m = c.Map(z.Name)
	}
	if i := slices.IndexFunc(m.Objects, func(o world.MapObject) bool { return o.Class == startClass && z.Reaches(o.Position, 0) }); i >= 0 && !given {
		z.Spawn = m.Objects[i].Position
	}
	at := ground.At(z.Spawn, m.CellSize)
	if (z.Instance || z.Name == c.Start) && ground.DecodeCell(m.Chunks[at.Chunk()], at.Index()).Wall {
		r.fail([]string{"zones", z.Name, "spawn"}, "the map has a wall there, at the tile %d, %d: give another spawn, or place an object of the class %s", at.X, at.Z, startClass)
	}
}
