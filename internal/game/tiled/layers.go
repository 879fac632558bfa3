package tiled

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/worlddb/worldd/internal/geo/ground"
)

// readLayers reads the layers of a group, in order.
func (r *reader) readLayers(layers []layer, group *layer) (err error) {
	for _, l := range layers {
		l.inherit(group)
		switch l.Type {
		case "group":
			if err := r.readLayers(l.Layers, &l); err != nil {
				return err // it names the inner layer already
			}
		case "tilelayer":
			err = r.readTileLayer(&l)
		case "objectgroup":
			err = r.readObjectLayer(&l)
		case "imagelayer":
			// An image says nothing about the ground.
		default:
			err = fmt.Errorf("there is no type of layer %.20q", l.Type)
		}
		if err != nil {
			return fmt.Errorf("layer %.100q: %w", l.Name, err)
		}
	}
	return nil
}

// inherit combines a layer's name, properties, offset and visibility with those of its group.
func (l *layer) inherit(group *layer) {
	l.Name = strings.TrimPrefix(group.Name+"/"+l.Name, "/")
	l.Properties = l.Properties.withDefaults(group.Properties)
	l.OffsetX += group.OffsetX
	l.OffsetY += group.OffsetY
	l.Visible = new(*group.Visible && valueOr(l.Visible, true))
}

// offsetInCells converts a layer's offset from screen pixels. On an isometric map the screen's axes are diagonal to the
// grid's.
func (r *reader) offsetInCells(l *layer) point {
	down := l.OffsetY / r.cellPixels.Y
	if r.isometric {
		across := l.OffsetX / r.screenTileWidth
		return point{down + across, down - across}
	}
	return point{l.OffsetX / r.cellPixels.X, down}
}

func (r *reader) readTileLayer(l *layer) error {
	layerTraits, err := readTraits(l.Properties)
	if err != nil {
		return err
	}
	blocks := l.Chunks
	if l.Data != nil {
		blocks = []block{l.block}
	}
	for i := range blocks {
		if err := r.readBlock(l, layerTraits, &blocks[i]); err != nil {
			return err
		}
	}
	r.layerNames = append(r.layerNames, l.Name)
	return nil
}

func (r *reader) readBlock(l *layer, layerTraits traits, b *block) error {
	sidesInRange := min(b.Width, b.Height) >= 0 && max(b.Width, b.Height) <= MaxCells
	if !sidesInRange || b.Width*b.Height > MaxCells {
		return fmt.Errorf("it is %d by %d tiles, and a map has at most %d", b.Width, b.Height, MaxCells)
	}
	gids, err := b.tiles(l.Compression)
	if err != nil {
		return err
	}

	offset := r.offsetInCells(l)
	offsetX, offsetZ := math.Round(offset.X), math.Round(offset.Y)
	for i, gid := range gids {
		if gid&gidMask == 0 {
			continue // no tile
		}
		x := b.X + i%b.Width
		z := b.Y + i/b.Width
		if err := r.putTile(l, layerTraits, float64(x)+offsetX, float64(z)+offsetZ, gid); err != nil {
			return fmt.Errorf("at %d, %d: %w", x, z, err)
		}
	}
	return nil
}

// putTile applies a tile to a cell. The layer overrides the tile about walls, and the tile overrides the layer about
// height. A hidden layer sets nothing but walls and heights.
func (r *reader) putTile(l *layer, layerTraits traits, x, z float64, gid uint32) error {
	tileTraits, err := r.traitsOf(gid & gidMask)
	if err != nil {
		return err
	}
	cell, err := r.cell(x, z)
	if err != nil {
		return err
	}

	cell.Wall = *cmp.Or(layerTraits.wall, tileTraits.wall, &cell.Wall)
	cell.Height = *cmp.Or(tileTraits.height, layerTraits.height, &cell.Height)
	if *l.Visible {
		cell.Kind = cmp.Or(tileTraits.kind, cell.Kind)
		cell.Tiles = append(cell.Tiles, ground.Tile{Layer: len(r.layerNames), ID: gid})
	}
	return nil
}
