package tiled

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

// These bound the objects of a map, which are part of the catalog.
const MaxObjects, maxObjectBytes = 20_000, 4 << 20

func (r *reader) readObjects(l *layer) error {
	for _, o := range l.Objects {
		if err := r.readObject(l, o); err != nil {
			return fmt.Errorf("object %d: %w", o.ID, err)
		}
	}
	return nil
}

// inherit fills in what an object leaves to its template, and returns the tilesets that its tile is of.
func (r *reader) inherit(o *object) ([]*tileset, error) {
	if o.Template == "" {
		return r.tilesets, nil
	}
	file := Beside(r.file, o.Template)
	t := r.templates[file]
	if t == nil {
		t = &template{}
		err := r.load(file, t, true)
		if err == nil && t.Tileset != nil {
			err = r.loadTileset(file, t.Tileset)
		}
		r.templates[file] = t
		if err != nil {
			return nil, fmt.Errorf("the template %s: %w", file, err)
		}
	}
	base := &t.Object
	o.Name, o.Class, o.Properties = cmp.Or(o.Name, base.Name), cmp.Or(o.Class, o.Type, base.Class, base.Type), o.Properties.over(base.Properties)
	o.Width = cmp.Or(o.Width, base.Width)
	o.Height = cmp.Or(o.Height, base.Height)
	o.Rotation = cmp.Or(o.Rotation, base.Rotation)
	if o.Polygon == nil && o.Polyline == nil {
		o.Polygon = base.Polygon
		o.Polyline = base.Polyline
	}
	if o.GID != 0 || t.Tileset == nil {
		return r.tilesets, nil
	}
	o.GID = base.GID
	return []*tileset{t.Tileset}, nil
}

// anchor returns where in its box a tile object's position lies, as shares of the box.
func (r *reader) anchor(set *tileset) point {
	alignment := set.ObjectAlignment
	if alignment == "" || alignment == "unspecified" {
		alignment = "bottomleft"
		if r.isometric {
			alignment = "bottom"
		}
	}
	share := func(low, high string) float64 {
		if strings.Contains(alignment, low) {
			return 0
		}
		if strings.Contains(alignment, high) {
			return 1
		}
		return 0.5
	}
	return point{share("left", "right"), share("top", "bottom")}
}

// corners returns an object's, in pixels from its position.
func (r *reader) corners(o *object, tilesets []*tileset) ([]point, error) {
	width := *cmp.Or(o.Width, new(0.0))
	height := *cmp.Or(o.Height, new(0.0))
	anchor := point{}
	if o.GID&idBits != 0 {
		set, t, err := find(tilesets, o.GID&idBits)
		if err != nil {
			return nil, err
		}
		// On an isometric map a picture stands upright on its position, and takes up no ground.
		o.Class, o.Properties, anchor = cmp.Or(o.Class, o.Type, t.Class, t.Type), o.Properties.over(t.Properties), r.anchor(set)
		if r.isometric {
			width = 0
			height = 0
		}
	}
	if shape := slices.Concat(o.Polygon, o.Polyline); len(shape) > 0 {
		return shape, nil
	}
	x := -anchor.X * width
	y := -anchor.Y * height
	return []point{{x, y}, {x + width, y}, {x + width, y + height}, {x, y + height}}, nil
}

func (r *reader) readObject(l *layer, o object) error {
	tilesets, err := r.inherit(&o)
	if err != nil {
		return err
	}
	corners, err := r.corners(&o, tilesets)
	if err != nil {
		return err
	}
	sin, cos := math.Sincos(*cmp.Or(o.Rotation, new(0.0)) * math.Pi / 180)
	low := point{math.Inf(1), math.Inf(1)}
	high := point{math.Inf(-1), math.Inf(-1)}
	offset := r.offset(l)
	for i, p := range corners {
		p = point{(o.X+p.X*cos-p.Y*sin)/r.pixels.X + offset.X, (o.Y+p.X*sin+p.Y*cos)/r.pixels.Y + offset.Y}
		corners[i] = p
		low = point{min(low.X, p.X), min(low.Y, p.Y)}
		high = point{max(high.X, p.X), max(high.Y, p.Y)}
	}
	if !(max(-low.X, -low.Y, high.X, high.Y) <= float64(world.MaxZoneCoordinate/r.cellSize)) {
		return fmt.Errorf("it is over %d m from the origin", world.MaxZoneCoordinate/space.Metre)
	}
	class := cmp.Or(o.Class, o.Type)
	all := o.Properties.over(l.Properties)
	own, err := readTraits(properties{"wall": all["wall"], "collides": all["collides"], "solid": all["solid"]})
	if wall := *cmp.Or(own.wall, new(class == "wall")); err != nil {
		return err
	} else if wall && len(o.Polyline) > 0 {
		return r.trace(corners)
	} else if wall {
		return r.fence(corners, low, high)
	} else if len(r.objects) == MaxObjects {
		return fmt.Errorf("a map has at most %d objects", MaxObjects)
	}
	vec := func(x, y float64) space.Vec {
		return space.Vec{X: space.Length(math.Round(x * float64(r.cellSize))), Z: space.Length(math.Round(y * float64(r.cellSize)))}
	}
	text, err := json.Marshal(all)
	r.objectBytes += len(text) + len(class) + len(*cmp.Or(o.Name, new("")))
	if r.objectBytes > maxObjectBytes {
		return fmt.Errorf("the objects' names and properties, each with its layer's, take over %d bytes", maxObjectBytes)
	}
	r.objects = append(r.objects, world.MapObject{
		ID: o.ID, Name: *cmp.Or(o.Name, new("")), Class: class, Properties: text,
		Position: vec((low.X+high.X)/2, (low.Y+high.Y)/2), Size: vec(high.X-low.X, high.Y-low.Y),
	})
	return err
}

// trace makes walls of the cells that a line crosses, with no gap at a corner.
func (r *reader) trace(line []point) error {
	for i, to := range line {
		from := line[max(i-1, 0)]
		steps := math.Ceil(4*math.Hypot(to.X-from.X, to.Y-from.Y)) + 1
		lastY := from.Y
		for step := 0.0; step <= steps; step++ {
			x := from.X + (to.X-from.X)*step/steps
			y := from.Y + (to.Y-from.Y)*step/steps
			for _, row := range [...]float64{lastY, y} {
				c, err := r.cell(math.Floor(x), math.Floor(row))
				if err != nil {
					return err
				}
				c.Wall = true
			}
			lastY = y
		}
	}
	return nil
}

// fence makes walls of the cells whose middles are within a polygon.
func (r *reader) fence(corners []point, low, high point) error {
	if (high.X-low.X+1)*(high.Y-low.Y+1) > MaxCells {
		return fmt.Errorf("a map has at most %d cells", MaxCells)
	}
	err := errors.New("it is a wall, and covers the middle of no tile: make it a larger rectangle or polygon")
	for y := math.Floor(low.Y); y < high.Y; y++ {
		for x := math.Floor(low.X); x < high.X; x++ {
			inside := false
			for i, a := range corners {
				if b := corners[(i+1)%len(corners)]; (a.Y > y+0.5) != (b.Y > y+0.5) && x+0.5 < a.X+(y+0.5-a.Y)*(b.X-a.X)/(b.Y-a.Y) {
					inside = !inside
				}
			}
			if !inside {
				continue
			}
			c, cellErr := r.cell(x, y)
			if cellErr != nil {
				return cellErr
			}
			c.Wall = true
			err = nil
		}
	}
	return err
}
