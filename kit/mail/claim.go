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

// Take moves as much as fits of a letter's goods into the bag of the handler's account. If everything fitted, it
// deletes the letter and reports true.
func (m *Mail) Take(tx *worldd.Tx, id goods.Number) bool {
	if _, _, err := takeGoods(tx, id); err != nil {
		return false
	}
	m.discard(tx, tx.Account(), id)
	return true
}

// claim succeeds if any of the goods fit.
func claim(tx *worldd.Tx, ref Ref) (Claimed, error) {
	moved, left, err := takeGoods(tx, ref.ID)
	if moved {
		err = nil
	}
	return Claimed{Left: left}, err
}

// takeGoods moves as much as fits of a letter's goods into the bag of the handler's account. It reports whether
// anything moved, and whether anything is left. If so, it also returns the first refusal that it met.
func takeGoods(tx *worldd.Tx, id goods.Number) (moved, left bool, refusal error) {
	letter, err := findLetter(tx, id)
	if err != nil {
		return false, false, err
	}
	if letter.Container == "" {
		return false, false, worldd.Refuse("claimed", "the letter has nothing to claim")
	}
	account := tx.Account()
	holder := account + "/" + letter.Container
	tx.Do(worldd.CreateContainer{Holder: holder, IfMissing: true}) // an operator may have deleted it

	// move runs an op that may not fit, and notes how it went.
	move := func(op worldd.Op) error {
		err := tryOp(tx, op)
		moved = moved || err == nil
		refusal = cmp.Or(refusal, err)
		return err
	}
	balances := tx.Balances(holder)
	for _, currency := range slices.Sorted(maps.Keys(balances)) {
		op := worldd.Transfer{From: holder, To: account, Currency: currency, Amount: balances[currency]}
		err := move(op)
		if room := roomLeft(err); room > 0 {
			op.Amount = room
			_ = move(op)
		}
	}
	for _, item := range tx.Items(holder) {
		merged := topUp(tx, item, account)
		moved = moved || merged > 0
		if merged < item.Quantity {
			_ = move(worldd.MoveItem{From: holder, To: account, Item: item.ID})
		}
	}
	if refusal != nil {
		return moved, true, refusal
	}

	letter.Container = ""
	tx.Do(worldd.DeleteContainer{Holder: holder})
	mailbox(account).Put(tx, id, letter)
	return moved, false, nil
}

// topUp moves as much as fits of an item onto the bag's smallest stack with the same kind and attributes. It returns
// the quantity that it moved.
func topUp(tx *worldd.Tx, item worldd.Item, bag string) int64 {
	alike := slices.DeleteFunc(tx.Items(bag), func(stack worldd.Item) bool {
		return stack.Kind != item.Kind || !bytes.Equal(stack.Attrs, item.Attrs)
	})
	if len(alike) == 0 {
		return 0
	}
	smallest := slices.MinFunc(alike, func(a, b worldd.Item) int { return cmp.Compare(a.Quantity, b.Quantity) })
	merge := func(quantity int64) error {
		return tryOp(tx, worldd.MoveItem{From: item.Holder, To: bag, Item: item.ID, Quantity: &quantity, Onto: smallest.ID})
	}

	quantity := item.Quantity
	err := merge(quantity)
	if room := roomLeft(err); room > 0 {
		quantity = room
		err = merge(quantity)
	}
	if err != nil {
		return 0
	}
	return quantity
}

// tryOp runs an op. If the op is refused, tryOp returns the refusal, and the handler goes on.
func tryOp(tx *worldd.Tx, op worldd.Op) error {
	return tx.Try(func() error {
		tx.Do(op)
		return nil
	})
}

// roomLeft returns how much would have fitted, if err is the refusal "over_cap". Otherwise it returns 0.
func roomLeft(err error) int64 {
	if refusal, ok := errors.AsType[*worldd.Refusal](err); ok && refusal.Code == "over_cap" {
		return refusal.Have
	}
	return 0
}
