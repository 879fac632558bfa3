package script

import (
	"fmt"
	"maps"
	"slices"

	"github.com/dop251/goja"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/schema"
)

// table is behind the object by which a script uses a table.
type table struct {
	*machine
	// definition has the fields that the script knows. It has indexes only if the script has declared the table.
	definition schema.Table
	isOwn      bool
}

// tableOptions are the last argument of table. Each has the fields of indexes, by their names.
type tableOptions struct {
	Indexes, Unique map[string][]string
}

func indexesOf(plain, unique map[string][]string) (indexes []schema.Index) {
	for _, name := range slices.Sorted(maps.Keys(plain)) {
		indexes = append(indexes, schema.Index{Name: name, Fields: plain[name]})
	}
	for _, name := range slices.Sorted(maps.Keys(unique)) {
		indexes = append(indexes, schema.Index{Name: name, Fields: unique[name], Unique: true})
	}
	return indexes
}

// newTable reads a table's name and fields from the first two arguments.
func (m *machine) newTable(call goja.FunctionCall) *table {
	t := &table{machine: m, definition: schema.Table{Name: m.nameOf(call)}}
	fields := argument[map[string]schema.Type](m, "the fields", call.Argument(1))
	for _, name := range call.Argument(1).(*goja.Object).Keys() {
		t.definition.Fields = append(t.definition.Fields, schema.Field{Name: name, Type: fields[name]})
	}
	return t
}

// declareTable is table(name, fields, options).
func (m *machine) declareTable(call goja.FunctionCall) goja.Value {
	t := m.newTable(call)
	t.isOwn = true
	options := optional[tableOptions](m, "the options", call.Argument(2))
	t.definition.Indexes = indexesOf(options.Indexes, options.Unique)
	m.declare(func(rules *sim.Rules) { rules.AddTable(t.definition) })
	return t.newObject()
}

// useTable is useTable(name, fields).
func (m *machine) useTable(call goja.FunctionCall) goja.Value {
	t := m.newTable(call)
	t.require(func(other schema.Table) error {
		for _, f := range t.definition.Fields {
			if !slices.Contains(other.Fields, f) {
				return fmt.Errorf("the rules need the field %s = %q", f.Name, f.Type)
			}
		}
		return nil
	})
	return t.newObject()
}

// require checks the table's real definition: now if the game's code has it, and otherwise in each manifest.
func (t *table) require(check func(schema.Table) error) {
	t.declare(func(rules *sim.Rules) {
		inCode, isInCode := rules.FindTable(t.definition.Name)
		if !isInCode {
			rules.RequireTable(t.definition.Name, check)
		} else if err := check(inCode); err != nil {
			t.throw("the table %s: %v", t.definition.Name, err)
		}
	})
}

func (t *table) newObject() goja.Value {
	return t.object(members{
		"name":     t.definition.Name,
		"byKey":    (&index{table: t}).newObject(),
		"index":    t.index,
		"get":      t.get,
		"row":      t.row,
		"getAll":   t.getAll,
		"has":      t.has,
		"count":    (&index{table: t}).count,
		"put":      t.put,
		"putOwned": t.putOwned,
		"update":   t.update,
		"add":      t.add,
		"delete":   t.delete,

		"onDeployRows": t.atTopLevel(t.declareRowStep),
	})
}

func (t *table) layout() *schema.Layout {
	layout, err := t.inv.Txn().Layout(t.definition.Name)
	t.inv.Must(err)
	return layout
}

func (t *table) keyOf(call goja.FunctionCall) string {
	t.handlerOf(call)
	return argument[string](t.machine, "the key", call.Argument(1))
}

func (t *table) stored(key string) (row world.Row, found bool) {
	row, found, err := t.handler().Txn().EncodedRow(t.definition.Name, key)
	t.inv.Must(err)
	return row, found
}

func (t *table) existing(key string) world.Row {
	row, found := t.stored(key)
	if !found {
		t.inv.Refuse("unknown_row", "the table %s has no row %.255q", t.definition.Name, key)
	}
	return row
}

func (t *table) get(call goja.FunctionCall) goja.Value {
	if row, found := t.stored(t.keyOf(call)); found {
		return t.valueOf(row)
	}
	return nil
}

func (t *table) row(call goja.FunctionCall) goja.Value {
	if row, found := t.stored(t.keyOf(call)); found {
		return t.rowOf(row)
	}
	return nil
}

func (t *table) getAll(call goja.FunctionCall) goja.Value {
	keys := argument[[]string](t.machine, "the keys", call.Argument(1))
	rows, err := t.handlerOf(call).Txn().EncodedRows(t.definition.Name, keys)
	t.inv.Must(err)
	return t.rowsOf(slices.DeleteFunc(rows, func(row world.Row) bool { return row.Version == 0 }))
}

func (t *table) has(call goja.FunctionCall) goja.Value {
	_, found := t.stored(t.keyOf(call))
	return t.ToValue(found)
}

func (t *table) put(call goja.FunctionCall) goja.Value {
	t.write(t.keyOf(call), "", call.Argument(2), nil)
	return nil
}

func (t *table) putOwned(call goja.FunctionCall) goja.Value {
	key := t.keyOf(call)
	owner := t.inv.CleanID("the owner", argument[string](t.machine, "the owner", call.Argument(2)))
	t.write(key, owner, call.Argument(3), nil)
	return nil
}

// update is the method update(tx, key, changes).
func (t *table) update(call goja.FunctionCall) goja.Value {
	key := t.keyOf(call)
	row := t.existing(key)
	t.write(key, "", call.Argument(2), &row)
	return nil
}

// add is the method add(tx, key, field, amount).
func (t *table) add(call goja.FunctionCall) goja.Value {
	key := t.keyOf(call)
	field := argument[string](t.machine, "the field", call.Argument(2))
	amount, err := wholeNumberOf(call.Argument(3))
	if err != nil {
		t.inv.Refuse("invalid_row", "the amount: %v", err)
	}
	position := t.layout().Position(schema.Field{Name: field, Type: schema.Int})
	if position < 0 {
		t.inv.Refuse("invalid_row", "the table %s has no int field %.80q", t.definition.Name, field)
	}
	t.doRowOp("update_row", key, fmt.Sprintf(`,"add":{%q:%d}`, field, amount))
	return t.bigint(t.cellsOf(t.existing(key))[position].Int)
}

func (t *table) delete(call goja.FunctionCall) goja.Value {
	key := t.keyOf(call)
	_, found := t.stored(key)
	if found {
		t.doRowOp("delete_row", key, "")
	}
	return t.ToValue(found)
}

func (t *table) doRowOp(name, key, moreMembers string) {
	op := jsonscan.TextMember([]byte{'{'}, "op", name)
	op = jsonscan.TextMember(op, "table", t.definition.Name)
	t.inv.Do(string(jsonscan.TextMember(op, "key", key)) + moreMembers + "}")
}
