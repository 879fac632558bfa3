package script

import (
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

// noticeDeclarer returns notice(name, type), or cosmetic.
func (m *machine) noticeDeclarer(audience string) native {
	return func(call goja.FunctionCall) goja.Value {
		m.declare(func(rules *sim.Rules) {
			rules.AddType(sim.OfNotice, m.nameOf(call), audience, m.encodedTypeOf("a notice", call.Argument(1)))
		})
		return m.useNotice(call)
	}
}

// useNotice is useNotice(name).
func (m *machine) useNotice(call goja.FunctionCall) goja.Value {
	notice := &declaredType{of: sim.OfNotice, name: m.nameOf(call)}
	m.declare(func(rules *sim.Rules) { notice.in(m, rules) })
	return m.object(members{"name": notice.name, "send": func(call goja.FunctionCall) goja.Value {
		kind := notice.in(m, m.handlerOf(call).Rules())
		scope, around := m.scopeOf(call.Argument(1))
		typeID, data := m.encode(kind, call.Argument(2))
		m.inv.Notify(world.Notice{Scope: scope, Type: typeID, Data: data}, around)
		return nil
	}})
}

// scopeOf returns the scope that a script has written, and the entity in the middle of a radius. A member that is
// undefined is an error, so that a missing account cannot widen a notice to everybody.
func (m *machine) scopeOf(value goja.Value) (scope world.Scope, around int64) {
	object, err := plainObjectOf(value)
	if err != nil {
		m.throw("the scope: %v", err)
	}
	target := func(key string) string { return argument[string](m, "the scope's "+key, object.Get(key)) }
	switch strings.Join(slices.Sorted(slices.Values(object.Keys())), " ") {
	case "player":
		return world.Scope{Reach: world.ToAccount, Target: target("player")}, 0
	case "group":
		return world.Scope{Reach: world.ToGroup, Target: target("group")}, 0
	case "zone":
		return world.Scope{Reach: world.ToZone, Target: target("zone")}, 0
	case "around radius":
		radius := argument[space.Length](m, "the scope's radius", object.Get("radius"))
		scope = world.Scope{Reach: world.ToRadius, Around: space.Sphere{Radius: max(radius, 0)}}
		return scope, m.entityOf(object.Get("around"))
	case "allExcept":
		return world.AllExcept(argument[[]int64](m, "the scope's allExcept", object.Get("allExcept"))), 0
	case "all":
		if argument[bool](m, "the scope's all", object.Get("all")) {
			return world.Scope{Reach: world.ToAll}, 0
		}
	}
	m.throw("a scope is {player}, {group}, {zone}, {around, radius}, {allExcept} or {all: true}")
	return scope, 0
}
