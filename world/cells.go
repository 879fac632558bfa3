package world

import (
	"encoding/binary"
	"errors"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/world/field"
)

// MaxStructureSide bounds a structure, in cells.
const MaxStructureSide = 32

// A cell is its map's, under any edit, under any structure.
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
	dst := appendNumbers(binary.AppendVarint(binary.AppendVarint(nil, int64(p.First.X)), int64(p.First.Z)), int64(p.Width), int64(p.Depth))
	return string(p.Append(dst))
}

func DecodePlot(data string) (p Plot, valid bool) {
	r := codec.NewReader(codec.Unview(data))
	p = Plot{ground.Point{X: int32(r.Signed()), Z: int32(r.Signed())}, int32(r.Int()), int32(r.Int()), ground.ReadCell(&r)}
	return p, r.Err() == nil && min(p.Width, p.Depth) > 0 && max(p.Width, p.Depth) <= MaxStructureSide
}

// Cells gives those of the plot.
func (p *Plot) Cells(yield func(ground.Point) bool) {
	for i := int32(0); i < p.Width*p.Depth && yield(ground.Point{X: p.First.X + i%p.Width, Z: p.First.Z + i/p.Width}); i++ {
	}
}

func cellKey(place string, at ground.Point, layer byte) []byte {
	return append(pointKey(placeKey(place), at.Chunk()), byte(at.Index()), layer)
}

func readCellKey(key []byte) (place string, at ground.Point, layer byte) {
	end := len(key) - 2
	return string(key[:end-9]), readPoint(key[end-8:]).Cell(int(key[end])), key[end+1]
}

// applyLayer puts a row over a cell. An edit's is an account and a cell, and a structure's an entity and a cell.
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

func (w *World) mapChunk(place string, at ground.Point) []ground.Cell {
	data, _ := w.tables[mapTable].Get(pointKey(placeKey(w.catalog.Map(place).Digest), at))
	cells, _ := ground.Decode(data) // it was checked as it was stored
	return cells
}

// Chunk returns the cells of one as they are now.
func (w *World) Chunk(place string, at ground.Point) []ground.Cell {
	cells := w.mapChunk(place, at)
	w.scan(cellTable, pointKey(placeKey(place), at), func(key, row []byte) bool {
		applyLayer(&cells[key[len(key)-2]], key[len(key)-1], row)
		return true
	})
	return cells
}

// Cell returns one as it is now, and the entity of any structure on it.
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

// EachChangedChunk gives those of a place that have an edit or a structure.
func (w *World) EachChangedChunk(place string, fn func(ground.Point)) {
	var last []byte
	w.scan(cellTable, placeKey(place), func(key, _ []byte) bool {
		if chunk := key[len(key)-10 : len(key)-2]; string(chunk) != string(last) {
			last = chunk
			fn(readPoint(chunk))
		}
		return true
	})
}

// PlacedChunk names a chunk.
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

// EditCell replaces a cell's kind, height and wall. It writes nothing if an edit has made it just that.
func (t *Txn) EditCell(place string, at ground.Point, account string, c ground.Cell) error {
	row, found := t.tables[cellTable].Get(cellKey(place, at, editLayer))
	if r := codec.NewReader(row); found && r.Text() == account && string(r.Rest()) == string(c.Append(nil)) {
		return nil
	}
	return t.emit(t.plotEvent(EventEditCell, place, account, &Plot{at, 1, 1, c}))
}

// RestoreCell takes an edit away, if there is one.
func (t *Txn) RestoreCell(place string, at ground.Point) error {
	if _, found := t.tables[cellTable].Get(cellKey(place, at, editLayer)); !found {
		return nil
	}
	return t.emit(t.plotEvent(EventRestoreCell, place, "", &Plot{First: at, Width: 1, Depth: 1}))
}

func (w *World) plotOf(e *Event) (Plot, error) {
	p, valid := DecodePlot(e.Text[field.Plot])
	if _, open := w.Zone(e.Text[field.Zone]); !valid || e.Text[field.Zone] != "" && (!open || Place(e.Text[field.Zone]) == "") {
		return p, errors.New("the plot is impossible, or there is no such place")
	}
	return p, nil
}

func (w *World) applyEditCell(e *Event) error {
	p, err := w.plotOf(e)
	if key := cellKey(e.Text[field.Zone], p.First, editLayer); err == nil && e.Kind == EventRestoreCell {
		w.remove(cellTable, key)
	} else if err == nil {
		w.put(cellTable, key, p.Append(codec.AppendString(nil, e.Text[field.Account])))
	}
	return err
}

// Structure is the ground that an entity takes up. It goes with the entity.
type Structure struct {
	Place, Account string
	Plot
}

// Structure returns an entity's, if it is one.
func (w *World) Structure(entity int64) (Structure, bool) {
	var buf keyBuffer
	row, found := w.tables[structureTable].Get(numberKey(buf[:0], entity))
	if !found {
		return Structure{}, false
	}
	r := codec.NewReader(row)
	s := Structure{Place: string(r.Bytes()), Account: string(r.Bytes())}
	s.Plot, _ = DecodePlot(codec.View(r.Rest()))
	return s, true
}

// Build makes an entity a structure, on cells that have none.
func (t *Txn) Build(entity int64, s *Structure) error {
	e := t.plotEvent(EventBuild, s.Place, s.Account, &s.Plot)
	e.SetInt(field.Entity, entity)
	return t.emit(e)
}

func (w *World) applyBuild(e *Event, entity Entity) error {
	p, err := w.plotOf(e)
	if _, built := w.Structure(entity.ID); err != nil || built || entity.Account != "" {
		return errors.Join(err, errors.New("the entity cannot become a structure"))
	}
	row := p.Append(appendNumbers(nil, entity.ID))
	for at := range p.Cells {
		key := cellKey(e.Text[field.Zone], at, structureLayer)
		if _, taken := w.tables[cellTable].Get(key); taken {
			return errors.New("a cell has a structure already")
		}
		w.put(cellTable, key, row)
	}
	w.put(structureTable, numberKey(nil, entity.ID), append(codec.AppendString(codec.AppendString(nil, e.Text[field.Zone]), e.Text[field.Account]), e.Text[field.Plot]...))
	return nil
}

func (t *Txn) demolish(entity int64) error {
	s, built := t.Structure(entity)
	if !built {
		return nil
	}
	e := t.plotEvent(EventDemolish, s.Place, "", &s.Plot)
	e.SetInt(field.Entity, entity)
	return t.emit(e)
}

func (w *World) applyDemolish(e *Event) error {
	s, built := w.Structure(e.Int[field.Entity])
	if !built {
		return errors.New("the entity is no structure")
	}
	for at := range s.Cells {
		w.remove(cellTable, cellKey(s.Place, at, structureLayer))
	}
	w.remove(structureTable, numberKey(nil, e.Int[field.Entity]))
	return nil
}

// recountGround gives the open world's edits and structures.
func (w *World) recountGround(give func(EventKind, Change)) {
	w.scan(cellTable, placeKey(""), func(key, row []byte) bool {
		if _, at, layer := readCellKey(key); layer == editLayer {
			r := codec.NewReader(row)
			give(EventEditCell, Change{Account: r.Text(), Plot: &Plot{at, 1, 1, ground.ReadCell(&r)}})
		}
		return true
	})
	w.scan(structureTable, nil, func(key, _ []byte) bool {
		s, _ := w.Structure(int64(bigEndian.Uint64(key)))
		give(EventBuild, Change{Entity: int64(bigEndian.Uint64(key)), Zone: s.Place, Account: s.Account, Plot: &s.Plot})
		return true
	})
}
