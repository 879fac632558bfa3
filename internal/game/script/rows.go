package script

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/schema"
)

func (t *table) cellsOf(row world.Row) []schema.Cell { return t.layout().Read(nil, []byte(row.Value)) }

// valueOf returns an encoded row's fields as an object.
func (t *table) valueOf(row world.Row) goja.Value {
	layout := t.layout()
	cells := t.cellsOf(row)
	value := t.NewObject()
	for _, f := range t.definition.Fields {
		var cell schema.Cell
		if position := layout.Position(f); position >= 0 {
			cell = cells[position]
		}
		define(value, f.Name, t.cellToScript(f.Type, cell))
	}
	return value
}

func (t *table) rowOf(row world.Row) goja.Value {
	object := t.NewObject()
	define(object, "key", t.ToValue(row.Key))
	define(object, "owner", t.ToValue(row.Owner))
	define(object, "version", t.bigint(row.Version))
	define(object, "rank", t.ToValue(row.Rank))
	define(object, "value", t.valueOf(row))
	return object
}

func (t *table) rowsOf(rows []world.Row) goja.Value {
	return t.array(len(rows), func(i int) goja.Value { return t.rowOf(rows[i]) })
}

func (m *machine) cellToScript(of schema.Type, cell schema.Cell) goja.Value {
	switch of {
	case schema.Text:
		return m.ToValue(cell.Text)
	case schema.Int:
		return m.bigint(cell.Int)
	case schema.Bool:
		return m.ToValue(cell.Int != 0)
	case schema.Time:
		return m.date(cell.Time())
	}
	return m.fromJSON(cell.Text)
}

func (m *machine) cellFromScript(of schema.Type, value goja.Value) (cell schema.Cell, err error) {
	switch of {
	case schema.Text:
		cell.Text, err = textOf(value)
		if strings.Contains(cell.Text, "\x00") {
			err = errors.New("a text cannot have a NUL")
		}
	case schema.Int:
		cell.Int, err = wholeNumberOf(value)
	case schema.Bool:
		isSet, err := boolOf(value)
		if isSet {
			cell.Int = 1
		}
		return cell, err
	case schema.Time:
		at, err := timeOf(value)
		if err != nil {
			return cell, err
		}
		return schema.TimeCell(at)
	default:
		text, err := m.toJSON(value)
		if err != nil {
			return cell, err
		}
		return schema.JSONCell(string(text))
	}
	return cell, err
}

// write stores a row. A field that the value lacks is as in the row old, or is zero if that is nil. The owner is "" if
// the row is to keep the one that it has.
func (t *table) write(key, owner string, value goja.Value, old *world.Row) {
	write := &world.RowWrite{Table: t.definition.Name, Owner: owner, OthersChangeHands: !t.isOwn}
	write.Key = t.inv.CheckKey("a row's key", key, 1)
	layout := t.layout()
	write.Cells = make([]schema.Cell, len(t.definition.Fields))
	for _, f := range t.definition.Fields {
		write.Positions = append(write.Positions, layout.Position(f))
	}
	if i := slices.Index(write.Positions, -1); i >= 0 {
		t.inv.Refuse("invalid_row", "the table %s has no field %s", write.Table, t.definition.Fields[i].Name)
	}
	if old != nil {
		oldCells := t.cellsOf(*old)
		for i, position := range write.Positions {
			write.Cells[i] = oldCells[position]
		}
	}
	if err := t.setCells(write.Cells, value); err != nil {
		t.inv.Refuse("invalid_row", "the row %.255q of %s: %v", key, write.Table, err)
	}
	t.inv.Must(t.inv.Txn().WriteRow(write))
}

// setCells gives cells, which has one for each of the script's fields, the members of an object.
func (t *table) setCells(cells []schema.Cell, value goja.Value) error {
	object, err := plainObjectOf(value)
	if err != nil {
		return err
	}
	for _, name := range object.Keys() {
		i := slices.IndexFunc(t.definition.Fields, func(f schema.Field) bool { return f.Name == name })
		if i < 0 {
			return fmt.Errorf("there is no field %.80q", name)
		}
		member := object.Get(name)
		if member == nil || goja.IsUndefined(member) {
			continue
		}
		cells[i], err = t.cellFromScript(t.definition.Fields[i].Type, member)
		if err != nil {
			return fmt.Errorf("the field %s: %w", name, err)
		}
	}
	return nil
}
