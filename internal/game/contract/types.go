package contract

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/worlddb/worldd/internal/game/shape"
)

// Types is a schema as typed bindings read it. It is parsed from the schema of players, from that of services, or from
// the copy that bindings carry.
type Types struct {
	Commands   []*Named `json:"commands,omitempty"`
	Queries    []*Named `json:"queries,omitempty"`
	Views      []*Named `json:"views,omitempty"`
	Components []*Named `json:"components,omitempty"`
	Notices    []*Named `json:"notices,omitempty"`
	Tables     []*Named `json:"tables,omitempty"`
}

// The values of Named.What.
const (
	Command   = "command"
	Query     = "query"
	View      = "view"
	Component = "component"
	Notice    = "notice"
	Table     = "table"
)

// Named is a command, a query, a view, a component, a notice or a table. It has only the parts that apply to it.
type Named struct {
	What         string `json:"-"`
	Name         string `json:"name"`
	ServicesOnly bool   `json:"services_only,omitempty"`
	Of           string `json:"of,omitempty"`

	Args   *Type        `json:"args,omitempty"`
	Result *Type        `json:"result,omitempty"`
	Row    *Type        `json:"row,omitempty"`
	Shape  *shape.Shape `json:"shape,omitempty"`
	// Value is the type that Shape describes.
	Value *Type `json:"-"`
}

// Type is the part of JSON Schema that a game's schema uses. With no Kind, it stands for any value.
type Type struct {
	Kind     string `json:"type,omitempty"`
	Format   string `json:"format,omitempty"`
	Nullable bool   `json:"nullable,omitempty"`
	Optional bool   `json:"optional,omitempty"`
	// Items is set for a list, Values for a map, and Fields for a struct.
	Items  *Type            `json:"items,omitempty"`
	Values *Type            `json:"additionalProperties,omitempty"`
	Fields map[string]*Type `json:"properties,omitzero"`
}

// UnmarshalJSON parses a JSON Schema. It takes the schema false, which closes a struct, for any value.
func (t *Type) UnmarshalJSON(text []byte) error {
	if string(text) == "false" {
		return nil
	}
	type plain Type
	if err := json.Unmarshal(text, (*plain)(t)); err != nil {
		return err
	}
	switch {
	case t.Fields != nil:
		t.Values = nil
		maps.DeleteFunc(t.Fields, func(_ string, field *Type) bool { return field == nil })
	case t.Kind == "object":
		t.Values = cmp.Or(t.Values, &Type{})
	case t.Kind == "array":
		t.Items = cmp.Or(t.Items, &Type{})
	}
	return nil
}

// FieldNames returns the names of a struct's fields, sorted.
func (t *Type) FieldNames() []string { return slices.Sorted(maps.Keys(t.Fields)) }

// typeOf returns the type that a shape describes.
func typeOf(s *shape.Shape) *Type {
	switch s.Kind {
	case shape.Bool:
		return &Type{Kind: "boolean"}
	case shape.Int, shape.Uint:
		return &Type{Kind: "integer", Format: fmt.Sprint(s.Kind, s.Bits)}
	case shape.Float:
		return &Type{Kind: "number"}
	case shape.String:
		return &Type{Kind: "string"}
	case shape.List:
		return &Type{Kind: "array", Items: typeOf(s.Elem)}
	}
	t := &Type{Kind: "object", Fields: map[string]*Type{}}
	for _, field := range s.Fields {
		t.Fields[field.Name] = typeOf(field)
	}
	return t
}

// ParseTypes parses a schema, and sorts each of its lists by name.
func ParseTypes(text []byte) (*Types, error) {
	var types Types
	if err := json.Unmarshal(text, &types); err != nil {
		return nil, err
	}
	for _, what := range everyWhat {
		list := *types.List(what)
		for _, named := range list {
			if err := named.complete(what); err != nil {
				return nil, err
			}
		}
		slices.SortFunc(list, func(a, b *Named) int { return cmp.Compare(a.Name, b.Name) })
	}
	return &types, nil
}

// complete checks that a parsed declaration has its parts, and sets the fields that JSON does not.
func (n *Named) complete(what string) error {
	var isComplete bool
	switch {
	case n == nil:
	case what == Command || what == Query:
		isComplete = n.Args != nil && n.Result != nil
	case what == View:
		isComplete = n.Args != nil && n.Row != nil
	case what == Table:
		isComplete = n.Row != nil
	case n.Shape.Check() == nil:
		isComplete = true
		n.Value = typeOf(n.Shape)
	}
	if !isComplete {
		return fmt.Errorf("a %s in the schema lacks its types", what)
	}
	n.What = what
	return nil
}

var everyWhat = [...]string{Command, Query, View, Component, Notice, Table}

// List returns the address of one of the lists. what is a value of Named.What.
func (t *Types) List(what string) *[]*Named {
	lists := [...]*[]*Named{&t.Commands, &t.Queries, &t.Views, &t.Components, &t.Notices, &t.Tables}
	return lists[slices.Index(everyWhat[:], what)]
}

// All iterates over all the lists.
func (t *Types) All() iter.Seq[*Named] {
	return slices.Values(slices.Concat(t.Commands, t.Queries, t.Views, t.Components, t.Notices, t.Tables))
}

// Find returns the declaration of a name, or nil if there is none.
func (t *Types) Find(what, name string) *Named {
	list := *t.List(what)
	i, found := slices.BinarySearchFunc(list, name, func(n *Named, name string) int { return cmp.Compare(n.Name, name) })
	if !found {
		return nil
	}
	return list[i]
}

// ForPlayers reports whether a player's client can use the declaration.
func (n *Named) ForPlayers() bool { return !n.ServicesOnly && n.What != Table }

// ForServices reports whether a service's client can use the declaration.
func (n *Named) ForServices() bool { return n.What == Command || n.What == Query || n.What == Table }
