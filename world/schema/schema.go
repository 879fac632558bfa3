// Package schema describes a game's tables, and encodes their rows and index entries.
//
// A stored row names its fields by position, so a table's list of fields only grows: a field that a definition drops
// is retired, and keeps its place and its data. A field's type never changes. The zero value of every type is stored as
// one zero byte, and those at a row's end are left out, so a new field needs no change to the rows.
//
// An index has an id that is never used again. A changed index is a new one, which the world fills.
//
// The package is no part of worldd's API promise, and may change in any release.
package schema

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Limits on tables. Retired tables and fields count.
const (
	MaxTables      = 1024
	MaxFields      = 128 // of one table
	MaxIndexes     = 16  // of one table
	MaxIndexFields = 8
	// MaxNameBytes is PostgreSQL's limit, since each table is a view there, and each field a column.
	MaxNameBytes = 63
	// MaxValueBytes bounds a row's value, as JSON without the fields that are zero.
	MaxValueBytes = 16 << 10
)

// Type is the type of a field.
type Type string

// The types of fields.
const (
	Text Type = "text"
	Int  Type = "int" // a signed 64-bit number
	Bool Type = "bool"
	Time Type = "time" // kept to the microsecond
	JSON Type = "json" // any JSON value, which no index can have
)

// Table is the definition of a table.
type Table struct {
	Name    string  `json:"name"`
	Fields  []Field `json:"fields"`
	Indexes []Index `json:"indexes,omitempty"`
	// Dropped has the indexes that a release of the game drops. It is not stored.
	Dropped []Index `json:"-"`
	// FromCode marks a table that the game's Go code declares, and not the manifest or a script.
	FromCode bool `json:"from_code,omitempty"`
	// Retired marks a table that the manifest no longer has. Its rows stay.
	Retired bool `json:"retired,omitempty"`
}

// Field is one field of a table.
type Field struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
	// Retired marks a field that the definition no longer has. Its values stay, and are not shown.
	Retired bool `json:"retired,omitempty"`
}

// Index orders a table's rows by some fields, and then by key.
type Index struct {
	Name string `json:"name"`
	// Fields are the names of fields. A "-" before a name makes that field descend.
	Fields []string `json:"fields"`
	// Unique is set if no two rows may have the same values in all of Fields.
	Unique bool `json:"unique,omitempty"`
	// ID is given by Revise.
	ID int64 `json:"id,omitempty,string"`
}

var (
	namePattern      = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)
	tableNamePattern = regexp.MustCompile(`^[a-z][a-z0-9_]*(\.[a-z0-9_]+)*$`)
	// reservedNames are the columns that SQL and spreadsheets have beside a table's fields.
	reservedNames = []string{"key", "version", "owner"}
)

func checkName(pattern *regexp.Regexp, name string) error {
	if len(name) > MaxNameBytes || !pattern.MatchString(name) {
		return fmt.Errorf("%.80q needs another name: a lower-case letter, and then up to %d of those, digits and '_'",
			name, MaxNameBytes-1)
	}
	return nil
}

// Check returns the first fault of a definition, with the table's name.
func (t *Table) Check() error {
	if err := checkName(tableNamePattern, t.Name); err != nil {
		return fmt.Errorf("the table %w", err)
	}
	if err := cmp.Or(t.checkFields(), t.checkIndexes(), t.checkDropped()); err != nil {
		return fmt.Errorf("the table %s: %w", t.Name, err)
	}
	return nil
}

func (t *Table) checkFields() error {
	if len(t.Fields) > MaxFields {
		return fmt.Errorf("it would have %d fields, dropped ones included, and the limit is %d", len(t.Fields), MaxFields)
	}
	for i, f := range t.Fields {
		if err := checkName(namePattern, f.Name); err != nil {
			return fmt.Errorf("the field %w", err)
		}
		switch {
		case slices.Contains(reservedNames, f.Name):
			return fmt.Errorf("every row has its %s already, so a field needs another name", f.Name)
		case t.position(f.Name) != i:
			return fmt.Errorf("the field %s is given twice", f.Name)
		case !slices.Contains([]Type{Text, Int, Bool, Time, JSON}, f.Type):
			return fmt.Errorf("the field %s has the type %.40q; the types are text, int, bool, time and json", f.Name, f.Type)
		}
	}
	return nil
}

func (t *Table) checkIndexes() error {
	if len(t.Indexes) > MaxIndexes {
		return fmt.Errorf("it has %d indexes, and the limit is %d", len(t.Indexes), MaxIndexes)
	}
	for i, index := range t.Indexes {
		if err := checkName(namePattern, index.DeclaredName()); err != nil {
			return fmt.Errorf("the index %w", err)
		}
		if slices.ContainsFunc(t.Indexes[:i], func(earlier Index) bool { return earlier.Name == index.Name }) {
			return fmt.Errorf("the index %s is given twice", index.Name)
		}
		if err := t.checkIndexFields(index.Fields); err != nil {
			return fmt.Errorf("the index %s %w", index.Name, err)
		}
	}
	return nil
}

// checkDropped does not look for the fields of a dropped index, since the release may have dropped those too.
func (t *Table) checkDropped() error {
	for _, index := range t.Dropped {
		switch err := checkName(namePattern, index.Name); {
		case err != nil:
			return fmt.Errorf("the dropped index %w", err)
		case len(index.Fields) == 0:
			return fmt.Errorf("the dropped index %s needs the fields that it was declared with", index.Name)
		case slices.ContainsFunc(t.Indexes, index.hasSameEntries):
			return fmt.Errorf("the index %s is both declared and dropped", index.Name)
		}
	}
	return nil
}

func (t *Table) checkIndexFields(names []string) error {
	if len(names) == 0 || len(names) > MaxIndexFields {
		return fmt.Errorf("has %d fields, and must have 1 to %d", len(names), MaxIndexFields)
	}
	seen := map[int]bool{}
	for _, name := range names {
		name = strings.TrimPrefix(name, "-")
		position := t.position(name)
		switch {
		case position < 0 || t.Fields[position].Retired:
			return fmt.Errorf("names %.80q, which is no field of the table", name)
		case t.Fields[position].Type == JSON:
			return fmt.Errorf("names %s, and a json field has no order", name)
		case seen[position]:
			return fmt.Errorf("names %s twice", name)
		}
		seen[position] = true
	}
	return nil
}

// position returns the place of a field in the table's list, or -1.
func (t *Table) position(name string) int {
	return slices.IndexFunc(t.Fields, func(f Field) bool { return f.Name == name })
}
