package script

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/dop251/goja"

	"github.com/worlddb/worldd/internal/game/sim"
)

// playerFilter is the value of isPlayer. No component has such a name.
const playerFilter = "/player"

// declaredType finds a component, a timer or a notice by its name, in the rules of the running handler. So a script can
// use the game's own as it does those that it has declared.
type declaredType struct {
	of, name string
	// kind is what the name means in rules.
	rules *sim.Rules
	kind  *sim.DeclaredType
}

func (d *declaredType) in(m *machine, rules *sim.Rules) *sim.DeclaredType {
	if rules != d.rules || d.kind == nil {
		d.rules = rules
		d.kind = rules.FindType(d.of, d.name)
	}
	if d.kind == nil {
		m.throw("the game has no %s %q", d.of, d.name)
	}
	return d.kind
}

// zeroScratch returns a type's scratch value, set to zero.
func zeroScratch(inv *sim.Invocation, kind *sim.DeclaredType) reflect.Value {
	scratch := reflect.NewAt(kind.GoType(), inv.Scratch(kind)).Elem()
	scratch.SetZero()
	return scratch
}

// encode returns the stored form of a script's value. The bytes are valid until the next call.
func (m *machine) encode(kind *sim.DeclaredType, value goja.Value) (typeID int64, data []byte) {
	scratch := zeroScratch(m.inv, kind)
	if err := m.fromScript(value, scratch, asInJSON); err != nil {
		m.throw("the %s %s: %v", kind.Of, kind.Name, err)
	}
	return m.inv.Encode(kind, scratch.Addr().UnsafePointer())
}

func (m *machine) decode(kind *sim.DeclaredType, typeID int64, data []byte) goja.Value {
	scratch := zeroScratch(m.inv, kind)
	m.inv.Decode(kind, typeID, data, scratch.Addr().UnsafePointer())
	return m.toRecord(scratch)
}

func (m *machine) entityOf(value goja.Value) int64 {
	id, err := wholeNumberOf(value)
	if err != nil {
		m.throw("the entity: %v", err)
	}
	return id
}

// declareComponent is component(name, type, audience).
func (m *machine) declareComponent(call goja.FunctionCall) goja.Value {
	name := m.nameOf(call)
	m.declare(func(rules *sim.Rules) {
		audience := argument[string](m, "the audience", call.Argument(2))
		if !slices.Contains([]string{"server", "owner", "group", "nearby"}, audience) {
			m.throw(`the audience is "server", "owner", "group" or "nearby"`)
		}
		kind := rules.AddType(sim.OfComponent, name, audience, m.encodedTypeOf("a component", call.Argument(1)))
		rules.AddQuery(false, kind)
	})
	c := &component{machine: m, declaredType: declaredType{of: sim.OfComponent, name: name}}
	methods := c.methods()
	methods["upgrade"] = m.atTopLevel(c.upgrade)
	return m.object(methods)
}

// useComponent is useComponent(name).
func (m *machine) useComponent(call goja.FunctionCall) goja.Value {
	c := &component{machine: m, declaredType: declaredType{of: sim.OfComponent, name: m.nameOf(call)}}
	m.declare(func(rules *sim.Rules) { c.in(m, rules) })
	return m.object(c.methods())
}

// component is behind the object by which a script uses a component.
type component struct {
	*machine
	declaredType
}

func (c *component) methods() members {
	return members{
		"name":   c.name,
		"get":    c.get,
		"has":    c.has,
		"set":    c.set,
		"remove": c.remove,
		"all":    c.all,
		"each":   c.each,
	}
}

// kindFor returns the component's type, for a method whose first argument is tx.
func (c *component) kindFor(call goja.FunctionCall) *sim.DeclaredType {
	return c.in(c.machine, c.handlerOf(call).Rules())
}

func (c *component) valueOf(kind *sim.DeclaredType, entity int64) goja.Value {
	row, has := c.handler().Txn().Component(entity, c.name)
	if !has {
		return nil
	}
	return c.decode(kind, row.Type, row.Data)
}

func (c *component) get(call goja.FunctionCall) goja.Value {
	return c.valueOf(c.kindFor(call), c.entityOf(call.Argument(1)))
}

func (c *component) has(call goja.FunctionCall) goja.Value {
	_, has := c.handlerOf(call).Txn().Component(c.entityOf(call.Argument(1)), c.name)
	return c.ToValue(has)
}

