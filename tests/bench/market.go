package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/market"
	"github.com/worlddb/worldd/worlddtest"
)

const (
	smallBookOrders = 1000
	largeBookOrders = 100_000
	ordersPerTrader = 20
	// Bids are below middlePrice and offers above it, by up to priceSpread.
	middlePrice   = 1000
	priceSpread   = 500
	orderQuantity = 10
	sweptOrders   = 20
	marketRounds  = 201
)

const marketManifest = `
name = "market"
currencies = {gold = {}}
items = {ore = {stack = 100}}
zones.town = {min = [0, 0], max = [100, 100], spawn = [10, 10]}
game.market = {kinds = ["ore"], max_orders = 100}
`

// exchange is a game with only a market. All its orders are in the book of one kind.
type exchange struct {
	*market.Market
	world *worlddtest.World
	test  *fakeTest
	// took is the time of the last command.
	took time.Duration
	// times has the time of each call, by what the call does. titles has those keys in the order of their first use.
	times  map[string][]time.Duration
	titles []string
}

// market times each of the market's commands in a small and in a large book.
func (*bench) market() error {
	test := &fakeTest{}
	small := newExchange(test, smallBookOrders)
	large := newExchange(test, largeBookOrders)
	for range marketRounds {
		small.runRound()
		large.runRound()
	}

	header("In a handler", "1,000 orders", "100,000 orders", "90th percentile")
	micros := func(times []time.Duration, p int) string {
		return fmt.Sprintf("%.1f µs", percentile(times, p).Seconds()*1e6)
	}
	for _, title := range large.titles {
		row(title, micros(small.times[title], 50), micros(large.times[title], 50), micros(large.times[title], 90))
	}
	for _, cleanup := range slices.Backward(test.cleanups) {
		cleanup()
	}
	return test.err
}

// newExchange returns a world whose book has so many orders, as it is after a restart. The players "maker" and "taker"
// are in it.
func newExchange(test *fakeTest, orders int) *exchange {
	game := worldd.NewGame(marketManifest)
	e := &exchange{Market: market.Add(game), test: test, times: map[string][]time.Duration{}}
	for _, name := range (*sim.Rules)(game).CommandNames() {
		e.addStopwatch((*sim.Rules)(game).Command(name))
	}
	e.world = worlddtest.New(test, game)
	for trader := range orders / ordersPerTrader {
		account := playerKey(trader)
		e.world.Do(func(tx *worldd.Tx) { addTrader(tx, account) })
		for range ordersPerTrader / 2 {
			e.place("", account, e.Buy, oreAt(middlePrice-distantPrice()), 0)
			e.place("", account, e.Sell, oreAt(middlePrice+distantPrice()), 0)
		}
	}
	e.world.Checkpoint()
	e.world.Deploy(game)
	for _, account := range []string{"maker", "taker"} {
		e.world.Do(func(tx *worldd.Tx) { addTrader(tx, account) })
		e.world.Join(account)
	}
	return e
}

// addStopwatch makes a command set e.took to the time of its handler.
func (e *exchange) addStopwatch(command *sim.Command) {
	bind := command.Bind
	command.Bind = func(args string, result *any) (func(*sim.Invocation) error, error) {
		handler, err := bind(args, result)
		timed := func(tx *sim.Invocation) error {
			began := time.Now()
			err := handler(tx)
			e.took = time.Since(began)
			return err
		}
		return timed, err
	}
}

func addTrader(tx *worldd.Tx, account string) {
	tx.Do(worldd.CreateAccount{Account: account})
	tx.Do(worldd.Mint{To: account, Currency: "gold", Amount: 1_000_000_000})
	tx.Do(worldd.CreateItem{To: account, Kind: "ore", Quantity: new(int64(500))})
}

// distantPrice returns how far from the middle an order waits.
func distantPrice() int { return 1 + rand.IntN(priceSpread) }

func oreAt(price int) market.Request {
	return market.Request{Kind: "ore", Quantity: orderQuantity, Price: goods.Number(price)}
}

// runRound uses each command, and leaves the book and the players' ore as they were.
func (e *exchange) runRound() {
	e.world.Skip(time.Minute) // for the limit on a player's pace
	bid := e.place("Place a bid that waits", "maker", e.Buy, oreAt(middlePrice-distantPrice()), 0)
	e.settle("Cancel a bid", e.Cancel, bid)
	offer := e.place("Place an offer that waits", "maker", e.Sell, oreAt(middlePrice+distantPrice()), 0)
	e.settle("Cancel an offer", e.Cancel, offer)

	half := oreAt(middlePrice)
	half.Quantity /= 2
	offer = e.place("", "maker", e.Sell, oreAt(middlePrice), 0)
	e.place("Buy a part of an offer", "taker", e.Buy, half, half.Quantity)
	e.place("Buy the rest of an offer", "taker", e.Buy, half, half.Quantity)
	e.settle("Collect money", e.Collect, offer)
	bid = e.place("", "maker", e.Buy, oreAt(middlePrice), 0)
	e.place("Sell to a part of a bid", "taker", e.Sell, half, half.Quantity)
	e.place("Sell to the rest of a bid", "taker", e.Sell, half, half.Quantity)
	e.settle("Collect items", e.Collect, bid)

	e.sweep("Buy from 20 offers, the most for one command", e.Sell, e.Buy)
	e.sweep("Sell to 20 bids", e.Buy, e.Sell)
}

type placing = worldd.Command[market.Request, market.Placed]

// sweep times one order that trades with sweptOrders others.
func (e *exchange) sweep(title string, makers, takers placing) {
	var orders []market.Ref
	for range sweptOrders {
		orders = append(orders, e.place("", "maker", makers, oreAt(middlePrice), 0))
	}
	all := oreAt(middlePrice)
	all.Quantity *= sweptOrders
	e.place(title, "taker", takers, all, all.Quantity)
	for _, order := range orders {
		e.settle("", e.Collect, order)
	}
}

// place places an order, and checks how much of it trades at once.
func (e *exchange) place(title, as string, command placing, request market.Request, traded goods.Number) market.Ref {
	placed, err := worlddtest.CallAs(e.world, as, command, request)
	if err != nil || placed.Traded != traded || placed.Dropped != 0 {
		e.test.Fatalf("%s %+v gave %+v, %v", command.Name(), request, placed, err)
	}
	e.record(title)
	return market.Ref{ID: placed.ID}
}

// settle cancels or collects one of the maker's orders.
func (e *exchange) settle(title string, command worldd.Command[market.Ref, market.Collected], order market.Ref) {
	collected, err := worlddtest.CallAs(e.world, "maker", command, order)
	if err != nil || collected.Left || collected.Items+collected.Money == 0 {
		e.test.Fatalf("%s gave %+v, %v", command.Name(), collected, err)
	}
	e.record(title)
}

// record keeps the time of the last command under a title, unless that is "".
func (e *exchange) record(title string) {
	if title == "" {
		return
	}
	if e.times[title] == nil {
		e.titles = append(e.titles, title)
	}
	e.times[title] = append(e.times[title], e.took)
}
