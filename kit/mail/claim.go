package mail

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

// Take moves what fits of a letter's goods into the bag of the handler's account, and deletes the letter if that was all. It reports whether it was.
func (m *Mail) Take(tx *worldd.Tx, id goods.Number) bool {
	_, _, err := m.take(tx, id)
	if err == nil {
		m.drop(tx, tx.Account(), id)
	}
	return err == nil
}

// take also returns the refusal of anything that has not moved.
func (m *Mail) take(tx *worldd.Tx, id goods.Number) (moved, left bool, refusal error) {
	l, err := letter(tx, id)
	if err == nil && l.Container == "" {
		err = worldd.Refuse("claimed", "the letter has nothing to claim")
	}
	if err != nil {
		return false, false, err
	}
	own := tx.Account()
	holder := tx.Account() + "/" + l.Container
	tx.Do(worldd.CreateContainer{Holder: holder, IfMissing: true}) // an operator may have deleted it
	try := func(op worldd.Op) error {
		err := tx.Try(func() error {
			tx.Do(op)
			return nil
		})
		moved = moved || err == nil
		refusal = cmp.Or(refusal, err)
		return err
	}
	balances := tx.Balances(holder)
	for _, currency := range slices.Sorted(maps.Keys(balances)) {
		op := worldd.Transfer{From: holder, To: own, Currency: currency, Amount: balances[currency]}
		if r, is := errors.AsType[*worldd.Refusal](try(op)); is && r.Code == "over_cap" && r.Have > 0 {
			op.Amount = r.Have
			_ = try(op)
		}
	}
	for _, item := range tx.Items(holder) {
		merged := topUp(tx, item, own)
		moved = moved || merged > 0
		if merged < item.Quantity {
			_ = try(worldd.MoveItem{From: holder, To: own, Item: item.ID})
		}
	}
	l.Container = ""
	if refusal == nil {
		tx.Do(worldd.DeleteContainer{Holder: holder})
		box(own).Put(tx, id, l)
	}
	return moved, refusal != nil, refusal
}

// topUp moves what fits of an item onto the bag's smallest stack of its like, and returns how much that was.
func topUp(tx *worldd.Tx, item worldd.Item, bag string) int64 {
	like := slices.DeleteFunc(tx.Items(bag), func(s worldd.Item) bool { return s.Kind != item.Kind || !bytes.Equal(s.Attrs, item.Attrs) })
	if len(like) == 0 {
		return 0
	}
	onto := slices.MinFunc(like, func(a, b worldd.Item) int { return cmp.Compare(a.Quantity, b.Quantity) }).ID
	quantity := item.Quantity
	merge := func() error {
		tx.Do(worldd.MoveItem{From: item.Holder, To: bag, Item: item.ID, Quantity: &quantity, Onto: onto})
		return nil
	}
	err := tx.Try(merge)
	if r, is := errors.AsType[*worldd.Refusal](err); is && r.Code == "over_cap" && r.Have > 0 {
		quantity = r.Have
		err = tx.Try(merge)
	}
	if err != nil {
		return 0
	}
	return quantity
}
