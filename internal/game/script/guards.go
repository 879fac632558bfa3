package script

import (
	"encoding/json"
	"math"
	"math/big"
	"strings"

	"github.com/dop251/goja"

	"github.com/worlddb/worldd/internal/game/script/typescript"
)

// A built-in function cannot be interrupted. So those that can do much work for a small argument check it first.
const (
	maxArrayLength  = 1 << 20
	maxStringLength = 1 << 24
	// maxNesting bounds the depth of the arrays and objects that a built-in function goes through.
	maxNesting = 64
	// A bigint of up to maxBaseBits can be raised to a power of up to maxExponent, and any can be shifted that far.
	maxBaseBits = 4096
	maxExponent = 1024
	// maxDigits bounds the text that BigInt reads, which takes quadratic time.
	maxDigits = 10_000
	// maxDelegations bounds generators that wait for each other with "yield*".
	maxDelegations = 200
)

// removedGlobals can wait, keep state that cannot be frozen, take much memory at once, or run unchecked code.
var removedGlobals = []string{
	"Promise", "WeakRef", "FinalizationRegistry", "Proxy", "eval", "Function", "GoError",
	"ArrayBuffer", "SharedArrayBuffer", "DataView", "Int8Array", "Uint8Array", "Uint8ClampedArray", "Int16Array",
	"Uint16Array", "Int32Array", "Uint32Array", "Float16Array", "Float32Array", "Float64Array", "BigInt64Array",
	"BigUint64Array",
}

// installGuards makes the built-in functions check their arguments, and removes those that cannot.
func (m *machine) installGuards() {
	global := m.GlobalObject()
	prototypeOf := func(class string) *goja.Object { return m.builtIn(class).Get("prototype").(*goja.Object) }

	arrays := prototypeOf("Array")
	for _, name := range arrays.GetOwnPropertyNames() {
		switch name {
		case "constructor", "length", "push", "pop", "at":
		case "join", "toLocaleString", "flat":
			m.guard(arrays, name, func(call goja.FunctionCall) { m.checkJoin(call.This, call.Argument(0)) })
		default:
			m.guard(arrays, name, func(call goja.FunctionCall) { m.checkLength(call.This) })
		}
	}
	rethrow(arrays.SetSymbol(goja.SymIterator, arrays.Get("values")))
	m.guard(arrays, "concat", func(call goja.FunctionCall) {
		for _, other := range call.Arguments {
			m.checkLength(other)
		}
	})
	m.guard(m.builtIn("Array"), "from", func(call goja.FunctionCall) { m.checkLength(call.Argument(0)) })
	m.guard(prototypeOf("Function"), "apply", func(call goja.FunctionCall) { m.checkLength(call.Argument(1)) })
	m.guard(m.builtIn("JSON"), "stringify", func(call goja.FunctionCall) { m.measure(call.Argument(0), true, 0, 0) })
	m.guard(m.builtIn("JSON"), "parse", m.checkParse)
	m.guardStrings(prototypeOf("String"))
	m.guardBigints()
	m.guardErrors(prototypeOf("Error"))
	// With exec replaced, a search for all matches calls it for each one, and so can be stopped between two of them.
	m.guard(prototypeOf("RegExp"), "exec", func(goja.FunctionCall) { m.checkBudget() })
	m.guardCallback(arrays, "sort", m.stoppableOrder)
	m.guardCallback(arrays, "toSorted", m.stoppableOrder)
	m.guardCallback(arrays, "flatMap", m.checkingLengths)

	rethrow(global.Set(typescript.Delegate, m.delegate))
	rethrow(global.Set(typescript.CheckOwner, m.checkOwner))
	rethrow(global.Set(typescript.NoteHidden, m.noteHidden))
	rethrow(global.Set(typescript.CheckVariable, m.checkVariable))
	rethrow(global.Set(typescript.IsLoading, func(goja.FunctionCall) goja.Value { return m.ToValue(!m.isLoaded) }))
	rethrow(global.Set(typescript.CheckBase, m.checkBase))
	rethrow(global.Set(typescript.CheckExponent, m.checkExponent))
	for _, name := range removedGlobals {
		rethrow(global.Delete(name))
	}
}

func (m *machine) guardStrings(prototype *goja.Object) {
	m.guard(prototype, "repeat", func(call goja.FunctionCall) {
		m.checkSize(lengthOfString(call.This) * call.Argument(0).ToFloat())
	})
	for _, name := range []string{"padStart", "padEnd"} {
		m.guard(prototype, name, func(call goja.FunctionCall) { m.checkSize(call.Argument(0).ToFloat()) })
	}
	for _, name := range []string{"replace", "replaceAll"} {
		m.guard(prototype, name, func(call goja.FunctionCall) {
			// Each character may be a match. The limit is loose, since few texts are that bad.
			const slack = 16
			m.checkSize(lengthOfString(call.This) * lengthOfString(call.Argument(1)) / slack)
		})
	}
	checkParts := func(call goja.FunctionCall) {
		if lengthOfString(call.This) > maxArrayLength {
			m.throw("a string that is taken apart has at most %d characters", maxArrayLength)
		}
	}
	m.guard(prototype, "split", checkParts)
	characters := prototype.GetSymbol(goja.SymIterator).Export().(native)
	rethrow(prototype.SetSymbol(goja.SymIterator, func(call goja.FunctionCall) goja.Value {
		checkParts(call)
		return characters(call)
	}))
}

