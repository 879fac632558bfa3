package pgtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/schema"
)

// fieldFormats prints a column of a typed view as the world prints a field of that type.
var fieldFormats = map[schema.Type]string{
	schema.Int:  "%s::text",
	schema.Time: `to_char(%s AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')`,
}

// ExpectTables checks that the typed views show the rows of a world's tables, and that worldd.rows has no others.
func (db DB) ExpectTables(w *world.World) {
	db.t.Helper()
	var want []string
	queries := []string{"SELECT jsonb_build_object('rows', count(*)) FROM worldd.rows"}
	for _, table := range w.Catalog().Tables {
		queries = append(queries, typedViewSQL(table))
		db.must(w.EachRow(table.Name, "", func(row world.Row) bool {
			want = append(want, db.expectedRow(table, row))
			return true
		}))
	}
	want = append(want, fmt.Sprintf(`{"rows":%d}`, len(want)))

	var got []string
	for line := range strings.Lines(db.SQL(strings.Join(queries, " UNION ALL "))) {
		got = append(got, db.canonical(line))
	}
	db.expectLines(got, want)
}

// typedViewSQL returns a query for each row of a table's view, as a JSON array.
func typedViewSQL(table schema.Table) string {
	var members []string
	for _, field := range table.Fields {
		if !field.Retired {
			column := fmt.Sprintf(cmp.Or(fieldFormats[field.Type], "%s"), pgx.Identifier{field.Name}.Sanitize())
			members = append(members, "'"+field.Name+"'", column)
		}
	}
	return fmt.Sprintf("SELECT jsonb_build_array('%s', key, version, coalesce(owner, ''), jsonb_build_object(%s)) FROM %s",
		table.Name, strings.Join(members, ", "), pgx.Identifier{"worldd_tables", table.Name}.Sanitize())
}

// expectedRow returns the line that typedViewSQL should give for a stored row.
func (db DB) expectedRow(table schema.Table, row world.Row) string {
	var fields map[string]json.RawMessage
	db.must(json.Unmarshal([]byte(row.Value), &fields))
	for _, field := range table.Fields {
		if field.Retired {
			delete(fields, field.Name)
		}
	}
	line, err := json.Marshal([]any{table.Name, row.Key, row.Version, row.Owner, fields})
	db.must(err)
	return db.canonical(string(line))
}
