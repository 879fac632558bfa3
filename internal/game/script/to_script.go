package script

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/dop251/goja"

	"github.com/worlddb/worldd/space"
)

var (
	timeType      = reflect.TypeFor[time.Time]()
	durationType  = reflect.TypeFor[time.Duration]()
	lengthType    = reflect.TypeFor[space.Length]()
	rawJSONType   = reflect.TypeFor[json.RawMessage]()
	marshalerType = reflect.TypeFor[json.Marshaler]()
)

func (m *machine) bigint(n int64) goja.Value { return m.ToValue(m.scratch.SetInt64(n)) }

// toScript returns a copy of a Go value. A 64-bit integer becomes a bigint, and a duration a number of milliseconds.
func (m *machine) toScript(v reflect.Value, names naming) goja.Value {
	switch v.Kind() {
	case reflect.Invalid:
		return goja.Null()
	case reflect.Bool:
		return m.ToValue(v.Bool())
	case reflect.String:
		return m.ToValue(v.String())
	case reflect.Int8, reflect.Int16, reflect.Int32:
		return m.ToValue(v.Int())
	case reflect.Int:
		if v.Int() > maxSafeInteger || v.Int() < -maxSafeInteger {
			return m.bigint(v.Int())
		}
		return m.ToValue(v.Int())
	case reflect.Int64:
		if v.Type() == durationType {
			return m.ToValue(float64(v.Int()) / float64(time.Millisecond))
		}
		return m.bigint(v.Int())
	case reflect.Uint8, reflect.Uint16, reflect.Uint32:
		return m.ToValue(v.Uint())
	case reflect.Uint, reflect.Uint64:
		return m.ToValue(m.scratch.SetUint64(v.Uint()))
	case reflect.Float32, reflect.Float64:
		return m.ToValue(v.Float())
	case reflect.Pointer, reflect.Interface:
		return m.toScript(v.Elem(), names)
	case reflect.Slice, reflect.Array:
		if v.Type() == rawJSONType {
			return m.fromJSON(string(v.Bytes()))
		}
		return m.array(v.Len(), func(i int) goja.Value { return m.toScript(v.Index(i), names) })
	case reflect.Map:
		return m.mapToScript(v, names)
	case reflect.Struct:
		return m.structToScript(v, names)
	case reflect.Func:
		return m.sequenceToScript(v, names)
	}
	m.throw("a script cannot be given a %s", v.Type())
	return nil
}

func (m *machine) mapToScript(v reflect.Value, names naming) goja.Value {
	values := map[string]reflect.Value{}
	for key, value := range v.Seq2() {
		values[fmt.Sprint(key)] = value
	}
	object := m.NewObject()
	for _, key := range slices.Sorted(maps.Keys(values)) {
		define(object, key, m.toScript(values[key], names))
	}
	return object
}

func (m *machine) structToScript(v reflect.Value, names naming) goja.Value {
	if v.Type() == timeType {
		return m.date(v.Interface().(time.Time))
	}
	fields := fieldsOf(v.Type(), names)
	if len(fields) == 0 && v.Type().Implements(marshalerType) {
		text, err := json.Marshal(v.Interface())
		rethrow(err)
		return m.fromJSON(string(text))
	}
	if len(fields) == 0 && names == inCamelCase {
		return m.withMethods(v.Type(), func() reflect.Value { return v }) // such as worldd.Terrain
	}
	object := m.NewObject()
	for _, f := range fields {
		define(object, f.name, m.toScript(v.FieldByIndex(f.path), names))
	}
	return object
}

// sequenceToScript returns the elements of an iter.Seq, or the pairs of an iter.Seq2, as an array.
func (m *machine) sequenceToScript(v reflect.Value, names naming) goja.Value {
	var elements []any
	if v.Type().CanSeq2() {
		for first, second := range v.Seq2() {
			elements = append(elements, m.NewArray(m.toScript(first, names), m.toScript(second, names)))
		}
		return m.NewArray(elements...)
	}
	for element := range v.Seq() {
		elements = append(elements, m.toScript(element, names))
	}
	return m.NewArray(elements...)
}
