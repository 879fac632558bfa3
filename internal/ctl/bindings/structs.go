package bindings

import (
	"fmt"

	"github.com/worlddb/worldd/internal/game/contract"
)

// part is the arguments, the result, the row or the value of a declaration.
type part struct {
	*contract.Type
	// name is the part's name in the schema, and suffix ends the name of its type.
	name, suffix string
}

func (p part) isArgs() bool { return p.name == "args" }

func partsOf(n *contract.Named) []part {
	switch n.What {
	case contract.Command:
		return []part{{n.Args, "args", "Args"}, {n.Result, "result", "Result"}}
	case contract.Query:
		return []part{{n.Args, "args", "QueryArgs"}, {n.Result, "result", "QueryResult"}}
	case contract.View:
		return []part{{n.Args, "args", "ViewArgs"}, {n.Row, "row", "ViewRow"}}
	case contract.Component:
		return []part{{n.Value, "value", "Component"}}
	case contract.Notice:
		return []part{{n.Value, "value", "Notice"}}
	}
	return []part{{n.Row, "row", "Row"}}
}

// structure is a struct that the bindings declare.
type structure struct {
	*contract.Type
	name string
	// owner and part say where the struct is. isNested is set if the struct is only a piece of that part.
	owner    *contract.Named
	part     part
	isNested bool
}

// place says where the struct is, as in `the result of the command "shop.buy"`.
func (s *structure) place() string {
	noun := s.part.name
	if s.part.isArgs() {
		noun = "arguments"
	}
	place := fmt.Sprintf("the %s of the %s %s", noun, s.owner.What, quote(s.owner.Name))
	if s.isNested {
		return "a part of " + place
	}
	return place
}

// structures has every struct of a schema that has a field. Each is named after its place.
type structures struct {
	list   []*structure
	byType map[*contract.Type]*structure
}

func findStructures(types *contract.Types, spelling style) structures {
	found := structures{byType: map[*contract.Type]*structure{}}
	wanted := map[string]string{}
	var paths []string
	var visit func(s structure, path string)
	visit = func(s structure, path string) {
		visitPiece := func(t *contract.Type, suffix, step string) {
			visit(structure{Type: t, name: s.name + suffix, owner: s.owner, part: s.part, isNested: true}, path+step)
		}
		switch {
		case s.Items != nil:
			visitPiece(s.Items, "Item", "[]")
		case s.Values != nil:
			visitPiece(s.Values, "Value", "{}")
		case len(s.Fields) > 0:
			found.list = append(found.list, &s)
			found.byType[s.Type] = &s
			paths = append(paths, path)
			wanted[path] = s.name
			for _, name := range s.FieldNames() {
				visitPiece(s.Fields[name], spelling.identifier(name), quote(name))
			}
		}
	}
	for n := range types.All() {
		for _, p := range partsOf(n) {
			root := structure{Type: p.Type, name: spelling.identifier(n.Name) + p.suffix, owner: n, part: p}
			visit(root, n.What+quote(n.Name)+p.name)
		}
	}

	given := distinguish(wanted, nil)
	for i, s := range found.list {
		s.name = given[paths[i]]
	}
	return found
}

// scalar is a type that has no parts, as the bindings tell them apart. An integer is its format, such as "int32".
type scalar string

const (
	anyValue scalar = "any"
	boolean  scalar = "bool"
	float    scalar = "float64"
	text     scalar = "string"
	moment   scalar = "time"
	binary   scalar = "bytes"
	nothing  scalar = "nothing" // a struct with no fields
)

var scalarsByKind = map[string]scalar{"boolean": boolean, "number": float, "string": text, "object": nothing}

var scalarsByFormat = map[string]scalar{
	"date-time": moment, "byte": binary,
	"int8": "int8", "int16": "int16", "int32": "int32", "int64": "int64",
	"uint8": "uint8", "uint16": "uint16", "uint32": "uint32", "uint64": "uint64",
}

// scalarOf classifies a type that is no list, map or struct with fields.
func scalarOf(t *contract.Type) scalar {
	if s, found := scalarsByFormat[t.Format]; found {
		return s
	}
	if s, found := scalarsByKind[t.Kind]; found {
		return s
	}
	return anyValue
}

func namesOf(list []*contract.Named) (names []string) {
	for _, n := range list {
		names = append(names, n.Name)
	}
	return names
}
