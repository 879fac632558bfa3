package script

import (
	"reflect"

	"github.com/dop251/goja"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/space"
)

// newRulesModule returns the exports of "worldd/rules".
func (m *machine) newRulesModule() *goja.Object {
	exports := members{
		"METRE":    int(space.Metre),
		"isPlayer": playerFilter,
		"refuse":   m.refuse,
	}
	for name, declare := range map[string]native{
		"command":          m.callDeclarer((*sim.Rules).AddCommand),
		"query":            m.callDeclarer((*sim.Rules).AddLookup),
		"before":           m.declareBefore,
		"on":               m.declareListener,
		"view":             m.declareView,
		"containerView":    m.declareContainerView,
		"component":        m.declareComponent,
		"useComponent":     m.useComponent,
		"entityQuery":      m.declareEntityQuery,
		"table":            m.declareTable,
		"useTable":         m.useTable,
		"document":         m.declareDocument,
		"settings":         m.declareSettings,
		"check":            m.declareCheck,
		"timer":            m.timerDeclarer(false),
		"worldTimer":       m.timerDeclarer(true),
		"notice":           m.noticeDeclarer(""),
		"cosmetic":         m.noticeDeclarer(sim.Cosmetic),
		"useNotice":        m.useNotice,
		"system":           m.declareSystem,
		"onJoin":           m.hookDeclarer(sim.OnJoin),
		"onLeave":          m.hookDeclarer(sim.OnLeave),
		"onDelete":         m.hookDeclarer(sim.OnDelete),
		"onFreeze":         m.hookDeclarer(sim.OnFreeze),
		"onOpen":           m.zoneHookDeclarer(sim.OnOpen),
		"onClose":          m.zoneHookDeclarer(sim.OnClose),
		"keepInWorld":      m.declareKeepInWorld,
		"onDeploy":         m.stepDeclarer(sim.OverWorld),
		"onDeployZone":     m.declareZoneStep,
		"onDeployAccounts": m.stepDeclarer(sim.OverAccounts),
		"reserve":          m.declareReserved,
	} {
		exports[name] = m.atTopLevel(declare)
	}
	return m.object(exports)
}

// atTopLevel returns a function that declares something, and so cannot be called by a handler.
func (m *machine) atTopLevel(declare native) native {
	return func(call goja.FunctionCall) goja.Value {
		if m.isLoaded {
			m.throw("declare everything at the top level of a file, and not in a handler")
		}
		return declare(call)
	}
}

// declare calls add with the rules, if this machine is the one that declares.
func (m *machine) declare(add func(*sim.Rules)) {
	if m.declaring != nil {
		add(m.declaring)
	}
}

func (m *machine) nameOf(call goja.FunctionCall) string {
	return argument[string](m, "the name", call.Argument(0))
}

// optional is like argument, and gives the zero value for undefined.
func optional[T any](m *machine, what string, value goja.Value) (result T) {
	if goja.IsUndefined(value) {
		return result
	}
	return argument[T](m, what, value)
}

// scriptFunction is a function that a script has given to a declaration. It can be called on any of its machines.
type scriptFunction struct {
	program  *program
	number   int
	declared trace
}

// keep numbers a function. Every machine has to call it, whether or not it declares.
func (m *machine) keep(value goja.Value) scriptFunction {
	if _, isObject := value.(*goja.Object); isObject {
		m.topLevel = append(m.topLevel, value)
	}
	m.functions = append(m.functions, m.callable("the handler", value))
	f := scriptFunction{program: m.program, number: len(m.functions) - 1}
	if m.declaring != nil {
		f.declared = m.CaptureCallStack(maxFrames, nil)
	}
	return f
}

// run calls body with a machine, and with that machine's copy of the function. Without a handler, inv is nil.
func (f scriptFunction) run(inv *sim.Invocation, body func(m *machine, function goja.Callable)) error {
	return placeOf(f.declared, f.program.run(inv, func(m *machine) { body(m, m.functions[f.number]) }))
}

// handle calls the function with tx alone.
func (f scriptFunction) handle(inv *sim.Invocation) error {
	return f.run(inv, func(m *machine, function goja.Callable) { m.call(function, m.tx) })
}

// handleValue calls the function with tx and a value.
func (f scriptFunction) handleValue(inv *sim.Invocation, value any) error {
	return f.run(inv, func(m *machine, function goja.Callable) {
		m.call(function, m.tx, m.toScript(reflect.ValueOf(value), asInJSON))
	})
}
