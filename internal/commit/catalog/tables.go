package catalog

import (
	"fmt"
	"slices"

	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/schema"
)

const alarmIndexNotUnique = "index_not_unique"

// declareTables returns the catalog with the tables of the game's code, and whether that differs. The tables keep what
// other releases of the game have declared.
func (c *Chooser) declareTables(catalog world.Catalog) (world.Catalog, bool, error) {
	tables, err := schema.Complete(c.config.Game.Tables(catalog), catalog.Tables)
	if err != nil {
		return catalog, false, err
	}
	return catalog.DeclareTables(tables)
}

// withoutBrokenIndexes leaves out each new unique index that the rows would break, and raises an alarm. A leader that
// failed instead would be followed by others that fail, until the cluster had no majority.
func (c *Chooser) withoutBrokenIndexes(w *world.World, next world.Catalog) world.Catalog {
	next, broken := w.CheckTables(next)
	if broken == nil {
		c.Alarms.Clear(alarmIndexNotUnique)
		return next
	}
	c.Alarms.Raise(alarmIndexNotUnique, fmt.Sprintf("the world runs without a new index: %v", broken))
	for i := range next.Tables {
		next.Tables[i].Indexes = withoutRepeats(next.Tables[i].Indexes)
	}
	return next
}

// withoutRepeats keeps the first index with each id. An index that gave its name to a broken one has got the name back,
// and is then also listed under its longer name, which sorts later.
func withoutRepeats(indexes []schema.Index) (kept []schema.Index) {
	for _, index := range indexes {
		if !slices.ContainsFunc(kept, func(other schema.Index) bool { return other.ID == index.ID }) {
			kept = append(kept, index)
		}
	}
	return kept
}

// logUndeclaredIndexes names the indexes that only other releases declare, since they still cost memory and may refuse
// writes.
func (c *Chooser) logUndeclaredIndexes(next world.Catalog) {
	for _, declared := range c.config.Game.Tables(next) {
		i := slices.IndexFunc(next.Tables, func(table schema.Table) bool { return table.Name == declared.Name })
		if i < 0 {
			continue // the game's tables do not fit the world
		}
		if indexes := next.Tables[i].Undeclared(declared.Indexes); indexes != "" {
			c.Log.Info("a table keeps indexes that this release does not declare; DropIndex and DropUniqueIndex remove them",
				"table", declared.Name, "indexes", indexes)
		}
	}
}
