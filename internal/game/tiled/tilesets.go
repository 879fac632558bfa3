package tiled

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/space"
)

// traits are what a tile or a layer says about the ground. A trait that it does not set is nil or empty.
type traits struct {
	kind   string
	wall   *bool
	height *space.Length
}

// readTraits reads the wall and the height from a set of properties.
func readTraits(props properties) (t traits, _ error) {
	// The first two names are the ones that other engines read.
	for _, name := range [...]string{"solid", "collides", "wall"} {
		if wall, isBool := props[name].(bool); isBool {
			t.wall = &wall
		} else if props[name] != nil {
			return t, fmt.Errorf("its property %s is %.40q, and must have the type bool", name, fmt.Sprint(props[name]))
		}
	}

	const maxMetres = ground.MaxHeight / space.Metre
	height := props["height"]
	if metres, isNumber := height.(float64); isNumber && math.Abs(metres) <= float64(maxMetres) {
		t.height = new(space.Length(math.Round(metres * float64(space.Metre))))
	} else if height != nil {
		return t, fmt.Errorf("its property height is %.40q, and must be a float or an int of metres, within %d either way",
			fmt.Sprint(height), maxMetres)
	}
	return t, nil
}

// loadTileset fills in an external tileset, which the file referrer only names. It leaves an embedded tileset as it is.
func (r *reader) loadTileset(referrer string, set *tileset) error {
	if set.Source == "" {
		return nil
	}
	file := ResolvePath(referrer, set.Source)
	firstGID := set.FirstGID // the referrer decides this, whatever the tileset's own file says
	err := r.load(file, set, true)
	set.FirstGID = firstGID
	if err == nil && set.Name == "" && set.TileCount == 0 {
		err = errors.New("it is no tileset")
	}
	if err != nil {
		return fmt.Errorf("the tileset %s: %w", file, err)
	}
	return nil
}

// findTile returns the tile that has a global id, and its tileset. If the tileset says nothing about the tile, only the
// tile's ID is set.
func findTile(tilesets []*tileset, gid uint32) (*tileset, tile, error) {
	for _, set := range slices.Backward(tilesets) {
		if gid < set.FirstGID {
			continue
		}
		id := gid - set.FirstGID
		// The listed tiles come first, because a collection of images can have ids beyond its count.
		if i := slices.IndexFunc(set.Tiles, func(t tile) bool { return t.ID == id }); i >= 0 {
			return set, set.Tiles[i], nil
		}
		if id < set.TileCount || set.TileCount == 0 { // older versions of Tiled leave the count out
			return set, tile{ID: id}, nil
		}
		return nil, tile{}, fmt.Errorf("the tileset %q has no tile %d", set.Name, id)
	}
	return nil, tile{}, fmt.Errorf("no tileset has the tile id %d", gid)
}

// traitsOf returns the traits of the tile that has a global id.
func (r *reader) traitsOf(gid uint32) (traits, error) {
	if cached, found := r.traitsCache[gid]; found {
		return cached, nil
	}
	set, definition, err := findTile(r.tilesets, gid)
	if err != nil {
		return traits{}, err
	}

	result, err := readTraits(definition.Properties.withDefaults(set.Properties))
	result.kind = cmp.Or(definition.Class, definition.Type)
	if err == nil {
		err = ground.CheckKind(result.kind)
	}
	if err != nil {
		return traits{}, fmt.Errorf("tile %d of the tileset %q: %w", definition.ID, set.Name, err)
	}
	hasCollisionShape := len(definition.ObjectGroup.Objects) > 0
	if result.wall == nil && hasCollisionShape {
		result.wall = new(true)
	}
	r.traitsCache[gid] = result
	return result, nil
}
