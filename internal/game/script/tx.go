package script

import (
	"cmp"
	"errors"
	"reflect"

	"github.com/dop251/goja"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
)

// newTx returns the tx that all of a machine's handlers are given. It stands for whichever handler is running.
func (m *machine) newTx() *goja.Object {
	host := m.program.host
	tx := m.withMethods(reflect.TypeOf(host.Tx(nil)), func() reflect.Value {
		return reflect.ValueOf(host.Tx(m.handler()))
	})
	account := m.function(func(goja.FunctionCall) goja.Value { return m.ToValue(m.handler().Account()) })
	rethrow(tx.DefineAccessorProperty("account", account, nil, goja.FLAG_FALSE, goja.FLAG_TRUE))
	define(tx, "do", m.function(m.do))
	define(tx, "doc", m.function(m.doc))
	define(tx, "try", m.function(m.try))
	define(tx, "call", m.function(m.caller((*sim.Invocation).CallCommand)))
	define(tx, "ask", m.function(m.caller((*sim.Invocation).CallLookup)))
	return tx
}

// handlerOf returns the running handler, for a function whose first argument has to be tx.
func (m *machine) handlerOf(call goja.FunctionCall) *sim.Invocation {
	if call.Argument(0) != goja.Value(m.tx) {
		m.throw("the first argument must be tx")
	}
	return m.handler()
}

type moneyResult struct {
	Amount int64 `json:"amount"`
}

// do is tx.do(op).
func (m *machine) do(call goja.FunctionCall) goja.Value {
	inv := m.handler()
	text, err := m.toJSON(call.Argument(0))
	if err != nil {
		inv.Refuse("invalid_op", "%v", err)
	}
	done := inv.Do(codec.View(text))
	if done.Parts == world.PartAmount { // as for all that moves money
		return m.toRecord(reflect.ValueOf(moneyResult{done.Amount}))
	}
	result := m.NewObject()
	if done.Parts&world.PartAmount != 0 {
		define(result, "amount", m.bigint(done.Amount))
	}
	if done.Parts&world.PartVersion != 0 {
		define(result, "version", m.bigint(done.Version))
	}
	if done.Parts&world.PartCreated != 0 {
		define(result, "created", m.ToValue(done.Created))
	}
	if len(done.Items) > 0 {
		define(result, "item", m.bigint(done.Items[0].ID))
		define(result, "items", m.toScript(reflect.ValueOf(done.Items), inCamelCase))
	}
	return result
}

// doc is tx.doc(account, name).
func (m *machine) doc(call goja.FunctionCall) goja.Value {
	inv := m.handler()
	account := inv.CleanID("the account", argument[string](m, "the account", call.Argument(0)))
	name := inv.CleanID("the document", argument[string](m, "the document", call.Argument(1)))
	version, text, err := inv.Txn().Doc(inv.AllowedHolder(account), name)
	inv.Must(err)
	if version == 0 {
		return nil
	}
	return m.object(members{"version": m.bigint(version), "value": m.fromJSON(string(text))})
}

// try is tx.try(fn). An exception also undoes fn, and is then thrown again.
func (m *machine) try(call goja.FunctionCall) goja.Value {
	function := m.callable("the argument of try", call.Argument(0))
	var thrown error
	err := m.handler().Try(func() error {
		_, thrown = function(goja.Undefined())
		return thrown
	})
	rethrow(thrown)
	refusal, isRefusal := errors.AsType[*world.Refusal](err)
	if !isRefusal {
		m.handler().Must(err)
		return nil
	}
	return m.object(members{
		"code":    cmp.Or(refusal.GameCode, refusal.Code),
		"message": refusal.Message,
		"have":    m.bigint(refusal.Have),
		"need":    m.bigint(refusal.Need),
	})
}

// caller returns tx.call(name, args, account), or tx.ask.
func (m *machine) caller(run func(inv *sim.Invocation, name, account, args string) any) native {
	return func(call goja.FunctionCall) goja.Value {
		inv := m.handler()
		name := argument[string](m, "the name", call.Argument(0))
		args, err := m.toJSON(call.Argument(1))
		if err != nil {
			inv.Refuse("invalid_request", "the arguments of %.128s: %v", name, err)
		}
		account := inv.Account()
		if !isNothing(call.Argument(2)) {
			account = argument[string](m, "the account", call.Argument(2))
		}
		if account != "" {
			account = inv.CleanID("the account", account)
		}
		return m.toScript(reflect.ValueOf(run(inv, name, account, string(args))), asInJSON)
	}
}

// refuse is refuse(code, message).
func (m *machine) refuse(call goja.FunctionCall) goja.Value {
	code := argument[string](m, "the code", call.Argument(0))
	message := argument[string](m, "the message", call.Argument(1))
	m.handler().Fail(&world.Refusal{Code: "refused", GameCode: cmp.Or(code, "refused"), Message: message})
	return nil
}
