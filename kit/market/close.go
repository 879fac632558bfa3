package market

import (
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

// close takes an order out of the book, unless it has left already. What it had set aside becomes due to its owner. The
// caller has to save or delete the order.
func (m *Market) close(tx *worldd.Tx, o *Order, state State) {
	if o.State != Open {
		return
	}
	m.book.addToLevel(tx, o, -o.Left)
	m.expiry.Cancel(tx, orderKey(o.ID))
	o.State = state
	o.Book = ""
	if o.Side == Buy {
		o.MoneyDue += o.Left * o.Price
	} else {
		o.ItemsDue += o.Left
	}
}

// end closes an order for a reason that is not its owner's doing, and tells the owner.
func (m *Market) end(tx *worldd.Tx, o *Order, state State) {
	if o.State == Open {
		m.close(tx, o, state)
		m.book.save(tx, o)
		m.tell(tx, o, 0)
	}
}

func (m *Market) expire(tx *worldd.Tx, id int64) error {
	o, found := m.book.orders.Get(tx, orderKey(id))
	if !found {
		return m.dispose(tx, id) // the row went with its account, in a release that lacked this module's hook
	}
	m.end(tx, &o, Expired)
	return nil
}

// cancelAll cancels the orders of an account that has been frozen. It can collect them once it is unfrozen.
func (m *Market) cancelAll(tx *worldd.Tx) error {
	for row := range m.book.byAccount.All(tx, tx.Account()) {
		m.end(tx, &row.Value, Cancelled)
	}
	return nil
}

// discardAll removes the orders of an account that is being deleted. Their goods are destroyed, as its others are.
func (m *Market) discardAll(tx *worldd.Tx) error {
	tx.Allow(House)
	for row := range m.book.byAccount.All(tx, tx.Account()) {
		m.close(tx, &row.Value, Cancelled)
		m.book.orders.Delete(tx, row.Key)
		if err := m.dispose(tx, row.Value.ID); err != nil {
			return err
		}
	}
	return nil
}

// dispose destroys the container of an order that is gone. If that has over maxStacks stacks, a timer does the rest.
func (m *Market) dispose(tx *worldd.Tx, id int64) error {
	escrow := escrowOf(id)
	if !tx.Exists(escrow) {
		return nil
	}
	if err := goods.Amounts(tx.Balances(escrow)).Burn(tx, escrow, 1); err != nil {
		return err
	}
	for i, item := range tx.Items(escrow) {
		if i == maxStacks {
			m.disposal.Set(tx, orderKey(id), time.Second, id)
			return nil
		}
		tx.Do(worldd.DestroyItem{From: escrow, Item: item.ID})
	}
	tx.Do(worldd.DeleteContainer{Holder: escrow})
	return nil
}
