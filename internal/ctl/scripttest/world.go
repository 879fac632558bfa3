package scripttest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/dop251/goja"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/worlddtest"
)

// refusalError is the name of the error that a refusal is thrown as.
const refusalError = "Refusal"

// world is one test's world.
type world struct {
	*suite
	*worlddtest.World
	isInDo, hasEnded bool
}

// object returns the world as a test sees it.
func (w *world) object() *goja.Object {
	return w.withMethods(map[string]any{}, map[string]native{
		"join":       w.join,
		"call":       w.call,
		"ask":        w.ask,
		"do":         w.do,
		"now":        func(goja.FunctionCall) goja.Value { return w.ToScript(w.Now()) },
		"step":       w.step,
		"advance":    w.passTime(w.Advance),
		"skip":       w.passTime(w.Skip),
		"crash":      action(w.Crash),
		"checkpoint": action(w.Checkpoint),
		"hibernate":  w.hibernate,
		"deploy":     w.deploy,
		"hash":       func(goja.FunctionCall) goja.Value { return w.ToScript(w.Hash()) },
		"failures":   func(goja.FunctionCall) goja.Value { return w.ToScript(w.takeFailures()) },
	})
}

// withMethods returns an object with some members, and with methods that throw unless the world can be used.
func (w *world) withMethods(members map[string]any, methods map[string]native) *goja.Object {
	for name, method := range methods {
		members[name] = func(call goja.FunctionCall) goja.Value {
			if w.hasEnded {
				w.throw("this world has ended with its test")
			}
			if w.isInDo { // it would wait for ever for the transaction that it is in
				w.throw("%s cannot be called inside world.do: use tx there", name)
			}
			return method(call)
		}
	}
	return w.Object(members)
}

// action returns a method that has no arguments and no result.
func action(fn func()) native {
	return func(goja.FunctionCall) goja.Value {
		fn()
		return nil
	}
}

// check throws an error of the world's, if there is one.
func (w *world) check(err error) {
	if refusal, isRefusal := errors.AsType[*worldd.Refusal](err); isRefusal {
		code := cmp.Or(refusal.GameCode, refusal.Code)
		thrown := w.newError(refusalError, code+": "+refusal.Message)
		rethrow(thrown.Set("code", code))
		rethrow(thrown.Set("have", w.ToScript(refusal.Have)))
		rethrow(thrown.Set("need", w.ToScript(refusal.Need)))
		panic(thrown)
	}
	if fault, isFault := errors.AsType[*sim.Fault](err); isFault {
		err = fmt.Errorf("the %s failed: %w", fault.Handler, fault.Cause) // as worlddtest words it
	}
	if err != nil {
		panic(w.newError("Error", err.Error()))
	}
}

// takeFailures returns the failures of handlers since the last call.
func (w *world) takeFailures() (messages []string) {
	for _, failure := range w.Failures() {
		messages = append(messages, strings.TrimSpace(failure.Error()))
	}
	return messages
}

// join is world.join(account, options).
func (w *world) join(call goja.FunctionCall) goja.Value {
	account := argument[string](w.suite, "the account", call.Argument(0))
	options := optional[struct {
		Character string
		Assets    int64
	}](w.suite, "the options", call.Argument(1))
	joined, err := w.TryJoin(account, options.Character, options.Assets)
	w.check(err)
	return player{world: w, Player: joined}.object()
}

// call is world.call(command, args, account).
func (w *world) call(call goja.FunctionCall) goja.Value {
	name, args := w.nameAndArgs(call)
	result, err := w.CallAs(optional[string](w.suite, "the account", call.Argument(2)), name, args)
	w.check(err)
	return w.decodeResult(w.rules().Command(name), result)
}

// ask is world.ask(query, args, account).
func (w *world) ask(call goja.FunctionCall) goja.Value {
	name, args := w.nameAndArgs(call)
	result, err := w.AskAs(optional[string](w.suite, "the account", call.Argument(2)), name, args)
	w.check(err)
	return w.decodeResult(w.query(name), result)
}

// rules returns the rules that are live.
func (w *world) rules() (rules *sim.Rules) {
	w.Do(func(tx *worldd.Tx) { rules = (*sim.Invocation)(tx).Rules() })
	return rules
}

// query returns a query that exists.
func (w *world) query(name string) *sim.Command {
	queries := w.rules().Lookups()
	return queries[slices.IndexFunc(queries, func(query *sim.Command) bool { return query.Name == name })]
}

// decodeResult returns the JSON result of a command or a query as a value of its declared type.
func (w *world) decodeResult(of *sim.Command, text json.RawMessage) goja.Value {
	if of.Result.Kind() == reflect.Interface { // decoding it in Go would round large numbers
		return w.ToScript(text)
	}
	result := reflect.New(of.Result).Interface()
	w.check(json.Unmarshal(text, result))
	return w.ToScript(result)
}

// do is world.do(fn).
func (w *world) do(call goja.FunctionCall) goja.Value {
	function := w.callable("the argument of do", call.Argument(0))
	var result goja.Value
	var thrown, failure error
	body := w.Runtime().ToValue(func(withTx goja.FunctionCall) goja.Value {
		result, thrown = function(goja.Undefined(), withTx.Arguments...)
		return goja.Undefined()
	})

	w.isInDo = true
	defer func() { w.isInDo = false }()
	w.Do(func(tx *worldd.Tx) {
		failure = tx.Try(func() error {
			_, err := w.Handle((*sim.Invocation)(tx), body)
			return cmp.Or(thrown, err)
		})
	})
	rethrow(thrown)
	if refusal, isRefusal := errors.AsType[*worldd.Refusal](failure); isRefusal && w.FailedAt() != "" {
		located := *refusal
		located.Message += " (at " + w.FailedAt() + ")"
		failure = &located
	}
	w.check(failure)
	return result
}

// step is world.step(ticks).
func (w *world) step(call goja.FunctionCall) goja.Value {
	ticks := uint32(1)
	if !goja.IsUndefined(call.Argument(0)) {
		ticks = argument[uint32](w.suite, "the ticks", call.Argument(0))
	}
	w.Step(int(ticks))
	return nil
}

// passTime returns world.advance(duration), or world.skip.
func (w *world) passTime(pass func(time.Duration)) native {
	return func(call goja.FunctionCall) goja.Value {
		duration := argument[time.Duration](w.suite, "the duration", call.Argument(0))
		if duration < 0 || w.Now().Add(duration).Year() > lastYear {
			w.throw("the clock moves only forwards, and not beyond the year %d", lastYear)
		}
		pass(duration)
		return nil
	}
}

// lastYear is within what the world's clock can count in nanoseconds.
const lastYear = 2200

// hibernate is world.hibernate(...accounts).
func (w *world) hibernate(call goja.FunctionCall) goja.Value {
	var accounts []string
	for _, value := range call.Arguments {
		accounts = append(accounts, argument[string](w.suite, "an account", value))
	}
	w.Hibernate(accounts...)
	return nil
}

// deploy is world.deploy(source).
func (w *world) deploy(call goja.FunctionCall) goja.Value {
	files := optional[source](w.suite, "the source", call.Argument(0)).in(w.file.project)
	w.check(w.DeployFiles(files))
	w.check(files.checkAllRead())
	return nil
}
