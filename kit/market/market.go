// Package market is an order book, on which players buy and sell goods that have no attributes.
//
// A new order first trades with the orders that wait on the other side, at their prices: the best price first, and the
// oldest order first among equals. What is left of it then waits in the book. The module keeps these invariants:
//
//   - The book is never crossed: every waiting bid is below every waiting offer.
//   - A waiting order has a container of its own in the account [House]. That holds what the order has yet to pay or to
//     deliver, and what it has earned. So a trade uses no account but the caller's, and no command reads a container
//     that grows with the book.
//   - An order keeps the currency, the fee and the expiry with which it was placed.
//   - An order's row stays until its container is empty, so its owner can always find what is due.
package market

import (
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/pace"
	"github.com/worlddb/worldd/kit/rules"
)

// House is the account that holds the goods of the orders.
const House = "kit.market"

const (
	// maxMatches bounds the waiting orders that one command looks at.
	maxMatches = 20
	// maxStacks bounds the stacks that one command offers for sale, or takes out of one order.
	maxStacks = 100
	// maxDepth bounds the prices that the view of a book shows.
	maxDepth = 20

	// A player can place five orders a second, with a burst of 50.
	placeCost  = 200 * time.Millisecond
	placeBurst = 50 * placeCost
)

// Side says whether an order buys or sells.
type Side string

// The sides of a book.
const (
	Buy  Side = "buy"
	Sell Side = "sell"
)

func (s Side) opposite() Side {
	if s == Buy {
		return Sell
	}
	return Buy
}

// State says whether an order is in the book, or else why it has left.
type State string

// The states of an order. In all but Open, it only waits for its owner to collect.
const (
	Open      State = "open"
	Filled    State = "filled"
	Cancelled State = "cancelled" // by its owner, or because its owner was frozen
	Expired   State = "expired"
	Removed   State = "removed" // an operator has taken some of its goods
)

// The arguments, results and notices.
type (
	// Request asks to buy or to sell a quantity. Price is the most to pay, or the least to get, for one item.
	Request struct {
		Kind     string       `json:"kind"`
		Quantity goods.Number `json:"quantity"`
		Price    goods.Number `json:"price"`
		// Immediate drops whatever cannot be traded at once, so that nothing waits in the book.
		Immediate bool `json:"immediate,omitempty"`
	}
	// Placed says what became of a request. Traded, Waiting and Dropped add up to its quantity.
	Placed struct {
		// Traded items changed hands at once, for the price Total. A seller got Total less the Fee.
		Traded goods.Number `json:"traded"`
		Total  goods.Number `json:"total"`
		Fee    goods.Number `json:"fee"`
		// Waiting items are in the book, as the order with this ID.
		Waiting goods.Number `json:"waiting"`
		ID      goods.Number `json:"id"`
		// Dropped items were neither traded nor put in the book. Either the request was immediate, or it matched more
		// orders than one command may trade with.
		Dropped goods.Number `json:"dropped"`
	}
	// Ref names one of the caller's orders.
	Ref struct {
		ID goods.Number `json:"id"`
	}
	// Collected is what has moved from an order to the bag. Left is set if more is due.
	Collected struct {
		Items goods.Number `json:"items"`
		Money goods.Number `json:"money"`
		Left  bool         `json:"left"`
	}
	// Book names one side of the book of one kind.
	Book struct {
		Kind string `json:"kind"`
		Side Side   `json:"side"`
	}
	// Change tells the owner of a waiting order that it has traded a quantity, or has left the book, or both.
	Change struct {
		ID     int64  `json:"id"`
		Kind   string `json:"kind"`
		Side   Side   `json:"side"`
		Traded int64  `json:"traded"`
		State  State  `json:"state"`
	}
)

// Market is the market module, which [Add] returns.
type Market struct {
	// Buy ("market.buy") and Sell ("market.sell") place an order. What it trades at once goes straight to the bag.
	Buy, Sell worldd.Command[Request, Placed]
	// Cancel ("market.cancel") takes an order out of the book, and collects as much of it as it can.
	Cancel worldd.Command[Ref, Collected]
	// Collect ("market.collect") moves what an order has earned, and what a closed order has left, to the bag.
	Collect worldd.Command[Ref, Collected]
	// Depth ("market.depth") shows the 20 best prices of a book, with the quantity that waits at each.
	Depth worldd.View[Book, Level]
	// Orders ("market.orders") shows the viewer's orders, oldest first.
	Orders worldd.View[struct{}, Order]
	// Changed ("market.changed") is sent to the owner of a waiting order.
	Changed worldd.Notice[Change]

	settings  worldd.Settings[settings]
	rules     *rules.Rules
	credit    pace.Credit
	book      book
	expiry    worldd.Timer[int64] // by the order's id
	disposal  worldd.Timer[int64] // by the order's id
	reporting worldd.Timer[int64] // by the order's id
}

// Add declares the module on a game. Its settings are the manifest's table [game.market].
func Add(g *worldd.Game) *Market {
	m := &Market{rules: rules.Of(g), book: newBook(g)}
	m.settings = worldd.NewSettings(g, "market", defaults)
	m.credit = pace.New(g, "market.credit", placeBurst)
	m.expiry = worldd.NewWorldTimer(g, "market.expiry", m.expire)
	m.disposal = worldd.NewWorldTimer(g, "market.disposal", m.dispose)
	m.reporting = worldd.NewWorldTimer(g, "market.reporting", m.reportTrades)
	m.Changed = worldd.NewNotice[Change](g, "market.changed")
	m.Buy = worldd.NewCommand(g, "market.buy", m.buy)
	m.Sell = worldd.NewCommand(g, "market.sell", m.sell)
	m.Cancel = worldd.NewCommand(g, "market.cancel", m.cancel)
	m.Collect = worldd.NewCommand(g, "market.collect", m.collect)
	m.Depth = worldd.NewView(g, "market.depth", m.book.levels.ByKey(), shownOfLevel, m.chooseDepth)
	m.Orders = worldd.NewView(g, "market.orders", m.book.byAccount, shownOfOrder, chooseOwnOrders)
	g.Reserve(House)
	g.OnFreeze(m.cancelAll)
	g.OnDelete(m.discardAll)
	g.Check(m.checkManifest)
	return m
}

var (
	shownOfLevel = worldd.Show{Fields: []string{"price", "quantity"}}
	shownOfOrder = worldd.Show{Fields: []string{
		"id", "kind", "side", "state", "currency", "price", "quantity", "left", "total", "fee_percent", "expires",
		"items_due", "money_due",
	}}
)

func (m *Market) chooseDepth(tx *worldd.Tx, b Book) (worldd.Range, error) {
	if b.Side != Buy && b.Side != Sell {
		return worldd.Range{}, worldd.Refuse("bad_side", "the side is buy or sell")
	}
	name := bookName(m.settings.Get(tx).Currency, b.Kind, b.Side)
	levels := worldd.Range{From: levelKey(name, -highestMaxPrice), To: levelKey(name, highestMaxPrice), Limit: maxDepth}
	return levels, m.checkKind(tx, b.Kind)
}

func chooseOwnOrders(tx *worldd.Tx, _ struct{}) (worldd.Range, error) {
	return worldd.Range{Equal: []any{tx.Account()}, Limit: highestMaxOrders}, nil
}
