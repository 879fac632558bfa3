package world

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world/field"
)

// MapSpec is the ground of the open world, or of a template's instances, as the manifest has it.
type MapSpec struct {
	// Template is empty for the open world.
	Template string       `json:"template"`
	CellSize space.Length `json:"cell_size"`
	// Digest identifies the map's chunks, which are stored as rows and not in the catalog.
	Digest string `json:"digest,omitempty"`
	// Legend is JSON for clients: the names of the layers and the tilesets.
	Legend  json.RawMessage `json:"legend,omitempty"`
	Objects []MapObject     `json:"objects,omitempty"`
	// Chunks is set only in a catalog that was just read from a manifest.
	Chunks map[ground.Point][]byte `json:"-"`
}

// MapObject is something that a map's author has placed, such as a spawn or a portal.
type MapObject struct {
	ID    int64  `json:"id,string"`
	Name  string `json:"name,omitempty"`
	Class string `json:"class,omitempty"`
	// Position is the middle of the object's bounding box. The Size of a point is zero.
	Position space.Vec `json:"position"`
	Size     space.Vec `json:"size"`
	// Properties is a JSON object.
	Properties json.RawMessage `json:"properties"`
}

// Place returns the name of the ground that a zone lies on. All zones of the open world share the place "",
// and each instance is a place of its own, with the instance's name.
func Place(zone string) string {
	if _, instance := Template(zone); instance {
		return zone
	}
	return ""
}

// Map returns the map of a place or a template. If the catalog has none, it returns a map of flat, bare ground.
func (c *Catalog) Map(place string) MapSpec {
	template, _ := Template(place)
	if i := slices.IndexFunc(c.Maps, func(m MapSpec) bool { return m.Template == template }); i >= 0 {
		return c.Maps[i]
	}
	return MapSpec{Template: template, CellSize: ground.DefaultCellSize}
}

// pointBytes is the size of a pointKey.
const pointBytes = 8

func pointKey(dst []byte, p ground.Point) []byte {
	dst = bigEndian.AppendUint32(dst, uint32(p.X))
	return bigEndian.AppendUint32(dst, uint32(p.Z))
}

func readPoint(key []byte) ground.Point {
	return ground.Point{X: int32(bigEndian.Uint32(key)), Z: int32(bigEndian.Uint32(key[4:]))}
}

// placeKey returns the prefix of a place's rows in cellTable, or of a map's rows in mapTable.
func placeKey(name string) []byte { return append([]byte(name), 0) }

// EachMapChunk calls fn for each of a map's encoded chunks. Their bytes are stale after the next write.
func (w *World) EachMapChunk(m MapSpec, fn func(at ground.Point, data []byte)) {
	prefix := placeKey(m.Digest)
	w.scan(mapTable, prefix, func(key, data []byte) bool {
		fn(readPoint(key[len(prefix):]), data)
		return true
	})
}

// NewChunks iterates over steps that store the chunks which next has and the world lacks. Each step is to be run in
// a transaction of its own. The chunks are unused until the catalog is stored too, so a leader may fail between steps.
func (w *World) NewChunks(next Catalog) iter.Seq[func(*Txn) error] {
	const chunksInTx = 32
	return func(yield func(func(*Txn) error) bool) {
		for _, m := range next.Maps {
			if slices.ContainsFunc(w.catalog.Maps, func(has MapSpec) bool { return has.Digest == m.Digest }) {
				continue
			}
			points := slices.SortedFunc(maps.Keys(m.Chunks), ground.Point.Compare)
			for group := range slices.Chunk(points, chunksInTx) {
				if !yield(func(t *Txn) error { return t.emitChunks(&m, group) }) {
					return
				}
			}
		}
	}
}

func (t *Txn) emitChunks(m *MapSpec, points []ground.Point) error {
	for _, at := range points {
		blob := append(pointKey(nil, at), m.Chunks[at]...)
		e := t.newEvent(EventMapChunk)
		e.SetText(field.Key, m.Digest)
		e.SetText(field.Blob, string(blob))
		if err := t.emit(e); err != nil {
			return err
		}
	}
	return nil
}

// applyMapChunk stores one chunk. The event's key is the map's digest, and its blob is the chunk's position and cells.
func (w *World) applyMapChunk(e *Event) error {
	blob := codec.Unview(e.Text[field.Blob])
	if len(blob) < pointBytes || e.Text[field.Key] == "" {
		return errBadChunk
	}
	position := blob[:pointBytes]
	data := blob[pointBytes:]
	if cells, _ := ground.Decode(data); len(cells) != ground.Side*ground.Side {
		return errBadChunk
	}
	w.put(mapTable, append(placeKey(e.Text[field.Key]), position...), data)
	return nil
}

var errBadChunk = errors.New("the chunk is malformed")

// dropOldChunks removes the chunks of maps that the catalog no longer has.
func (w *World) dropOldChunks() {
	var old [][]byte
	w.scan(mapTable, nil, func(key, _ []byte) bool {
		mapDigest := codec.View(key[:len(key)-pointBytes-1])
		if !slices.ContainsFunc(w.catalog.Maps, func(m MapSpec) bool { return m.Digest == mapDigest }) {
			old = append(old, slices.Clone(key))
		}
		return true
	})
	for _, key := range old {
		w.remove(mapTable, key)
	}
}

// CheckMaps returns an error if next changes the size of the cells in a place that has edits or structures,
// since that would move them.
func (w *World) CheckMaps(next Catalog) (err error) {
	w.EachZone(func(name string, _ ZoneState) {
		before := w.catalog.Map(Place(name))
		after := next.Map(Place(name))
		if before.CellSize != after.CellSize && w.hasAny(cellTable, placeKey(Place(name))) {
			err = fmt.Errorf(
				"the tile_size of the zone %s cannot change from %g m, since its ground has been edited or built on",
				name, float32(before.CellSize)/float32(space.Metre))
		}
	})
	return err
}
