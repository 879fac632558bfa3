// Package shape stores Go values compactly, and describes them so that any program can read them.
//
// A value is its parts in order, with no names: a bool or unsigned number as a varint, a signed
// one zigzagged, a float as eight bytes, a string or list behind its length. The shape
// is stored once, so a value can still be read after its struct has gained, lost or reordered fields.
package shape

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
)

// The kinds. They are a stored format.
const (
	Bool   = "bool"
	Int    = "int"
	Uint   = "uint"
	Float  = "float"
	String = "string"
	List   = "list"
	Struct = "struct"
)

// maxDepth also stops a type that holds itself.
const maxDepth = 8

// Shape describes a type. One that was read from JSON can only be the source of a Read.
type Shape struct {
	Name   string   `json:"name,omitempty"` // as a field
	Kind   string   `json:"kind"`
	Bits   int      `json:"bits,omitempty"`
	Len    int      `json:"len,omitempty"` // of an array
	Elem   *Shape   `json:"elem,omitempty"`
	Fields []*Shape `json:"fields,omitempty"`

	goType reflect.Type
	offset uintptr
}

// Of returns a type's shape, or says why it cannot be stored.
func Of(t reflect.Type) (*Shape, error) { return of(t, 0) }

func of(t reflect.Type, depth int) (s *Shape, err error) {
	s = &Shape{goType: t}
	switch kind := t.Kind(); {
	case depth > maxDepth:
		err = fmt.Errorf("it is nested over %d deep", maxDepth)
	case kind == reflect.Bool:
		s.Kind = Bool
	case kind >= reflect.Int && kind <= reflect.Int64:
		s.Kind = Int
		s.Bits = t.Bits()
	case kind >= reflect.Uint && kind <= reflect.Uint64:
		s.Kind = Uint
		s.Bits = t.Bits()
	case kind == reflect.Float32 || kind == reflect.Float64:
		s.Kind = Float
		s.Bits = t.Bits()
	case kind == reflect.String:
		s.Kind = String
	case kind == reflect.Slice || kind == reflect.Array:
		s.Kind = List
		if kind == reflect.Array {
			s.Len = t.Len()
		}
		s.Elem, err = of(t.Elem(), depth+1)
		if err == nil && (t.Elem().Size() == 0 || t.Size() == 0) {
			err = errors.New("a list of empty values cannot be stored")
		}
	case kind == reflect.Struct:
		s.Kind, err = Struct, s.addFields(depth)
	default:
		err = fmt.Errorf("a %s cannot be stored: use numbers, bools, strings, slices, arrays and structs", t)
	}
	return s, err
}

func (s *Shape) addFields(depth int) error {
	for f := range s.goType.Fields() {
		if !f.IsExported() {
			return fmt.Errorf("%s has the unexported field %s, which would not be stored", s.goType, f.Name)
		}
		field, err := of(f.Type, depth+1)
		if err != nil {
			return fmt.Errorf("%s: %w", f.Name, err)
		}
		tag, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		field.Name = cmp.Or(tag, f.Name)
		field.offset = f.Offset
		if s.field(field.Name) != nil {
			return fmt.Errorf("two fields have the name %s", field.Name)
		}
		s.Fields = append(s.Fields, field)
	}
	return nil
}

func (s *Shape) field(name string) *Shape {
	for _, f := range s.Fields {
		if f.Name == name {
			return f
		}
	}
	return nil
}

// Parse reads a shape's JSON.
func Parse(text []byte) (*Shape, error) {
	var s Shape
	if err := json.Unmarshal(text, &s); err != nil {
		return nil, err
	}
	return &s, s.Check()
}

// Check returns an error unless a shape that was read from JSON is whole.
func (s *Shape) Check() error {
	if s == nil {
		return errors.New("a part of the shape is missing")
	}
	switch s.Kind {
	case Bool, Int, Uint, Float, String:
		return nil
	case List:
		return s.Elem.Check()
	case Struct:
		var err error
		for _, f := range s.Fields {
			err = cmp.Or(err, f.Check())
		}
		return err
	}
	return fmt.Errorf("there is no kind %q", s.Kind)
}

// Takes returns an error unless values of the stored shape can be read as s.
func (s *Shape) Takes(stored *Shape) error {
	switch {
	case s.Kind == Int && stored.Kind == Uint && s.Bits > stored.Bits:
	case s.Len > 0 && (stored.Len == 0 || stored.Len > s.Len):
		return fmt.Errorf("could be longer than the %d that it has room for", s.Len)
	case s.Kind != stored.Kind:
		return fmt.Errorf("was %s and is %s", stored.Kind, s.Kind)
	case s.Bits < stored.Bits:
		return fmt.Errorf("had %d bits and has %d", stored.Bits, s.Bits)
	case s.Kind == List:
		return s.Elem.Takes(stored.Elem)
	}
	for _, was := range stored.Fields {
		if f := s.field(was.Name); f != nil {
			if err := f.Takes(was); err != nil {
				return fmt.Errorf("%s %w", f.Name, err)
			}
		}
	}
	return nil
}
