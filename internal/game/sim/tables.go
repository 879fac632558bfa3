package sim

import (
	"fmt"
	"slices"

	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/schema"
)

// AddTable declares a table. A leader adds it to the world's catalog, or revises the stored definition.
func (r *Rules) AddTable(table schema.Table) {
	r.reserveName("table", table.Name)
	if err := table.Check(); err != nil {
		Misdeclared("%v", err)
	}
	if r == r.base {
		r.tables = append(r.tables, table)
	} else {
		r.scriptTables = append(r.scriptTables, table)
	}
}

// withScriptTables adds the script's tables to those of its manifest. Unlike Go code, a script is the same on every
// node. So its tables are exactly what it declares, as a manifest's are, and a rollback takes their changes back.
func (r *Rules) withScriptTables(inManifest []schema.Table) ([]schema.Table, error) {
	for _, table := range r.scriptTables {
		if slices.ContainsFunc(inManifest, func(other schema.Table) bool { return other.Name == table.Name }) {
			return nil, fmt.Errorf("the table %s is declared both in the manifest and in a script: "+
				"take it out of the manifest, or call useTable in the script", table.Name)
		}
	}
	return append(inManifest, r.scriptTables...), nil
}

// AddIndex adds an index to a table that AddTable has declared.
func (r *Rules) AddIndex(tableName string, index schema.Index) {
	r.changeTable(tableName, func(table *schema.Table) { table.Indexes = append(table.Indexes, index) })
}

// DropIndex declares that a table of AddTable loses an index that another release has given it.
func (r *Rules) DropIndex(tableName string, index schema.Index) {
	r.changeTable(tableName, func(table *schema.Table) { table.Dropped = append(table.Dropped, index) })
}

func (r *Rules) changeTable(tableName string, change func(*schema.Table)) {
	r.CheckNotInUse()
	i := slices.IndexFunc(r.tables, func(table schema.Table) bool { return table.Name == tableName })
	table := r.tables[i]
	change(&table)
	if err := table.Check(); err != nil {
		Misdeclared("%v", err)
	}
	r.tables[i] = table
}

// UseTable declares that the game uses a table of the manifest.
func (r *Rules) UseTable(name string) { r.reserveName("table", name) }

// RequireTable declares that a manifest must have a table, and that the table must pass a check.
func (r *Rules) RequireTable(name string, check func(schema.Table) error) {
	r.AddCheck(func(m *Manifest) error {
		i := slices.IndexFunc(m.Tables, func(table schema.Table) bool { return table.Name == name })
		if i < 0 {
			return fmt.Errorf("the game uses [tables.%s], which is missing", name)
		}
		if err := check(m.Tables[i]); err != nil {
			return fmt.Errorf("[tables.%s]: %w", name, err)
		}
		return nil
	})
}

// Tables returns the tables that the Go code declares in a world with this catalog. Inactive rules declare none.
func (r *Rules) Tables(catalog world.Catalog) []schema.Table { return r.activeIn(catalog).tables }

// IndexName returns the name that the world has for an index of the game's. That differs while another release leads,
// which has given the name to another index.
func (inv *Invocation) IndexName(tableName string, index schema.Index) string {
	layout, err := inv.Txn().Layout(tableName)
	inv.Must(err)
	name, found := layout.FindIndex(index)
	if !found {
		inv.Refuse("index_not_ready", "the world does not yet have this release's index %s of %s", index.Name, tableName)
	}
	return name
}
