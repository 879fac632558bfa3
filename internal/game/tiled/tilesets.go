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

// traits are what a tile or a layer says of the ground. What it leaves open is nil.
type traits struct {
	kind   string
	wall   *bool
	height *space.Length
}

func readTraits(p properties) (t traits, _ error) {
	// The first two names are those that other engines read.
	for _, name := range [...]string{"solid", "collides", "wall"} {
		if wall, isBool := p[name].(bool); isBool {
			t.wall = &wall
		} else if p[name] != nil {
			return t, fmt.Errorf("its property %s is %.40q, and must have the type bool", name, fmt.Sprint(p[name]))
		}
	}
	if metres, isNumber := p["height"].(float64); isNumber && math.Abs(metres) <= float64(ground.MaxHeight/space.Metre) {
		t.height = new(space.Length(math.Round(metres * float64(space.Metre))))
	} else if p["height"] != nil {
		return t, fmt.Errorf("its property height is %.40q, and must be a float or an int of metres, within %d either way", fmt.Sprint(p["height"]), ground.MaxHeight/space.Metre)
	}
	return t, nil
}

// loadTileset fills in one that a file only names.
func (r *reader) loadTileset(file string, t *tileset) error {
	first := t.FirstGID
	source := t.Source
	if source == "" {
		return nil
	}
	err := r.load(Beside(file, source), t, true)
	t.FirstGID = first
	if err == nil && t.Name == "" && t.TileCount == 0 {
		err = errors.New("it is no tileset")
	}
	if err != nil {
		return fmt.Errorf("the tileset %s: %w", Beside(file, source), err)
	}
	return nil
}

// find returns a tile, which is bare if its tileset says nothing of it.
func find(tilesets []*tileset, id uint32) (*tileset, tile, error) {
	for _, set := range slices.Backward(tilesets) {
		if id < set.FirstGID {
			continue
		}
		// A collection of images has ids beyond its count.
		if i := slices.IndexFunc(set.Tiles, func(t tile) bool { return t.ID == id-set.FirstGID }); i >= 0 {
			return set, set.Tiles[i], nil
		}
		if id-set.FirstGID < set.TileCount || set.TileCount == 0 { // older versions leave the count out
			return set, tile{ID: id - set.FirstGID}, nil
		}
		return nil, tile{}, fmt.Errorf("the tileset %q has no tile %d", set.Name, id-set.FirstGID)
	}
	return nil, tile{}, fmt.Errorf("no tileset has the tile id %d", id)
}

func (r *reader) traitsOf(id uint32) (traits, error) {
	if known, is := r.traits[id]; is {
		return known, nil
	}
	set, t, err := find(r.tilesets, id)
	if err != nil {
		return traits{}, err
	}
	own, err := readTraits(t.Properties.over(set.Properties))
	own.kind = cmp.Or(t.Class, t.Type)
	if own.wall == nil && len(t.ObjectGroup.Objects) > 0 {
		own.wall = new(true)
	}
	if err == nil {
		err = ground.CheckKind(own.kind)
	}
	r.traits[id] = own
	if err != nil {
		return own, fmt.Errorf("tile %d of the tileset %q: %w", t.ID, set.Name, err)
	}
	return own, nil
}
