package script

import (
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/dop251/goja"
)

// A script's tx has the methods of the Go API's Tx, found by reflection. So a method that is added there works in
// scripts too, and a test says if rules.d.ts lacks it.

// replacedMethods are the methods of Tx that tx.go gives another form.
var replacedMethods = []string{"Account", "Do", "Doc", "Rand", "Try"}

// resultNames has the names of the results of a method that has two, unless the second only says if there is a first.
var resultNames = map[string][2]string{
	"DocNames":    {"names", "next"},
	"Owner":       {"account", "character"},
	"StructureAt": {"entity", "builder"},
	"Walk":        {"stop", "arrived"},
	"Fly":         {"stop", "arrived"},
}

// method is a method of a type of the Go API.
type method struct {
	reflect.Method
	scriptName string
	// parameters has what a message calls each parameter.
	parameters []string
}

// methodLists has the []method of each reflect.Type.
var methodLists sync.Map

func methodsOf(t reflect.Type) (methods []method) {
	if cached, found := methodLists.Load(t); found {
		return cached.([]method)
	}
	for goMethod := range t.Methods() {
		if slices.Contains(replacedMethods, goMethod.Name) {
			continue
		}
		found := method{Method: goMethod, scriptName: camelCase(goMethod.Name)}
		for i := range goMethod.Type.NumIn() - 1 {
			found.parameters = append(found.parameters, fmt.Sprintf("argument %d of %s", i+1, found.scriptName))
		}
		methods = append(methods, found)
	}
	methodLists.Store(t, methods)
	return methods
}

// withMethods returns an object that has the methods of a Go type. Each calls receiver for the value to work on.
func (m *machine) withMethods(t reflect.Type, receiver func() reflect.Value) *goja.Object {
	object := m.NewObject()
	methods := methodsOf(t)
	for i := range methods {
		define(object, methods[i].scriptName, m.function(func(call goja.FunctionCall) goja.Value {
			return m.callMethod(&methods[i], receiver(), call)
		}))
	}
	return object
}

func (m *machine) callMethod(method *method, receiver reflect.Value, call goja.FunctionCall) goja.Value {
	var thrown error
	var returned goja.Value // by a function among the arguments
	var room [5]reflect.Value
	in := append(room[:0], receiver)
	for i, what := range method.parameters {
		t := method.Type.In(i + 1)
		value := call.Argument(i)
		if method.Type.IsVariadic() && i == len(method.parameters)-1 {
			rest := call.Arguments[min(i, len(call.Arguments)):]
			value = m.array(len(rest), func(n int) goja.Value { return rest[n] })
		}
		if t.Kind() != reflect.Func {
			in = append(in, reflect.New(t).Elem())
			m.convert(what, value, in[i+1], inCamelCase)
			continue
		}
		// An exception waits until the method has returned. Otherwise a script that caught it would go on with the
		// rights of AsWorld, or in the zone of In.
		function := m.callable(what, value)
		in = append(in, reflect.ValueOf(func() { returned, thrown = function(goja.Undefined()) }))
	}
	var out []reflect.Value
	if method.Type.IsVariadic() {
		out = method.Func.CallSlice(in)
	} else {
		out = method.Func.Call(in)
	}
	rethrow(thrown)
	if len(out) == 0 {
		return returned
	}
	return m.resultOf(method, out)
}

func (m *machine) resultOf(method *method, out []reflect.Value) goja.Value {
	first := m.toScript(out[0], inCamelCase)
	if len(out) == 1 {
		return first
	}
	if names, isNamed := resultNames[method.Name]; isNamed {
		return m.object(members{names[0]: first, names[1]: m.toScript(out[1], inCamelCase)})
	}
	if !out[1].Bool() {
		return nil
	}
	return first
}
