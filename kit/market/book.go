package market

import (
	"strconv"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

// Order is a row of the table market.orders. Its owner sees all but the last four fields.
type Order struct {
	// ID rises with each order, so it also gives priority among orders of one price.
	ID       int64
	Kind     string
	Side     Side
	State    State
	Currency string
	Price    int64
	// Quantity is how many items were asked for, and Left how many of those have not been traded.
	Quantity, Left int64
	// Total is the price of all that has been traded, before the fee.
	Total      int64
	FeePercent goods.Percent
	Expires    time.Time
	// ItemsDue and MoneyDue say what the owner can collect. The goods themselves are in the order's container.
	ItemsDue, MoneyDue int64
	// Unreported is the quantity that has been traded since the owner last collected. It becomes a deed only then,
	// because a listener to deeds may wake the account.
	Unreported int64

	Account string
	// Book names the book in which the order waits, and is "" once it has left. Priority is lowest for the best price.
	Book     string
	Priority int64
}

func orderKey(id int64) string { return strconv.FormatInt(id, 10) }

// escrowOf returns the container that has the goods of an order.
func escrowOf(id int64) string { return House + "/order." + orderKey(id) }

// bookName is unambiguous, since no currency or kind has a slash in its name.
func bookName(currency, kind string, side Side) string {
	return currency + "/" + kind + "/" + string(side)
}

// priority returns a number that is lower for a price that is better for the other side.
func priority(side Side, price int64) int64 {
	if side == Buy {
		return -price
	}
	return price
}

// trade records that a quantity has been traded at a price, and returns the fee that the order owes for it. The fee is
// rounded on the order's total, so that buyers cannot raise it by taking one item at a time.
func (o *Order) trade(quantity, price int64) (fee int64) {
	before := o.FeePercent.Of(o.Total)
	o.Left -= quantity
	o.Total += quantity * price
	return o.FeePercent.Of(o.Total) - before
}

// Level is a row of the table market.levels: the quantity that waits at one price in one book. Viewers see those two
// fields.
type Level struct {
	Price, Quantity int64

	Book     string
	Priority int64
}

// counter is the one row of the table market.counter.
type counter struct{ LastID int64 }

// book keeps the orders, and the levels that sum them up.
type book struct {
	orders        worldd.Table[Order]
	byPriority    worldd.Index[Order]
	byAccount     worldd.Index[Order]
	levels        worldd.Table[Level]
	levelsByPrice worldd.Index[Level]
	counter       worldd.Table[counter]
}

func newBook(g *worldd.Game) book {
	b := book{
		orders:  worldd.NewTable[Order](g, "market.orders"),
		levels:  worldd.NewTable[Level](g, "market.levels"),
		counter: worldd.NewTable[counter](g, "market.counter"),
	}
	b.byPriority = worldd.NewIndex(b.orders, "by_priority", "book", "priority", "id")
	b.byAccount = worldd.NewIndex(b.orders, "by_account", "account", "id")
	b.levelsByPrice = worldd.NewIndex(b.levels, "by_price", "book", "priority")
	return b
}

// nextID returns an id that no order has had.
func (b book) nextID(tx *worldd.Tx) int64 {
	const key = "orders"
	c, _ := b.counter.Get(tx, key)
	c.LastID++
	b.counter.Put(tx, key, c)
	return c.LastID
}

// bestMatch returns the first of the waiting orders whose price a new order accepts.
func (b book) bestMatch(tx *worldd.Tx, o *Order) (Order, bool) {
	other := o.Side.opposite()
	best, found := b.byPriority.First(tx, bookName(o.Currency, o.Kind, other))
	return best.Value, found && best.Value.Priority <= priority(other, o.Price)
}

// insert puts a new order into its book.
func (b book) insert(tx *worldd.Tx, o *Order) {
	o.State = Open
	o.Book = bookName(o.Currency, o.Kind, o.Side)
	o.Priority = priority(o.Side, o.Price)
	b.orders.PutOwned(tx, orderKey(o.ID), o.Account, *o)
	b.addToLevel(tx, o, o.Left)
}

// save stores an order that has changed.
func (b book) save(tx *worldd.Tx, o *Order) { b.orders.Put(tx, orderKey(o.ID), *o) }

// addToLevel changes the quantity that waits at an open order's price.
func (b book) addToLevel(tx *worldd.Tx, o *Order, quantity int64) {
	if quantity == 0 {
		return
	}
	// A key cannot hold the longest names of a currency and a kind, so the level is found through its index.
	level, found := b.levelsByPrice.First(tx, o.Book, o.Priority)
	if !found {
		level.Key = orderKey(o.ID)
		level.Value = Level{Price: o.Price, Book: o.Book, Priority: o.Priority}
	}
	level.Value.Quantity += quantity
	if level.Value.Quantity > 0 {
		b.levels.Put(tx, level.Key, level.Value)
	} else {
		b.levels.Delete(tx, level.Key)
	}
}
