package goods

import (
	"bytes"
	"errors"

	"github.com/worlddb/worldd"
)

// PayWhatFits transfers as much of an amount as the currency's max lets the receiver hold, and returns that much.
func PayWhatFits(tx *worldd.Tx, from, to, currency string, amount int64) (paid int64) {
	return doWhatFits(tx, amount, func(amount int64) worldd.Op {
		return worldd.Transfer{From: from, To: to, Currency: currency, Amount: amount}
	})
}

// MoveWhatFits moves as much of a stack as the receiver has room for, and returns that quantity. It tops up the
// receiver's stacks first.
func MoveWhatFits(tx *worldd.Tx, item worldd.Item, to string) (moved int64) {
	whole := worldd.MoveItem{From: item.Holder, To: to, Item: item.ID, Quantity: &item.Quantity, TopUp: true}
	if tryOp(tx, whole) == nil {
		return item.Quantity
	}
	for _, stack := range tx.Items(to) {
		if stack.Kind != item.Kind || !bytes.Equal(stack.Attrs, item.Attrs) {
			continue
		}
		moved += doWhatFits(tx, item.Quantity-moved, func(quantity int64) worldd.Op {
			return worldd.MoveItem{From: item.Holder, To: to, Item: item.ID, Quantity: &quantity, Onto: stack.ID}
		})
	}
	return moved
}

// doWhatFits runs the op for an amount, or for as much as the ledger says there is room for. It returns the amount for
// which the op succeeded, or 0.
func doWhatFits(tx *worldd.Tx, amount int64, op func(amount int64) worldd.Op) int64 {
	if amount < 1 {
		return 0
	}
	err := tryOp(tx, op(amount))
	if refusal, ok := errors.AsType[*worldd.Refusal](err); ok && refusal.Code == "over_cap" && refusal.Have > 0 {
		amount = refusal.Have
		err = tryOp(tx, op(amount))
	}
	if err != nil {
		return 0
	}
	return amount
}

// tryOp runs an op. If the op is refused, tryOp returns the refusal, and the handler goes on.
func tryOp(tx *worldd.Tx, op worldd.Op) error {
	return tx.Try(func() error {
		tx.Do(op)
		return nil
	})
}
