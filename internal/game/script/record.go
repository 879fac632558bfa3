package script

import (
	"reflect"
	"slices"

	"github.com/dop251/goja"
)

// record is behind an object that has exactly the fields of a struct. Making and reading one takes half the time of an
// ordinary object, which counts for a call's arguments and for each entity of a system.
// It implements goja.DynamicObject.
type record struct {
	machine *machine
	fields  []structField
	values  []goja.Value
	// room saves a small record an allocation.
	room [4]goja.Value
}

// toRecord is like toScript for a value of a game's, and makes a record if the value is a struct.
func (m *machine) toRecord(v reflect.Value) goja.Value {
	if v.Kind() != reflect.Struct || v.NumField() == 0 || v.Type() == timeType {
		return m.toScript(v, asInJSON)
	}
	r := &record{machine: m, fields: fieldsOf(v.Type(), asInJSON)}
	r.values = r.room[:0]
	for _, f := range r.fields {
		r.values = append(r.values, m.toScript(v.FieldByIndex(f.path), asInJSON))
	}
	return m.NewDynamicObject(r)
}

var recordType = reflect.TypeFor[*record]()

// recordOf returns the record behind a value, if that has these very fields, and otherwise nil.
func recordOf(value goja.Value, fields []structField) *record {
	if value == nil || value.ExportType() != recordType || len(fields) == 0 {
		return nil
	}
	if r := value.Export().(*record); &r.fields[0] == &fields[0] {
		return r
	}
	return nil
}

func (r *record) find(key string) int {
	return slices.IndexFunc(r.fields, func(f structField) bool { return f.name == key })
}

func (r *record) Get(key string) goja.Value {
	if i := r.find(key); i >= 0 {
		return r.values[i]
	}
	return nil
}

func (r *record) Set(key string, value goja.Value) bool {
	i := r.find(key)
	if i < 0 {
		r.machine.throw("there is no field %.80q", key)
	}
	r.values[i] = value
	return true
}

func (r *record) Has(key string) bool { return r.find(key) >= 0 }

func (r *record) Delete(key string) bool { return !r.Has(key) }

func (r *record) Keys() (keys []string) {
	for _, f := range r.fields {
		keys = append(keys, f.name)
	}
	return keys
}