// guardBigints also makes BigInt refuse a number that may have been rounded, which would then pass for exact.
func (m *machine) guardBigints() {
	original := m.builtIn("BigInt")
	m.guard(m.GlobalObject(), "BigInt", func(call goja.FunctionCall) {
		if n := call.Argument(0); goja.IsNumber(n) && math.Abs(n.ToFloat()) > maxSafeInteger {
			m.throw("%v", errUnsafe(n))
		}
		if lengthOfString(call.Argument(0)) > maxDigits {
			m.throw("BigInt reads at most %d digits", maxDigits)
		}
	})
	guarded := m.builtIn("BigInt")
	rethrow(guarded.Set("prototype", original.Get("prototype")))
	for _, name := range []string{"asIntN", "asUintN"} {
		rethrow(guarded.Set(name, original.Get(name)))
		m.guard(guarded, name, func(call goja.FunctionCall) { m.checkSize(call.Argument(0).ToFloat()) })
	}
}

// guardErrors bounds the making of an error's text. If its message leads back to it, that would recur in Go, where the
// runtime counts no calls, until the process ended.
func (m *machine) guardErrors(prototype *goja.Object) {
	toString := prototype.Get("toString").Export().(native)
	depth := 0
	rethrow(prototype.Set("toString", func(call goja.FunctionCall) goja.Value {
		depth++
		defer func() { depth-- }()
		if depth > maxNesting {
			m.throw("the error contains itself, or is nested over %d deep", maxNesting)
		}
		return toString(call)
	}))
}

func (m *machine) builtIn(name string) *goja.Object { return m.GlobalObject().Get(name).(*goja.Object) }

// guard makes a built-in method call check first.
func (m *machine) guard(object *goja.Object, name string, check func(goja.FunctionCall)) {
	method := object.Get(name).Export().(native)
	rethrow(object.Set(name, func(call goja.FunctionCall) goja.Value {
		check(call)
		return method(call)
	}))
}

func lengthOfString(value goja.Value) float64 {
	if text, isString := value.(goja.String); isString {
		return float64(text.Length())
	}
	return 0
}

func (m *machine) checkSize(size float64) {
	if size > maxStringLength {
		m.throw("the result would be too large: the limit is %d", maxStringLength)
	}
}

// checkLength returns the length of an array, or of an object like one.
func (m *machine) checkLength(value goja.Value) int64 {
	object, isObject := value.(*goja.Object)
	if !isObject {
		return 0
	}
	length := object.Get("length")
	if length == nil {
		return 0
	}
	if length.ToInteger() > maxArrayLength {
		m.throw("an array has at most %d elements; to find things by id, use a Map", maxArrayLength)
	}
	return length.ToInteger()
}

func (m *machine) checkJoin(array, separator goja.Value) {
	m.measure(array, false, 0, float64(m.checkLength(array))*lengthOfString(separator))
}

// measure adds the size of a value as text to a total, and checks that against the limit. It looks into arrays, and
// also into other objects if intoObjects is set.
func (m *machine) measure(value goja.Value, intoObjects bool, depth int, total float64) float64 {
	const sizeOfAnyValue = 8
	total += sizeOfAnyValue + lengthOfString(value)
	m.checkSize(total)
	object, isObject := value.(*goja.Object)
	if isObject && depth == maxNesting {
		m.throw("the value contains itself, or is nested over %d deep", maxNesting)
	}
	switch {
	case isObject && object.ClassName() == "Array":
		for i := range m.checkLength(object) {
			total = m.measure(object.GetIdx(i), intoObjects, depth+1, total)
		}
	case isObject && intoObjects:
		for _, key := range object.Keys() {
			total = m.measure(object.Get(key), intoObjects, depth+1, total)
		}
	}
	return total
}

// checkParse refuses a text that JSON.parse would round a whole number of, or that is nested too deeply.
func (m *machine) checkParse(call goja.FunctionCall) {
	decoder := json.NewDecoder(strings.NewReader(call.Argument(0).String()))
	decoder.UseNumber()
	m.checkSize(lengthOfString(call.Argument(0)))
	for depth := 0; depth <= maxNesting; {
		token, err := decoder.Token()
		if err != nil {
			return // JSON.parse has its own message
		}
		if number, isNumber := token.(json.Number); isNumber && isUnsafeInteger(string(number)) {
			m.throw("JSON.parse would round the number %.40s", number)
		}
		if token == json.Delim('[') || token == json.Delim('{') {
			depth++
		} else if _, closes := token.(json.Delim); closes {
			depth--
		}
	}
	m.throw("the JSON is nested over %d deep", maxNesting)
}

func (m *machine) checkBase(call goja.FunctionCall) goja.Value {
	if base := call.Argument(0); goja.IsBigInt(base) && base.Export().(*big.Int).BitLen() > maxBaseBits {
		m.throw("a bigint of over %d bits cannot be raised to a power", maxBaseBits)
	}
	return call.Argument(0)
}

func (m *machine) checkExponent(call goja.FunctionCall) goja.Value {
	if n := call.Argument(0); goja.IsBigInt(n) && n.Export().(*big.Int).CmpAbs(big.NewInt(maxExponent)) > 0 {
		m.throw("a bigint's exponent or shift is at most %d", maxExponent)
	}
	return call.Argument(0)
}
