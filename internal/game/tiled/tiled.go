// Package tiled reads the JSON maps of the Tiled editor. docs/maps.md says what they mean.
package tiled

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

const (
	// MaxCells bounds a layer, and the chunks of a whole map.
	MaxCells       = 1 << 22
	maxLegendBytes = 8 << 10
	// The top four bits of a tile's id flip and turn it.
	idBits = 1<<28 - 1
)

// Open reads a file. Its path has slashes.
type Open func(path string) ([]byte, error)

// Beside returns the path that a file names.
func Beside(file, named string) string {
	named = strings.ReplaceAll(named, `\`, "/")
	if path.IsAbs(named) {
		return named
	}
	return path.Join(path.Dir(file), named)
}

type reader struct {
	open     Open
	file     string
	cellSize space.Length
	// pixels are those of a cell, in the coordinates of objects.
	pixels      point
	isometric   bool
	screenWidth float64    // of a tile
	tilesets    []*tileset // by their first ids
	traits      map[uint32]traits
	templates   map[string]*template

	layers      []string
	chunks      map[ground.Point]*chunk
	objects     []world.MapObject
	objectBytes int
}

type chunk [ground.Side * ground.Side]ground.Cell

// Read returns a map. Each error names the file, and the layer or the tileset.
func Read(open Open, file string, cellSize space.Length) (world.MapSpec, error) {
	r := &reader{open: open, file: file, cellSize: cellSize, traits: map[uint32]traits{}, templates: map[string]*template{}, chunks: map[ground.Point]*chunk{}}
	spec, err := r.read()
	if err != nil {
		err = fmt.Errorf("%s: %w", file, err)
	}
	return spec, err
}

func (r *reader) load(file string, into any, mayBeXML bool) error {
	data, err := r.open(file)
	if pathErr, is := errors.AsType[*fs.PathError](err); is {
		return pathErr.Err
	}
	if err != nil {
		return err
	}
	return decode(data, into, mayBeXML)
}

func (r *reader) read() (spec world.MapSpec, err error) {
	var m mapFile
	switch err := r.load(r.file, &m, false); {
	case err != nil:
		return spec, err
	case m.Type != "" && m.Type != "map" || m.Orientation == "":
		return spec, errors.New("it is no map of Tiled's")
	case m.Orientation != "orthogonal" && m.Orientation != "isometric":
		return spec, fmt.Errorf("it is %.20s, and the ground is a grid of squares: make it orthogonal or isometric", m.Orientation)
	case m.TileWidth < 1 || m.TileHeight < 1:
		return spec, errors.New("it has no tilewidth or tileheight")
	}
	r.pixels = (point{m.TileWidth, m.TileHeight})
	r.isometric = m.Orientation == "isometric"
	if r.isometric {
		r.pixels.X = m.TileHeight
		r.screenWidth = m.TileWidth
	}
	for i := range m.Tilesets {
		if err := r.loadTileset(r.file, &m.Tilesets[i]); err != nil {
			return spec, err
		}
		r.tilesets = append(r.tilesets, &m.Tilesets[i])
	}
	slices.SortStableFunc(r.tilesets, func(a, b *tileset) int { return cmp.Compare(a.FirstGID, b.FirstGID) })
	if err := r.readLayers(m.Layers, &layer{Visible: new(true)}); err != nil {
		return spec, err
	}
	return r.finish()
}

// readLayers gives each layer the name, the offset and the properties of its group.
func (r *reader) readLayers(layers []layer, group *layer) (err error) {
	for _, l := range layers {
		l.Name, l.Properties = strings.TrimPrefix(group.Name+"/"+l.Name, "/"), l.Properties.over(group.Properties)
		l.OffsetX = l.OffsetX + group.OffsetX
		l.OffsetY = l.OffsetY + group.OffsetY
		l.Visible = new(*group.Visible && *cmp.Or(l.Visible, new(true)))
		switch l.Type {
		case "group":
			if err := r.readLayers(l.Layers, &l); err != nil {
				return err
			}
		case "tilelayer":
			err = r.readTiles(&l)
		case "objectgroup":
			err = r.readObjects(&l)
		case "imagelayer":
		default:
			err = fmt.Errorf("there is no type of layer %.20q", l.Type)
		}
		if err != nil {
			return fmt.Errorf("layer %.100q: %w", l.Name, err)
		}
	}
	return nil
}

// offset returns a layer's, in cells. It is in pixels of the screen, which an isometric map turns.
func (r *reader) offset(l *layer) point {
	if r.isometric {
		return point{l.OffsetY/r.pixels.Y + l.OffsetX/r.screenWidth, l.OffsetY/r.pixels.Y - l.OffsetX/r.screenWidth}
	}
	return point{l.OffsetX / r.pixels.X, l.OffsetY / r.pixels.Y}
}

func (r *reader) cell(x, z float64) (*ground.Cell, error) {
	if farthest := float64(world.MaxZoneCoordinate / r.cellSize); !(math.Abs(x) <= farthest && math.Abs(z) <= farthest) {
		return nil, fmt.Errorf("the tile at %.0f, %.0f is over %d m from the origin", x, z, world.MaxZoneCoordinate/space.Metre)
	}
	at := ground.Point{X: int32(x), Z: int32(z)}
	if r.chunks[at.Chunk()] == nil {
		if len(r.chunks) == MaxCells/len(chunk{}) {
			return nil, fmt.Errorf("a map has at most %d cells, in chunks of %d by %[2]d", MaxCells, ground.Side)
		}
		r.chunks[at.Chunk()] = new(chunk)
	}
	return &r.chunks[at.Chunk()][at.Index()], nil
}

func (r *reader) readTiles(l *layer) error {
	own, err := readTraits(l.Properties)
	if err != nil {
		return err
	}
	blocks := l.Chunks
	offset := r.offset(l)
	if l.Data != nil {
		blocks = []block{l.block}
	}
	for _, b := range blocks {
		if b.Width < 0 || b.Height < 0 || max(b.Width, b.Height) > MaxCells || b.Width*b.Height > MaxCells {
			return fmt.Errorf("it is %d by %d tiles, and a map has at most %d", b.Width, b.Height, MaxCells)
		}
		ids, err := b.tiles(l.Compression)
		for i := 0; i < len(ids) && err == nil; i++ {
			if x, z := b.X+i%b.Width, b.Y+i/b.Width; ids[i]&idBits != 0 {
				err = r.putTile(l, own, float64(x)+math.Round(offset.X), float64(z)+math.Round(offset.Y), ids[i])
				if err != nil {
					err = fmt.Errorf("at %d, %d: %w", x, z, err)
				}
			}
		}
		if err != nil {
			return err
		}
	}
	r.layers = append(r.layers, l.Name)
	return nil
}

// putTile lets a hidden layer say only where walls and heights are.
func (r *reader) putTile(l *layer, ofLayer traits, x, z float64, id uint32) error {
	own, err := r.traitsOf(id & idBits)
	if err != nil {
		return err
	}
	c, err := r.cell(x, z)
	if err != nil {
		return err
	}
	c.Wall = *cmp.Or(ofLayer.wall, own.wall, &c.Wall)
	c.Height = *cmp.Or(own.height, ofLayer.height, &c.Height)
	if *l.Visible {
		c.Kind = cmp.Or(own.kind, c.Kind)
		c.Tiles = append(c.Tiles, ground.Tile{Layer: len(r.layers), ID: id})
	}
	return nil
}

func (r *reader) finish() (spec world.MapSpec, err error) {
	type named struct {
		Name     string `json:"name"`
		FirstGID uint32 `json:"firstgid"`
	}
	tilesets := []named{}
	for _, t := range r.tilesets {
		tilesets = append(tilesets, named{t.Name, t.FirstGID})
	}
	spec = world.MapSpec{CellSize: r.cellSize, Objects: r.objects, Chunks: map[ground.Point][]byte{}}
	spec.Legend, _ = json.Marshal(map[string]any{"layers": append([]string{}, r.layers...), "tilesets": tilesets})
	if len(spec.Legend) > maxLegendBytes {
		return spec, fmt.Errorf("the names of its layers and tilesets take over %d bytes", maxLegendBytes)
	}
	digest := sha256.New()
	for _, at := range slices.SortedFunc(maps.Keys(r.chunks), ground.Point.Compare) {
		data := ground.Encode(r.chunks[at][:])
		if first := at.Cell(0); len(data) > ground.MaxMapBytes {
			return spec, fmt.Errorf("the 16 by 16 tiles from %d, %d on are too varied: they take %d bytes, and the limit is %d; merge or hide some layers", first.X, first.Z, len(data), ground.MaxMapBytes)
		}
		if data != nil {
			spec.Chunks[at] = data
			digest.Write(codec.AppendString(fmt.Append(nil, at), codec.View(data)))
		}
	}
	spec.Digest = hex.EncodeToString(digest.Sum(nil)[:12])
	return spec, nil
}
