package script

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// naming says what scripts call a field of a Go struct that has no json tag.
type naming uint8

const (
	// asInJSON keeps the field's own name, as clients see it. It is for a game's types.
	asInJSON naming = iota
	// inCamelCase begins the name in lower case. It is for the types of the Go API.
	inCamelCase
)

// structField is a field that scripts can see.
type structField struct {
	name string
	path []int // as for reflect.Value.FieldByIndex
}

// structFields has the []structField of each reflect.Type, for each naming.
var structFields [inCamelCase + 1]sync.Map

func fieldsOf(t reflect.Type, names naming) []structField {
	if cached, found := structFields[names].Load(t); found {
		return cached.([]structField)
	}
	fields := appendFields(nil, t, names, nil)
	structFields[names].Store(t, fields)
	return fields
}

// appendFields appends the fields of the struct at a path. As in encoding/json, the fields of an embedded struct count
// as those of the struct around it.
func appendFields(fields []structField, t reflect.Type, names naming, path []int) []structField {
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		fieldPath := slices.Concat(path, f.Index)
		switch {
		case f.Anonymous && name == "" && f.Type.Kind() == reflect.Struct:
			fields = appendFields(fields, f.Type, names, fieldPath)
		case name == "-" || !f.IsExported():
		case name == "" && names == inCamelCase:
			fields = append(fields, structField{camelCase(f.Name), fieldPath})
		default:
			fields = append(fields, structField{cmp.Or(name, f.Name), fieldPath})
		}
	}
	return fields
}

// camelCase turns a name of the Go API, such as ExpiresAt or ID, into expiresAt or id.
func camelCase(name string) string {
	if name == strings.ToUpper(name) {
		return strings.ToLower(name)
	}
	return strings.ToLower(name[:1]) + name[1:]
}
