package script

import (
	"github.com/dop251/goja"

	"github.com/worlddb/worldd/internal/game/script/typescript"
)

// mutators has the methods that change an object even when it is frozen, by the name of its class.
var mutators = map[string][]string{
	"Map":     {"set", "delete", "clear", "getOrInsert", "getOrInsertComputed"},
	"WeakMap": {"set", "delete", "getOrInsert", "getOrInsertComputed"},
	"Set":     {"add", "delete", "clear"},
	"WeakSet": {"add", "delete"},
	"Date": {
		"setTime", "setFullYear", "setMonth", "setDate", "setHours", "setMinutes", "setSeconds", "setMilliseconds",
		"setUTCFullYear", "setUTCMonth", "setUTCDate", "setUTCHours", "setUTCMinutes", "setUTCSeconds",
		"setUTCMilliseconds",
	},
	"Generator": {"next", "return", "throw"},
}

// freezer makes values unchangeable, with all that they refer to.
type freezer struct {
	*machine
	seen                map[*goja.Object]bool
	freezeOne, describe goja.Callable
	refuseChange        goja.Value
}

// freezeAll freezes what a script's top level has made, and the globals. A handler then cannot leave anything behind in
// them, which a failover would lose and which an undone transaction would not undo.
func (m *machine) freezeAll() {
	f := &freezer{machine: m, seen: map[*goja.Object]bool{}}
	f.freezeOne, _ = goja.AssertFunction(m.builtIn("Object").Get("freeze"))
	f.describe, _ = goja.AssertFunction(m.builtIn("Object").Get("getOwnPropertyDescriptor"))
	f.refuseChange = m.function(func(goja.FunctionCall) goja.Value {
		m.throw("a handler cannot change a top-level value: keep state in a table, a document or a component")
		return nil
	})
	// These have only functions, which would take long to freeze for each machine.
	rules := m.modules[typescript.RulesModule].Get("exports").(*goja.Object)
	for _, object := range []*goja.Object{m.GlobalObject(), m.tx, rules, m.builtIn("Math"), m.builtIn("console")} {
		f.seen[object] = true
		m.call(f.freezeOne, object)
	}
	pending := m.topLevel
	for _, name := range m.GlobalObject().Keys() {
		pending = append(pending, m.GlobalObject().Get(name))
	}
	for len(pending) > 0 {
		last := len(pending) - 1
		pending = f.freeze(pending[last], pending[:last])
	}
	m.topLevel = nil
}

// freeze freezes one value, and appends those that it refers to.
func (f *freezer) freeze(value goja.Value, pending []goja.Value) []goja.Value {
	object, isObject := value.(*goja.Object)
	if !isObject || f.seen[object] {
		return pending
	}
	f.seen[object] = true
	if object.ClassName() == "RegExp" { // matching writes to it
		f.patterns = append(f.patterns, object)
		return pending
	}
	for _, name := range object.GetOwnPropertyNames() {
		// Reading the property itself could run a getter.
		pending = append(pending, f.call(f.describe, object, f.ToValue(name)).(*goja.Object).Get("value"))
	}
	class := object.ClassName()
	if tag := object.GetSymbol(goja.SymToStringTag); tag != nil {
		class = tag.String()
	}
	if class == "Map" || class == "Set" {
		f.ForOf(object, func(entry goja.Value) bool {
			pending = append(pending, entry)
			return true
		})
	}
	for _, name := range mutators[class] {
		// This fails if the script has frozen the object itself, and development mode is then what finds a change.
		_ = object.DefineDataProperty(name, f.refuseChange, goja.FLAG_FALSE, goja.FLAG_FALSE, goja.FLAG_FALSE)
	}
	f.call(f.freezeOne, object)
	return pending
}
