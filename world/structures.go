package world

import (
	"errors"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
)

// MaxStructureSide bounds the width and the depth of a structure, in cells.
const MaxStructureSide = 32

// Structure is the ground that an entity takes up. It is demolished when the entity is despawned.
type Structure struct {
	Place, Account string
	Plot
}

// Structure returns an entity's structure, if it has one.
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

// Build makes an entity a structure. None of the plot's cells may have a structure already.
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

	structure := codec.AppendString(nil, e.Text[field.Zone])
	structure = codec.AppendString(structure, e.Text[field.Account])
	structure = append(structure, e.Text[field.Plot]...)
	w.put(structureTable, numberKey(nil, entity.ID), structure)
	return nil
}

// demolish removes an entity's structure, if it has one.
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
