package market

import (
	"cmp"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/rules"
)

// taker is an order while it is being placed. It pays and delivers straight from its owner's bag.
type taker struct {
	Order
	// stock has the parts of stacks that a seller has yet to hand over.
	stock []worldd.Item
	// unpaid is the filled order that has what did not fit of a seller's proceeds, or nil.
	unpaid *Order
}

// pay moves money from a buyer's bag to an order's container, whatever the currency's max.
func (t *taker) pay(tx *worldd.Tx, to string, amount int64) {
	if amount > 0 {
		tx.IgnoreCaps(func() { tx.Do(worldd.Transfer{From: t.Account, To: to, Currency: t.Currency, Amount: amount}) })
	}
}

// deliver moves a quantity of a seller's stock to an order's container.
func (t *taker) deliver(tx *worldd.Tx, to string, quantity int64) {
	for quantity > 0 {
		stack := &t.stock[0]
		part := min(stack.Quantity, quantity)
		tx.Do(worldd.MoveItem{From: t.Account, To: to, Item: stack.ID, Quantity: &part, TopUp: true})
		quantity -= part
		stack.Quantity -= part
		if stack.Quantity == 0 {
			t.stock = t.stock[1:]
		}
	}
}

func (m *Market) buy(tx *worldd.Tx, request Request) (Placed, error) {
	t, err := m.newTaker(tx, Buy, request)
	if err != nil {
		return Placed{}, err
	}
	if err := goods.CheckFunds(tx, m.rules, t.Currency, t.Quantity*t.Price, 0); err != nil {
		return Placed{}, err
	}
	return m.place(tx, t, request.Immediate)
}

func (m *Market) sell(tx *worldd.Tx, request Request) (Placed, error) {
	t, err := m.newTaker(tx, Sell, request)
	if err != nil {
		return Placed{}, err
	}
	t.FeePercent = m.settings.Get(tx).FeePercent
	t.stock, err = goods.Gather(tx, m.rules, t.Kind, t.Quantity)
	if err != nil {
		return Placed{}, err
	}
	if len(t.stock) > maxStacks {
		return Placed{}, worldd.Refuse("too_much", "one order can sell at most %d stacks", maxStacks)
	}
	return m.place(tx, t, request.Immediate)
}

// newTaker checks a request, and returns its order.
func (m *Market) newTaker(tx *worldd.Tx, side Side, request Request) (*taker, error) {
	if err := cmp.Or(m.rules.CheckCanAct(tx), m.checkKind(tx, request.Kind)); err != nil {
		return nil, err
	}
	s := m.settings.Get(tx)
	quantity := int64(request.Quantity)
	price := int64(request.Price)
	if quantity < 1 || quantity > s.MaxQuantity {
		return nil, worldd.Refuse("bad_quantity", "an order is for 1 to %d items", s.MaxQuantity)
	}
	if price < 1 || price > s.MaxPrice {
		return nil, worldd.Refuse("bad_price", "a price is 1 to %d %s", s.MaxPrice, m.rules.Title(tx, s.Currency))
	}
	order := Order{
		Kind:     request.Kind,
		Side:     side,
		Currency: s.Currency,
		Price:    price,
		Quantity: quantity,
		Left:     quantity,
		Account:  tx.Account(),
	}
	return &taker{Order: order}, m.credit.Spend(tx, placeCost)
}

// place trades as much of a new order as it can, and puts the rest into the book if that leaves the book uncrossed.
func (m *Market) place(tx *worldd.Tx, t *taker, isImmediate bool) (Placed, error) {
	tx.Allow(House)
	var placed Placed
	err := goods.Receive(tx, func() error {
		crosses, err := m.match(tx, t)
		if err != nil || t.Left == 0 || crosses || isImmediate {
			placed.Dropped = goods.Number(t.Left)
			return err
		}
		placed.Waiting = goods.Number(t.Left)
		return m.open(tx, t)
	})
	if err != nil {
		return Placed{}, err
	}
	if t.unpaid != nil {
		if limit := m.settings.Get(tx).MaxOrders; m.book.byAccount.Count(tx, t.Account) > limit {
			return Placed{}, worldd.Refuse("too_many_orders",
				"the money would have to wait in an order, and you can have %d: cancel or collect one first", limit)
		}
		m.tell(tx, t.unpaid, 0)
	}
	placed.ID = goods.Number(t.ID)
	placed.Traded = goods.Number(t.Quantity - t.Left)
	placed.Total = goods.Number(t.Total)
	placed.Fee = goods.Number(t.FeePercent.Of(t.Total))
	m.report(tx, &t.Order, t.Quantity-t.Left)
	return placed, nil
}

// report tells the game's rules that an order's owner has traded a quantity.
func (m *Market) report(tx *worldd.Tx, o *Order, quantity int64) {
	m.rules.Did(tx, o.Account, rules.Deed{Verb: "market_" + string(o.Side), What: o.Kind, Count: quantity})
}

// open puts what is left of a new order into the book, and its goods into a container of its own.
func (m *Market) open(tx *worldd.Tx, t *taker) error {
	s := m.settings.Get(tx)
	if m.book.byAccount.Count(tx, t.Account) >= s.MaxOrders {
		return worldd.Refuse("too_many_orders", "you can have %d orders: cancel or collect one first", s.MaxOrders)
	}
	t.ID = m.book.nextID(tx)
	if !tx.Exists(House) {
		tx.Do(worldd.CreateAccount{Account: House, System: true})
	}
	tx.Do(worldd.CreateContainer{Holder: escrowOf(t.ID)})
	if t.Side == Buy {
		t.pay(tx, escrowOf(t.ID), t.Left*t.Price)
	} else {
		t.deliver(tx, escrowOf(t.ID), t.Left)
	}

	life := time.Duration(s.KeepHours) * time.Hour
	t.Expires = tx.Now().Add(life)
	m.expiry.Set(tx, orderKey(t.ID), life, t.ID)
	m.book.insert(tx, &t.Order)
	return nil
}
