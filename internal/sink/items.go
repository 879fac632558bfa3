package sink

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/worlddb/worldd/world"
)

var itemColumns = strings.Fields("id kind quantity account container slot attrs")

// item is a row of worldd.items.
type item struct {
	kind                string
	quantity            int64
	holder, slot, attrs string
}

// writeItems takes the rows that the chunk touches out of the table, plays the changes on them, and puts back what is left.
func (k *chunk) writeItems(q *session) {
	items := takeItems(q, k.olderItems())
	for i := 0; i < len(k.items) && q.err == nil; i++ {
		q.fail(play(items, &k.items[i]))
	}
	rows := make([][]any, 0, len(items))
	for _, id := range slices.Sorted(maps.Keys(items)) {
		if it := items[id]; it.quantity > 0 {
			account, container := split(it.holder)
			rows = append(rows, []any{id, it.kind, it.quantity, account, container, orNull(it.slot), cmp.Or(it.attrs, "{}")})
		}
	}
	q.copy("items", itemColumns, rows)
}

func creates(c *world.Change) bool { return c.Op == "create_item" && !c.TopUp }

// olderItems returns the ids of the items that the chunk touches and did not make.
func (k *chunk) olderItems() (ids []int64) {
	seen := map[int64]bool{0: true}
	for i := range k.items {
		c := &k.items[i]
		if seen[c.NewItem] = true; creates(c) {
			seen[c.Item] = true
		}
		for _, id := range [...]int64{c.Item, c.Onto} {
			if !seen[id] {
				ids, seen[id] = append(ids, id), true
			}
		}
	}
	return ids
}

func takeItems(q *session, ids []int64) map[int64]*item {
	items := map[int64]*item{}
	if len(ids) == 0 {
		return items
	}
	q.do(func(ctx context.Context) error {
		rows, _ := q.tx.Query(ctx, `DELETE FROM worldd.items WHERE id = ANY ($1::bigint[])
			RETURNING id, kind, quantity, account || '/' || container, coalesce(slot, ''), attrs::text`, ids)
		var id int64
		var it item
		_, err := pgx.ForEachRow(rows, []any{&id, &it.kind, &it.quantity, &it.holder, &it.slot, &it.attrs}, func() error {
			items[id] = new(it)
			return nil
		})
		return err
	})
	return items
}

func play(items map[int64]*item, c *world.Change) error {
	it, onto := items[c.Item], items[c.Onto]
	switch {
	case creates(c):
		items[c.Item] = &item{c.Kind, c.Quantity, c.To, c.Slot, c.Attrs}
	case it == nil:
		return errTampered(fmt.Sprint("worldd.items lacks item ", c.Item))
	case onto == nil && c.Onto != 0:
		return errTampered(fmt.Sprint("worldd.items lacks item ", c.Onto))
	case c.TopUp:
		it.quantity += c.Quantity
	case c.Op == "update_item":
		it.attrs = c.Attrs
	case c.Op == "destroy_item":
		it.quantity -= c.Quantity
	case onto != nil:
		it.quantity, onto.quantity = it.quantity-c.Quantity, onto.quantity+c.Quantity
	case c.NewItem != 0:
		it.quantity, items[c.NewItem] = it.quantity-c.Quantity, &item{it.kind, c.Quantity, c.To, c.Slot, it.attrs}
	default:
		it.holder, it.slot = c.To, c.Slot
	}
	return nil
}
