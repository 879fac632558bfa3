package scripttest

import (
	"fmt"
	"strings"

	"github.com/dop251/goja"
)

// A failed comparison shows at most maxShownBytes of each value, from shownBefore before their first difference.
const (
	maxShownBytes = 400
	shownBefore   = 200
)

const assertionError = "AssertionError"

// fail raises the error of an assertion. The note is the test's own, or undefined.
func (s *suite) fail(note goja.Value, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if !goja.IsUndefined(note) {
		message = note.String() + ": " + message
	}
	panic(s.newError(assertionError, message))
}

// ok is ok(value, message).
func (s *suite) ok(call goja.FunctionCall) goja.Value {
	if !call.Argument(0).ToBoolean() {
		s.fail(call.Argument(1), "got %s, want a truthy value", s.show(call.Argument(0)))
	}
	return nil
}

// equal is equal(actual, expected, message).
func (s *suite) equal(call goja.FunctionCall) goja.Value {
	const neededArguments = 2
	if len(call.Arguments) < neededArguments {
		s.throw("equal needs the actual value and the expected one")
	}
	got := s.show(call.Argument(0))
	want := s.show(call.Argument(1))
	if got == want {
		return nil
	}

	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	if same > shownBefore {
		got = "..." + strings.ToValidUTF8(got[same-shownBefore:], "")
		want = "..." + strings.ToValidUTF8(want[same-shownBefore:], "")
	}
	s.fail(call.Argument(2), "got %s, want %s", shorten(got, maxShownBytes), shorten(want, maxShownBytes))
	return nil
}

// refuses is refuses(code, fn).
func (s *suite) refuses(call goja.FunctionCall) goja.Value {
	want := argument[string](s, "the code", call.Argument(0))
	thrown := s.catch(call.Argument(1))
	if thrown == nil {
		s.fail(goja.Undefined(), "it was not refused, want %s", want)
	}
	if memberOf(thrown.Value(), "name") != refusalError {
		panic(thrown)
	}
	if memberOf(thrown.Value(), "code") != want {
		s.fail(goja.Undefined(), "got the refusal %q, want %s", memberOf(thrown.Value(), "message"), want)
	}
	return thrown.Value()
}

// throws is throws(text, fn).
func (s *suite) throws(call goja.FunctionCall) goja.Value {
	want := argument[string](s, "the text", call.Argument(0))
	thrown := s.catch(call.Argument(1))
	if thrown == nil {
		s.fail(goja.Undefined(), "nothing was thrown, want an error with %q", want)
	}
	if got := thrown.Value().String(); !strings.Contains(got, want) {
		s.fail(goja.Undefined(), "got %q, want an error with %q", shorten(got, maxShownBytes), want)
	}
	return thrown.Value()
}

// catch calls a function, and returns the exception that it throws, or nil. The end of the test's time is no exception.
func (s *suite) catch(function goja.Value) *goja.Exception {
	_, err := s.callable("the second argument", function)(goja.Undefined())
	thrown, isException := err.(*goja.Exception) //nolint:errorlint // the runtime wraps nothing
	if !isException {
		rethrow(err)
	}
	return thrown
}

// memberOf returns the text of an object's member, or "" if the value has no such member.
func memberOf(value goja.Value, name string) string {
	if object, isObject := value.(*goja.Object); isObject && object.Get(name) != nil {
		return object.Get(name).String()
	}
	return ""
}
