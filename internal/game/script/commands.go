package script

import (
	"encoding/json"
	"reflect"

	"github.com/dop251/goja"

	"github.com/worlddb/worldd/internal/game/sim"
)

// callDeclarer returns command(name, args, handler, options), or query.
func (m *machine) callDeclarer(add func(*sim.Rules, *sim.Command)) native {
	return func(call goja.FunctionCall) goja.Value {
		handler := m.keep(call.Argument(2))
		m.declare(func(rules *sim.Rules) {
			options := optional[struct {
				Result       goja.Value
				ServicesOnly bool
			}](m, "the options", call.Argument(3))
			c := &sim.Command{Name: m.nameOf(call), ServicesOnly: options.ServicesOnly, Result: rawJSONType}
			c.Args = m.typeOf("the arguments", call.Argument(1), sentIntType)
			if options.Result != nil {
				c.Result = m.typeOf("the result", options.Result, sentIntType)
			}
			c.Bind = func(text string, result *any) (func(*sim.Invocation) error, error) {
				return bind(handler, c.Args, text, func(m *machine, returned goja.Value) {
					*result = m.resultOfCall(returned, c.Result)
				})
			}
			add(rules, c)
		})
		return nil
	}
}

// bind decodes a call's arguments. It returns a handler that calls a function with them, and hands over its result.
func bind(
	f scriptFunction, argsType reflect.Type, text string, use func(*machine, goja.Value),
) (func(*sim.Invocation) error, error) {
	args := reflect.New(argsType)
	run := func(inv *sim.Invocation) error {
		return f.run(inv, func(m *machine, function goja.Callable) {
			use(m, m.call(function, m.tx, m.toRecord(args.Elem())))
		})
	}
	return run, sim.DecodeJSON(text, args.Interface(), true)
}

// resultOfCall returns what a handler has returned as a value of the declared type. Without a declared type, that is
// its JSON.
func (m *machine) resultOfCall(returned goja.Value, declared reflect.Type) any {
	if declared != rawJSONType {
		result := reflect.New(declared).Elem()
		m.convert("the result", returned, result, asInJSON)
		return result.Interface()
	}
	text, err := jsonWriter{machine: m, quotesBigints: true}.write(returned)
	if err != nil {
		m.throw("the result: %v", err)
	}
	return json.RawMessage(text)
}

// declareBefore is before(command, check).
func (m *machine) declareBefore(call goja.FunctionCall) goja.Value {
	check := m.keep(call.Argument(1))
	m.declare(func(rules *sim.Rules) {
		rules.GuardCommand(m.nameOf(call), func(inv *sim.Invocation, args any) error {
			return check.run(inv, func(m *machine, function goja.Callable) {
				// A check that returned false would otherwise seem to veto, and let the command through.
				if verdict := m.call(function, m.tx, m.toScript(reflect.ValueOf(args), asInJSON)); verdict == m.ToValue(false) {
					m.throw("a check vetoes a command by calling refuse, and not by returning false")
				}
			})
		})
	})
	return nil
}

// declareListener is on(signal, handler).
func (m *machine) declareListener(call goja.FunctionCall) goja.Value {
	listener := m.keep(call.Argument(1))
	m.declare(func(rules *sim.Rules) { rules.AddListener(m.nameOf(call), listener.handleValue) })
	return nil
}
