package tiled

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

// A map's objects are part of the catalog, so both their number and their size are bounded.
const (
	// MaxObjects is the most objects that a map can have, not counting walls.
	MaxObjects     = 20_000
	maxObjectBytes = 4 << 20
)

// box is a bounding box, in cells.
type box struct{ low, high point }

func (r *reader) readObjectLayer(l *layer) error {
	for _, obj := range l.Objects {
		if err := r.readObject(l, obj); err != nil {
			return fmt.Errorf("object %d: %w", obj.ID, err)
		}
	}
	return nil
}

// readObject turns an object that is a wall into wall cells, and adds any other object to the map's objects.
func (r *reader) readObject(l *layer, obj object) error {
	tilesets, err := r.applyTemplate(&obj)
	if err != nil {
		return err
	}
	outline, err := r.outline(&obj, tilesets)
	if err != nil {
		return err
	}
	bounds := r.convertToCells(l, &obj, outline)
	farthest := max(-bounds.low.X, -bounds.low.Y, bounds.high.X, bounds.high.Y)
	inBounds := farthest <= float64(world.MaxZoneCoordinate/r.cellSize) // false for NaN
	if !inBounds {
		return fmt.Errorf("it is over %d m from the origin", world.MaxZoneCoordinate/space.Metre)
	}

	obj.Class = cmp.Or(obj.Class, obj.Type)
	obj.Properties = obj.Properties.withDefaults(l.Properties)
	isWall, err := obj.isWall()
	switch {
	case err != nil:
		return err
	case isWall && len(obj.Polyline) > 0:
		return r.drawWallLine(outline)
	case isWall:
		return r.fillWallPolygon(outline, bounds)
	}
	return r.addObject(&obj, bounds)
}

// isWall reports whether an object is a wall, according to its properties or else its class.
func (o *object) isWall() (bool, error) {
	// The height is left out, so that an object can have a property of that name with any value.
	props := o.Properties
	wallProps := properties{"wall": props["wall"], "collides": props["collides"], "solid": props["solid"]}
	wallTraits, err := readTraits(wallProps)
	return valueOr(wallTraits.wall, o.Class == "wall"), err
}

func (r *reader) addObject(obj *object, bounds box) error {
	if len(r.objects) == MaxObjects {
		return fmt.Errorf("a map has at most %d objects", MaxObjects)
	}
	name := valueOr(obj.Name, "")
	propertiesJSON, err := json.Marshal(obj.Properties)
	r.objectBytes += len(propertiesJSON) + len(obj.Class) + len(name)
	if r.objectBytes > maxObjectBytes {
		return fmt.Errorf("the objects' names and properties, each with its layer's, take over %d bytes", maxObjectBytes)
	}
	if err != nil {
		return err
	}

	length := func(cells float64) space.Length { return space.Length(math.Round(cells * float64(r.cellSize))) }
	low, high := bounds.low, bounds.high
	r.objects = append(r.objects, world.MapObject{
		ID:         obj.ID,
		Name:       name,
		Class:      obj.Class,
		Properties: propertiesJSON,
		Position:   space.Vec{X: length((low.X + high.X) / 2), Z: length((low.Y + high.Y) / 2)},
		Size:       space.Vec{X: length(high.X - low.X), Z: length(high.Y - low.Y)},
	})
	return nil
}

// applyTemplate fills in what an object leaves to its template. It returns the tilesets in which to look up the
// object's tile: the template's if the tile comes from the template, and otherwise the map's.
func (r *reader) applyTemplate(obj *object) ([]*tileset, error) {
	if obj.Template == "" {
		return r.tilesets, nil
	}
	tmpl, err := r.loadTemplate(ResolvePath(r.file, obj.Template))
	if err != nil {
		return nil, err
	}

	base := &tmpl.Object
	obj.Name = cmp.Or(obj.Name, base.Name)
	obj.Class = cmp.Or(obj.Class, obj.Type, base.Class, base.Type)
	obj.Properties = obj.Properties.withDefaults(base.Properties)
	obj.Width = cmp.Or(obj.Width, base.Width)
	obj.Height = cmp.Or(obj.Height, base.Height)
	obj.Rotation = cmp.Or(obj.Rotation, base.Rotation)
	if obj.Polygon == nil && obj.Polyline == nil {
		obj.Polygon = base.Polygon
		obj.Polyline = base.Polyline
	}

	if obj.GID != 0 || tmpl.Tileset == nil {
		return r.tilesets, nil
	}
	obj.GID = base.GID
	return []*tileset{tmpl.Tileset}, nil
}

func (r *reader) loadTemplate(file string) (*template, error) {
	if cached := r.templateCache[file]; cached != nil {
		return cached, nil
	}
	tmpl := &template{}
	err := r.load(file, tmpl, true)
	if err == nil && tmpl.Tileset != nil {
		err = r.loadTileset(file, tmpl.Tileset)
	}
	if err != nil {
		return nil, fmt.Errorf("the template %s: %w", file, err)
	}
	r.templateCache[file] = tmpl
	return tmpl, nil
}

// anchor returns where a tile object's position lies within its box, as fractions of the box's width and height.
func (r *reader) anchor(set *tileset) point {
	alignment := set.ObjectAlignment
	if alignment == "" || alignment == "unspecified" {
		alignment = "bottomleft"
		if r.isometric {
			alignment = "bottom"
		}
	}
	fraction := func(start, end string) float64 {
		switch {
		case strings.Contains(alignment, start):
			return 0
		case strings.Contains(alignment, end):
			return 1
		}
		return 0.5
	}
	return point{fraction("left", "right"), fraction("top", "bottom")}
}

// outline returns an object's vertices, in pixels from its position and before rotation. If the object is a tile, it
// also gives the object the class and the properties that it inherits from that tile.
func (r *reader) outline(obj *object, tilesets []*tileset) ([]point, error) {
	width := valueOr(obj.Width, 0)
	height := valueOr(obj.Height, 0)
	var anchor point
	if gid := obj.GID & gidMask; gid != 0 {
		set, definition, err := findTile(tilesets, gid)
		if err != nil {
			return nil, err
		}
		obj.Class = cmp.Or(obj.Class, obj.Type, definition.Class, definition.Type)
		obj.Properties = obj.Properties.withDefaults(definition.Properties)
		anchor = r.anchor(set)
		if r.isometric {
			// On an isometric map a picture stands upright on its position, and takes up no ground.
			width, height = 0, 0
		}
	}

	if vertices := slices.Concat(obj.Polygon, obj.Polyline); len(vertices) > 0 {
		return vertices, nil
	}
	x := -anchor.X * width
	y := -anchor.Y * height
	return []point{{x, y}, {x + width, y}, {x + width, y + height}, {x, y + height}}, nil
}

// convertToCells rotates and moves an object's outline, in place, into the map's cell coordinates. It returns the
// result's bounding box.
func (r *reader) convertToCells(l *layer, obj *object, outline []point) box {
	sin, cos := math.Sincos(valueOr(obj.Rotation, 0) * math.Pi / 180)
	offset := r.offsetInCells(l)
	low := point{math.Inf(1), math.Inf(1)}
	high := point{math.Inf(-1), math.Inf(-1)}
	for i, p := range outline {
		x := (obj.X+p.X*cos-p.Y*sin)/r.cellPixels.X + offset.X
		y := (obj.Y+p.X*sin+p.Y*cos)/r.cellPixels.Y + offset.Y
		outline[i] = point{x, y}
		low = point{min(low.X, x), min(low.Y, y)}
		high = point{max(high.X, x), max(high.Y, y)}
	}
	return box{low: low, high: high}
}
