package script

import (
	"reflect"

	"github.com/dop251/goja"

	"github.com/worlddb/worldd/internal/game/script/typescript"
	"github.com/worlddb/worldd/internal/game/sim"
)

// Shell runs modules that are no part of a world's rules, such as tests. They may import the rules' own files, whose
// declarations then only give them the objects for components, tables and the rest. Nothing is frozen, and there is no
// budget. One goroutine at a time may use a Shell.
type Shell struct{ m *machine }

// NewShell returns a shell that has run nothing yet.
func NewShell(host Host, code *typescript.Program) *Shell {
	return &Shell{newMachine(&program{host: host, code: code})}
}

// Runtime returns the shell's JavaScript runtime.
func (s *Shell) Runtime() *goja.Runtime { return s.m.Runtime }

// AddModule adds a built-in module. An export is a value, or a func(goja.FunctionCall) goja.Value.
func (s *Shell) AddModule(name string, exports map[string]any) {
	s.m.addBuiltIn(name, s.Object(exports))
}

// Object returns an object whose members are as for AddModule.
func (s *Shell) Object(of map[string]any) *goja.Object { return s.m.object(of) }

// Load runs the main module's top level. Like those of Call and Handle, its error begins with the file and the line.
func (s *Shell) Load() error {
	return s.m.run(nil, func() {
		s.m.require(s.m.program.code.Main)
		s.m.checkImports()
	})
}

// Call calls a function outside any handler.
func (s *Shell) Call(function goja.Value, args ...goja.Value) (result goja.Value, err error) {
	err = s.m.run(nil, func() { result = s.m.call(s.m.callable("it", function), args...) })
	return result, err
}

// Handle calls a function with the tx of a handler. A refusal ends that handler.
func (s *Shell) Handle(inv *sim.Invocation, function goja.Value) (result goja.Value, err error) {
	err = s.m.run(inv, func() { result = s.m.call(s.m.callable("it", function), s.m.tx) })
	return result, err
}

// ToScript returns a copy of a value of one of the game's types, as a handler would be given it.
func (s *Shell) ToScript(value any) goja.Value { return s.m.toScript(reflect.ValueOf(value), asInJSON) }

// FromScript sets the zero value that pointer points to, as an argument of a method of tx is set.
func (s *Shell) FromScript(value goja.Value, pointer any) error {
	return s.m.fromScript(value, reflect.ValueOf(pointer).Elem(), inCamelCase)
}

// Here returns the file and the line from which the running native function was called.
func (s *Shell) Here() string { return trace(s.m.CaptureCallStack(maxFrames, nil)).String() }

// FailedAt returns the file and the line of the call that has just ended a handler, or "" if no call has.
func (s *Shell) FailedAt() string {
	if s.m.failedAt == nil {
		return ""
	}
	return s.m.failedAt.String()
}
