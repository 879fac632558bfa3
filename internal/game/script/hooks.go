package script

import (
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/dop251/goja"

	"github.com/worlddb/worldd/internal/game/sim"
)

// restAfterOverrun is how long a system is left out after it has passed its budget. Without a rest, it would hold the
// world up again at each tick and in each zone.
const restAfterOverrun = 10 * time.Second

// declareSystem is system(phase, name, handler).
func (m *machine) declareSystem(call goja.FunctionCall) goja.Value {
	handler := m.keep(call.Argument(2))
	m.declare(func(rules *sim.Rules) {
		phase := sim.PhaseNamed(argument[string](m, "the phase", call.Argument(0)))
		var resting atomic.Pointer[rest]
		rules.AddSystem(phase, argument[string](m, "the name", call.Argument(1)), func(inv *sim.Invocation) error {
			if r := resting.Load(); r != nil && inv.Now().Sub(r.since).Abs() < restAfterOverrun {
				return r.cause
			}
			began := time.Now()
			err := handler.handle(inv)
			if err != nil && (time.Since(began) >= handlerBudget || strings.Contains(err.Error(), overBudget)) {
				resting.Store(&rest{since: inv.Now(), cause: fmt.Errorf("%w; the system rests for %v", err, restAfterOverrun)})
			}
			return err
		})
	})
	return nil
}

// rest says since when a system has been left out, and why.
type rest struct {
	since time.Time
	cause error
}

// hookDeclarer returns a function such as onJoin(handler).
func (m *machine) hookDeclarer(moment string) native {
	return func(call goja.FunctionCall) goja.Value {
		handler := m.keep(call.Argument(0))
		m.declare(func(rules *sim.Rules) { rules.AddHook(sim.Hook{Moment: moment}, handler.handle) })
		return nil
	}
}

// zoneHookDeclarer returns a function such as onOpen(zone, handler).
func (m *machine) zoneHookDeclarer(moment string) native {
	return func(call goja.FunctionCall) goja.Value {
		handler := m.keep(call.Argument(1))
		m.declare(func(rules *sim.Rules) { rules.AddHook(sim.Hook{Moment: moment, Zone: m.nameOf(call)}, handler.handle) })
		return nil
	}
}

// declareKeepInWorld is keepInWorld(check).
func (m *machine) declareKeepInWorld(call goja.FunctionCall) goja.Value {
	check := m.keep(call.Argument(0))
	m.declare(func(rules *sim.Rules) {
		rules.AddHook(sim.Hook{Moment: sim.OnDepart}, func(inv *sim.Invocation) error {
			var stays bool
			err := check.run(inv, func(m *machine, function goja.Callable) { stays = m.call(function, m.tx).ToBoolean() })
			if stays {
				return sim.ErrStay
			}
			return err
		})
	})
	return nil
}

// declareReserved is reserve(account).
func (m *machine) declareReserved(call goja.FunctionCall) goja.Value {
	m.declare(func(rules *sim.Rules) { rules.ReserveAccount(m.nameOf(call)) })
	return nil
}
