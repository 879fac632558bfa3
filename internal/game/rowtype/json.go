package rowtype

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"time"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/world/schema"
)

// Bound returns the JSON of a value that a query compares a field with.
func Bound(value any) (string, error) {
	if value == nil {
		return "", errors.New("nil is not a value of a field")
	}
	v := reflect.ValueOf(value)
	switch fieldOf("", v.Type()).Type {
	case schema.Text:
		return string(jsonscan.AppendText(make([]byte, 0, v.Len()+len(`""`)), v.String())), nil
	case schema.Bool:
		return strconv.FormatBool(v.Bool()), nil
	case schema.Int:
		n, err := intOf(v)
		return strconv.FormatInt(n, 10), err
	case schema.Time:
		return `"` + timeOf(v).UTC().Format(time.RFC3339Nano) + `"`, nil
	}
	return "", fmt.Errorf("a %T is not a string, an integer, a bool or a time", value)
}

// Read reads a row's JSON into the zero struct that pointer points to. It skips the members that the struct has no
// field for. The struct's strings may alias the text.
func (t *Type) Read(text string, pointer any) error {
	row := reflect.ValueOf(pointer).Elem()
	scan := jsonscan.New(text)
	scan.Object(func(name string) {
		f := t.field(name)
		if f == nil {
			scan.Skip()
			return
		}
		scan.Fail(f.read(&scan, row.FieldByIndex(f.path)))
		if scan.Err() != nil {
			scan.Blame("the field " + name)
		}
	})
	return scan.Err()
}

func (f *field) read(scan *jsonscan.Scanner, into reflect.Value) error {
	switch f.Type {
	case schema.Text:
		into.SetString(scan.Text())
	case schema.Bool:
		into.SetBool(scan.Bool())
	case schema.Int:
		n, err := strconv.ParseInt(scan.Text(), 10, 64)
		if err != nil {
			return err
		}
		return f.setInt(into, n)
	case schema.Time:
		moment, err := time.Parse(time.RFC3339Nano, scan.Text())
		if err != nil {
			return err
		}
		into.Set(reflect.ValueOf(moment).Convert(f.goType))
	default:
		return json.Unmarshal([]byte(scan.Skip()), into.Addr().Interface())
	}
	return nil
}
