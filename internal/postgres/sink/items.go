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
	stored              bool
	// attrsOf is the stored row that has its attrs, or 0. They can be large, so they stay in Postgres.
	attrsOf int64
}

// itemChanges is a list of rows, as the parameters of one statement.
type itemChanges struct {
	ids, quantities, attrsOf           []int64
	accounts, containers, slots, attrs []string
}

const unnestItems = `unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::text[], $5::text[], $6::text[], $7::text[])
	AS c (id, quantity, attrs_of, account, container, slot, attrs)`

func (c *itemChanges) add(id int64, it *item) {
	account, container, _ := strings.Cut(it.holder, "/")
	c.ids = append(c.ids, id)
	c.quantities = append(c.quantities, it.quantity)
	c.attrsOf = append(c.attrsOf, it.attrsOf)
	c.accounts = append(c.accounts, account)
	c.containers = append(c.containers, container)
	c.slots = append(c.slots, it.slot)
	c.attrs = append(c.attrs, cmp.Or(it.attrs, "{}"))
}

func (c *itemChanges) exec(q *session, sql string) {
	if len(c.ids) > 0 {
		q.exec(sql, c.ids, c.quantities, c.attrsOf, c.accounts, c.containers, c.slots, c.attrs)
	}
}

// writeItems reads the rows that the chunk touches, plays the changes on them, and writes each once.
func (k *chunk) writeItems(q *session) {
	items := readItems(q, k.olderItems())
	for i := 0; i < len(k.items) && q.err == nil; i++ {
		q.fail(play(items, &k.items[i]))
	}
	var made [][]any
	var parted, changed, gone itemChanges
	for _, id := range slices.Sorted(maps.Keys(items)) {
		switch it := items[id]; {
		case it.stored && it.quantity > 0:
			changed.add(id, it)
		case it.stored:
			gone.add(id, it)
		case it.quantity > 0 && it.attrsOf != 0:
			parted.add(id, it)
		case it.quantity > 0:
			account, container := split(it.holder)
			made = append(made, []any{id, it.kind, it.quantity, account, container, orNull(it.slot), cmp.Or(it.attrs, "{}")})
		}
	}
	// First, while the stacks that they were split from are as they were.
	parted.exec(q, `INSERT INTO worldd.items SELECT c.id, i.kind, c.quantity, c.account, c.container, nullif(c.slot, ''), i.attrs
		FROM `+unnestItems+` JOIN worldd.items i ON i.id = c.attrs_of`)
	changed.exec(q, `UPDATE worldd.items i SET quantity = c.quantity, account = c.account, container = c.container, slot = nullif(c.slot, ''),
		attrs = CASE c.attrs_of WHEN 0 THEN c.attrs::jsonb ELSE i.attrs END FROM `+unnestItems+` WHERE i.id = c.id`)
	gone.exec(q, `DELETE FROM worldd.items i USING `+unnestItems+` WHERE i.id = c.id`)
	q.copy("items", itemColumns, made)
}

func creates(c *world.Change) bool { return c.Op == "create_item" && !c.TopUp }

// olderItems returns the ids of the items that the chunk touches and did not make.
func (k *chunk) olderItems() (ids []int64) {
	seen := map[int64]bool{0: true}
	for i := range k.items {
		c := &k.items[i]
		seen[c.NewItem] = true
		if creates(c) {
			seen[c.Item] = true
		}
		for _, id := range [...]int64{c.Item, c.Onto} {
			if !seen[id] {
				ids = append(ids, id)
				seen[id] = true
			}
		}
	}
	return ids
}

func readItems(q *session, ids []int64) map[int64]*item {
	items := map[int64]*item{}
	if len(ids) == 0 {
		return items
	}
	q.do(func(ctx context.Context) error {
		rows, _ := q.tx.Query(ctx, `SELECT id, kind, quantity, account || '/' || container, coalesce(slot, '') FROM worldd.items WHERE id = ANY ($1::bigint[])`, ids)
		it := item{stored: true}
		_, err := pgx.ForEachRow(rows, []any{&it.attrsOf, &it.kind, &it.quantity, &it.holder, &it.slot}, func() error {
			items[it.attrsOf] = new(it)
			return nil
		})
		return err
	})
	return items
}

func play(items map[int64]*item, c *world.Change) error {
	it := items[c.Item]
	onto := items[c.Onto]
	switch {
	case creates(c):
		items[c.Item] = &item{kind: c.Kind, quantity: c.Quantity, holder: c.To, slot: c.Slot, attrs: c.Attrs}
	case it == nil:
		return errTampered(fmt.Sprint("worldd.items lacks item ", c.Item))
	case onto == nil && c.Onto != 0:
		return errTampered(fmt.Sprint("worldd.items lacks item ", c.Onto))
	case c.TopUp:
		it.quantity += c.Quantity
	case c.Op == "update_item":
		it.attrs = c.Attrs
		it.attrsOf = 0
	case c.Op == "destroy_item":
		it.quantity -= c.Quantity
	case onto != nil:
		it.quantity = it.quantity - c.Quantity
		onto.quantity = onto.quantity + c.Quantity
	case c.NewItem != 0:
		it.quantity = it.quantity - c.Quantity
		items[c.NewItem] = &item{it.kind, c.Quantity, c.To, c.Slot, it.attrs, false, it.attrsOf}
	default:
		it.holder = c.To
		it.slot = c.Slot
	}
	return nil
}