func (c *component) set(call goja.FunctionCall) goja.Value {
	typeID, data := c.encode(c.kindFor(call), call.Argument(2))
	entity := c.inv.Entity(c.entityOf(call.Argument(1)))
	c.inv.Must(c.inv.Txn().SetComponent(entity.ID, c.name, typeID, data))
	return nil
}

func (c *component) remove(call goja.FunctionCall) goja.Value {
	inv := c.handlerOf(call)
	inv.Must(inv.Txn().RemoveComponent(c.entityOf(call.Argument(1)), c.name))
	return nil
}

func (c *component) all(call goja.FunctionCall) goja.Value {
	kind := c.kindFor(call)
	return c.entities(c.inv.Rules().FindQuery(false, kind), call.Argument(1), func(entity int64) goja.Value {
		return c.NewArray(c.bigint(entity), c.valueOf(kind, entity))
	})
}

// each is the method each(tx, visit, changedSince).
func (c *component) each(call goja.FunctionCall) goja.Value {
	kind := c.kindFor(call)
	c.callable("the visitor", call.Argument(1))
	visit := call.Argument(1).Export().(native) // quicker than a goja.Callable, and exceptions pass on by themselves
	since := optional[uint64](c.machine, "the revision", call.Argument(2))
	q := c.inv.Rules().FindQuery(false, kind)
	visiting := goja.FunctionCall{This: goja.Undefined(), Arguments: make([]goja.Value, 2)}
	c.inv.Each(q, func(e *sim.Entity) bool {
		if c.inv.Changed(q, e, since) {
			visiting.Arguments[0] = c.bigint(e.ID)
			visiting.Arguments[1] = c.valueOf(kind, e.ID)
			visit(visiting)
		}
		return true
	})
	return nil
}

// upgrade is the method upgrade(from, oldType, convert).
func (c *component) upgrade(call goja.FunctionCall) goja.Value {
	convert := c.keep(call.Argument(2))
	c.declare(func(rules *sim.Rules) {
		kind := c.in(c.machine, rules)
		oldType := c.encodedTypeOf("a component", call.Argument(1))
		kind.AddUpgrade(argument[int](c.machine, "the version", call.Argument(0)), oldType, func(old, into unsafe.Pointer) {
			err := convert.run(nil, func(m *machine, function goja.Callable) {
				upgraded := m.call(function, m.toScript(reflect.NewAt(oldType, old), asInJSON))
				m.convert("the upgrade's result", upgraded, reflect.NewAt(kind.GoType(), into).Elem(), asInJSON)
			})
			if err != nil {
				panic(err.Error()) // as an upgrade in Go fails
			}
		})
	})
	return nil
}

// entities iterates over a query's entities that have changed since a revision, which may be undefined. As in Go, it
// skips an entity that no longer matches when its turn comes.
func (m *machine) entities(q *sim.Query, since goja.Value, element func(entity int64) goja.Value) goja.Value {
	revision := optional[uint64](m, "the revision", since)
	var ids []int64
	m.inv.Each(q, func(e *sim.Entity) bool {
		if m.inv.Changed(q, e, revision) {
			ids = append(ids, e.ID)
		}
		return true
	})
	return m.iterable(len(ids), func(i int) goja.Value {
		if m.handler().Matches(q, ids[i]) {
			return element(ids[i])
		}
		return nil
	})
}

// declareEntityQuery is entityQuery(...filters).
func (m *machine) declareEntityQuery(call goja.FunctionCall) goja.Value {
	var components []*declaredType
	for _, filter := range call.Arguments {
		if object, isObject := filter.(*goja.Object); isObject {
			name := argument[string](m, "a component's name", object.Get("name"))
			components = append(components, &declaredType{of: sim.OfComponent, name: name})
		} else if filter.String() != playerFilter {
			m.throw("a filter is a component, or isPlayer")
		}
	}
	playersOnly := len(components) < len(call.Arguments)
	kindsIn := func(rules *sim.Rules) (kinds []*sim.DeclaredType) {
		for _, c := range components {
			kinds = append(kinds, c.in(m, rules))
		}
		return kinds
	}
	m.declare(func(rules *sim.Rules) { rules.AddQuery(playersOnly, kindsIn(rules)...) })
	return m.object(members{"all": func(call goja.FunctionCall) goja.Value {
		rules := m.handlerOf(call).Rules()
		q := rules.FindQuery(playersOnly, kindsIn(rules)...)
		if q == nil {
			m.throw("the world's rules do not declare this query")
		}
		return m.entities(q, call.Argument(1), m.bigint)
	}})
}
