package typed

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/worlddb/worldd/internal/game/contract"
)

// encoding/json alone will not do here. It matches names in any case, it cannot spell every name in a tag, and it
// cannot read a list of integers that are strings.

func fieldName(field reflect.StructField) string {
	return cmp.Or(field.Tag.Get("worldd"), field.Tag.Get("json"))
}

func isQuotedInteger(t *contract.Type, v reflect.Value) bool {
	return t.Kind == "string" && (v.CanInt() || v.CanUint())
}

// plain returns a value that encoding/json spells as the type says.
func plain(t *contract.Type, v reflect.Value) any {
	switch {
	case v.Kind() == reflect.Pointer && v.IsNil():
		return nil
	case v.Kind() == reflect.Pointer:
		return plain(t, v.Elem())
	case isQuotedInteger(t, v):
		return fmt.Sprint(v.Interface())
	case t.Items != nil:
		list := make([]any, v.Len())
		for i := range list {
			list[i] = plain(t.Items, v.Index(i))
		}
		return list
	case t.Values != nil:
		members := map[string]any{}
		for key, value := range v.Seq2() {
			members[key.String()] = plain(t.Values, value)
		}
		return members
	case t.Fields != nil:
		members := map[string]any{}
		for field, value := range v.Fields() {
			name := fieldName(field)
			if isLeftOut := t.Fields[name].Optional && value.IsZero(); !isLeftOut {
				members[name] = plain(t.Fields[name], value)
			}
		}
		return members
	}
	return v.Interface()
}

// decode reads JSON into a zero value. Its error begins with the path of what is wrong, as in ".count is missing".
func decode(t *contract.Type, text json.RawMessage, into reflect.Value) error {
	if string(text) == "null" && t.Kind != "" {
		// Go spells an empty slice or map as null.
		if t.Nullable || into.Kind() == reflect.Slice || into.Kind() == reflect.Map {
			return nil
		}
		return errors.New(" is null")
	}
	if t.Nullable {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}

	var members map[string]json.RawMessage
	var items []json.RawMessage
	var digits string
	var err error
	switch {
	case t.Items != nil:
		err = json.Unmarshal(text, &items)
	case t.Kind == "object":
		err = json.Unmarshal(text, &members)
	case isQuotedInteger(t, into):
		err = json.Unmarshal(text, &digits)
		err = cmp.Or(err, json.Unmarshal([]byte(digits), into.Addr().Interface()))
	default:
		err = json.Unmarshal(text, into.Addr().Interface())
	}
	switch {
	case err != nil:
		return errors.New(" is no " + t.String())
	case t.Items != nil:
		return decodeList(t.Items, items, into)
	case t.Values != nil:
		return decodeMap(t.Values, members, into)
	case t.Fields != nil:
		return decodeStruct(t, members, into)
	}
	return nil
}

func decodeList(t *contract.Type, items []json.RawMessage, into reflect.Value) error {
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		if err := decode(t, item, into.Index(i)); err != nil {
			return fmt.Errorf("[]%w", err)
		}
	}
	return nil
}

func decodeMap(t *contract.Type, members map[string]json.RawMessage, into reflect.Value) error {
	into.Set(reflect.MakeMapWithSize(into.Type(), len(members)))
	for key, member := range members {
		value := reflect.New(into.Type().Elem()).Elem()
		if err := decode(t, member, value); err != nil {
			return fmt.Errorf("[]%w", err)
		}
		into.SetMapIndex(reflect.ValueOf(key), value)
	}
	return nil
}

func decodeStruct(t *contract.Type, members map[string]json.RawMessage, into reflect.Value) error {
	for field, value := range into.Fields() {
		name := fieldName(field)
		member, found := members[name]
		if !found && t.Fields[name].Optional {
			continue
		}
		if !found {
			return fmt.Errorf(".%s is missing", name)
		}
		if err := decode(t.Fields[name], member, value); err != nil {
			return fmt.Errorf(".%s%w", name, err)
		}
	}
	return nil
}
