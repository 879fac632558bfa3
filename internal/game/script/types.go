package script

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/space"
)

// sentInt is an "int" in arguments and results. As in the API, its JSON is a string, and may be a number on the way in.
type sentInt int64

// MarshalJSON implements json.Marshaler.
func (n sentInt) MarshalJSON() ([]byte, error) { return jsonscan.AppendInt(nil, int64(n)), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (n *sentInt) UnmarshalJSON(text []byte) error { return (*storedInt)(n).UnmarshalJSON(text) }

// storedInt is an "int" in a document or in settings. Its JSON is a number, as Go's rules would store it, and may be a
// string on the way in.
type storedInt int64

// UnmarshalJSON implements json.Unmarshaler.
func (n *storedInt) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	parsed, err := strconv.ParseInt(strings.Trim(string(text), `"`), 10, 64)
	if err != nil {
		return fmt.Errorf("%.40s is no whole number of 64 bits", text)
	}
	*n = storedInt(parsed)
	return nil
}

var (
	sentIntType   = reflect.TypeFor[sentInt]()
	storedIntType = reflect.TypeFor[storedInt]()
)

// scalarTypes has the Go type for each name that a script can give a type, but for those of 64-bit numbers.
var scalarTypes = map[string]reflect.Type{
	"int32": reflect.TypeFor[int32](),
	"float": reflect.TypeFor[float64](),
	"text":  reflect.TypeFor[string](),
	"bool":  reflect.TypeFor[bool](),
	"vec":   reflect.TypeFor[space.Vec](),
	"time":  timeType,
	"json":  rawJSONType,
}

const (
	maxTypeDepth  = 8
	maxTypeFields = 128
)

var fieldNamePattern = regexp.MustCompile(`^\pL[\pL\p{Nd}_]{0,62}$`)

// typeOf returns the Go type that a script describes, as in {amount: "int", names: ["text"]}. A 64-bit number gets the
// type ints. The message of an error calls the description what.
func (m *machine) typeOf(what string, description goja.Value, ints reflect.Type) reflect.Type {
	t, err := m.buildType(description, ints, 0)
	if err != nil {
		m.throw("%s: %v", what, err)
	}
	return t
}

// encodedTypeOf is like typeOf, for a component, a timer's arguments or a notice.
func (m *machine) encodedTypeOf(what string, description goja.Value) reflect.Type {
	t := m.typeOf(what, description, sentIntType)
	if usesJSON(t) {
		m.throw(`%s cannot have a "time" or a "json": keep a time as an "int" of milliseconds`, what)
	}
	return t
}

func usesJSON(t reflect.Type) bool {
	switch {
	case t == timeType || t == rawJSONType:
		return true
	case t.Kind() == reflect.Slice:
		return usesJSON(t.Elem())
	case t.Kind() == reflect.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return usesJSON(f.Type) })
	}
	return false
}

func (m *machine) buildType(description goja.Value, ints reflect.Type, depth int) (reflect.Type, error) {
	object, isObject := description.(*goja.Object)
	name, _ := textOf(description)
	switch {
	case depth > maxTypeDepth:
		return nil, fmt.Errorf("it is nested over %d deep", maxTypeDepth)
	case name == "int" || name == "entity":
		return ints, nil
	case scalarTypes[name] != nil:
		return scalarTypes[name], nil
	case isObject && isPlain(object):
		return m.buildStruct(object, ints, depth)
	case isObject && object.ClassName() == "Array" && m.checkLength(object) == 1:
		element, err := m.buildType(object.GetIdx(0), ints, depth+1)
		if err != nil {
			return nil, err
		}
		return reflect.SliceOf(element), nil
	}
	return nil, errors.New(`a type is "int", "int32", "float", "text", "bool", "entity", "vec", "time" or "json", ` +
		`a list such as ["text"], or an object of types`)
}

func (m *machine) buildStruct(object *goja.Object, ints reflect.Type, depth int) (reflect.Type, error) {
	var fields []reflect.StructField
	for i, name := range object.Keys() {
		if !fieldNamePattern.MatchString(name) || i == maxTypeFields {
			return nil, fmt.Errorf("%.80q: there are up to %d fields, each named by a letter and then up to 62 letters, "+
				"digits and '_'", name, maxTypeFields)
		}
		t, err := m.buildType(object.Get(name), ints, depth+1)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		tag := reflect.StructTag(`json:"` + name + `"`)
		fields = append(fields, reflect.StructField{Name: "Field" + strconv.Itoa(i), Type: t, Tag: tag})
	}
	return reflect.StructOf(fields), nil
}
