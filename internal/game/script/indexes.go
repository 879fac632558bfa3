package script

import (
	"errors"
	"fmt"

	"github.com/dop251/goja"

	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/schema"
)

// index is behind the object by which a script uses an index.
type index struct {
	*table
	name string // "" for the order of the keys
}

// indexSymbol is the key under which an index's object has its *index.
var indexSymbol = goja.NewSymbol("index")

// index is the method index(name).
func (t *table) index(call goja.FunctionCall) goja.Value {
	i := &index{table: t, name: t.nameOf(call)}
	t.require(func(definition schema.Table) error {
		if _, found := i.in(definition); !found {
			return fmt.Errorf("the rules need the index %q", i.name)
		}
		return nil
	})
	return i.newObject()
}

func (i *index) in(definition schema.Table) (_ schema.Index, found bool) {
	for _, other := range definition.Indexes {
		if other.Name == i.name {
			return schema.Index{Name: other.Name, Fields: other.Fields}, true
		}
	}
	return schema.Index{}, false
}

func (i *index) newObject() goja.Value {
	object := i.object(members{"page": i.page, "count": i.count, "first": i.first, "all": i.all})
	rethrow(object.DefineDataPropertySymbol(indexSymbol, i.ToValue(i), goja.FLAG_FALSE, goja.FLAG_FALSE, goja.FLAG_FALSE))
	return object
}

// scriptRange is a script's choice of a page.
type scriptRange struct {
	Equal         []goja.Value
	From, To      goja.Value
	After, Around string
	Limit         int
}

// indexRef names an index, in a way that any machine can use.
type indexRef struct{ table, name string }

func (i *index) ref() indexRef { return indexRef{table: i.definition.Name, name: i.name} }

// rowQuery returns the query for a range of an index.
func (m *machine) rowQuery(ref indexRef, r scriptRange) world.RowQuery {
	q := world.RowQuery{Table: ref.table, Index: ref.name, After: r.After, Around: r.Around, Limit: r.Limit}
	inCode, _ := m.inv.Rules().FindTable(ref.table)
	if declared, found := (&index{name: ref.name}).in(inCode); found {
		q.Index = m.inv.IndexName(ref.table, declared)
	}
	bound := func(what string, value goja.Value) string {
		text, err := m.toJSON(value)
		if isNothing(value) { // as null it would match the field's zero, and so perhaps another player's rows
			err = errors.New("the value is missing")
		}
		if err != nil {
			m.inv.Refuse("invalid_query", "%s: %v", what, err)
		}
		return string(text)
	}
	for _, value := range r.Equal {
		q.Equal = append(q.Equal, bound("equal", value))
	}
	if r.From != nil {
		q.From = bound("from", r.From)
	}
	if r.To != nil {
		q.To = bound("to", r.To)
	}
	return q
}

// equalQuery returns the query of a method whose arguments are tx, and then the values of the index's first fields.
func (i *index) equalQuery(call goja.FunctionCall, limit int) world.RowQuery {
	i.handlerOf(call)
	return i.rowQuery(i.ref(), scriptRange{Equal: call.Arguments[1:], Limit: limit})
}

func (i *index) read(q world.RowQuery) world.RowPage {
	q.Encoded = true
	page, err := i.inv.Txn().Query(q)
	i.inv.Must(err)
	return page
}

func (i *index) page(call goja.FunctionCall) goja.Value {
	i.handlerOf(call)
	page := i.read(i.rowQuery(i.ref(), optional[scriptRange](i.machine, "the range", call.Argument(1))))
	return i.object(members{"rows": i.rowsOf(page.Rows), "count": page.Count, "next": page.Next})
}

func (i *index) count(call goja.FunctionCall) goja.Value {
	q := i.equalQuery(call, 0)
	count, err := i.inv.Txn().CountRows(q)
	i.inv.Must(err)
	return i.ToValue(count)
}

func (i *index) first(call goja.FunctionCall) goja.Value {
	if rows := i.read(i.equalQuery(call, 1)).Rows; len(rows) > 0 {
		return i.rowOf(rows[0])
	}
	return nil
}

// all visits the rows that there were when it was called, each with its present value.
func (i *index) all(call goja.FunctionCall) goja.Value {
	var listed []world.Row
	for q := i.equalQuery(call, world.MaxQueryRows); ; {
		page := i.read(q)
		listed = append(listed, page.Rows...)
		if page.Next == "" {
			break
		}
		q.After = page.Next
	}
	return i.iterable(len(listed), func(n int) goja.Value {
		row, found := i.stored(listed[n].Key)
		if !found {
			return nil
		}
		row.Rank = listed[n].Rank
		return i.rowOf(row)
	})
}
