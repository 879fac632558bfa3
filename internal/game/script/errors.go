package script

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dop251/goja"
)

// trace is a stack of a script's calls, from the innermost on.
type trace []goja.StackFrame

// places returns the file and the line of each call that is the script's own.
func (t trace) places() (places []string) {
	for i := range t {
		isHelper := strings.HasPrefix(t[i].FuncName(), "__") // the compiler's functions are on no line of the file
		if at := t[i].Position(); at.Line > 0 && !isHelper && len(places) < maxFrames {
			places = append(places, fmt.Sprintf("%s:%d", t[i].SrcName(), at.Line))
		}
	}
	return slices.Compact(places)
}

// String returns the file and the line of the innermost call.
func (t trace) String() string {
	if places := t.places(); len(places) > 0 {
		return places[0]
	}
	return "the rules"
}

// explain returns an error that has the innermost place, the message, and then the callers' places.
func (t trace) explain(message string) error {
	if places := t.places(); len(places) > 1 {
		message += " (called from " + strings.Join(places[1:], ", ") + ")"
	}
	return &locatedError{fmt.Sprintf("%s: %s", t, message), len(t.places()) > 0}
}

// locatedError is a script's failure.
type locatedError struct {
	text     string
	hasPlace bool
}

func (e *locatedError) Error() string { return e.text }

// explain rewords an error that the runtime has returned, which may be nil.
func (m *machine) explain(err error) error {
	const maxMessageBytes = 1000
	switch e := err.(type) { //nolint:errorlint // the runtime wraps nothing, and an exception may wrap any error
	case *goja.InterruptedError:
		return trace(e.Stack()).explain(fmt.Sprint(e.Value()))
	case *goja.StackOverflowError:
		return trace(e.Stack()).explain(fmt.Sprintf("calls are nested over %d deep", maxCallDepth))
	case *goja.Exception:
		message := "an exception that has no text"
		// Making the text can run the script's code, which can throw or pass the budget.
		m.body = func() { message = m.textOfThrown(e.Value()) }
		_, _ = m.enter(goja.Undefined())
		if strings.Contains(message, "match timeout") { // the library's message has the whole input
			message = "a regular expression has run for too long"
		}
		return trace(e.Stack()).explain(fmt.Sprintf("%.*s", maxMessageBytes, message))
	}
	return err
}

// textOfThrown shows the members of a thrown object that has no text of its own.
func (m *machine) textOfThrown(value goja.Value) string {
	if text := value.String(); text != "[object Object]" {
		return text
	}
	return m.show([]goja.Value{value})
}

// placeOf gives an error that has no place, such as one about a handler's result, the place of a declaration.
func placeOf(declaration trace, err error) error {
	if located, is := errors.AsType[*locatedError](err); is && !located.hasPlace {
		_, message, _ := strings.Cut(located.text, ": ")
		return declaration[:min(len(declaration), 2)].explain(message)
	}
	return err
}

// describe names a value's kind for a message. It shows no text, which may be a player's.
func describe(value goja.Value) string {
	object, isObject := value.(*goja.Object)
	switch {
	case value == nil:
		return "missing"
	case isObject:
		return "an object of the class " + object.ClassName()
	case goja.IsString(value):
		return "a string"
	case goja.IsBigInt(value):
		return "a bigint"
	}
	return fmt.Sprintf("%.40s", value.String())
}
