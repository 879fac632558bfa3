package shape

import (
	"cmp"
	"encoding"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// JSONSchema returns a JSON Schema for what encoding/json produces from a type. A type with its own MarshalJSON is
// described as a string if its zero value marshals as a string, and is otherwise left unconstrained.
func JSONSchema(t reflect.Type) map[string]any { return jsonSchema(t, nil) }

// jsonSchema describes t, which is nested in the enclosing types. Where a type recurs, it is left unconstrained.
func jsonSchema(t reflect.Type, enclosing []reflect.Type) map[string]any {
	typed := func(name string) map[string]any { return map[string]any{"type": name} }
	if slices.Contains(enclosing, t) {
		return map[string]any{}
	}
	enclosing = append(enclosing, t)

	kind := t.Kind()
	pointer := reflect.PointerTo(t)
	switch {
	case kind == reflect.Pointer:
		return jsonSchema(t.Elem(), enclosing)
	case pointer.Implements(reflect.TypeFor[json.Marshaler]()):
		if marshalsAsString(t) {
			return typed("string")
		}
	case kind == reflect.String || pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return typed("string")
	case kind == reflect.Bool:
		return typed("boolean")
	case kind >= reflect.Int && kind <= reflect.Uintptr:
		return typed("integer")
	case kind == reflect.Float32 || kind == reflect.Float64:
		return typed("number")
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return map[string]any{"type": "string", "contentEncoding": "base64"}
	case kind == reflect.Slice || kind == reflect.Array:
		return map[string]any{"type": "array", "items": jsonSchema(t.Elem(), enclosing)}
	case kind == reflect.Map:
		return map[string]any{"type": "object", "additionalProperties": jsonSchema(t.Elem(), enclosing)}
	case kind == reflect.Struct:
		properties := jsonProperties(t, enclosing)
		return map[string]any{"type": "object", "properties": properties, "additionalProperties": false}
	}
	return map[string]any{}
}

func marshalsAsString(t reflect.Type) bool {
	defer func() { _ = recover() }() // the game's method may not expect a zero value
	text, _ := json.Marshal(reflect.New(t).Interface())
	return len(text) > 0 && text[0] == '"'
}

// jsonProperties describes a struct's fields. Its own fields hide those that are promoted from embedded structs.
func jsonProperties(t reflect.Type, enclosing []reflect.Type) map[string]any {
	own := map[string]any{}
	promoted := map[string]any{}
	for f := range t.Fields() {
		tag := f.Tag.Get("json")
		name, options, _ := strings.Cut(tag, ",")
		schema := jsonSchema(f.Type, enclosing)
		embedded, isStruct := schema["properties"].(map[string]any)
		hasStringOption := slices.Contains(strings.Split(options, ","), "string")
		switch {
		case tag == "-":
		case f.Anonymous && name == "" && isStruct:
			maps.Copy(promoted, embedded)
		case !f.IsExported():
		case hasStringOption && len(schema) == 1: // the option applies only to scalars
			own[cmp.Or(name, f.Name)] = map[string]any{"type": "string"}
		default:
			own[cmp.Or(name, f.Name)] = schema
		}
	}
	maps.Copy(promoted, own)
	return promoted
}
