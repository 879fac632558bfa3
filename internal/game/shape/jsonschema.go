package shape

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"
)

// JSONSchema returns a JSON Schema for what encoding/json produces from a type. A type with its own MarshalJSON is
// described as a string if its zero value marshals as a string, and is otherwise left unconstrained.
//
// A "format" gives an integer's width, and says when a string is an integer, a time or bytes. "nullable" marks a
// pointer, and "optional" marks a member that may be left out.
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
		schema := jsonSchema(t.Elem(), enclosing)
		if len(schema) > 0 {
			schema["nullable"] = true
		}
		return schema
	case t == reflect.TypeFor[time.Time]():
		return map[string]any{"type": "string", "format": "date-time"}
	case t == reflect.TypeFor[json.Number]():
		return map[string]any{} // it is a string in Go, and any number in JSON
	case pointer.Implements(reflect.TypeFor[json.Marshaler]()):
		if marshalsAsDigits(t) {
			return map[string]any{"type": "string", "format": integerFormat(t)}
		}
		if strings.HasPrefix(marshal(reflect.New(t)), `"`) {
			return typed("string")
		}
	case kind == reflect.String || pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return typed("string")
	case kind == reflect.Bool:
		return typed("boolean")
	case kind >= reflect.Int && kind <= reflect.Uintptr:
		return map[string]any{"type": "integer", "format": integerFormat(t)}
	case kind == reflect.Float32 || kind == reflect.Float64:
		return typed("number")
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return map[string]any{"type": "string", "format": "byte", "contentEncoding": "base64"}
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

// integerFormat names an integer type by its sign and its width, as in "uint16".
func integerFormat(t reflect.Type) string {
	if t.Kind() >= reflect.Uint {
		return fmt.Sprint("uint", t.Bits())
	}
	return fmt.Sprint("int", t.Bits())
}

// marshal returns the JSON of the value that pointer points to, or "" if it has none.
func marshal(pointer reflect.Value) string {
	defer func() { _ = recover() }() // the game's method may not expect this value
	text, _ := json.Marshal(pointer.Interface())
	return string(text)
}

// marshalsAsDigits reports whether t is a 64-bit integer whose JSON is a string of its digits, as an entity's id is.
func marshalsAsDigits(t reflect.Type) bool {
	pointer := reflect.New(t)
	switch t.Kind() {
	case reflect.Int64:
		pointer.Elem().SetInt(math.MaxInt64)
	case reflect.Uint64:
		pointer.Elem().SetUint(math.MaxInt64)
	default:
		return false
	}
	return marshal(pointer) == `"9223372036854775807"` && marshal(reflect.New(t)) == `"0"`
}

// jsonProperties describes a struct's fields. Its own fields hide those that are promoted from embedded structs.
func jsonProperties(t reflect.Type, enclosing []reflect.Type) map[string]any {
	own := map[string]any{}
	promoted := map[string]any{}
	for f := range t.Fields() {
		tag := f.Tag.Get("json")
		name, options, _ := strings.Cut(tag, ",")
		if strings.ContainsFunc(name, isIllegalInTag) {
			name = ""
		}
		schema := jsonSchema(f.Type, enclosing)
		embedded, isStruct := schema["properties"].(map[string]any)
		switch {
		case tag == "-":
		case f.Anonymous && name == "" && isStruct:
			for member, described := range embedded {
				if f.Type.Kind() == reflect.Pointer {
					described.(map[string]any)["optional"] = true
				}
				promoted[member] = described
			}
		case f.IsExported():
			applyOptions(schema, f.Type, strings.Split(options, ","))
			own[cmp.Or(name, f.Name)] = schema
		}
	}
	maps.Copy(promoted, own)
	return promoted
}

// isIllegalInTag reports whether a character makes encoding/json ignore the name in a tag.
func isIllegalInTag(c rune) bool {
	return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune("!#$%&()*+-./:;<=>?@[]^_{|}~ ", c)
}

// applyOptions changes the schema of a field of type t as the options in its tag say.
func applyOptions(schema map[string]any, t reflect.Type, options []string) {
	isScalar := slices.Contains([]any{"integer", "number", "boolean"}, schema["type"])
	if isScalar && slices.Contains(options, "string") {
		schema["type"] = "string"
	}
	// To encoding/json, a struct is never empty.
	if slices.Contains(options, "omitzero") || (slices.Contains(options, "omitempty") && t.Kind() != reflect.Struct) {
		schema["optional"] = true
	}
}
