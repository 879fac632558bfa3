package publish

import (
	"encoding/json"
	"slices"

	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/internal/game/shape"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/schema"
)

// ServiceSchema returns the JSON of all that bindings are generated from: the players' schema, the commands and the
// queries that only services can call, and the tables.
func ServiceSchema(game *sim.Rules, catalog world.Catalog) ([]byte, error) {
	rules, err := game.For(catalog)
	if err != nil {
		return nil, err
	}
	types, err := contract.ParseTypes(Schema(rules))
	if err != nil {
		return nil, err
	}
	all := map[string][]any{"commands": {}, "queries": {}, "views": {}, "components": {}, "notices": {}, "tables": {}}
	add := func(list string, described any) { all[list] = append(all[list], described) }
	for _, name := range rules.CommandNames() {
		add("commands", describeServiceCall(rules.Command(name)))
	}
	for _, lookup := range rules.Lookups() {
		add("queries", describeServiceCall(lookup))
	}
	for _, view := range types.Views {
		add("views", view)
	}
	for _, component := range types.Components {
		add("components", component)
	}
	for _, notice := range types.Notices {
		add("notices", notice)
	}
	for _, table := range liveTables(rules, catalog) {
		add("tables", describeTable(table))
	}
	return json.Marshal(all)
}

func describeServiceCall(c *sim.Command) map[string]any {
	args := shape.JSONSchema(c.Args)
	result := shape.JSONSchema(c.Result)
	return map[string]any{"name": c.Name, "services_only": c.ServicesOnly, "args": args, "result": result}
}

// liveTables returns the tables of the manifest and those of the rules. The catalog also keeps what earlier rules have
// declared, which is left out so that a world's past does not change its bindings.
func liveTables(rules *sim.Rules, catalog world.Catalog) []schema.Table {
	isNotInManifest := func(table schema.Table) bool { return table.Retired || table.FromCode }
	tables := slices.DeleteFunc(slices.Clone(catalog.Tables), isNotInManifest)
	for _, declared := range rules.Tables(catalog) {
		if !slices.ContainsFunc(tables, func(table schema.Table) bool { return table.Name == declared.Name }) {
			tables = append(tables, declared)
		}
	}
	return tables
}

func describeTable(table schema.Table) map[string]any {
	fields := map[string]any{}
	for _, field := range table.Fields {
		if !field.Retired {
			fields[field.Name] = sim.FieldSchema(field.Type)
		}
	}
	return map[string]any{"name": table.Name, "row": map[string]any{"type": "object", "properties": fields}}
}
