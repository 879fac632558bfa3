package script

import (
	"github.com/dop251/goja"

	"github.com/worlddb/worldd/internal/game/sim"
)

// stepDeclarer returns onDeploy(name, handler), or onDeployAccounts.
func (m *machine) stepDeclarer(over sim.Over) native {
	return func(call goja.FunctionCall) goja.Value {
		m.declareStep(sim.DeployStep{Name: m.nameOf(call), Over: over}, call.Argument(1))
		return nil
	}
}

// declareZoneStep is onDeployZone(name, zone, handler).
func (m *machine) declareZoneStep(call goja.FunctionCall) goja.Value {
	zone := argument[string](m, "the zone", call.Argument(1))
	m.declareStep(sim.DeployStep{Name: m.nameOf(call), Over: sim.OverZone, Target: zone}, call.Argument(2))
	return nil
}

func (m *machine) declareStep(step sim.DeployStep, function goja.Value) {
	handler := m.keep(function)
	step.Run = func(inv *sim.Invocation, _ string) error { return handler.handle(inv) }
	m.declare(func(rules *sim.Rules) { rules.AddStep(step) })
}

// declareRowStep is the method onDeployRows(name, handler).
func (t *table) declareRowStep(call goja.FunctionCall) goja.Value {
	handler := t.keep(call.Argument(1))
	definition := t.definition
	step := sim.DeployStep{Name: t.nameOf(call), Over: sim.OverRows, Target: definition.Name}
	step.Run = func(inv *sim.Invocation, key string) error {
		return handler.run(inv, func(m *machine, function goja.Callable) {
			rows := &table{machine: m, definition: definition}
			m.call(function, m.tx, rows.rowOf(rows.existing(key)))
		})
	}
	t.declare(func(rules *sim.Rules) { rules.AddStep(step) })
	return nil
}
