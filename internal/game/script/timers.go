package script

import (
	"time"

	"github.com/dop251/goja"

	"github.com/worlddb/worldd/internal/game/sim"
)

// timerDeclarer returns timer(name, type, handler), or worldTimer.
func (m *machine) timerDeclarer(hasNoOwner bool) native {
	return func(call goja.FunctionCall) goja.Value {
		timer := &declaredType{of: sim.OfTimer, name: m.nameOf(call)}
		handler := m.keep(call.Argument(2))
		m.declare(func(rules *sim.Rules) {
			kind := rules.AddType(sim.OfTimer, timer.name, "", m.encodedTypeOf("a timer's arguments", call.Argument(1)))
			kind.HasNoOwner = hasNoOwner
			kind.Fire = sim.Handler{Label: "timer " + timer.name, Run: func(inv *sim.Invocation) error {
				return handler.run(inv, func(m *machine, function goja.Callable) {
					m.call(function, m.tx, m.decode(kind, inv.Timer().Type, []byte(inv.Timer().Data)))
				})
			}}
		})
		return m.timerObject(timer)
	}
}

func (m *machine) timerObject(timer *declaredType) goja.Value {
	find := func(call goja.FunctionCall) (_ *sim.DeclaredType, key string) {
		return timer.in(m, m.handlerOf(call).Rules()), argument[string](m, "the timer's key", call.Argument(1))
	}
	return m.object(members{
		"set": func(call goja.FunctionCall) goja.Value {
			kind, key := find(call)
			delay := argument[time.Duration](m, "the delay", call.Argument(2))
			typeID, data := m.encode(kind, call.Argument(3))
			m.inv.SetTimer(kind, key, delay, typeID, data)
			return nil
		},
		"due": func(call goja.FunctionCall) goja.Value {
			if at, isSet := m.handler().TimerDue(find(call)); isSet {
				return m.date(at)
			}
			return nil
		},
		"cancel": func(call goja.FunctionCall) goja.Value {
			m.handler().CancelTimer(find(call))
			return nil
		},
	})
}
