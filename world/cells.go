package world

import (
	"encoding/binary"
	"errors"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/world/field"
)

// The layers that can lie over a cell of the map. A structure covers an edit, and an edit covers the map's own cell.
const (
	editLayer = iota
	structureLayer
)

// Plot is a rectangle of cells, and what is put on it.
type Plot struct {
	First        ground.Point
	Width, Depth int32
	ground.Cell
}

func (p *Plot) encode() string {
	dst := binary.AppendVarint(nil, int64(p.First.X))
	dst = binary.AppendVarint(dst, int64(p.First.Z))
	dst = appendNumbers(dst, int64(p.Width), int64(p.Depth))
	return string(p.Append(dst))
}

// DecodePlot reads the plot of an event, and reports whether it is well formed and of a valid size.
func DecodePlot(data string) (p Plot, valid bool) {
	r := codec.NewReader(codec.Unview(data))
	p = Plot{
		First: ground.Point{X: int32(r.Signed()), Z: int32(r.Signed())},
		Width: int32(r.Int()),
		Depth: int32(r.Int()),
		Cell:  ground.ReadCell(&r),
	}
	return p, r.Err() == nil && min(p.Width, p.Depth) > 0 && max(p.Width, p.Depth) <= MaxStructureSide
}

// Cells iterates over the plot's cells, row by row.
func (p *Plot) Cells(yield func(ground.Point) bool) {
	for i := int32(0); i < p.Width*p.Depth; i++ {
		if !yield(ground.Point{X: p.First.X + i%p.Width, Z: p.First.Z + i/p.Width}) {
			return
		}
	}
}

// cellSuffixBytes is the size of what follows the chunk in a cellKey: the cell's index in its chunk, and the layer.
const cellSuffixBytes = 2

func cellKey(place string, at ground.Point, layer byte) []byte {
	return append(pointKey(placeKey(place), at.Chunk()), byte(at.Index()), layer)
}

func readCellKey(key []byte) (place string, at ground.Point, layer byte) {
	suffix := len(key) - cellSuffixBytes
	chunk := suffix - pointBytes
	return string(key[:chunk-1]), readPoint(key[chunk:]).Cell(int(key[suffix])), key[suffix+1]
}

// applyLayer lays a row of cellTable over a cell. An edit's row is an account and a cell, and a structure's row is an
// entity and a cell. For a structure, it returns the entity.
func applyLayer(c *ground.Cell, layer byte, row []byte) (structure int64) {
	r := codec.NewReader(row)
	if layer == editLayer {
		r.Text()
	} else {
		structure = r.Int()
	}
	over := ground.ReadCell(&r)
	c.Kind = over.Kind
	c.Wall = over.Wall
	if layer == editLayer {
		c.Height = over.Height
		c.Edited = true
	} else {
		c.Built = true
	}
	return structure
}

// mapChunk returns a chunk's cells as the map has them, without edits or structures.
func (w *World) mapChunk(place string, at ground.Point) []ground.Cell {
	data, _ := w.tables[mapTable].Get(pointKey(placeKey(w.catalog.Map(place).Digest), at))
	cells, _ := ground.Decode(data) // it was checked as it was stored
	return cells
}

// Chunk returns a chunk's cells, with their edits and structures.
func (w *World) Chunk(place string, at ground.Point) []ground.Cell {
	cells := w.mapChunk(place, at)
	w.scan(cellTable, pointKey(placeKey(place), at), func(key, row []byte) bool {
		suffix := key[len(key)-cellSuffixBytes:]
		applyLayer(&cells[suffix[0]], suffix[1], row)
		return true
	})
	return cells
}

// Cell returns a cell with its edit and its structure, and the entity of that structure, or 0.
func (w *World) Cell(place string, at ground.Point) (c ground.Cell, structure int64) {
	data, _ := w.tables[mapTable].Get(pointKey(placeKey(w.catalog.Map(place).Digest), at.Chunk()))
	c = ground.DecodeCell(data, at.Index())
	for layer := range byte(structureLayer + 1) {
		if row, found := w.tables[cellTable].Get(cellKey(place, at, layer)); found {
			structure = applyLayer(&c, layer, row)
		}
	}
	return c, structure
}

// EachChangedChunk calls fn for each chunk of a place that has an edit or a structure.
func (w *World) EachChangedChunk(place string, fn func(ground.Point)) {
	var last []byte
	w.scan(cellTable, placeKey(place), func(key, _ []byte) bool {
		suffix := len(key) - cellSuffixBytes
		if chunk := key[suffix-pointBytes : suffix]; string(chunk) != string(last) {
			last = chunk
			fn(readPoint(chunk))
		}
		return true
	})
}

// PlacedChunk names a chunk by its place and its position there.
type PlacedChunk struct {
	Place string
	ground.Point
}

func (t *Txn) plotEvent(kind EventKind, place, account string, p *Plot) *Event {
	e := t.zoneEvent(kind, place)
	e.SetText(field.Account, account)
	e.SetText(field.Plot, p.encode())
	return e
}

// EditCell replaces a cell's kind, height and wall. It emits nothing if the same account has already made that edit.
func (t *Txn) EditCell(place string, at ground.Point, account string, c ground.Cell) error {
	row, found := t.tables[cellTable].Get(cellKey(place, at, editLayer))
	if r := codec.NewReader(row); found && r.Text() == account && string(r.Rest()) == string(c.Append(nil)) {
		return nil
	}
	return t.emit(t.plotEvent(EventEditCell, place, account, &Plot{First: at, Width: 1, Depth: 1, Cell: c}))
}

// RestoreCell takes an edit away, if there is one.
func (t *Txn) RestoreCell(place string, at ground.Point) error {
	if _, found := t.tables[cellTable].Get(cellKey(place, at, editLayer)); !found {
		return nil
	}
	return t.emit(t.plotEvent(EventRestoreCell, place, "", &Plot{First: at, Width: 1, Depth: 1}))
}

// plotOf returns an event's plot, which must lie in the open world or in an open instance.
func (w *World) plotOf(e *Event) (Plot, error) {
	p, valid := DecodePlot(e.Text[field.Plot])
	place := e.Text[field.Zone]
	_, isOpen := w.Zone(place)
	placeExists := place == "" || isOpen && Place(place) != ""
	if !valid || !placeExists {
		return p, errors.New("the plot is impossible, or there is no such place")
	}
	return p, nil
}

func (w *World) applyEditCell(e *Event) error {
	p, err := w.plotOf(e)
	if err != nil {
		return err
	}
	key := cellKey(e.Text[field.Zone], p.First, editLayer)
	if e.Kind == EventRestoreCell {
		w.remove(cellTable, key)
	} else {
		w.put(cellTable, key, p.Append(codec.AppendString(nil, e.Text[field.Account])))
	}
	return nil
}
