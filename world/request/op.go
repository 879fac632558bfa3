package request

import (
	"errors"
	"fmt"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/field"
)

// ParseOp reads one op of the ledger, for a handler.
func (p *Parser) ParseOp(text string) (world.Op, error) {
	p.reset(text)
	var op world.Op
	p.readOp(&op, nil)
	if p.scan.Err() == nil && op.Spec.IsGameOp() {
		return world.Op{}, errors.New("a handler cannot run the op " + op.Spec.Name)
	}
	return op, p.scan.Err()
}

// aliases are the names that a few ops give some fields in a request. Events and the feed do not use them.
var aliases = [...]struct {
	op, name string
	field    field.Text
}{
	{"call", "command", field.Command},
	{"call", "as", field.As},
	{"call", "args", field.Args},
	{"join", "character", field.Character},
	{"hold", "hold", field.Hold},
	{"capture", "hold", field.Hold},
	{"release", "hold", field.Hold},
	{"expire", "hold", field.Hold},
	{"update_row", "set", field.Updates},
	{"update_row", "add", field.Amounts},
}

// namedField is the field that a name in a request stands for.
type namedField struct {
	name   string
	isText bool
	text   field.Text
	number field.Int
}

// fieldsByLength has the fields that a request may give, by the length of their names. So few names are compared.
var fieldsByLength = func() (table [16][]namedField) {
	add := func(f namedField) { table[len(f.name)] = append(table[len(f.name)], f) }
	for f := range field.TextCount {
		if !f.Spec().EventsOnly {
			add(namedField{name: f.Spec().Name, isText: true, text: f})
		}
	}
	for f := range field.IntCount {
		if !f.Spec().EventsOnly {
			add(namedField{name: f.Spec().Name, number: f})
		}
	}
	for _, alias := range aliases {
		add(namedField{name: alias.name, isText: true, text: alias.field})
	}
	return table
}()

// findField returns the field that a name stands for, or nil.
func findField(name string) *namedField {
	if len(name) >= len(fieldsByLength) {
		return nil
	}
	candidates := fieldsByLength[len(name)]
	for i := range candidates {
		if candidates[i].name == name {
			return &candidates[i]
		}
	}
	return nil
}

// firstName returns the name that an op has for the first field of a set.
func firstName(spec *world.OpSpec, set field.Set) string {
	for _, alias := range aliases {
		if alias.op == spec.Name && alias.field.Bit() == set&-set {
			return alias.name
		}
	}
	return set.FirstName()
}

// givenNames has the name under which a request gave each text field. Whether an alias was the right name can be
// checked only at the end, because the field "op" may come last.
type givenNames [field.TextCount]string

// readOp reads one op, which may refer to the items of the request's earlier ops.
func (p *Parser) readOp(op *world.Op, earlier []world.Op) {
	s := &p.scan
	var seen field.Set
	var names givenNames
	s.Object(func(name string) {
		if name == "op" {
			p.readOpName(op)
			return
		}
		given := p.readOpField(op, name, &names)
		if seen&given != 0 {
			s.Fail(jsonscan.Repeated(name))
		}
		seen |= given
	})
	if s.Err() == nil {
		s.Fail(checkOp(op, earlier, &names))
	}
}

func (p *Parser) readOpName(op *world.Op) {
	s := &p.scan
	if op.Spec != nil {
		s.Fail(jsonscan.Repeated("op"))
	}
	name := s.Text()
	specs := world.OrdinaryOps()
	if p.exact {
		specs = world.ExactOps()
	}
	for i := range specs {
		if specs[i].Name == name {
			op.Spec = &specs[i]
			return
		}
	}
	var known []string
	for _, spec := range specs {
		known = append(known, spec.Name)
	}
	s.Fail(fmt.Errorf("unknown op %.60q; the ops are %s", name, strings.Join(known, ", ")))
}

// readOpField reads one field of an op, and returns the set of just that field.
// A null counts as leaving the field out, except as the value of a document.
func (p *Parser) readOpField(op *world.Op, name string, names *givenNames) field.Set {
	s := &p.scan
	f := findField(name)
	if f == nil {
		s.Fail(jsonscan.Unknown(name))
		return 0
	}
	if !f.isText {
		if !s.Null() {
			op.SetInt(f.number, readInt(s, f.number.Spec().Syntax))
		}
		s.Blame(name)
		return f.number.Bit()
	}
	names[f.text] = name
	if f.text == field.Value || !s.Null() {
		op.SetText(f.text, p.readText(f.text))
	}
	s.Blame(name)
	return f.text.Bit()
}

// checkOp finds the faults of an op whose fields have all been read.
func checkOp(op *world.Op, earlier []world.Op, names *givenNames) error {
	spec := op.Spec
	if spec == nil {
		return errors.New(`the field "op" is missing`)
	}
	for _, f := range [...]field.Text{field.Name, field.Account, field.Value, field.Attrs} {
		if names[f] != "" && names[f] != firstName(spec, f.Bit()) {
			return fmt.Errorf("%s has no field %q", spec.Name, names[f])
		}
	}
	if extra := op.Has &^ (spec.Required | spec.Optional); extra != 0 {
		return fmt.Errorf("%s has no field %q", spec.Name, extra.FirstName())
	}
	if missing := spec.Required &^ op.Has; missing != 0 {
		return fmt.Errorf("%s needs the field %q", spec.Name, firstName(spec, missing))
	}
	for _, f := range [...]field.Int{field.Item, field.Onto} {
		position := -op.Int[f] - 1 // see readItem
		if position < 0 {
			continue
		}
		if position >= int64(len(earlier)) || !strings.HasSuffix(earlier[position].Spec.Name, "_item") {
			return fmt.Errorf("%s: $%d is not an earlier op that gives an item", f.Spec().Name, position)
		}
	}
	if err := op.Check(); err != nil {
		return fmt.Errorf("%s: %w", spec.Name, err)
	}
	return nil
}
