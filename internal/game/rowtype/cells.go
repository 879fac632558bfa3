package rowtype

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/schema"
)

// usualFields is how many cells a conversion has room for without allocating.
const usualFields = 24

// ErrBadText is wrapped by the error for a text that cannot be stored.
var ErrBadText = errors.New("a text must be UTF-8, with no NUL")

// placement says where a struct's fields are in one layout of its table.
type placement struct {
	layout *schema.Layout
	// positions has an element for each of the struct's fields, which is -1 if the layout lacks the field.
	positions []int
}

// positionsIn returns the position of each of the struct's fields in a layout.
func (t *Type) positionsIn(layout *schema.Layout) []int {
	last := t.placement.Load()
	if last == nil || last.layout != layout {
		last = &placement{layout: layout}
		for _, f := range t.fields {
			last.positions = append(last.positions, layout.Position(f.Field))
		}
		t.placement.Store(last)
	}
	return last.positions
}

// Cells returns the fields of the struct that pointer points to, with their positions in a layout.
func (t *Type) Cells(layout *schema.Layout, pointer any) (cells []schema.Cell, positions []int, err error) {
	row := reflect.ValueOf(pointer).Elem()
	positions = t.positionsIn(layout)
	cells = make([]schema.Cell, len(t.fields))
	for i := range t.fields {
		f := &t.fields[i]
		if positions[i] < 0 {
			return nil, nil, fmt.Errorf("there is no field %q", f.Name)
		}
		cells[i], err = f.cellOf(row.FieldByIndex(f.path))
		if err != nil {
			return nil, nil, fmt.Errorf("the field %s: %w", f.Name, err)
		}
	}
	return cells, positions, nil
}

func (f *field) cellOf(value reflect.Value) (cell schema.Cell, err error) {
	switch f.Type {
	case schema.Text:
		cell.Text = value.String()
		if !utf8.ValidString(cell.Text) || strings.IndexByte(cell.Text, 0) >= 0 {
			err = ErrBadText
		}
	case schema.Bool:
		if value.Bool() {
			cell.Int = 1
		}
	case schema.Int:
		cell.Int, err = intOf(value)
	case schema.Time:
		return schema.TimeCell(timeOf(value))
	default:
		text, err := json.Marshal(value.Addr().Interface())
		if err != nil {
			return cell, err
		}
		return schema.JSONCell(codec.View(text))
	}
	return cell, err
}

func intOf(value reflect.Value) (int64, error) {
	if value.CanInt() {
		return value.Int(), nil
	}
	if value.Uint() > math.MaxInt64 {
		return 0, errors.New("the number is over 2^63-1, the largest int")
	}
	return int64(value.Uint()), nil
}

func timeOf(value reflect.Value) time.Time { return value.Convert(timeType).Interface().(time.Time) }

// Decode reads a row's stored value into the zero struct that pointer points to. The struct's strings may alias the
// value.
func (t *Type) Decode(layout *schema.Layout, value string, pointer any) error {
	var room [usualFields]schema.Cell
	cells := layout.Read(room[:0], codec.Unview(value))
	row := reflect.ValueOf(pointer).Elem()
	for i, position := range t.positionsIn(layout) {
		if position < 0 {
			continue
		}
		f := &t.fields[i]
		if err := f.set(row.FieldByIndex(f.path), cells[position]); err != nil {
			return fmt.Errorf("the field %s: %w", f.Name, err)
		}
	}
	return nil
}

func (f *field) set(into reflect.Value, cell schema.Cell) error {
	switch f.Type {
	case schema.Text:
		into.SetString(cell.Text)
	case schema.Bool:
		into.SetBool(cell.Int != 0)
	case schema.Int:
		return f.setInt(into, cell.Int)
	case schema.Time:
		into.Set(reflect.ValueOf(cell.Time()).Convert(f.goType))
	default:
		return json.Unmarshal([]byte(cmp.Or(cell.Text, "null")), into.Addr().Interface())
	}
	return nil
}

func (f *field) setInt(into reflect.Value, n int64) error {
	if !f.holds(n) {
		return fmt.Errorf("%d does not fit the type %s", n, f.goType)
	}
	if into.CanInt() {
		into.SetInt(n)
	} else {
		into.SetUint(uint64(n))
	}
	return nil
}

// holds reports whether the Go type of an int field can hold n.
func (f *field) holds(n int64) bool {
	if f.goType.Kind() <= reflect.Int64 {
		return !f.goType.OverflowInt(n)
	}
	return n >= 0 && !f.goType.OverflowUint(uint64(n))
}

// IsInt reports whether the struct has an int field of that name.
func (t *Type) IsInt(name string) bool {
	f := t.field(name)
	return f != nil && f.Type == schema.Int
}

// Sum returns what an int field of a stored value would be after adding an amount to it, and whether the struct's field
// could hold that.
func (t *Type) Sum(layout *schema.Layout, value, name string, amount int64) (sum int64, fits bool) {
	f := t.field(name)
	var before int64
	if position := layout.Position(f.Field); position >= 0 { // otherwise the op that adds is refused
		var room [usualFields]schema.Cell
		before = layout.Read(room[:0], codec.Unview(value))[position].Int
	}
	sum = before + amount
	wrapped := (sum < before) != (amount < 0)
	return sum, !wrapped && f.holds(sum)
}
