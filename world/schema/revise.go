package schema

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Set is all of a world's tables. A table's position in the list is its id.
type Set struct {
	Tables []Table
	// LastIndexID is the highest id that an index has ever had.
	LastIndexID int64
}

// FromManifest returns the set with the tables of a manifest. It retires those that an earlier manifest had and this
// one lacks.
func (s Set) FromManifest(declared []Table) (Set, error) {
	s.Tables = slices.Clone(s.Tables)
	for i := range s.Tables {
		s.Tables[i].Retired = !s.Tables[i].FromCode
	}
	return s.merge(declared, false)
}

// FromCode returns the set with the tables that the game's code declares. It retires none, so that a world loses no
// table while an older release of the game leads, or while it is served without the game. Each definition replaces the
// stored one, so a leader first passes them through Complete.
func (s Set) FromCode(declared []Table) (Set, error) {
	s.Tables = slices.Clone(s.Tables)
	for _, table := range declared {
		if i := s.position(table.Name); i >= 0 && !s.Tables[i].FromCode && !s.Tables[i].Retired {
			return s, fmt.Errorf("the table %s is declared both in the manifest and in the game's code: "+
				"take it out of one, and its rows stay", table.Name)
		}
	}
	return s.merge(declared, true)
}

func (s Set) position(name string) int {
	return slices.IndexFunc(s.Tables, func(t Table) bool { return t.Name == name })
}

// merge changes the set's list of tables in place.
func (s Set) merge(declared []Table, fromCode bool) (Set, error) {
	for _, table := range declared {
		if err := table.Check(); err != nil {
			return s, err
		}
		i := s.position(table.Name)
		if i < 0 {
			i = len(s.Tables)
			s.Tables = append(s.Tables, Table{})
		}
		fields, err := mergeFields(s.Tables[i].Fields, table.Fields)
		if err != nil {
			return s, fmt.Errorf("the table %s: %w", table.Name, err)
		}
		indexes := s.identifyIndexes(s.Tables[i].Indexes, table.Indexes)
		s.Tables[i] = Table{Name: table.Name, Fields: fields, Indexes: indexes, FromCode: fromCode}
		if err := s.Tables[i].Check(); err != nil {
			return s, err
		}
	}
	if len(s.Tables) > MaxTables {
		return s, fmt.Errorf("a world has at most %d tables, dropped ones included", MaxTables)
	}
	return s, nil
}

func mergeFields(stored, declared []Field) ([]Field, error) {
	merged := Table{Fields: make([]Field, len(stored))}
	for i, f := range stored {
		merged.Fields[i] = Field{Name: f.Name, Type: f.Type, Retired: true}
	}
	for _, f := range declared {
		switch i := merged.position(f.Name); {
		case i < 0:
			merged.Fields = append(merged.Fields, f)
		case stored[i].Type != f.Type:
			return nil, fmt.Errorf("the field %s is stored as %s, and cannot become %s: give the new field another name",
				f.Name, stored[i].Type, f.Type)
		default:
			merged.Fields[i] = f
		}
	}
	return merged.Fields, nil
}

// identifyIndexes returns the declared indexes in the order of their names. Each has the id of the stored index that it
// equals, or else a new id.
func (s *Set) identifyIndexes(stored, declared []Index) []Index {
	indexes := slices.SortedFunc(slices.Values(declared), func(a, b Index) int { return strings.Compare(a.Name, b.Name) })
	for i, index := range indexes {
		same := slices.IndexFunc(stored, index.hasSameEntries)
		if same >= 0 {
			indexes[i].ID = stored[same].ID
		} else {
			s.LastIndexID++
			indexes[i].ID = s.LastIndexID
		}
	}
	return indexes
}

func (index Index) hasSameEntries(other Index) bool {
	sameName := index.DeclaredName() == other.DeclaredName()
	return sameName && index.Unique == other.Unique && slices.Equal(index.Fields, other.Fields)
}

// CheckFollows returns an error if rows and index entries that were stored under an earlier set would be misread
// under this one.
func (s Set) CheckFollows(earlier Set) error {
	if len(s.Tables) < len(earlier.Tables) || s.LastIndexID < earlier.LastIndexID {
		return errors.New("the catalog drops a table")
	}
	sameField := func(a, b Field) bool { return a.Name == b.Name && a.Type == b.Type }
	ids := map[int64]bool{}
	for i, table := range s.Tables {
		old := Table{Name: table.Name}
		if i < len(earlier.Tables) {
			old = earlier.Tables[i]
		}
		kept := table.Fields[:min(len(old.Fields), len(table.Fields))]
		if old.Name != table.Name || !slices.EqualFunc(old.Fields, kept, sameField) {
			return fmt.Errorf("the catalog drops or changes a field of the table %s", old.Name)
		}
		for _, index := range table.Indexes {
			isNew := index.ID > earlier.LastIndexID && index.ID <= s.LastIndexID
			isKept := slices.ContainsFunc(old.Indexes, func(o Index) bool { return o.ID == index.ID && o.hasSameEntries(index) })
			if ids[index.ID] || !isNew && !isKept {
				return fmt.Errorf("the index %s of the table %s has the id of another", index.Name, table.Name)
			}
			ids[index.ID] = true
		}
	}
	return nil
}
