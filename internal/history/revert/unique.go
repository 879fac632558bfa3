package revert

import (
	"cmp"
	"context"
	"strings"

	"github.com/worlddb/worldd/internal/history"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/schema"
)

// uniquePlace is a place in a unique index, which only one row can have.
type uniquePlace struct{ table, index, values string }

// claim is a row's need for a place in a unique index.
type claim struct {
	uniquePlace
	row *rowReturn
	// holder is the key of the row that has the place now, or "".
	holder string
}

func (c claim) refuse(rival string) {
	c.row.leave("not_unique", "the row %q has the same values in the unique index %s", rival, c.index)
}

// checkUnique leaves each returning row whose earlier value would break a unique index. It also marks the rows that
// must get out of the way first, as when two rows have exchanged their names.
func (p *planner) checkUnique(ctx context.Context, tables map[string]*schema.Table, returning []*rowReturn) error {
	byID := map[rowID]*rowReturn{}
	var claims []claim
	for _, r := range returning {
		if err := ctx.Err(); err != nil {
			return err
		}
		byID[r.rowID] = r
		own, err := p.claimsOf(tables[r.table], r)
		if err != nil {
			return err
		}
		claims = append(claims, own...)
	}
	if err := p.findRetiredHolders(ctx, tables, claims); err != nil {
		return err
	}

	// A row keeps a place that it both has and needs. Any other place goes to the first row that needs it.
	taken := map[uniquePlace]string{}
	for _, c := range claims {
		if c.holder == c.row.key {
			taken[c.uniquePlace] = c.holder
		}
	}
	waiting := map[*rowReturn][]claim{} // by the row that has the place now
	for _, c := range claims {
		holder := byID[rowID{c.table, c.holder}]
		switch {
		case c.holder == c.row.key || c.row.left != nil:
		case taken[c.uniquePlace] != "":
			c.refuse(taken[c.uniquePlace])
		case c.holder != "" && holder == nil:
			c.refuse(c.holder)
		default:
			taken[c.uniquePlace] = c.row.key
			if holder != nil {
				waiting[holder] = append(waiting[holder], c)
			}
		}
	}
	settleWaiting(returning, waiting)
	return nil
}

// settleWaiting leaves each row that waits for the place of a row which is left. The other rows that are waited for
// vacate their places.
func settleWaiting(returning []*rowReturn, waiting map[*rowReturn][]claim) {
	var left []*rowReturn
	for _, r := range returning {
		if r.left != nil {
			left = append(left, r)
		}
	}
	for ; len(left) > 0; left = left[1:] {
		for _, c := range waiting[left[0]] {
			if c.row.left == nil {
				c.refuse(c.holder)
				left = append(left, c.row)
			}
		}
	}
	for holder, claims := range waiting {
		for _, c := range claims {
			holder.vacates = holder.vacates || c.row.left == nil
		}
	}
}

// uniqueQueries returns a query for each unique index of a table. It finds the row that ties there with the given one.
func uniqueQueries(table *schema.Table, row *history.Row) (queries []world.RowQuery) {
	for _, index := range table.Indexes {
		if !index.Unique {
			continue
		}
		fields := fieldsOf(table, row)
		query := world.RowQuery{Table: table.Name, Index: index.Name, Limit: 1}
		for _, name := range index.Fields {
			query.Equal = append(query.Equal, fields[strings.TrimPrefix(name, "-")])
		}
		queries = append(queries, query)
	}
	return queries
}

func placeOf(query world.RowQuery) uniquePlace {
	return uniquePlace{table: query.Table, index: query.Index, values: strings.Join(query.Equal, ",")}
}

// claimsOf returns the places in unique indexes that a row needs for its earlier value. It finds their holders, unless
// the table is retired.
func (p *planner) claimsOf(table *schema.Table, r *rowReturn) (claims []claim, err error) {
	if r.target == nil {
		return nil, nil
	}
	for _, query := range uniqueQueries(table, r.target) {
		c := claim{uniquePlace: placeOf(query), row: r}
		if !table.Retired {
			c.holder, err = p.firstKey(query)
		}
		if err := cmp.Or(err, p.Meter.Add(2*history.EntryBytes+len(c.values))); err != nil {
			return nil, err
		}
		claims = append(claims, c)
	}
	return claims, nil
}

// firstKey returns the key of the first row that a query finds, or "".
func (p *planner) firstKey(query world.RowQuery) (key string, err error) {
	err = p.ReadWorld(func(w *world.World) error {
		page, err := w.Query(query)
		if len(page.Rows) > 0 {
			key = strings.Clone(page.Rows[0].Key)
		}
		return err
	})
	return key, err
}

// findRetiredHolders finds the holders for the claims in retired tables. Such a table keeps its unique indexes but
// answers no query, so all its rows are read.
func (p *planner) findRetiredHolders(ctx context.Context, tables map[string]*schema.Table, claims []claim) error {
	wanted := map[uniquePlace][]*claim{}
	retired := map[*schema.Table]bool{}
	for i, c := range claims {
		if table := tables[c.table]; table.Retired {
			wanted[c.uniquePlace] = append(wanted[c.uniquePlace], &claims[i])
			retired[table] = true
		}
	}
	for table := range retired {
		err := p.eachStoredRow(ctx, table.Name, func(row world.Row) {
			for _, query := range uniqueQueries(table, &history.Row{Value: []byte(row.Value)}) {
				for _, c := range wanted[placeOf(query)] {
					c.holder = strings.Clone(row.Key)
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// eachStoredRow calls fn for every row of a table. It reads them a page at a time, so that commits need not wait.
func (p *planner) eachStoredRow(ctx context.Context, table string, fn func(world.Row)) error {
	for after := ""; ; {
		var page []world.Row
		err := p.ReadWorld(func(w *world.World) error {
			return w.EachRow(table, after, func(row world.Row) bool {
				page = append(page, row)
				return len(page) < world.DefaultQueryRows
			})
		})
		if err := cmp.Or(err, ctx.Err()); err != nil || len(page) == 0 {
			return err
		}
		for _, row := range page {
			fn(row)
		}
		after = page[len(page)-1].Key
	}
}
