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
	// Digest names its chunks, which are rows of their own.
	Digest string `json:"digest,omitempty"`
	// Legend is JSON for clients: the names of the layers and the tilesets.
	Legend  json.RawMessage `json:"legend,omitempty"`
	Objects []MapObject     `json:"objects,omitempty"`
	// Chunks are set only on the way from the manifest.
	Chunks map[ground.Point][]byte `json:"-"`
}

// MapObject is something that a map's author has placed, such as a spawn or a portal.
type MapObject struct {
	ID    int64  `json:"id,string"`
	Name  string `json:"name,omitempty"`
	Class string `json:"class,omitempty"`
	// Position is the middle of the box that has it. A point has no Size.
	Position space.Vec `json:"position"`
	Size     space.Vec `json:"size"`
	// Properties is a JSON object.
	Properties json.RawMessage `json:"properties"`
}

// Place returns the name of the space that a zone lies in: its own for an instance, and "" for the open world.
func Place(zone string) string {
	if _, instance := Template(zone); instance {
		return zone
	}
	return ""
}

// Map returns that of a place or a template. Without one, the ground is flat and bare.
func (c *Catalog) Map(place string) MapSpec {
	template, _ := Template(place)
	if i := slices.IndexFunc(c.Maps, func(m MapSpec) bool { return m.Template == template }); i >= 0 {
		return c.Maps[i]
	}
	return MapSpec{Template: template, CellSize: ground.DefaultCellSize}
}

func pointKey(dst []byte, p ground.Point) []byte {
	return bigEndian.AppendUint32(bigEndian.AppendUint32(dst, uint32(p.X)), uint32(p.Z))
}

func readPoint(key []byte) ground.Point {
	return ground.Point{X: int32(bigEndian.Uint32(key)), Z: int32(bigEndian.Uint32(key[4:]))}
}

func placeKey(name string) []byte { return append([]byte(name), 0) }

// EachMapChunk gives a map's chunks. Their bytes are stale after the next write.
func (w *World) EachMapChunk(m MapSpec, fn func(at ground.Point, data []byte)) {
	prefix := placeKey(m.Digest)
	w.scan(mapTable, prefix, func(key, data []byte) bool {
		fn(readPoint(key[len(prefix):]), data)
		return true
	})
}

// NewChunks gives steps that store the chunks which a catalog has and the world lacks, each in a
// transaction of its own. They mean nothing until the catalog follows, so a leader may die among them.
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

func (t *Txn) emitChunks(m *MapSpec, points []ground.Point) (err error) {
	for i := 0; i < len(points) && err == nil; i++ {
		e := t.newEvent(EventMapChunk)
		e.SetText(field.Key, m.Digest)
		e.SetText(field.Blob, string(append(pointKey(nil, points[i]), m.Chunks[points[i]]...)))
		err = t.emit(e)
	}
	return err
}

func (w *World) applyMapChunk(e *Event) error {
	blob := codec.Unview(e.Text[field.Blob])
	if cells, _ := ground.Decode(blob[min(len(blob), 8):]); len(blob) < 8 || len(cells) != ground.Side*ground.Side || e.Text[field.Key] == "" {
		return errors.New("the chunk is malformed")
	}
	w.put(mapTable, append(placeKey(e.Text[field.Key]), blob[:8]...), blob[8:])
	return nil
}

// dropOldChunks removes those of maps that the catalog no longer has.
func (w *World) dropOldChunks() {
	var old [][]byte
	w.scan(mapTable, nil, func(key, _ []byte) bool {
		if !slices.ContainsFunc(w.catalog.Maps, func(m MapSpec) bool { return m.Digest == codec.View(key[:len(key)-9]) }) {
			old = append(old, slices.Clone(key))
		}
		return true
	})
	for _, key := range old {
		w.remove(mapTable, key)
	}
}

// CheckMaps refuses a catalog under which what has been edited or built would lie elsewhere.
func (w *World) CheckMaps(next Catalog) (err error) {
	w.EachZone(func(name string, _ ZoneState) {
		was := w.catalog.Map(Place(name))
		is := next.Map(Place(name))
		if was.CellSize != is.CellSize && w.hasAny(cellTable, placeKey(Place(name))) {
			err = fmt.Errorf("the tile_size of the zone %s cannot change from %g m, since its ground has been edited or built on", name, float32(was.CellSize)/float32(space.Metre))
		}
	})
	return err
}
