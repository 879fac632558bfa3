package schema

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Any release of a game can lead, as an older one does when it wins an election in a rolling upgrade, and nothing says
// which of two releases is the later. So a table in code is the union of what the releases have declared, and an index
// goes only when a release drops it by its whole definition.
//
// Two releases may give one name to different indexes. The table then has both. The leader's has the name, and the
// other is called NAME@ID. A change of leader only swaps the names, so neither index is filled again.

// idSeparator comes before the id in the name of an index that has given way to another.
const idSeparator = "@"

// DeclaredName returns the name by which a release of the game knows the index.
func (index Index) DeclaredName() string {
	if index.ID == 0 {
		return index.Name
	}
	name, _, _ := strings.Cut(index.Name, idSeparator)
	return name
}

// Complete returns the tables that one release's code declares, each with the fields and indexes that the stored table
// has and the release neither declares nor drops.
func Complete(declared, stored []Table) ([]Table, error) {
	tables := slices.Clone(declared)
	for i := range tables {
		table := &tables[i]
		position := Set{Tables: stored}.position(table.Name)
		if position < 0 {
			continue
		}
		table.keepFields(stored[position].Fields)
		table.keepIndexes(stored[position].Indexes)
		if len(table.Indexes) > MaxIndexes {
			return nil, fmt.Errorf("the table %s would have %d indexes, and the limit is %d. These are from other "+
				"releases: %s. Drop some with DropIndex or DropUniqueIndex",
				table.Name, len(table.Indexes), MaxIndexes, describeIndexes(table.Indexes[len(declared[i].Indexes):]))
		}
	}
	return tables, nil
}

func (t *Table) keepFields(stored []Field) {
	t.Fields = slices.Clip(t.Fields)
	for _, f := range stored {
		if !f.Retired && t.position(f.Name) < 0 {
			t.Fields = append(t.Fields, f)
		}
	}
}

func (t *Table) keepIndexes(stored []Index) {
	declared := slices.Clip(t.Indexes)
	t.Indexes = declared
	for _, index := range stored {
		if slices.ContainsFunc(declared, index.hasSameEntries) || slices.ContainsFunc(t.Dropped, index.hasSameEntries) {
			continue
		}
		if slices.ContainsFunc(declared, func(other Index) bool { return other.Name == index.Name }) {
			index.Name += idSeparator + strconv.FormatInt(index.ID, 10)
		}
		t.Indexes = append(t.Indexes, index)
	}
}

// FindIndex returns the name that the table now has for an index that a release declares. Any index with the same
// declared name and fields will do, since being unique does not change the order. Of two, it chooses the older, which
// was filled first.
func (t *Table) FindIndex(declared Index) (name string, found bool) {
	var oldest int64
	for _, index := range t.Indexes {
		isSame := index.DeclaredName() == declared.Name && slices.Equal(index.Fields, declared.Fields)
		if isSame && (name == "" || index.ID < oldest) {
			name = index.Name
			oldest = index.ID
		}
	}
	return name, name != ""
}

// Undeclared describes the table's indexes that a release does not declare. It returns "" if there are none.
func (t *Table) Undeclared(declared []Index) string {
	return describeIndexes(slices.DeleteFunc(slices.Clone(t.Indexes), func(index Index) bool {
		return slices.ContainsFunc(declared, index.hasSameEntries)
	}))
}

// describeIndexes lists indexes with all that a release needs to drop them.
func describeIndexes(indexes []Index) string {
	var list []string
	for _, index := range indexes {
		text := fmt.Sprintf("%s (%s)", index.DeclaredName(), strings.Join(index.Fields, ", "))
		if index.Unique {
			text = "unique " + text
		}
		list = append(list, text)
	}
	return strings.Join(list, ", ")
}
