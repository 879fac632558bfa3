package script

import (
	"reflect"

	"github.com/dop251/goja"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/internal/game/document"
	"github.com/worlddb/worldd/internal/game/sim"
)

// declareDocument is document(name, type).
func (m *machine) declareDocument(call goja.FunctionCall) goja.Value {
	name := m.nameOf(call)
	m.declare(func(rules *sim.Rules) { rules.AddDocument(name) })
	goType := m.typeOf("the document", call.Argument(1), storedIntType)
	d := &typedDocument{machine: m, name: name, goType: goType, kind: document.NewType(goType)}
	methods := d.methods()
	methods["upgrade"] = m.atTopLevel(d.upgrade)
	return m.object(methods)
}

// typedDocument is behind the object by which a script uses a document.
type typedDocument struct {
	*machine
	name   string
	goType reflect.Type
	kind   *document.Type
}

func (d *typedDocument) methods() members {
	return members{"name": d.name, "get": d.get, "set": d.set, "delete": d.delete, "for": d.forKey}
}

func (d *typedDocument) forKey(call goja.FunctionCall) goja.Value {
	keyed := *d
	keyed.name += "." + argument[string](d.machine, "the key", call.Argument(0))
	return d.object(keyed.methods())
}

func (d *typedDocument) accountOf(call goja.FunctionCall) string {
	return argument[string](d.machine, "the account", call.Argument(1))
}

func (d *typedDocument) get(call goja.FunctionCall) goja.Value {
	stored := d.handlerOf(call).StoredDoc(d.accountOf(call), d.name)
	if stored == nil {
		return nil
	}
	value := reflect.New(d.goType)
	if err := d.kind.Read(stored, value.Interface()); err != nil {
		d.throw("the document %s: %v", d.name, err)
	}
	return d.toScript(value, asInJSON)
}

func (d *typedDocument) set(call goja.FunctionCall) goja.Value {
	value := reflect.New(d.goType)
	d.convert("the document "+d.name, call.Argument(2), value.Elem(), asInJSON)
	if err := d.handlerOf(call).WriteDoc(d.accountOf(call), d.name, d.kind, value.Interface()); err != nil {
		d.throw("the document %s: %v", d.name, err)
	}
	return nil
}

func (d *typedDocument) delete(call goja.FunctionCall) goja.Value {
	op := jsonscan.TextMember([]byte(`{"op":"delete_doc"`), "account", d.accountOf(call))
	d.handlerOf(call).Do(string(jsonscan.TextMember(op, "name", d.name)) + "}")
	return nil
}

// upgrade is the method upgrade(from, oldType, convert).
func (d *typedDocument) upgrade(call goja.FunctionCall) goja.Value {
	from := argument[int](d.machine, "the version", call.Argument(0))
	convert := d.callable("the upgrade", call.Argument(2))
	err := d.kind.AddUpgrade(from, d.typeOf("the old document", call.Argument(1), storedIntType), func(old, into any) {
		upgraded := d.call(convert, d.toScript(reflect.ValueOf(old), asInJSON))
		d.convert("the upgrade's result", upgraded, reflect.ValueOf(into).Elem(), asInJSON)
	})
	if err != nil {
		d.throw("the document %s: %v", d.name, err)
	}
	return nil
}
