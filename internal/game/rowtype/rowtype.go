// Package rowtype relates a Go struct to the rows of a table. It finds the table's fields in the struct once, and then
// converts between values of the struct and the cells of rows.
//
// No conversion cuts a value: a number that does not fit is an error.
package rowtype

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/worlddb/worldd/world/schema"
)

var timeType = reflect.TypeFor[time.Time]()

// Type is a struct whose fields are those of a table.
type Type struct {
	goType reflect.Type
	fields []field
	// placement is for the layout that was used last. It seldom changes.
	placement atomic.Pointer[placement]
}

// field is a field of the table, and its place in the struct.
type field struct {
	schema.Field
	path   []int // as for reflect.Value.FieldByIndex
	goType reflect.Type
}

// Of returns the Type of a struct, or an error that says why it cannot be a row.
func Of(goType reflect.Type) (*Type, error) {
	if goType.Kind() != reflect.Struct || goType == timeType {
		return nil, fmt.Errorf("a row's type must be a struct of fields, and %s is not", goType)
	}
	t := &Type{goType: goType}
	if err := t.addFields(goType, nil); err != nil {
		return nil, err
	}
	return t, nil
}

// addFields adds the fields of the struct at a path. As in encoding/json, the fields of an embedded struct count as
// those of the struct around it.
func (t *Type) addFields(structType reflect.Type, path []int) error {
	for f := range structType.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		fieldPath := slices.Concat(path, f.Index)
		switch {
		case name == "-":
			continue
		case f.Anonymous && name == "" && f.Type.Kind() == reflect.Struct && !f.Type.ConvertibleTo(timeType):
			if err := t.addFields(f.Type, fieldPath); err != nil {
				return err
			}
			continue
		case !f.IsExported():
			return fmt.Errorf("%s has the unexported field %s, which would not be stored; "+
				"export it, or give it the tag `json:\"-\"`", structType, f.Name)
		case slices.Contains(unstorable, f.Type.Kind()):
			return fmt.Errorf("the field %s is a %s, which cannot be stored", f.Name, f.Type)
		case name == "":
			name = snakeCase(f.Name)
		}

		if t.field(name) != nil {
			return fmt.Errorf("two fields have the name %s", name)
		}
		t.fields = append(t.fields, field{Field: fieldOf(name, f.Type), path: fieldPath, goType: f.Type})
	}
	return nil
}

// unstorable lists the kinds that have no JSON.
var unstorable = []reflect.Kind{
	reflect.Chan, reflect.Func, reflect.Complex64, reflect.Complex128, reflect.UnsafePointer,
}

// fieldOf returns the table's field for a Go type.
func fieldOf(name string, goType reflect.Type) schema.Field {
	f := schema.Field{Name: name, Type: schema.JSON}
	switch kind := goType.Kind(); {
	case kind == reflect.String:
		f.Type = schema.Text
	case kind == reflect.Bool:
		f.Type = schema.Bool
	case kind >= reflect.Int && kind <= reflect.Uint64:
		f.Type = schema.Int
	case kind == reflect.Struct && goType.ConvertibleTo(timeType):
		f.Type = schema.Time
	}
	return f
}

// snakeCase turns the name of a Go field, such as GuildID or HTTPPort, into guild_id or http_port.
func snakeCase(goName string) string {
	letters := []rune(goName)
	var name []rune
	for i, letter := range letters {
		if i > 0 && unicode.IsUpper(letter) && letters[i-1] != '_' {
			// A lone last "s" makes a plural, as in ItemIDs, and does not begin a word.
			beforeLower := i+1 < len(letters) && unicode.IsLower(letters[i+1]) && string(letters[i+1:]) != "s"
			if !unicode.IsUpper(letters[i-1]) || beforeLower {
				name = append(name, '_')
			}
		}
		name = append(name, unicode.ToLower(letter))
	}
	return string(name)
}

func (t *Type) field(name string) *field {
	for i := range t.fields {
		if t.fields[i].Name == name {
			return &t.fields[i]
		}
	}
	return nil
}

// Fields returns the table's fields, in the struct's order.
func (t *Type) Fields() []schema.Field {
	var fields []schema.Field
	for _, f := range t.fields {
		fields = append(fields, f.Field)
	}
	return fields
}

// CheckFits returns an error unless a table has each of the struct's fields, with the same type. It may have more.
func (t *Type) CheckFits(table schema.Table) error {
	for _, f := range t.fields {
		i := slices.IndexFunc(table.Fields, func(other schema.Field) bool { return other.Name == f.Name && !other.Retired })
		if i < 0 {
			return fmt.Errorf("the game's %s needs the field %s = %q", t.goType, f.Name, f.Type)
		}
		if table.Fields[i].Type != f.Type {
			return fmt.Errorf("the field %s is %q, and the game's %s needs %q",
				f.Name, table.Fields[i].Type, t.goType, f.Type)
		}
	}
	return nil
}
