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

// JSONSchema describes what encoding/json makes of a type. Where the type decides for itself, its zero value tells.
func JSONSchema(t reflect.Type) map[string]any { return jsonSchema(t, nil) }

func jsonSchema(t reflect.Type, within []reflect.Type) map[string]any {
	typed := func(name string) map[string]any { return map[string]any{"type": name} }
	if slices.Contains(within, t) {
		return map[string]any{}
	}
	within = append(within, t)
	switch kind, pointer := t.Kind(), reflect.PointerTo(t); {
	case kind == reflect.Pointer:
		return jsonSchema(t.Elem(), within)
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
		return map[string]any{"type": "array", "items": jsonSchema(t.Elem(), within)}
	case kind == reflect.Map:
		return map[string]any{"type": "object", "additionalProperties": jsonSchema(t.Elem(), within)}
	case kind == reflect.Struct:
		return map[string]any{"type": "object", "properties": jsonProperties(t, within), "additionalProperties": false}
	}
	return map[string]any{}
}

func marshalsAsString(t reflect.Type) bool {
	defer func() { _ = recover() }() // the game's method may not expect a zero value
	text, _ := json.Marshal(reflect.New(t).Interface())
	return len(text) > 0 && text[0] == '"'
}

func jsonProperties(t reflect.Type, within []reflect.Type) map[string]any {
	own := map[string]any{}
	promoted := map[string]any{}
	for f := range t.Fields() {
		tag := f.Tag.Get("json")
		name, options, _ := strings.Cut(tag, ",")
		schema := jsonSchema(f.Type, within)
		switch embedded, is := schema["properties"].(map[string]any); {
		case tag == "-":
		case f.Anonymous && name == "" && is:
			maps.Copy(promoted, embedded)
		case !f.IsExported():
		case slices.Contains(strings.Split(options, ","), "string") && len(schema) == 1:
			own[cmp.Or(name, f.Name)] = map[string]any{"type": "string"}
		default:
			own[cmp.Or(name, f.Name)] = schema
		}
	}
	maps.Copy(promoted, own)
	return promoted
}
