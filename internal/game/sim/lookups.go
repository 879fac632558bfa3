package sim

import (
	"maps"
	"reflect"
	"slices"

	"github.com/worlddb/worldd/world"
)

// AddLookup declares a query: a handler that is called by name, as a command is, and only reads. It sets its label.
func (r *Rules) AddLookup(c *Command) {
	r.reserveName("query", c.Name)
	r.lookups[c.Name] = c
	c.Label = "query " + c.Name
}

// Lookups returns the game's queries, sorted by name.
func (r *Rules) Lookups() []*Command { return sortedByName(r.lookups) }

// View declares a list of rows that players can subscribe to.
type View struct {
	Name, Label string
	Args        reflect.Type
	// Bind decodes the JSON arguments, and returns a function that runs the game's function on them and sets *into.
	Bind func(args string, into *Selection) (func(*Invocation) error, error)

	// OfContainer is set if the view lists a container, and not a table's rows.
	OfContainer bool
	// Members are the fields of a row that are sent, or the members of an item's attrs.
	Members []string
	// These say what else is sent of a table's rows.
	ShowsKey, ShowsOwner, ShowsRank bool
	// RowSchema describes each row in JSON Schema.
	RowSchema map[string]any
}

// Selection is what a view's function has chosen for one viewer: a range of an index, or else a holder.
type Selection struct {
	Range  world.RowQuery
	Holder string
}

// AddView declares a view, and sets its label.
func (r *Rules) AddView(v *View) {
	r.reserveName("view", v.Name)
	r.views[v.Name] = v
	v.Label = "view " + v.Name
}

// Views returns the game's views, sorted by name.
func (r *Rules) Views() []*View { return sortedByName(r.views) }

func sortedByName[T any](declared map[string]T) (sorted []T) {
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		sorted = append(sorted, declared[name])
	}
	return sorted
}
