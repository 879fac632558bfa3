package market

import (
	"iter"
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
	// Unreported is the quantity that has been traded and is not yet a deed. A timer reports it moments later, because
	// a listener to deeds may have to wake the account, and the other side's command must not wait for that.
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

// Level is a row of the table market.levels: the quantity that waits at one price in one book.
type Level struct{ Price, Quantity int64 }

// levelKey returns a key that sorts a book's levels by priority, so that they need no index. The offset gives all
// priorities the same number of digits.
func levelKey(book string, priority int64) string {
	return book + "/" + strconv.FormatInt(5*highestMaxPrice+priority, 10)
}

// counter is the one row of the table market.counter.
type counter struct{ LastID int64 }

// book keeps the orders, and the levels that sum them up.
type book struct {
	orders     worldd.Table[Order]
	byPriority worldd.Index[Order]
	byAccount  worldd.Index[Order]
	levels     worldd.Table[Level]
	counter    worldd.Table[counter]
}

func newBook(g *worldd.Game) book {
	b := book{
		orders:  worldd.NewTable[Order](g, "market.orders"),
		levels:  worldd.NewTable[Level](g, "market.levels"),
		counter: worldd.NewTable[counter](g, "market.counter"),
	}
	b.byPriority = worldd.NewIndex(b.orders, "by_priority", "book", "priority", "id")
	b.byAccount = worldd.NewIndex(b.orders, "by_account", "account", "id")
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

// matches iterates over the waiting orders whose prices a new order accepts, in the order in which they trade. The loop
// may change the order that it is given. Most orders need one match or none, so the pages begin small.
func (b book) matches(tx *worldd.Tx, o *Order) iter.Seq[Order] {
	other := o.Side.opposite()
	return func(yield func(Order) bool) {
		r := worldd.Range{Equal: []any{bookName(o.Currency, o.Kind, other)}, To: priority(other, o.Price), Limit: 1}
		for {
			page := b.byPriority.Page(tx, r)
			for _, row := range page.Rows {
				if !yield(row.Value) {
					return
				}
			}
			if page.Next == "" {
				return
			}
			r.After = page.Next
			r.Limit = min(4*r.Limit, maxMatches)
		}
	}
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
	key := levelKey(o.Book, o.Priority)
	level, _ := b.levels.Get(tx, key)
	if left := level.Quantity + quantity; left > 0 {
		b.levels.Put(tx, key, Level{Price: o.Price, Quantity: left})
	} else {
		b.levels.Delete(tx, key)
	}
}
