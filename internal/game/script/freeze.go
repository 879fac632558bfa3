package script

import (
	"reflect"
	"slices"

	"github.com/dop251/goja"

	"github.com/worlddb/worldd/internal/game/script/typescript"
)

const stateMistake = "a handler cannot change a top-level value: keep state in a table, a document or a component"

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
	"Generator":              {"next", "return", "throw"},
	"Iterator Helper":        {"next", "return"},
	"Array Iterator":         {"next"},
	"Map Iterator":           {"next"},
	"Set Iterator":           {"next"},
	"String Iterator":        {"next"},
	"RegExp String Iterator": {"next"},
}

// freezer makes values unchangeable, with all that they refer to.
type freezer struct {
	*machine
	found []*goja.Object
	// guarded has the classes whose mutators refuse a frozen object.
	guarded             map[string]bool
	freezeOne, describe goja.Callable
}

// freezeAll freezes what a script's top level has made, and the globals. A handler then cannot leave anything behind in
// them, which a failover would lose and which an undone transaction would not undo.
func (m *machine) freezeAll() {
	f := &freezer{machine: m, guarded: map[string]bool{}}
	m.frozen = map[*goja.Object]bool{}
	f.freezeOne, _ = goja.AssertFunction(m.builtIn("Object").Get("freeze"))
	f.describe, _ = goja.AssertFunction(m.builtIn("Object").Get("getOwnPropertyDescriptor"))
	// These have only functions, which would take long to freeze for each machine.
	rules := m.modules[typescript.RulesModule].Get("exports").(*goja.Object)
	for _, object := range []*goja.Object{m.GlobalObject(), m.tx, rules, m.builtIn("Math"), m.builtIn("console")} {
		f.frozen[object] = true
		m.call(f.freezeOne, object)
	}
	pending := m.topLevel
	for _, name := range m.GlobalObject().Keys() {
		pending = append(pending, m.GlobalObject().Get(name))
	}
	for len(pending) > 0 {
		last := len(pending) - 1
		pending = f.visit(pending[last], pending[:last])
	}
	// This comes last, since a prototype that guardMutators has to change may be among the objects.
	for _, object := range f.found {
		m.call(f.freezeOne, object)
	}
	m.topLevel = nil
}

// visit notes one value that is to be frozen, and appends those that it refers to.
func (f *freezer) visit(value goja.Value, pending []goja.Value) []goja.Value {
	object, isObject := value.(*goja.Object)
	if !isObject || f.frozen[object] {
		return pending
	}
	f.frozen[object] = true
	if object.ClassName() == "RegExp" { // matching writes to it
		f.patterns = append(f.patterns, object)
		return pending
	}
	// Reading a property itself could run a getter.
	valueOf := func(key goja.Value) goja.Value { return f.call(f.describe, object, key).(*goja.Object).Get("value") }
	for _, name := range object.GetOwnPropertyNames() {
		pending = append(pending, valueOf(f.ToValue(name)))
	}
	for _, symbol := range object.Symbols() {
		pending = append(pending, valueOf(symbol))
	}
	class := classOf(object)
	if isCollection(object) {
		f.ForOf(object, func(entry goja.Value) bool {
			pending = append(pending, entry)
			return true
		})
	}
	if mutators[class] != nil && !f.guarded[class] {
		f.guardMutators(class, object)
	}
	f.found = append(f.found, object)
	return pending
}

// guardMutators makes the built-in mutators that an object inherits refuse any frozen object. They go on working for
// the other objects of the class, which handlers make.
func (f *freezer) guardMutators(class string, object *goja.Object) {
	var builtIn *goja.Object
	for prototype := object.Prototype(); prototype != nil; prototype = prototype.Prototype() {
		if prototype.Get(mutators[class][0]) != nil {
			builtIn = prototype
		}
	}
	if builtIn == nil { // the object is the built-in prototype itself
		return
	}
	f.guarded[class] = true
	for _, name := range builtIn.GetOwnPropertyNames() {
		if slices.Contains(mutators[class], name) {
			f.guard(builtIn, name, func(call goja.FunctionCall) { f.checkNotFrozen(call.This) })
		}
	}
}

func (m *machine) checkNotFrozen(value goja.Value) {
	if object, isObject := value.(*goja.Object); isObject && m.frozen[object] {
		m.throw(stateMistake)
	}
}

// checkOwner is given an object whose private field is about to be set. Freezing does not cover such fields.
func (m *machine) checkOwner(call goja.FunctionCall) goja.Value {
	m.checkNotFrozen(call.Argument(0))
	return call.Argument(0)
}

// checkVariable is given whether the top level has made a closure's variable, which is about to be set.
func (m *machine) checkVariable(call goja.FunctionCall) goja.Value {
	if m.isLoaded && call.Argument(0).ToBoolean() {
		m.throw(stateMistake)
	}
	return goja.Undefined()
}

// noteHidden is given a value that freezeAll could not find by itself.
func (m *machine) noteHidden(call goja.FunctionCall) goja.Value {
	if _, isObject := call.Argument(0).(*goja.Object); isObject && !m.isLoaded {
		m.topLevel = append(m.topLevel, call.Argument(0))
	}
	return call.Argument(0)
}

// classOf returns the name of an object's built-in class. A prototype has that of the objects which inherit from it.
func classOf(object *goja.Object) string {
	if tag := object.GetSymbol(goja.SymToStringTag); tag != nil {
		return tag.String()
	}
	return object.ClassName()
}

// isCollection reports whether an object is a Map or a Set, and not just the prototype of some.
func isCollection(object *goja.Object) bool {
	class := classOf(object)
	return (class == "Map" || class == "Set") && object.ExportType().Kind() == reflect.Slice
}
