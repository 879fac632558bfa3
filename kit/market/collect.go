package market

import (
	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

// findOwn returns one of the caller's orders.
func (m *Market) findOwn(tx *worldd.Tx, ref Ref) (*Order, error) {
	o, found := m.book.orders.Get(tx, ref.ID.String())
	if !found || o.Account != tx.Account() {
		return nil, worldd.Refuse("no_order", "you have no such order")
	}
	return &o, nil
}

func (m *Market) cancel(tx *worldd.Tx, ref Ref) (Collected, error) {
	o, err := m.findOwn(tx, ref)
	if err != nil {
		return Collected{}, err
	}
	m.close(tx, o, Cancelled)
	// A player who cannot act may call a deal off, but has to collect later.
	if canAct := m.rules.CheckCanAct(tx) == nil; !canAct {
		m.book.save(tx, o)
		return Collected{Left: true}, nil
	}
	return m.handOver(tx, o), nil
}

func (m *Market) collect(tx *worldd.Tx, ref Ref) (Collected, error) {
	if err := m.rules.CheckCanAct(tx); err != nil {
		return Collected{}, err
	}
	o, err := m.findOwn(tx, ref)
	if err != nil {
		return Collected{}, err
	}
	if o.State == Open && o.ItemsDue == 0 && o.MoneyDue == 0 {
		return Collected{}, worldd.Refuse("nothing_due", "that order has nothing to collect yet")
	}
	collected := m.handOver(tx, o)
	switch {
	case !collected.Left || collected.Items > 0 || collected.Money > 0:
		return collected, nil
	case o.ItemsDue > 0:
		return Collected{}, worldd.Refuse("no_room", "your bag has no room for the %s", m.rules.Title(tx, o.Kind))
	}
	return Collected{}, worldd.Refuse("no_room", "you cannot carry any more %s", m.rules.Title(tx, o.Currency))
}

// handOver moves as much as fits of what is due from an order to its owner's bag. It then saves the order, or deletes
// it if it is closed and empty. It goes by what the container really has, since an operator can change that.
func (m *Market) handOver(tx *worldd.Tx, o *Order) (collected Collected) {
	tx.Allow(House)
	escrow := escrowOf(o.ID)
	if !tx.Exists(escrow) {
		tx.Do(worldd.CreateContainer{Holder: escrow})
	}
	isClosed := o.State != Open
	if isClosed || o.Side == Sell {
		moved, left := handOverMoney(tx, escrow, o.Account)
		collected.Money = goods.Number(moved)
		o.MoneyDue = left
	}
	if isClosed || o.Side == Buy {
		moved, left := handOverItems(tx, escrow, o.Account)
		collected.Items = goods.Number(moved)
		o.ItemsDue = left
	}
	collected.Left = o.MoneyDue > 0 || o.ItemsDue > 0

	traded := o.Unreported
	o.Unreported = 0
	if isClosed && !collected.Left {
		tx.Do(worldd.DeleteContainer{Holder: escrow})
		m.book.orders.Delete(tx, orderKey(o.ID))
	} else {
		m.book.save(tx, o)
	}
	m.report(tx, o, traded)
	return collected
}

// handOverMoney moves as much as fits of a container's money to a bag.
func handOverMoney(tx *worldd.Tx, escrow, bag string) (moved, left int64) {
	balances := goods.Amounts(tx.Balances(escrow))
	for _, currency := range balances.Names() {
		paid := goods.PayWhatFits(tx, escrow, bag, currency, balances[currency])
		moved += paid
		left += balances[currency] - paid
	}
	return moved, left
}

// handOverItems moves as much as fits of a container's first maxStacks stacks to a bag.
func handOverItems(tx *worldd.Tx, escrow, bag string) (moved, left int64) {
	for i, item := range tx.Items(escrow) {
		var fitted int64
		if left == 0 && i < maxStacks {
			fitted = goods.MoveWhatFits(tx, item, bag)
		}
		moved += fitted
		left += item.Quantity - fitted
	}
	return moved, left
}
