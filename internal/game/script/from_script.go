package script

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"slices"
	"time"

	"github.com/dop251/goja"

	"github.com/worlddb/worldd/space"
)

// wholeNumberOf returns the value of a bigint, or of a number that is a safe integer.
func wholeNumberOf(value goja.Value) (int64, error) {
	switch {
	case goja.IsBigInt(value):
		n := value.Export().(*big.Int)
		if !n.IsInt64() {
			return 0, errors.New("the bigint does not fit in 64 bits")
		}
		return n.Int64(), nil
	case !goja.IsNumber(value):
		return 0, fmt.Errorf("it must be a whole number, and is %s", describe(value))
	}
	f := value.ToFloat()
	if f != math.Trunc(f) || math.Abs(f) > maxSafeInteger {
		return 0, errUnsafe(value)
	}
	return int64(f), nil
}

func textOf(value goja.Value) (string, error) {
	if !goja.IsString(value) {
		return "", fmt.Errorf("it must be a string, and is %s", describe(value))
	}
	return value.String(), nil
}

func boolOf(value goja.Value) (bool, error) {
	if _, isObject := value.(*goja.Object); isObject || isNothing(value) || value.ExportType().Kind() != reflect.Bool {
		return false, fmt.Errorf("it must be true or false, and is %s", describe(value))
	}
	return value.ToBoolean(), nil
}

// argument returns a native function's argument as a Go value, or throws. The message calls the argument what.
func argument[T any](m *machine, what string, value goja.Value) (result T) {
	m.convert(what, value, reflect.ValueOf(&result).Elem(), inCamelCase)
	return result
}

// convert is like fromScript, and throws any error.
func (m *machine) convert(what string, value goja.Value, into reflect.Value, names naming) {
	if err := m.fromScript(value, into, names); err != nil {
		m.throw("%s: %v", what, err)
	}
}

// fromScript sets a zero Go value to a script's. It rounds only lengths and durations, and coerces nothing.
func (m *machine) fromScript(value goja.Value, into reflect.Value, names naming) error {
	switch kind := into.Kind(); {
	case kind == reflect.Bool:
		b, err := boolOf(value)
		into.SetBool(b)
		return err
	case kind == reflect.String:
		text, err := textOf(value)
		into.SetString(text)
		return err
	case into.CanInt() || into.CanUint():
		return setInteger(value, into)
	case into.CanFloat():
		if !goja.IsNumber(value) {
			return fmt.Errorf("it must be a number, and is %s", describe(value))
		}
		into.SetFloat(value.ToFloat())
		return nil
	case into.Type() == timeType:
		at, err := timeOf(value)
		into.Set(reflect.ValueOf(at))
		return err
	case into.Type() == rawJSONType:
		text, err := m.toJSON(value)
		into.SetBytes(text)
		return err
	case kind == reflect.Slice || kind == reflect.Array:
		return m.listFromScript(value, into, names)
	case kind == reflect.Struct:
		return m.structFromScript(value, into, names)
	case kind == reflect.Map:
		return m.mapFromScript(value, into, names)
	case into.Type() == reflect.TypeFor[goja.Value]():
		into.Set(reflect.ValueOf(value))
		return nil
	case into.Type() == reflect.TypeFor[space.Shape]():
		return m.shapeFromScript(value, into)
	}
	return fmt.Errorf("a script cannot make a %s", into.Type())
}

func setInteger(value goja.Value, into reflect.Value) error {
	var n int64
	var err error
	switch isNumber := goja.IsNumber(value); {
	case isNumber && into.Type() == lengthType:
		n, err = round(value.ToFloat())
	case isNumber && into.Type() == durationType:
		n, err = round(value.ToFloat() * float64(time.Millisecond))
	case into.Type() == durationType:
		err = fmt.Errorf("it must be a number of milliseconds, and is %s", describe(value))
	default:
		n, err = wholeNumberOf(value)
	}
	switch {
	case err != nil:
		return err
	case into.CanInt() && !into.OverflowInt(n):
		into.SetInt(n)
	case into.CanUint() && n >= 0 && !into.OverflowUint(uint64(n)):
		into.SetUint(uint64(n))
	default:
		return fmt.Errorf("%d does not fit in an %s", n, into.Kind())
	}
	return nil
}

