package market

import (
	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

// match trades a new order with up to maxMatches waiting orders. It reports whether what is left of the new order
// would match yet another, and so must not go into the book.
func (m *Market) match(tx *worldd.Tx, t *taker) (crosses bool, _ error) {
	met := 0
	for maker := range m.book.matches(tx, &t.Order) {
		met++
		switch {
		case met > maxMatches:
			return true, nil
		case !tx.Now().Before(maker.Expires): // its timer is late
			m.end(tx, &maker, Expired)
		case !maker.isCovered(tx):
			m.end(tx, &maker, Removed)
		case maker.Account == t.Account:
			return false, worldd.Refuse("own_order", "that would trade with your own order to %s at %d %s",
				maker.Side, maker.Price, m.rules.Title(tx, maker.Currency))
		default:
			m.fill(tx, t, &maker)
		}
		if t.Left == 0 {
			break
		}
	}
	return false, nil
}

// isCovered reports whether an open order's container has all that the order may have to hand over. It has less only
// if an operator has taken from it.
func (o *Order) isCovered(tx *worldd.Tx) bool {
	escrow := escrowOf(o.ID)
	if !tx.Exists(escrow) {
		return false
	}
	if o.Side == Buy {
		return tx.Balance(escrow, o.Currency) >= o.Left*o.Price
	}
	return tx.Count(escrow, o.Kind) >= o.Left
}

// fill trades as much as it can between a new order and a waiting one, at the price of the waiting one.
func (m *Market) fill(tx *worldd.Tx, t *taker, maker *Order) {
	quantity := min(t.Left, maker.Left)
	takersFee := t.trade(quantity, maker.Price)
	makersFee := maker.trade(quantity, maker.Price)
	fee := takersFee + makersFee // only the seller has one
	proceeds := quantity*maker.Price - fee
	escrow := escrowOf(maker.ID)

	payer := escrow
	if t.Side == Buy {
		payer = t.Account
		t.pay(tx, escrow, proceeds)
		tx.Do(worldd.MoveItem{From: escrow, To: t.Account, Kind: t.Kind, Quantity: &quantity, TopUp: true})
		maker.MoneyDue += proceeds
	} else {
		m.payProceeds(tx, t, escrow, proceeds)
		t.deliver(tx, escrow, quantity)
		maker.ItemsDue += quantity
	}
	if fee > 0 {
		tx.Do(worldd.Burn{From: payer, Currency: t.Currency, Amount: fee})
	}

	if maker.Unreported == 0 {
		m.reporting.Set(tx, orderKey(maker.ID), 0, maker.ID)
	}
	maker.Unreported += quantity
	m.book.addToLevel(tx, maker, -quantity)
	if maker.Left == 0 {
		m.close(tx, maker, Filled)
	}
	m.book.save(tx, maker)
	m.tell(tx, maker, quantity)
}

// payProceeds pays a seller from a bid's container. What does not fit in the bag waits in a filled order. If the sale
// were refused instead, one bid above the currency's max would stop everybody from selling.
func (m *Market) payProceeds(tx *worldd.Tx, t *taker, escrow string, proceeds int64) {
	if proceeds == 0 {
		return
	}
	rest := proceeds - goods.PayWhatFits(tx, escrow, t.Account, t.Currency, proceeds)
	if rest == 0 {
		return
	}
	if t.unpaid == nil {
		id := m.book.nextID(tx)
		t.unpaid = &Order{ID: id, Kind: t.Kind, Side: Sell, Currency: t.Currency, Price: t.Price, Account: t.Account}
		t.unpaid.State = Filled
		tx.Do(worldd.CreateContainer{Holder: escrowOf(id)})
	}
	t.unpaid.MoneyDue += rest
	tx.IgnoreCaps(func() {
		tx.Do(worldd.Transfer{From: escrow, To: escrowOf(t.unpaid.ID), Currency: t.Currency, Amount: rest})
	})
	m.book.orders.PutOwned(tx, orderKey(t.unpaid.ID), t.Account, *t.unpaid)
}

// tell sends the owner of an order the notice of a change.
func (m *Market) tell(tx *worldd.Tx, o *Order, traded int64) {
	change := Change{ID: o.ID, Kind: o.Kind, Side: o.Side, Traded: traded, State: o.State}
	m.Changed.Send(tx, worldd.ToPlayer(o.Account), change)
}

// reportTrades is the timer's handler that makes a deed of what a waiting order has traded.
func (m *Market) reportTrades(tx *worldd.Tx, id int64) error {
	o, found := m.book.orders.Get(tx, orderKey(id))
	if !found || o.Unreported == 0 { // its owner has collected meanwhile
		return nil
	}
	traded := o.Unreported
	o.Unreported = 0
	m.book.save(tx, &o)
	m.report(tx, &o, traded)
	return nil
}
