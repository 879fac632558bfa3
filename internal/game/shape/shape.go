// Package shape encodes Go values compactly, and describes their types so that any program can decode them.
//
// An encoded value is its parts in order, with no names or tags:
//
//	bool, uint   uvarint
//	int          zigzag varint
//	float        8 bytes: a little-endian float64
//	string       uvarint length, then the bytes
//	list         uvarint length, then the elements
//	struct       the fields, in the shape's order
//
// A type's [Shape] is stored once, apart from its values. Decoding matches fields by name, so a value can still be read
// after its struct has gained, lost or reordered fields.
package shape

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
)

// The values of Shape.Kind. They are stored, so they must not change.
const (
	Bool   = "bool"
	Int    = "int"
	Uint   = "uint"
	Float  = "float"
	String = "string"
	List   = "list"
	Struct = "struct"
)

// maxDepth bounds how deeply types nest, which also rules out a type that contains itself.
const maxDepth = 8

// Shape describes a type. A shape that was parsed from JSON has no Go type, so it can describe the bytes that are read,
// but not a value in memory.
type Shape struct {
	Name   string   `json:"name,omitempty"` // set if the shape is a field of a struct
	Kind   string   `json:"kind"`
	Bits   int      `json:"bits,omitempty"` // the width of a number
	Len    int      `json:"len,omitempty"`  // the length of an array, or 0 for a slice
	Elem   *Shape   `json:"elem,omitempty"`
	Fields []*Shape `json:"fields,omitempty"`

	goType reflect.Type
	offset uintptr // a field's offset within its struct
}

// Of returns a type's shape, or an error that says why the type cannot be stored.
func Of(t reflect.Type) (*Shape, error) { return build(t, 0) }

// build returns the shape of a type that is nested depth levels deep.
func build(t reflect.Type, depth int) (s *Shape, err error) {
	s = &Shape{goType: t}
	kind := t.Kind()
	switch {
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
		s.Elem, err = build(t.Elem(), depth+1)
		if err == nil && (t.Elem().Size() == 0 || t.Size() == 0) {
			err = errors.New("a list of empty values cannot be stored")
		}
	case kind == reflect.Struct:
		s.Kind = Struct
		err = s.addFields(depth)
	default:
		err = fmt.Errorf("a %s cannot be stored: use numbers, bools, strings, slices, arrays and structs", t)
	}
	return s, err
}

// addFields adds the shapes of a struct's fields. A field's name is taken from its json tag, if it has one.
func (s *Shape) addFields(depth int) error {
	for f := range s.goType.Fields() {
		if !f.IsExported() {
			return fmt.Errorf("%s has the unexported field %s, which would not be stored", s.goType, f.Name)
		}
		field, err := build(f.Type, depth+1)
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

// Parse parses a shape from JSON, and checks that it is complete.
func Parse(text []byte) (*Shape, error) {
	var s Shape
	if err := json.Unmarshal(text, &s); err != nil {
		return nil, err
	}
	return &s, s.Check()
}

// Check returns an error if a shape that was parsed from JSON lacks a part or has an unknown kind.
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
		for _, f := range s.Fields {
			if err := f.Check(); err != nil {
				return err
			}
		}
		return nil
	}
	return fmt.Errorf("there is no kind %q", s.Kind)
}

// CheckCanRead returns an error unless every value of the stored shape can be read as s.
func (s *Shape) CheckCanRead(stored *Shape) error {
	switch {
	case s.Kind == Int && stored.Kind == Uint && s.Bits > stored.Bits:
		// A wider signed integer holds any value of the unsigned one.
	case s.Len > 0 && (stored.Len == 0 || stored.Len > s.Len):
		return fmt.Errorf("could be longer than the %d that it has room for", s.Len)
	case s.Kind != stored.Kind:
		return fmt.Errorf("was %s and is %s", stored.Kind, s.Kind)
	case s.Bits < stored.Bits:
		return fmt.Errorf("had %d bits and has %d", stored.Bits, s.Bits)
	case s.Kind == List:
		return s.Elem.CheckCanRead(stored.Elem)
	}

	for _, storedField := range stored.Fields {
		field := s.field(storedField.Name)
		if field == nil {
			continue // Read skips a field that has been removed
		}
		if err := field.CheckCanRead(storedField); err != nil {
			return fmt.Errorf("%s %w", field.Name, err)
		}
	}
	return nil
}

// DroppedField returns the path of a field that the other shape has and s lacks, or "" if there is none.
func (s *Shape) DroppedField(other *Shape) string {
	if s.Kind == List && other.Kind == List {
		return s.Elem.DroppedField(other.Elem)
	}
	for _, otherField := range other.Fields {
		field := s.field(otherField.Name)
		if field == nil {
			return otherField.Name
		}
		if inner := field.DroppedField(otherField); inner != "" {
			return field.Name + "." + inner
		}
	}
	return ""
}
