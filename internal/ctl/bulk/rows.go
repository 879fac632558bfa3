package bulk

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/schema"
)

// worldTable is one of the world's tables, with the rows that the files give it.
type worldTable struct {
	// Layout has only the fields that are not retired, and the indexes that are unique.
	*schema.Layout

	rows  []*row // after the check, only those still to import
	byKey map[string]*row
	// unrecorded has the rows that the world has already, and that this import meets for the first time.
	unrecorded []*row
}

// row is a row of one of the world's tables.
type row struct {
	sourceLine
	key   string
	owner string
	cells []schema.Cell
	// hasOwner and hasField say what the file speaks of, even if only to say that it is empty.
	hasOwner bool
	hasField []bool
	content  content

	// The check sets these.
	version    int64  // of the world's row with this key, or 0
	difference string // how the world's row differs, or ""
	losesOwner bool   // whether the world's row has an owner, and the file says that it has none
	keepsSome  bool   // whether the row keeps something of the world's row that the file leaves out
	// overwrites has the world's row as two files would give it: one with this row's columns, and one with only those
	// that differ.
	overwrites []content
	uses       contentUses
	precedent  precedent
	attempt    attempt
}

// isPresent reports whether the world has the row just as the file does.
func (r *row) isPresent() bool { return r.version != 0 && r.difference == "" }

// tableSet holds the tables of the catalog that are not retired, by name.
type tableSet map[string]*worldTable

func indexTables(definitions []schema.Table) (tableSet, error) {
	tables := tableSet{}
	for _, d := range definitions {
		if d.Retired {
			continue
		}
		d.Fields = slices.DeleteFunc(slices.Clone(d.Fields), func(f schema.Field) bool { return f.Retired })
		d.Indexes = slices.DeleteFunc(slices.Clone(d.Indexes), func(i schema.Index) bool { return !i.Unique })
		layout, err := schema.NewLayout(d)
		if err != nil {
			return nil, fmt.Errorf("this worldctl may be older than the server: %w", err)
		}
		tables[d.Name] = &worldTable{Layout: layout, byKey: map[string]*row{}}
	}
	return tables, nil
}

// sorted returns the tables in the order of their names.
func (tables tableSet) sorted() []*worldTable {
	return slices.SortedFunc(maps.Values(tables), func(a, b *worldTable) int { return strings.Compare(a.Name, b.Name) })
}

// find returns a table, or an error that says how to correct its name.
func (tables tableSet) find(name string) (*worldTable, error) {
	if t := tables[name]; t != nil {
		return t, nil
	}
	if near := tables[strings.ToLower(name)]; near != nil {
		return nil, fmt.Errorf("there is no table %q: write it as %q", name, near.Name)
	}
	return nil, fmt.Errorf("there is no table %.70q: correct it, or add it to the manifest", name)
}

// field returns the position of a field, or -1.
func (t *worldTable) field(name string) int {
	return slices.IndexFunc(t.Fields, func(f schema.Field) bool { return f.Name == name })
}

// columns returns the header of the table's spreadsheet.
func (t *worldTable) columns() []string {
	columns := []string{"key", "owner"}
	for _, field := range t.Fields {
		columns = append(columns, field.Name)
	}
	return columns
}

// readCells reads a row's value from its JSON.
func (t *worldTable) readCells(value string) ([]schema.Cell, error) {
	cells := make([]schema.Cell, len(t.Fields))
	err := t.Set(cells, value, schema.Active)
	return cells, err
}

// valueOf returns the JSON of a row's value.
func (t *worldTable) valueOf(cells []schema.Cell) []byte {
	return t.AppendJSON(nil, cells, schema.Active)
}

// fieldsOf returns the JSON of each of a row's fields, by position.
func (t *worldTable) fieldsOf(cells []schema.Cell) []string {
	fields := make([]string, len(t.Fields))
	s := jsonscan.New(string(t.valueOf(cells)))
	s.Object(func(name string) { fields[t.field(name)] = s.Skip() })
	return fields
}

// checkKey returns an error if the server would refuse a row's key.
func checkKey(key string) error {
	switch {
	case key == "":
		return errors.New("it is empty")
	case len(key) > world.MaxKeyBytes:
		return fmt.Errorf("%.40q... is longer than %d bytes", key, world.MaxKeyBytes)
	}
	return nil
}

// addRow adds a row that was read without a fault, unless the files have its key already.
func (im *Import) addRow(t *worldTable, r *row) {
	if first := t.byKey[r.key]; first != nil {
		im.fault(r.sourceLine, "the row %q of %s is also at %s: keep one", r.key, t.Name, im.where(first.sourceLine))
		return
	}
	r.content = t.contentOf(r.key, r.owner, r.cells, r.hasField)
	t.byKey[r.key] = r
	t.rows = append(t.rows, r)
	im.report.Rows++
	im.progress("reading", im.report.Rows, 0)
}
