package script

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/worlddb/worldd/internal/game/script/typescript"
	"github.com/worlddb/worldd/internal/game/sim"
)

const (
	// maxCallDepth bounds recursion.
	maxCallDepth = 1000
	// maxFrames is how many calls an error lists.
	maxFrames = 12
)

// native is a function in Go that a script can call.
type native = func(goja.FunctionCall) goja.Value

// machine is a JavaScript runtime with a script in it. One goroutine at a time may use it.
type machine struct {
	*goja.Runtime
	program *program
	watchdog

	// modules has the object "module" of each module that has been required, by its path.
	modules map[string]*goja.Object
	// topLevel has the values of the modules' top-level names, until they are frozen.
	topLevel []goja.Value
	// frozen has the objects that the top level has made, once it has ended.
	frozen map[*goja.Object]bool
	// functions has those that the script has given to declarations.
	functions []goja.Callable
	// patterns has the top-level regular expressions, which cannot be frozen.
	patterns []*goja.Object
	// declaring is nil unless the machine is the first of its script, and is running the top level.
	declaring *sim.Rules
	isLoaded  bool

	tx *goja.Object
	// enter calls body from within the runtime, which then turns body's exceptions into errors.
	enter goja.Callable
	body  func()
	// inv is the handler that is running, or nil.
	inv *sim.Invocation
	// manifest is the one that a check is looking at, or nil.
	manifest *sim.Manifest
	// failedAt is the stack at which a native function last panicked.
	failedAt trace
	// delegations counts the "yield*" expressions that are running.
	delegations int
	scratch     big.Int
}

func newMachine(p *program) *machine {
	m := &machine{Runtime: goja.New(), program: p, modules: map[string]*goja.Object{}}
	m.runtime = m.Runtime
	m.SetMaxCallStackSize(maxCallDepth)
	m.enter, _ = goja.AssertFunction(m.ToValue(func(goja.FunctionCall) goja.Value {
		m.body()
		return nil
	}))
	m.installGuards()
	m.installGlobals()
	m.tx = m.newTx()
	m.addBuiltIn(typescript.RulesModule, m.newRulesModule())
	return m
}

func (m *machine) addBuiltIn(name string, exports goja.Value) {
	m.modules[name] = m.object(members{"exports": exports})
}

// require returns a module's exports. It first runs the module, unless that has begun to run already.
func (m *machine) require(path string) goja.Value {
	if module := m.modules[path]; module != nil {
		return module.Get("exports")
	}
	source := m.program.code.Modules[path]
	exports := m.NewObject()
	module := m.object(members{"exports": exports})
	m.modules[path] = module
	require := m.function(func(call goja.FunctionCall) goja.Value {
		imported, isKnown := source.Imports[call.Argument(0).String()]
		if !isKnown || m.isLoaded {
			m.throw("a module can be imported only by an import statement")
		}
		return m.require(imported)
	})
	function, err := m.RunProgram(source.Code)
	rethrow(err)
	run, _ := goja.AssertFunction(function)
	names := m.call(run, exports, require, module)
	m.topLevel = append(m.topLevel, names, module)
	return module.Get("exports")
}

// checkImports fails if a module uses a name that it has imported, and that the other module does not export. The name
// would otherwise be undefined, which a handler could store as zero.
func (m *machine) checkImports() {
	for _, path := range slices.Sorted(maps.Keys(m.modules)) {
		source := m.program.code.Modules[path]
		for _, use := range source.Uses {
			imported := m.modules[source.Imports[use.From]]
			if imported != nil && !exportsName(imported.Get("exports").ToObject(m.Runtime), use.Name) {
				panic(&locatedError{fmt.Sprintf("%s:%d: %q does not export %q", path, use.Line, use.From, use.Name), true})
			}
		}
	}
}

func exportsName(exports *goja.Object, name string) bool {
	isOwnDefault := name == "default" && exports.Get("__esModule") == nil // as a JSON file is
	return isOwnDefault || exports.Get(name) != nil
}

