package world

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
)

// Audit checks the hot rows: that currency is conserved, that each item has one holder, that each entity has one zone
// or parent, and that the rows match the state hash.
func (w *World) Audit() error {
	if err := w.auditHolders(); err != nil {
		return err
	}
	if err := w.auditItems(); err != nil {
		return err
	}
	if err := w.auditHolds(); err != nil {
		return err
	}
	if err := w.auditEntities(); err != nil {
		return err
	}
	if err := w.auditGameTables(); err != nil {
		return err
	}
	var sum digest
	for t := range tableCount {
		w.scan(t, nil, func(key, value []byte) bool {
			sum.add(w.hashRow(t.prefix(), key, value))
			return true
		})
	}
	if sum != w.hotDigest {
		return errors.New("the hot rows do not match the state hash")
	}
	return nil
}

// checkRows calls fn for each row of a table, and returns the first error.
func (w *World) checkRows(t table, fn RowFunc) (err error) {
	w.scan(t, nil, func(key, value []byte) bool {
		err = fn(key, value)
		return err == nil
	})
	return err
}

// auditHolders checks the holders against their indexes and counters, and their balances against each supply.
func (w *World) auditHolders() error {
	totals := w.totals(asleepTable)
	var accounts, stacks int64
	var holders []heldStacks
	err := w.checkRows(holderTable, func(key, value []byte) (err error) {
		h := decodeHolder(codec.View(key[holderHashBytes:]), value)
		if h.flags&flagDeleted != 0 && h.isEmpty() {
			return nil
		}
		holders = append(holders, heldStacks{name: strings.Clone(h.name), number: h.number, stacks: h.stacks})
		stacks += h.stacks
		if !isContainer(h.name) {
			accounts++
		}
		h.eachBalance(func(currency int, amount int64) {
			if currency >= len(totals) || amount <= 0 || totals[currency]+amount < 0 {
				err = fmt.Errorf("%s has an impossible balance", h.name)
			} else {
				totals[currency] += amount
			}
		})
		return err
	})
	if err := cmp.Or(err, w.auditIndexes(holders)); err != nil {
		return err
	}

	for i, total := range totals {
		if total != w.supply(i) {
			return fmt.Errorf("%s is not conserved: holders have %d, and mints less burns are %d",
				w.catalog.Currencies[i].Name, total, w.supply(i))
		}
	}

	accountsMatch := accounts+w.sleepers == w.accounts && accounts == w.countRows(directoryTable, nil)
	holdersMatch := int64(len(holders)) == w.countRows(ownerTable, nil)
	stacksMatch := stacks == w.countRows(stackTable, nil)
	if !accountsMatch || !holdersMatch || !stacksMatch {
		return errors.New("an account is miscounted, or a stack has no holder")
	}
	return nil
}

// heldStacks is what auditIndexes needs of a holder's row.
type heldStacks struct {
	name           string
	number, stacks int64
}

// auditIndexes checks each holder against the other tables. It goes in the order of the holders' numbers, because their
// own table is in the order of a hash, in which each lookup would miss the CPU's cache.
func (w *World) auditIndexes(holders []heldStacks) error {
	slices.SortFunc(holders, func(a, b heldStacks) int { return cmp.Compare(a.number, b.number) })
	var buf keyBuffer
	for _, h := range holders {
		number := numberKey(buf[:0], h.number)
		owner, _ := w.tables[ownerTable].Get(number)
		if _, listed := w.tables[directoryTable].Get([]byte(AccountOf(h.name))); !listed || string(owner) != h.name {
			return fmt.Errorf("%s has no account, or shares its number", h.name)
		}
		if n := w.countRows(stackTable, number); n != h.stacks {
			return fmt.Errorf("%s counts %d stacks and has %d", h.name, h.stacks, n)
		}
	}
	return nil
}

// auditItems checks each stack against the index by item id. The index names one place for an id, so no item that
// passes can be in two.
func (w *World) auditItems() error {
	var stacks, slotted int64
	err := w.checkRows(stackTable, func(key, value []byte) error {
		s := decodeStack(key, value)
		container := readNumberKey(key)
		place, _ := w.tables[itemTable].Get(key[kindKeyBytes:])
		if r := codec.NewReader(place); r.Int() != container || r.Int() != int64(s.kind) {
			return fmt.Errorf("item %d is in more than one place", s.id)
		}
		if s.id > w.lastItem || s.quantity <= 0 || s.kind >= len(w.catalog.Items) {
			return fmt.Errorf("item %d has an impossible id, quantity or kind", s.id)
		}
		stacks++
		if s.slot != "" {
			slotted++
			if w.countRows(slotTable, slotKey(nil, container, s.slot)) != 1 {
				return fmt.Errorf("item %d does not have its slot to itself", s.id)
			}
		}
		return nil
	})
	if err == nil && (stacks != w.countRows(itemTable, nil) || slotted != w.countRows(slotTable, nil)) {
		return errors.New("an index names an item that no holder has")
	}
	return err
}
