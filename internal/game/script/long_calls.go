package script

import (
	"github.com/dop251/goja"
)

// The runtime sees an interrupt, and counts nested calls, only while it runs JavaScript. This file bounds the loops and
// the recursion that it runs in Go.

// checkBudget throws if the running call has passed its budget. The interrupt follows, even if the script catches this.
func (m *machine) checkBudget() {
	if excess := m.overrun(); excess != "" {
		m.throw("%s", excess)
	}
}

// guardCallback makes a built-in method use what replace returns in place of its first argument.
func (m *machine) guardCallback(object *goja.Object, name string, replace func(goja.Value) goja.Value) {
	method := object.Get(name).Export().(native)
	rethrow(object.Set(name, func(call goja.FunctionCall) goja.Value {
		call.Arguments = []goja.Value{replace(call.Argument(0)), call.Argument(1)}
		return method(call)
	}))
}

// stoppableOrder returns the comparison of a sort. The default one is like the runtime's own, and can be stopped.
func (m *machine) stoppableOrder(compare goja.Value) goja.Value {
	if !goja.IsUndefined(compare) {
		return compare
	}
	text := func(value goja.Value) goja.String {
		if text, isString := value.(goja.String); isString {
			return text
		}
		return m.ToValue(value.String()).(goja.String)
	}
	return m.ToValue(func(call goja.FunctionCall) goja.Value {
		m.checkBudget()
		return m.ToValue(text(call.Argument(0)).CompareTo(text(call.Argument(1))))
	})
}

// checkingLengths returns a function like the given one, which fails if it would return too long an array.
func (m *machine) checkingLengths(function goja.Value) goja.Value {
	inner := m.callable("the argument", function)
	return m.ToValue(func(call goja.FunctionCall) goja.Value {
		result, err := inner(call.This, call.Arguments...)
		rethrow(err)
		m.checkLength(result)
		return result
	})
}

// delegate is given the operand of "yield*". It returns an iterator over that, which counts how deep such are nested.
func (m *machine) delegate(call goja.FunctionCall) goja.Value {
	iterable := call.Argument(0).ToObject(m.Runtime)
	begun, err := m.callable("the iterator of yield*", iterable.GetSymbol(goja.SymIterator))(iterable)
	rethrow(err)
	inner := begun.ToObject(m.Runtime)
	counting := m.NewObject()
	for _, name := range []string{"next", "throw", "return"} {
		method, isFunction := goja.AssertFunction(inner.Get(name))
		if !isFunction {
			continue
		}
		define(counting, name, m.ToValue(func(call goja.FunctionCall) goja.Value {
			m.delegations++
			defer func() { m.delegations-- }()
			if m.delegations > maxDelegations {
				m.throw("yield* is nested over %d deep", maxDelegations)
			}
			result, err := method(inner, call.Arguments...)
			rethrow(err)
			return result
		}))
	}
	rethrow(counting.SetSymbol(goja.SymIterator, func(goja.FunctionCall) goja.Value { return counting }))
	return counting
}
