package script

import (
	"encoding/json"
	"reflect"

	"github.com/dop251/goja"

	"github.com/worlddb/worldd/internal/game/sim"
)

// declareSettings is settings(section, type, defaults).
func (m *machine) declareSettings(call goja.FunctionCall) goja.Value {
	section := m.nameOf(call)
	m.declare(func(rules *sim.Rules) {
		defaults := reflect.New(m.typeOf("the settings", call.Argument(1), storedIntType)).Elem()
		if !goja.IsUndefined(call.Argument(2)) {
			m.convert("the defaults", call.Argument(2), defaults, asInJSON)
		}
		text, err := json.Marshal(defaults.Interface())
		rethrow(err)
		rules.AddSettings(sim.NewSettings(section, defaults.Type(), text))
	})
	valuesIn := func(manifest *sim.Manifest) goja.Value {
		values, isDeclared := manifest.SettingsNamed(section)
		if !isDeclared {
			m.throw("the world's rules have no settings %q", section)
		}
		return m.toScript(reflect.ValueOf(values), asInJSON)
	}
	return m.object(members{
		"get": func(call goja.FunctionCall) goja.Value { return valuesIn(m.handlerOf(call).Manifest()) },
		"in": func(goja.FunctionCall) goja.Value {
			if m.manifest == nil {
				return valuesIn(m.handler().Manifest())
			}
			return valuesIn(m.manifest)
		},
	})
}

// declareCheck is check(test).
func (m *machine) declareCheck(call goja.FunctionCall) goja.Value {
	check := m.keep(call.Argument(0))
	m.declare(func(rules *sim.Rules) {
		rules.AddCheck(func(manifest *sim.Manifest) error {
			return check.run(nil, func(m *machine, function goja.Callable) {
				m.manifest = manifest
				defer func() { m.manifest = nil }()
				given := m.toScript(reflect.ValueOf(m.program.host.Manifest(manifest)), inCamelCase)
				if m.call(function, given) == m.ToValue(false) {
					m.throw("the check has returned false; throw an Error, which can say why")
				}
			})
		})
	})
	return nil
}