func round(f float64) (int64, error) {
	if !(math.Abs(f) < math.MaxInt64) { // NaN fails too
		return 0, fmt.Errorf("%v is out of range", f)
	}
	return int64(math.Round(f)), nil
}

func (m *machine) listFromScript(value goja.Value, into reflect.Value, names naming) error {
	array, isObject := value.(*goja.Object)
	if !isObject || array.ClassName() != "Array" {
		return fmt.Errorf("it must be an array, and is %s", describe(value))
	}
	// Arrays that share their elements could otherwise make a huge value out of a small one.
	m.measure(array, true, 0, 0)
	length := int(m.checkLength(array))
	if into.Kind() == reflect.Slice {
		into.Set(reflect.MakeSlice(into.Type(), length, length))
	} else if length > into.Len() {
		return fmt.Errorf("it has at most %d elements", into.Len())
	}
	for i := range length {
		if err := m.fromScript(array.GetIdx(int64(i)), into.Index(i), names); err != nil {
			return fmt.Errorf("%d: %w", i, err)
		}
	}
	return nil
}

func plainObjectOf(value goja.Value) (*goja.Object, error) {
	object, isObject := value.(*goja.Object)
	if !isObject || !isPlain(object) {
		return nil, fmt.Errorf("it must be a plain object, and is %s", describe(value))
	}
	return object, nil
}

// structFromScript leaves a field zero if the object lacks it. A member that is no field is an error, since it is
// likely to be misspelt, and would be lost.
func (m *machine) structFromScript(value goja.Value, into reflect.Value, names naming) error {
	fields := fieldsOf(into.Type(), names)
	if len(fields) == 0 && isNothing(value) {
		return nil
	}
	if r := recordOf(value, fields); r != nil {
		for i, member := range r.values {
			if err := m.fieldFromScript(member, into, fields[i], names); err != nil {
				return err
			}
		}
		return nil
	}
	object, err := plainObjectOf(value)
	if err != nil {
		return err
	}
	for _, key := range object.Keys() {
		i := slices.IndexFunc(fields, func(f structField) bool { return f.name == key })
		if i < 0 {
			return fmt.Errorf("there is no field %.80q", key)
		}
		if err := m.fieldFromScript(object.Get(key), into, fields[i], names); err != nil {
			return err
		}
	}
	return nil
}

func (m *machine) fieldFromScript(member goja.Value, into reflect.Value, f structField, names naming) error {
	if member == nil || goja.IsUndefined(member) {
		return nil
	}
	if err := m.fromScript(member, into.FieldByIndex(f.path), names); err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	return nil
}

func (m *machine) mapFromScript(value goja.Value, into reflect.Value, names naming) error {
	object, err := plainObjectOf(value)
	if err != nil {
		return err
	}
	into.Set(reflect.MakeMap(into.Type()))
	for _, key := range object.Keys() {
		element := reflect.New(into.Type().Elem()).Elem()
		if err := m.fromScript(object.Get(key), element, names); err != nil {
			return fmt.Errorf("%.80s: %w", key, err)
		}
		into.SetMapIndex(reflect.ValueOf(key), element)
	}
	return nil
}

// shapeFromScript tells a shape's kind by a member that only that kind has.
func (m *machine) shapeFromScript(value goja.Value, into reflect.Value) error {
	object, err := plainObjectOf(value)
	if err != nil {
		return err
	}
	var shape space.Shape = &space.Sphere{}
	if object.Get("apex") != nil {
		shape = &space.Cone{}
	} else if object.Get("half") != nil {
		shape = &space.Box{}
	}
	into.Set(reflect.ValueOf(shape))
	return m.structFromScript(object, reflect.ValueOf(shape).Elem(), inCamelCase)
}
