package sink

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/worlddb/worldd/internal/postgres"
	"github.com/worlddb/worldd/world/schema"
)

// viewCommentPrefix begins the comment of each view that the sink has made. The rest of the comment lists the fields.
const viewCommentPrefix = "Kept by worldd. The rows of this table, with its fields: "

// sqlTypes has, for each type of field, its type as Postgres prints it, and the format of the expression that reads it
// from a row r by its quoted name. A row that is older than a field lacks it, and reads as the type's zero.
var sqlTypes = map[schema.Type]struct{ name, read string }{
	schema.Text: {"text", `coalesce(r.value ->> %s, '') COLLATE "C"`},
	schema.Int:  {"bigint", "coalesce((r.value ->> %s)::bigint, 0)"},
	schema.Bool: {"boolean", "coalesce((r.value ->> %s)::boolean, false)"},
	schema.Time: {"timestamp with time zone", "coalesce((r.value ->> %s)::timestamptz, '0001-01-01T00:00:00Z')"},
	schema.JSON: {"jsonb", "coalesce(r.value -> %s, 'null')"},
}

// column is a column of a typed view, after key, version and owner.
type column struct {
	name, sqlType string
	expression    string // known only for the column of an active field
}

func (c column) matches(other column) bool { return c.name == other.name && c.sqlType == other.sqlType }

// typedView is the view that a table should have.
type typedView struct {
	table   string
	columns []column
	comment string
}

// storedView is a view that the schema worldd_tables has.
type storedView struct {
	columns []column
	comment string
	// hasDependents is set if something of an analyst's uses the view, so that the view cannot be dropped.
	hasDependents bool
}

func newTypedView(table *schema.Table) typedView {
	view := typedView{table: table.Name}
	var fields []string
	for _, field := range table.Fields {
		if field.Retired {
			continue
		}
		sqlType := sqlTypes[field.Type]
		read := fmt.Sprintf(sqlType.read, quoteText(field.Name))
		view.columns = append(view.columns, column{name: field.Name, sqlType: sqlType.name, expression: read})
		fields = append(fields, field.Name+" "+sqlType.name)
	}
	// A change of the fields' order alone leaves the view as it is.
	slices.Sort(fields)
	view.comment = viewCommentPrefix + strings.Join(fields, ", ")
	return view
}

// isObsolete reports whether a stored column belongs to no active field.
func (v typedView) isObsolete(stored column) bool {
	return !slices.ContainsFunc(v.columns, stored.matches)
}

// canShrink reports whether a stored view has obsolete columns, and can be dropped to be rid of them.
func (v typedView) canShrink(stored storedView) bool {
	return !stored.hasDependents && slices.ContainsFunc(stored.columns, v.isObsolete)
}

// define creates the view, or replaces one that has the stored columns. That keeps the view's grants, and whatever
// depends on it. Postgres lets a replacement only add columns at the end, so an obsolete column stays, and is null.
func (v typedView) define(tx *sqlTx, stored []column) {
	name := viewName(v.table)
	selected := []string{"r.key", "r.version", "r.owner"}
	for i, old := range stored {
		namesake := slices.IndexFunc(v.columns, func(c column) bool { return c.name == old.name })
		if namesake >= 0 && v.isObsolete(old) {
			// After a take-over, a field's name can have another type than it had in the former world.
			former := old.name
			old.name = fmt.Sprint("former column ", i+1)
			tx.exec("ALTER TABLE " + name + " RENAME " + quoteName(former) + " TO " + quoteName(old.name))
		}

		expression := "NULL::" + old.sqlType
		if !v.isObsolete(old) {
			expression = v.columns[namesake].expression
		} else if old.sqlType == "text" {
			expression += ` COLLATE "C"`
		}
		selected = append(selected, expression+" AS "+quoteName(old.name))
	}
	for _, c := range v.columns {
		if !slices.ContainsFunc(stored, c.matches) {
			selected = append(selected, c.expression+" AS "+quoteName(c.name))
		}
	}

	tx.exec("CREATE OR REPLACE VIEW " + name + " AS SELECT " + strings.Join(selected, ", ") +
		" FROM worldd.rows r WHERE r.table_name = " + quoteText(v.table))
	tx.exec("COMMENT ON VIEW " + name + " IS " + quoteText(v.comment))
}

// recreate drops the view and creates it without its obsolete columns. The same users can read it as before.
func (v typedView) recreate(tx *sqlTx) {
	name := viewName(v.table)
	kept := []string{"key", "version", "owner"}
	for _, c := range v.columns {
		kept = append(kept, c.name)
	}

	const grantee = "CASE permit.grantee WHEN 0 THEN 'PUBLIC' ELSE permit.grantee::regrole::text END"
	grants := tx.queryTexts(`SELECT format('GRANT %s %s ON %s TO %s %s', permit.privilege_type,
			'(' || quote_ident(object.column_name) || ')', $1::text, `+grantee+`,
			CASE WHEN permit.is_grantable THEN 'WITH GRANT OPTION' END)
		FROM pg_class v, LATERAL (
			SELECT NULL::name AS column_name, v.relacl AS acl
			UNION ALL SELECT attname, attacl FROM pg_attribute WHERE attrelid = v.oid AND attname = ANY ($2::text[])
		) AS object, aclexplode(object.acl) AS permit
		WHERE v.oid = $1::text::regclass`, name, kept)
	tx.exec("DROP VIEW " + name)
	v.define(tx, nil)

	// Default privileges apply to the new view, and could give back a grant that had been revoked.
	revocations := tx.queryTexts(`SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', $1::text, `+grantee+`)
		FROM pg_class v, aclexplode(v.relacl) AS permit
		WHERE v.oid = $1::text::regclass AND permit.grantee <> v.relowner`, name)
	for _, statement := range slices.Concat(revocations, grants) {
		tx.exec(statement)
	}
}

func viewName(table string) string { return pgx.Identifier{postgres.TablesSchema, table}.Sanitize() }

func quoteName(name string) string { return pgx.Identifier{name}.Sanitize() }

// quoteText returns a text as a literal, for the statements that take no parameters.
func quoteText(text string) string {
	return "E'" + strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(text) + "'"
}
