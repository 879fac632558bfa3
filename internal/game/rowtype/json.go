package rowtype

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"time"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/world/schema"
)

// AppendMembers appends the fields of the struct that pointer points to, as members of the JSON object that is open at
// the end of dst.
func (t *Type) AppendMembers(dst []byte, pointer any) (_ []byte, err error) {
	row := reflect.ValueOf(pointer).Elem()
	for i := range t.fields {
		f := &t.fields[i]
		dst, err = appendValue(jsonscan.Name(dst, f.Name), f.Field, row.FieldByIndex(f.path))
		if err != nil {
			return nil, fmt.Errorf("the field %s: %w", f.Name, err)
		}
	}
	return dst, nil
}

// AppendOthers appends those members of a row's JSON that the struct has no field for, to the object that is open at
// the end of dst.
func (t *Type) AppendOthers(dst []byte, text string) []byte {
	scan := jsonscan.New(text)
	scan.Object(func(name string) {
		value := scan.Skip()
		if t.field(name) == nil {
			dst = append(jsonscan.Name(dst, name), value...)
		}
	})
	return dst
}

// Bound returns the JSON of a value that a query compares a field with.
func Bound(value any) (string, error) {
	if value == nil {
		return "", errors.New("nil is not a value of a field")
	}
	f := fieldOf("", reflect.TypeOf(value))
	if f.Type == schema.JSON {
		return "", fmt.Errorf("a %T is not a string, an integer, a bool or a time", value)
	}
	text, err := appendValue(nil, f, reflect.ValueOf(value))
	return string(text), err
}

func appendValue(dst []byte, f schema.Field, value reflect.Value) ([]byte, error) {
	switch f.Type {
	case schema.Text:
		return jsonscan.AppendText(dst, value.String()), nil
	case schema.Bool:
		return strconv.AppendBool(dst, value.Bool()), nil
	case schema.Int:
		if value.CanInt() {
			return strconv.AppendInt(dst, value.Int(), 10), nil
		}
		if value.Uint() > math.MaxInt64 {
			return nil, errors.New("the number is over 2^63-1, the largest int")
		}
		return strconv.AppendUint(dst, value.Uint(), 10), nil
	case schema.Time:
		moment := value.Convert(timeType).Interface().(time.Time)
		dst = moment.UTC().AppendFormat(append(dst, '"'), time.RFC3339Nano)
		return append(dst, '"'), nil
	}
	text, err := json.Marshal(value.Addr().Interface())
	return append(dst, text...), err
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

func (f *field) setInt(into reflect.Value, n int64) error {
	if !f.holds(n) {
		return fmt.Errorf("%d does not fit the type %s", n, f.goType)
	}
	if into.CanInt() {
		into.SetInt(n)
	} else {
		into.SetUint(uint64(n))
	}
	return nil
}

// holds reports whether the Go type of an int field can hold n.
func (f *field) holds(n int64) bool {
	if f.goType.Kind() <= reflect.Int64 {
		return !f.goType.OverflowInt(n)
	}
	return n >= 0 && !f.goType.OverflowUint(uint64(n))
}

// IsInt reports whether the struct has an int field of that name.
func (t *Type) IsInt(name string) bool {
	f := t.field(name)
	return f != nil && f.Type == schema.Int
}

// Sum returns what an int field of a row would be after adding an amount to it, and whether the struct's field could
// hold that.
func (t *Type) Sum(text, name string, amount int64) (sum int64, fits bool) {
	var digits string
	scan := jsonscan.New(text)
	scan.Object(func(member string) {
		if member == name {
			digits = scan.Text()
		} else {
			scan.Skip()
		}
	})
	before, _ := strconv.ParseInt(digits, 10, 64) // if the table has no such int, the op that adds is refused
	sum = before + amount
	wrapped := (sum < before) != (amount < 0)
	return sum, !wrapped && t.field(name).holds(sum)
}
