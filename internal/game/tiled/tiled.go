// Package tiled reads the JSON maps of the Tiled editor, and turns their layers into ground cells and map objects.
// docs/maps.md says what each part of a map means to the world.
//
// One tile is one cell, and Tiled's x and y axes are the world's X and Z. The same files always give the same chunks
// and the same digest. The package reads files only through the Open function that it is given.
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
	// MaxCells bounds the tiles of one layer, and the cells in all the chunks of a map.
	MaxCells = 1 << 22
	// maxLegendBytes bounds the JSON that names a map's layers and tilesets.
	maxLegendBytes = 8 << 10
	// digestBytes is how much of the SHA-256 of a map's chunks is kept as its digest.
	digestBytes = 12
	// gidMask removes the top four bits of a global tile id, which are flags that flip and rotate the tile.
	gidMask = 1<<28 - 1
)

// Open returns the contents of a file. The path is separated by slashes.
type Open func(path string) ([]byte, error)

// ResolvePath returns the path of a file that another file refers to. A relative reference starts from the folder of
// the referring file.
func ResolvePath(referrer, reference string) string {
	reference = strings.ReplaceAll(reference, `\`, "/")
	if path.IsAbs(reference) {
		return reference
	}
	return path.Join(path.Dir(referrer), reference)
}

// reader holds the state of reading one map.
type reader struct {
	open     Open
	file     string
	cellSize space.Length

	// cellPixels is the size of a cell in the pixel coordinates that objects use.
	cellPixels      point
	isometric       bool
	screenTileWidth float64    // the width of an isometric tile on the screen, in pixels
	tilesets        []*tileset // sorted by FirstGID
	traitsCache     map[uint32]traits
	templateCache   map[string]*template

	// The rest is the result so far.
	layerNames  []string // the names of the tile layers
	chunks      map[ground.Point]*chunk
	objects     []world.MapObject
	objectBytes int
}

type chunk [ground.Side * ground.Side]ground.Cell

// Read reads a map whose tiles are cellSize wide. Each error names the file, and the layer or the tileset.
func Read(open Open, file string, cellSize space.Length) (world.MapSpec, error) {
	r := &reader{
		open:          open,
		file:          file,
		cellSize:      cellSize,
		traitsCache:   map[uint32]traits{},
		templateCache: map[string]*template{},
		chunks:        map[ground.Point]*chunk{},
	}
	spec, err := r.read()
	if err != nil {
		return spec, fmt.Errorf("%s: %w", file, err)
	}
	return spec, nil
}

// load reads and decodes a file. Its errors leave out the file's name, which the callers add.
func (r *reader) load(file string, into any, allowXML bool) error {
	data, err := r.open(file)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	if err != nil {
		return err
	}
	return decode(data, into, allowXML)
}

func (r *reader) read() (spec world.MapSpec, err error) {
	var parsed mapFile
	if err := r.load(r.file, &parsed, false); err != nil {
		return spec, err
	}
	if err := parsed.check(); err != nil {
		return spec, err
	}

	r.cellPixels = point{parsed.TileWidth, parsed.TileHeight}
	r.isometric = parsed.Orientation == "isometric"
	if r.isometric {
		r.cellPixels.X = parsed.TileHeight
		r.screenTileWidth = parsed.TileWidth
	}

	for i := range parsed.Tilesets {
		set := &parsed.Tilesets[i]
		if err := r.loadTileset(r.file, set); err != nil {
			return spec, err
		}
		r.tilesets = append(r.tilesets, set)
	}
	slices.SortStableFunc(r.tilesets, func(a, b *tileset) int { return cmp.Compare(a.FirstGID, b.FirstGID) })

	if err := r.readLayers(parsed.Layers, &layer{Visible: new(true)}); err != nil {
		return spec, err
	}
	return r.buildSpec()
}

func (m *mapFile) check() error {
	switch {
	case (m.Type != "" && m.Type != "map") || m.Orientation == "":
		return errors.New("it is no map of Tiled's")
	case m.Orientation != "orthogonal" && m.Orientation != "isometric":
		return fmt.Errorf("it is %.20s, and the ground is a grid of squares: make it orthogonal or isometric",
			m.Orientation)
	case m.TileWidth < 1 || m.TileHeight < 1:
		return errors.New("it has no tilewidth or tileheight")
	}
	return nil
}

// cell returns the cell at the given coordinates, and creates its chunk if need be.
func (r *reader) cell(x, z float64) (*ground.Cell, error) {
	farthest := float64(world.MaxZoneCoordinate / r.cellSize)
	inBounds := math.Abs(x) <= farthest && math.Abs(z) <= farthest // false for NaN
	if !inBounds {
		return nil, fmt.Errorf("the tile at %.0f, %.0f is over %d m from the origin",
			x, z, world.MaxZoneCoordinate/space.Metre)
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

// buildSpec encodes what has been read.
func (r *reader) buildSpec() (world.MapSpec, error) {
	spec := world.MapSpec{
		CellSize: r.cellSize,
		Legend:   r.legend(),
		Objects:  r.objects,
		Chunks:   map[ground.Point][]byte{},
	}
	if len(spec.Legend) > maxLegendBytes {
		return spec, fmt.Errorf("the names of its layers and tilesets take over %d bytes", maxLegendBytes)
	}

	digest := sha256.New()
	for _, at := range slices.SortedFunc(maps.Keys(r.chunks), ground.Point.Compare) {
		data := ground.Encode(r.chunks[at][:])
		if len(data) > ground.MaxMapBytes {
			first := at.Cell(0)
			return spec, fmt.Errorf("the 16 by 16 tiles from %d, %d on are too varied: they take %d bytes, "+
				"and the limit is %d; merge or hide some layers", first.X, first.Z, len(data), ground.MaxMapBytes)
		}
		if data == nil {
			continue
		}
		spec.Chunks[at] = data
		record := fmt.Append(nil, at)
		record = codec.AppendString(record, codec.View(data))
		digest.Write(record)
	}
	spec.Digest = hex.EncodeToString(digest.Sum(nil)[:digestBytes])
	return spec, nil
}

// legend returns the JSON that names the layers and the tilesets to which the cells' tiles refer.
func (r *reader) legend() []byte {
	type tilesetName struct {
		Name     string `json:"name"`
		FirstGID uint32 `json:"firstgid"`
	}
	// Neither list may be nil, which would be marshalled as null.
	layers := append([]string{}, r.layerNames...)
	tilesets := []tilesetName{}
	for _, set := range r.tilesets {
		tilesets = append(tilesets, tilesetName{Name: set.Name, FirstGID: set.FirstGID})
	}
	text, _ := json.Marshal(map[string]any{"layers": layers, "tilesets": tilesets}) // only strings and integers
	return text
}
