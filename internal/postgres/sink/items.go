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

// itemRow is a row of worldd.items while a chunk's changes are applied to it. A quantity of 0 means that it is gone.
type itemRow struct {
	kind                string
	quantity            int64
	holder, slot, attrs string
	// stored is set if the row was in the table before the chunk.
	stored bool
	// attrsFrom is the id of the stored row that has this item's attributes, or 0 if they are in attrs. Attributes can
	// be large, so they are never read out of Postgres.
	attrsFrom int64
}

// itemParams is a list of rows, arranged as the array parameters of one statement.
type itemParams struct {
	ids, quantities, attrsFrom         []int64
	accounts, containers, slots, attrs []string
}

// unnestItems turns itemParams into the table c.
const unnestItems = `unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::text[], $5::text[], $6::text[], $7::text[])
	AS c (id, quantity, attrs_of, account, container, slot, attrs)`

func (p *itemParams) add(id int64, item *itemRow) {
	account, container, _ := strings.Cut(item.holder, "/")
	p.ids = append(p.ids, id)
	p.quantities = append(p.quantities, item.quantity)
	p.attrsFrom = append(p.attrsFrom, item.attrsFrom)
	p.accounts = append(p.accounts, account)
	p.containers = append(p.containers, container)
	p.slots = append(p.slots, item.slot)
	p.attrs = append(p.attrs, cmp.Or(item.attrs, "{}"))
}

func (p *itemParams) exec(tx *sqlTx, sql string) {
	if len(p.ids) > 0 {
		tx.exec(sql, p.ids, p.quantities, p.attrsFrom, p.accounts, p.containers, p.slots, p.attrs)
	}
}

// writeItems reads the rows that the chunk touches, applies the chunk's changes to them, and writes each row once.
func (ch *chunk) writeItems(tx *sqlTx) {
	items := readItems(tx, ch.preexistingItems())
	for i := 0; i < len(ch.itemChanges) && tx.err == nil; i++ {
		err := applyItemChange(items, &ch.itemChanges[i])
		tx.fail(err)
	}

	var created [][]any
	var splitOff, updated, deleted itemParams
	for _, id := range slices.Sorted(maps.Keys(items)) {
		item := items[id]
		switch {
		case item.stored && item.quantity > 0:
			updated.add(id, item)
		case item.stored:
			deleted.add(id, item)
		case item.quantity > 0 && item.attrsFrom != 0:
			splitOff.add(id, item)
		case item.quantity > 0:
			account, container := splitHolder(item.holder)
			row := []any{id, item.kind, item.quantity, account, container, orNull(item.slot), cmp.Or(item.attrs, "{}")}
			created = append(created, row)
		}
	}

	// Stacks that were split off go first, while the rows whose attributes they copy are still unchanged.
	splitOff.exec(tx, `INSERT INTO worldd.items
		SELECT c.id, i.kind, c.quantity, c.account, c.container, nullif(c.slot, ''), i.attrs
		FROM `+unnestItems+` JOIN worldd.items i ON i.id = c.attrs_of`)
	updated.exec(tx, `UPDATE worldd.items i
		SET quantity = c.quantity, account = c.account, container = c.container, slot = nullif(c.slot, ''),
			attrs = CASE c.attrs_of WHEN 0 THEN c.attrs::jsonb ELSE i.attrs END
		FROM `+unnestItems+` WHERE i.id = c.id`)
	deleted.exec(tx, `DELETE FROM worldd.items i USING `+unnestItems+` WHERE i.id = c.id`)
	tx.copyRows("items", itemColumns, created)
}

// createsItem reports whether a change creates a new item, and does not merely top up a stack.
func createsItem(change *world.Change) bool { return change.Op == "create_item" && !change.TopUp }

// preexistingItems returns the ids of the items that the chunk touches but did not create.
func (ch *chunk) preexistingItems() (ids []int64) {
	seen := map[int64]bool{0: true} // 0 stands for no item
	for i := range ch.itemChanges {
		change := &ch.itemChanges[i]
		seen[change.NewItem] = true
		if createsItem(change) {
			seen[change.Item] = true
		}
		for _, id := range [...]int64{change.Item, change.Onto} {
			if !seen[id] {
				ids = append(ids, id)
				seen[id] = true
			}
		}
	}
	return ids
}

// readItems reads the stored rows of some items, without their attributes.
func readItems(tx *sqlTx, ids []int64) map[int64]*itemRow {
	items := map[int64]*itemRow{}
	if len(ids) == 0 {
		return items
	}
	tx.do(func(ctx context.Context) error {
		rows, _ := tx.pg.Query(ctx, `SELECT id, kind, quantity, account || '/' || container, coalesce(slot, '')
			FROM worldd.items WHERE id = ANY ($1::bigint[])`, ids)
		var id int64
		item := itemRow{stored: true}
		_, err := pgx.ForEachRow(rows, []any{&id, &item.kind, &item.quantity, &item.holder, &item.slot}, func() error {
			item.attrsFrom = id
			items[id] = new(item)
			return nil
		})
		return err
	})
	return items
}

func applyItemChange(items map[int64]*itemRow, change *world.Change) error {
	item := items[change.Item]
	onto := items[change.Onto]
	switch {
	case createsItem(change):
		items[change.Item] = &itemRow{
			kind:     change.Kind,
			quantity: change.Quantity,
			holder:   change.To,
			slot:     change.Slot,
			attrs:    change.Attrs,
		}
	case item == nil:
		return tamperedError(fmt.Sprint("worldd.items lacks item ", change.Item))
	case onto == nil && change.Onto != 0:
		return tamperedError(fmt.Sprint("worldd.items lacks item ", change.Onto))
	case change.TopUp:
		item.quantity += change.Quantity
	case change.Op == "update_item":
		item.attrs = change.Attrs
		item.attrsFrom = 0
	case change.Op == "destroy_item":
		item.quantity -= change.Quantity
	case onto != nil: // a merge
		item.quantity -= change.Quantity
		onto.quantity += change.Quantity
	case change.NewItem != 0: // a split
		item.quantity -= change.Quantity
		items[change.NewItem] = &itemRow{
			kind:      item.kind,
			quantity:  change.Quantity,
			holder:    change.To,
			slot:      change.Slot,
			attrs:     item.attrs,
			attrsFrom: item.attrsFrom,
		}
	default: // a move
		item.holder = change.To
		item.slot = change.Slot
	}
	return nil
}