// run calls body, which may use the runtime, on behalf of a handler. Without a handler, inv is nil.
func (m *machine) run(inv *sim.Invocation, body func()) (err error) {
	outer := m.inv
	m.inv = inv
	m.body = body
	for _, pattern := range m.patterns {
		_ = pattern.Set("lastIndex", 0) // it is writable
	}
	defer func() {
		m.inv = outer
		panicked := recover()
		if panicked != nil && inv != nil && inv.HasFailed() {
			inv.NoteOrigin(m.failedAt)
			panic(panicked)
		}
		if located, isLocated := panicked.(*locatedError); isLocated {
			err = located
		} else if panicked != nil {
			err = m.failedAt.explain(strings.TrimPrefix(fmt.Sprint(panicked), "worldd: "))
		}
	}()
	_, err = m.enter(goja.Undefined())
	return m.explain(err)
}

// call calls a function, and lets an exception pass on.
func (*machine) call(function goja.Callable, args ...goja.Value) goja.Value {
	result, err := function(goja.Undefined(), args...)
	rethrow(err)
	return result
}

// rethrow raises an error that the runtime has returned, if there is one.
func rethrow(err error) {
	if err != nil {
		panic(err)
	}
}

// throw raises a TypeError.
func (m *machine) throw(format string, args ...any) {
	panic(m.NewTypeError("%s", fmt.Sprintf(format, args...)))
}

// handler returns the running handler.
func (m *machine) handler() *sim.Invocation {
	if m.inv == nil {
		m.throw("only a handler can use the world, the time or chance")
	}
	return m.inv
}

// function returns a native function as a value. If it panics, the machine notes where the script had called it.
func (m *machine) function(fn native) goja.Value {
	return m.ToValue(func(call goja.FunctionCall) (result goja.Value) {
		m.failedAt = nil
		defer func() {
			if result == nil && m.failedAt == nil {
				m.failedAt = m.CaptureCallStack(maxFrames, nil)
			}
		}()
		if result := fn(call); result != nil {
			return result
		}
		return goja.Undefined()
	})
}

// members are those of an object. Each is a value, or a native function that may return nil for undefined.
type members map[string]any

func (m *machine) object(of members) *goja.Object {
	object := m.NewObject()
	for _, name := range slices.Sorted(maps.Keys(of)) {
		member := of[name]
		if fn, isNative := member.(native); isNative {
			member = m.function(fn)
		}
		rethrow(object.Set(name, member))
	}
	return object
}

func (m *machine) array(length int, element func(i int) goja.Value) goja.Value {
	elements := make([]any, length)
	for i := range elements {
		elements[i] = element(i)
	}
	return m.NewArray(elements...)
}

// iterable returns what for-of loops can go through, any number of times. A loop skips the positions for which element
// returns nil.
func (m *machine) iterable(length int, element func(i int) goja.Value) goja.Value {
	begin := func(goja.FunctionCall) goja.Value { return m.iterator(length, element) }
	iterable := m.NewObject()
	rethrow(iterable.SetSymbol(goja.SymIterator, begin))
	return iterable
}

func (m *machine) iterator(length int, element func(i int) goja.Value) goja.Value {
	step := m.object(members{"done": false, "value": nil})
	position := 0
	return m.object(members{"next": func(goja.FunctionCall) goja.Value {
		for position < length {
			value := element(position)
			position++
			if value != nil {
				rethrow(step.Set("value", value))
				return step
			}
		}
		return m.object(members{"done": true})
	}})
}

// callable returns a function that the script has passed.
func (m *machine) callable(what string, value goja.Value) goja.Callable {
	function, isFunction := goja.AssertFunction(value)
	if !isFunction {
		m.throw("%s must be a function, and is %s", what, describe(value))
	}
	if classOf(value.(*goja.Object)) == "GeneratorFunction" {
		m.throw("%s cannot be a generator, since its body would never run", what)
	}
	return function
}
