package scripttest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"
)

// These bound a value that is shown or compared.
const (
	maxValueDepth = 64
	maxValueBytes = 16 << 20
)

// newError returns an Error with a name, whose stack begins at the test's present line.
func (s *suite) newError(name, message string) *goja.Object {
	e := s.Runtime().NewTypeError("%s", message)
	rethrow(e.Set("name", name))
	return e
}

// throw raises the error for a wrong use of the module.
func (s *suite) throw(format string, args ...any) {
	panic(s.newError("TypeError", fmt.Sprintf(format, args...)))
}

// rethrow raises an error that the runtime has returned, if there is one.
func rethrow(err error) {
	if err != nil {
		panic(err)
	}
}

// argument returns a native function's argument as a Go value, or throws. The message calls the argument what.
func argument[T any](s *suite, what string, value goja.Value) (result T) {
	if err := s.FromScript(value, &result); err != nil {
		s.throw("%s: %v", what, err)
	}
	return result
}

// optional is like argument, and gives the zero value for undefined.
func optional[T any](s *suite, what string, value goja.Value) (result T) {
	if !goja.IsUndefined(value) {
		result = argument[T](s, what, value)
	}
	return result
}

// nameAndArgs returns the first two arguments of a call of a command, a query or a view.
func (s *suite) nameAndArgs(call goja.FunctionCall) (string, json.RawMessage) {
	name := argument[string](s, "the name", call.Argument(0))
	return name, argument[json.RawMessage](s, "the arguments of "+name, call.Argument(1))
}

func (s *suite) callable(what string, value goja.Value) goja.Callable {
	function, isFunction := goja.AssertFunction(value)
	if !isFunction {
		s.throw("%s must be a function", what)
	}
	return function
}

// show writes a value much as source code has it. Two values have the same contents if their texts are the same.
func (s *suite) show(value goja.Value) string { return string(s.appendValue(nil, value, 0)) }

func (s *suite) appendValue(dst []byte, value goja.Value, depth int) []byte {
	if depth > maxValueDepth || len(dst) > maxValueBytes {
		s.throw("the value contains itself, or is too large to compare or to show")
	}
	object, isObject := value.(*goja.Object)
	switch {
	case value == nil:
		return append(dst, "undefined"...)
	case goja.IsString(value):
		return strconv.AppendQuote(dst, value.String())
	case goja.IsBigInt(value):
		return append(dst, value.String()+"n"...)
	case !isObject:
		return append(dst, value.String()...)
	case object.GetSymbol(goja.SymIterator) != nil:
		return s.appendElements(dst, object, depth)
	case object.ClassName() == "Date":
		text, err := object.MarshalJSON()
		rethrow(err)
		return fmt.Appendf(dst, "Date(%s)", text)
	case object.ClassName() != "Object":
		return fmt.Appendf(dst, "%s(%q)", object.ClassName(), object.String())
	}
	return s.appendMembers(dst, object, depth)
}

// appendElements appends an array, or what a loop gets from any other iterable, such as a Map.
func (s *suite) appendElements(dst []byte, iterable *goja.Object, depth int) []byte {
	if tag := iterable.GetSymbol(goja.SymToStringTag); tag != nil {
		dst = append(dst, tag.String()...)
	}
	dst = append(dst, '[')
	separator := ""
	s.Runtime().ForOf(iterable, func(element goja.Value) bool {
		dst = s.appendValue(append(dst, separator...), element, depth+1)
		separator = ", "
		return true
	})
	return append(dst, ']')
}

// appendMembers appends an object's members in the order of their names, without those that are undefined.
func (s *suite) appendMembers(dst []byte, object *goja.Object, depth int) []byte {
	dst = append(dst, '{')
	separator := ""
	for _, name := range slices.Sorted(slices.Values(object.Keys())) {
		member := object.Get(name)
		if member == nil || goja.IsUndefined(member) {
			continue
		}
		if name == "" || strings.ContainsAny(name, ` ":,{}`) {
			name = strconv.Quote(name)
		}
		dst = s.appendValue(append(dst, separator+name+": "...), member, depth+1)
		separator = ", "
	}
	return append(dst, '}')
}
