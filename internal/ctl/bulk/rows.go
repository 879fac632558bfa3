package bulk

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/schema"
)

// rowDigestBytes is how much of a row's SHA-256 is in its once.
const rowDigestBytes = 16

// worldTable is one of the world's tables, with the rows that the files give it.
type worldTable struct {
	// Layout has only the fields that are not retired, and the indexes that are unique.
	*schema.Layout

	rows  []*row // after the check, only those still to import
	byKey map[string]*row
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
	// digest identifies what the file says of the row.
	digest [rowDigestBytes]byte

	// The check sets these.
	version    int64  // of the world's row with this key, or 0
	difference string // how the world's row differs, or ""
	losesOwner bool   // whether the world's row has an owner, and the file says that it has none
	isImported bool   // whether this import has written the row before
}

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

// digestOf identifies a row by its content. The digest is in a once, so its input must never change. It leaves out
// the fields that are zero, so that it stays the same when the table gains a field.
func (t *worldTable) digestOf(r *row) [rowDigestBytes]byte {
	// None of these texts can contain a NUL.
	names := []byte(t.Name + "\x00" + r.key + "\x00" + r.owner + "\x00")
	sum := sha256.Sum256(t.AppendJSON(names, r.cells, schema.NonZero))
	return [rowDigestBytes]byte(sum[:rowDigestBytes])
}

// onceOf returns the once that a row's transaction uses up. It outlives the row, so a later run does not bring back a
// row that the game has deleted. An account's once has a number in place of "row".
func (im *Import) onceOf(r *row) string {
	return "import:" + im.options.Name + ":row:" + hex.EncodeToString(r.digest[:])
}

// addRow adds a row that was read without a fault, unless the files have its key already.
func (im *Import) addRow(t *worldTable, r *row) {
	if first := t.byKey[r.key]; first != nil {
		im.fault(r.sourceLine, "the row %q of %s is also at %s: keep one", r.key, t.Name, im.where(first.sourceLine))
		return
	}
	r.digest = t.digestOf(r)
	t.byKey[r.key] = r
	t.rows = append(t.rows, r)
	im.report.Rows++
	im.progress("reading", im.report.Rows, 0)
}
