package script

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strconv"
	"time"

	"github.com/dop251/goja"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
)

const (
	// maxSafeInteger is the largest whole number that a JavaScript number can hold without being mistaken for another.
	maxSafeInteger = 1<<53 - 1
	// maxJSONBytes is above the limit of everything that a script can store or send.
	maxJSONBytes = 1 << 20
)

// isUnsafeInteger reports whether a JSON number is written as a whole number that a JavaScript number would round.
func isUnsafeInteger(number string) bool {
	n, err := strconv.ParseInt(number, 10, 64)
	return errors.Is(err, strconv.ErrRange) || n > maxSafeInteger || n < -maxSafeInteger
}

func errUnsafe(value goja.Value) error {
	return fmt.Errorf("the number %s is not a safe integer, and may have been rounded: use a bigint", value)
}

// jsonWriter writes a script's values as JSON.
type jsonWriter struct {
	*machine
	// quotesBigints writes a bigint as a string, as the API does a 64-bit number. Otherwise it is written as a number.
	quotesBigints bool
	// isForDisplay shows a value that has no JSON, in place of failing.
	isForDisplay bool
}

func (m *machine) toJSON(value goja.Value) ([]byte, error) {
	return jsonWriter{machine: m}.write(value)
}

func (w jsonWriter) write(value goja.Value) ([]byte, error) {
	const usualBytes = 96
	return w.append(make([]byte, 0, usualBytes), value, 0)
}

func (w jsonWriter) append(dst []byte, value goja.Value, depth int) ([]byte, error) {
	object, isObject := value.(*goja.Object)
	switch {
	case len(dst) > maxJSONBytes:
		return dst, fmt.Errorf("the value has over %d bytes as JSON", maxJSONBytes)
	case depth > maxNesting:
		return dst, fmt.Errorf("the value contains itself, or is nested over %d deep", maxNesting)
	case isNothing(value):
		return append(dst, "null"...), nil
	case isObject:
		return w.appendObject(dst, object, depth)
	case goja.IsString(value):
		return jsonscan.AppendText(dst, value.String()), nil
	case goja.IsBigInt(value):
		return w.appendBigint(dst, value.Export().(*big.Int)), nil
	case w.isForDisplay:
	case goja.IsNumber(value):
		if !(math.Abs(value.ToFloat()) <= maxSafeInteger) { // NaN fails too
			return dst, errUnsafe(value)
		}
	case value.ExportType().Kind() != reflect.Bool:
		return dst, errors.New("a symbol has no JSON")
	}
	return append(dst, value.String()...), nil
}

func (w jsonWriter) appendBigint(dst []byte, n *big.Int) []byte {
	if w.quotesBigints {
		dst = append(dst, '"')
	}
	if n.IsInt64() { // much the quicker way
		dst = strconv.AppendInt(dst, n.Int64(), 10)
	} else {
		dst = n.Append(dst, 10)
	}
	if w.quotesBigints {
		dst = append(dst, '"')
	}
	return dst
}

func (w jsonWriter) appendObject(dst []byte, object *goja.Object, depth int) (_ []byte, err error) {
	switch {
	case object.ClassName() == "Array":
		dst = append(dst, '[')
		for i := range w.checkLength(object) {
			dst, err = w.append(jsonscan.Comma(dst), object.GetIdx(i), depth+1)
			if err != nil {
				return dst, fmt.Errorf("%d: %w", i, err)
			}
		}
		return append(dst, ']'), nil
	case object.ClassName() == "Date":
		at, err := timeOf(object)
		return jsonscan.AppendText(dst, at.Format(time.RFC3339Nano)), err
	case isPlain(object):
	case w.isForDisplay && isCollection(object):
		from, _ := goja.AssertFunction(w.builtIn("Array").Get("from"))
		return w.append(append(dst, classOf(object)...), w.call(from, object), depth)
	case w.isForDisplay:
		return append(dst, object.String()...), nil
	default:
		return dst, errors.New("JSON has only plain objects, arrays, strings, numbers, bigints, booleans and dates")
	}
	dst = append(dst, '{')
	for _, key := range object.Keys() {
		member := object.Get(key)
		if member == nil || goja.IsUndefined(member) {
			continue
		}
		dst, err = w.append(jsonscan.Key(dst, key), member, depth+1)
		if err != nil && depth < maxFrames {
			err = fmt.Errorf("%.40s: %w", key, err)
		}
		if err != nil {
			return dst, err
		}
	}
	return append(dst, '}'), nil
}

func isNothing(value goja.Value) bool {
	return value == nil || goja.IsUndefined(value) || goja.IsNull(value)
}

// isPlain reports whether an object's data is all in its properties. That is not so for a Map, for example.
func isPlain(object *goja.Object) bool {
	return object.ClassName() == "Object" && object.GetSymbol(goja.SymToStringTag) == nil &&
		object.GetSymbol(goja.SymIterator) == nil
}

func timeOf(value goja.Value) (time.Time, error) {
	if object, isObject := value.(*goja.Object); isObject && object.ClassName() == "Date" {
		if at, isValid := object.Export().(time.Time); isValid {
			return at.UTC(), nil
		}
	}
	return time.Time{}, fmt.Errorf("it must be a valid Date, and is %s", describe(value))
}

func (m *machine) date(at time.Time) goja.Value {
	date, err := m.New(m.builtIn("Date"), m.ToValue(at.UnixMilli()))
	rethrow(err)
	return date
}

// fromJSON returns the value of a JSON text. A whole number that a number would round becomes a bigint.
func (m *machine) fromJSON(text string) goja.Value {
	scan := jsonscan.New(cmp.Or(text, "null"))
	value := m.readJSON(&scan)
	if scan.Err() != nil {
		m.throw("%v", scan.Err())
	}
	return value
}

func (m *machine) readJSON(scan *jsonscan.Scanner) goja.Value {
	switch scan.Peek() {
	case '{':
		object := m.NewObject()
		scan.Object(func(name string) { define(object, name, m.readJSON(scan)) })
		return object
	case '[':
		var elements []any
		scan.Array(func() { elements = append(elements, m.readJSON(scan)) })
		return m.NewArray(elements...)
	case '"':
		return m.ToValue(scan.Text())
	case 't', 'f':
		return m.ToValue(scan.Bool())
	}
	if scan.Null() {
		return goja.Null()
	}
	number := scan.Skip()
	if isUnsafeInteger(number) {
		n, _ := new(big.Int).SetString(number, 10)
		return m.ToValue(n)
	}
	f, _ := strconv.ParseFloat(number, 64) // one that is out of range gives an infinity, which cannot be stored again
	return m.ToValue(f)
}

// define gives an object a member. Unlike an assignment, it takes even "__proto__" as an ordinary name.
func define(object *goja.Object, name string, value goja.Value) {
	rethrow(object.DefineDataProperty(name, value, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE))
}
