package sim

import (
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/schema"
)

// AddTable declares a table. A leader adds it to the world's catalog, or revises the stored definition.
func (r *Rules) AddTable(table schema.Table) {
	r.reserveName("table", table.Name)
	if err := table.Check(); err != nil {
		Misdeclared("%v", err)
	}
	r.tables = append(r.tables, table)
}

// Tables returns the tables that the game declares in a world with this catalog. Rules that are inactive declare none.
func (r *Rules) Tables(catalog world.Catalog) []schema.Table {
	if m, err := r.Interpret(catalog); err == nil && m.Inactive {
		return nil
	}
	return r.tables
}
