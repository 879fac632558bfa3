package market_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/market"
	"github.com/worlddb/worldd/worlddtest"
	"github.com/worlddb/worldd/worlddtest/kittest"
)

func TestTheBestPriceAndThenTheOldestOrderTrades(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	b := r.join("b")
	c := r.join("c")
	d := r.join("d")
	dear := r.sell(a, 5, 12)
	older := r.sell(b, 5, 10)
	r.sell(c, 5, 10)
	r.Expect(r.depth(d, market.Sell), "10@10 5@12")

	r.Expect(call(r, d, r.Buy, ofOre(7, 15)), market.Placed{Traded: 7, Total: 70})
	r.has(d, 930, 37)
	r.Expect(r.orders(b), "filled left:0 items:0 money:45")
	r.Expect(r.orders(c), "open left:3 items:0 money:18")
	r.Expect(worlddtest.Heard(b, r.Changed), "[{2 iron_ore sell 5 filled}]")
	r.Crash()

	r.Expect(call(r, d, r.Buy, ofOre(5, 11)), market.Placed{Traded: 3, Total: 30, Waiting: 2, ID: 4})
	r.Expect(r.depth(d, market.Buy)+" / "+r.depth(d, market.Sell), "2@11 / 5@12")
	r.Expect(call(r, b, r.Sell, ofOre(1, 1)), market.Placed{Traded: 1, Total: 11, Fee: 2})
	r.Expect(call(r, b, r.Collect, older), market.Collected{Money: 45})
	refused(r, b, r.Collect, older, "no_order: you have no such order")
	r.has(b, 1054, 24)
	r.Expect(call(r, d, r.Cancel, market.Ref{ID: 4}), market.Collected{Items: 1, Money: 11})
	r.has(d, 889, 41)
	r.Expect(call(r, a, r.Cancel, dear), market.Collected{Items: 5})
	r.Expect([]any{r.depth(d, market.Buy), r.depth(d, market.Sell), r.orders(a), r.hasEscrow(dear)}, "[   false]")
	r.Expect(r.deedsOf(b), "[{market_sell iron_ore 1} {market_sell iron_ore 5}]")
	r.Expect(r.deedsOf(a), "[]")
}

func TestATradeCountsWhenItHappensAndNotWhenItIsCollected(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	b := r.join("b")
	offer := r.sell(a, 5, 9)
	a.Leave()
	r.Hibernate("a")
	call(r, b, r.Buy, ofOre(2, 9))
	call(r, b, r.Buy, ofOre(1, 9))
	r.Skip(time.Millisecond)
	r.Expect(r.deedsOf(a), "[{market_sell iron_ore 3}]")
	call(r, r.Join("a"), r.Collect, offer)
	r.Skip(time.Millisecond)
	r.Expect(r.deedsOf(a), "[{market_sell iron_ore 3}]")
}

func TestBadOrdersAreRefused(t *testing.T) {
	r := newRig(t, "fee_percent = 10", "max_orders = 2")
	a := r.join("a")
	b := r.join("b")
	for _, command := range []worldd.Command[market.Request, market.Placed]{r.Buy, r.Sell} {
		for _, n := range []goods.Number{0, -1, math.MaxInt64, math.MinInt64} {
			refused(r, a, command, ofOre(n, 1), "bad_quantity: an order is for 1 to 10000 items")
			refused(r, a, command, ofOre(1, n), "bad_price: a price is 1 to 1000000000 gold")
		}
		refused(r, a, command, market.Request{Kind: "crown"}, "not_traded: the market does not deal in crown")
	}
	refused(r, a, r.Buy, ofOre(11, 100), "insufficient_funds: you need 1100 gold, and have only 1000")
	refused(r, a, r.Sell, ofOre(31, 1), "insufficient_items: you need 31 iron ore, and have only 30")

	own := r.sell(a, 1, 10)
	refused(r, a, r.Collect, own, "nothing_due: that order has nothing to collect yet")
	refused(r, b, r.Collect, own, "no_order: you have no such order")
	refused(r, b, r.Cancel, own, "no_order: you have no such order")
	r.sell(b, 1, 9)
	refused(r, a, r.Buy, ofOre(2, 10), "own_order: that would trade with your own order to sell at 10 gold")
	r.sell(a, 1, 11)
	refused(r, a, r.Sell, ofOre(1, 12), "too_many_orders: you can have 2 orders: cancel or collect one first")
	r.Expect(call(r, a, r.Buy, ofOre(1, 10)).Traded, 1) // it needs no place in the book

	_, err := worlddtest.Rows(a, r.Depth, market.Book{Kind: ore, Side: "up"})
	r.Expect(worlddtest.Code(err), "bad_side")
	_, err = worlddtest.Rows(a, r.Depth, market.Book{Kind: "crown", Side: market.Buy})
	r.Expect(worlddtest.Code(err), "not_traded")
}

func TestTheDepthIsInOrderAtAnyPrice(t *testing.T) {
	r := newRig(t, "fee_percent = 10", "max_price = 1000000000000", "{max = 100000}", "{}")
	a := r.join("a")
	b := r.join("b")
	r.Apply(worldd.Mint{To: "a", Currency: "gold", Amount: 2e12})
	prices := []goods.Number{10, 1e12, 1, 9}
	var bids []market.Ref
	for _, price := range prices {
		bids = append(bids, r.buy(a, 1, price))
	}
	r.Expect(r.depth(a, market.Buy), "1@1000000000000 1@10 1@9 1@1")
	for _, bid := range bids {
		call(r, a, r.Cancel, bid)
	}
	for _, price := range prices {
		r.sell(b, 1, price)
	}
	r.Expect(r.depth(a, market.Sell), "1@1 1@9 1@10 1@1000000000000")
}

func TestPlacingIsPaced(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	for range 50 {
		call(r, a, r.Cancel, r.buy(a, 1, 1))
	}
	refused(r, a, r.Buy, ofOre(1, 1), "too_fast: wait a moment")
}

func TestItemsWithAttributesStayOut(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	r.Apply(
		worldd.CreateItem{To: "a", Kind: "sword", Attrs: map[string]int{"level": 9}},
		worldd.CreateItem{To: "a", Kind: "sword", Attrs: map[string]bool{"bound": true}},
		worldd.CreateItem{To: "a", Kind: "sword"},
	)
	sword := market.Request{Kind: "sword", Quantity: 1, Price: 5}
	call(r, a, r.Sell, sword)
	refused(r, a, r.Sell, sword, "has_attrs: you need 1 ordinary sword, and have only 0: the rest have attributes")
}

func TestBuyingOneAtATimeDoesNotRaiseTheFee(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	b := r.join("b")
	order := r.sell(a, 20, 1)
	for range 20 {
		r.buy(b, 1, 1)
	}
	r.Expect(call(r, a, r.Collect, order).Money, 18)
	r.Do(func(tx *Tx) { r.Expect(len(tx.Items("b")), 5) })
}

func TestAnOrderKeepsItsTerms(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	b := r.join("b")
	order := r.sell(a, 20, 50)
	r.Apply(worldd.Burn{From: "a", Currency: "gold", Amount: 1000})
	r.deploy("fee_percent = 10", "fee_percent = 50\nkeep_hours = 1\nmax_price = 50", "max = 100000", "max = 300")
	r.Skip(2 * time.Hour)
	r.buy(b, 10, 50)
	r.Expect(call(r, a, r.Collect, order), market.Collected{Money: 300, Left: true})
	refused(r, a, r.Collect, order, "no_room: you cannot carry any more gold")

	r.deploy(`kinds = ["iron_ore", "sword"]`, "")
	r.Expect(call(r, a, r.Cancel, order), market.Collected{Items: 10, Money: 150})
}

func TestAChangeOfCurrencyStartsANewBook(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	b := r.join("b")
	order := r.buy(a, 10, 50)
	r.deploy("fee_percent = 10", "currency = 'gems'")
	r.Expect(call(r, b, r.Sell, ofOre(1, 1)).Traded, 0)
	call(r, a, r.Cancel, order)
	r.has(a, 1000, 30)
}

func TestALongSweepStopsWithoutCrossingTheBook(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	b := r.join("b")
	c := r.join("c")
	for range 12 {
		r.sell(a, 1, 5)
		r.sell(b, 1, 5)
	}
	r.Expect(call(r, c, r.Buy, ofOre(30, 6)), market.Placed{Traded: 20, Total: 100, Dropped: 10})
	r.Expect(r.depth(c, market.Buy)+"/"+r.depth(c, market.Sell), "/4@5")
	immediate := market.Request{Kind: ore, Quantity: 10, Price: 6, Immediate: true}
	r.Expect(call(r, c, r.Buy, immediate), market.Placed{Traded: 4, Total: 20, Dropped: 6})
	r.has(c, 880, 54)
}

func TestAFillNeedsNothingOfTheWaitingOwner(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	b := r.join("b")
	bid := r.buy(a, 25, 4)
	r.sell(a, 3, 9)
	r.Apply(worldd.UpdateContainer{Holder: "a", Capacity: new(int64(3))})
	a.Leave()
	r.Hibernate("a")
	r.sell(b, 20, 4)
	r.buy(b, 3, 9)
	r.Do(func(tx *Tx) { r.Expect((*sim.Invocation)(tx).Txn().IsAwake("a"), false) })
	r.Skip(49 * time.Hour)

	a = r.Join("a")
	r.Expect(r.orders(a), "expired left:5 items:20 money:20, filled left:0 items:0 money:24")
	r.Expect(call(r, a, r.Collect, bid), market.Collected{Items: 3, Money: 20, Left: true})
	refused(r, a, r.Collect, bid, "no_room: your bag has no room for the iron ore")
	r.Apply(worldd.UpdateContainer{Holder: "a"})
	r.Expect(call(r, a, r.Collect, bid), market.Collected{Items: 17})
	r.Expect(r.deedsOf(a), "[{market_buy iron_ore 20} {market_sell iron_ore 3}]")
}

func TestAFullBagRefusesTheWholeOrder(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	b := r.join("b")
	r.sell(a, 5, 9)
	r.Apply(worldd.UpdateContainer{Holder: "b", Capacity: new(int64(3))})
	refused(r, b, r.Buy, ofOre(1, 9), "container_full: your bag has no room for that")
}

func TestABidAboveALoweredMaxStopsNoSeller(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	b := r.join("b")
	r.buy(a, 1, 900)
	r.Apply(worldd.Burn{From: "b", Currency: "gold", Amount: 1_000_000, UpTo: true})
	r.deploy("max = 100000", "max = 500")

	placed := call(r, b, r.Sell, ofOre(1, 1))
	r.Expect([]any{placed.Traded, placed.Total}, "[1 900]")
	r.Apply(worldd.Burn{From: "b", Currency: "gold", Amount: 500})
	rest := market.Ref{ID: 2}
	r.Expect(call(r, b, r.Collect, rest), market.Collected{Money: 400 - placed.Fee})
	r.Expect(r.hasEscrow(rest), false)
}

func TestAnOrderFromAnInstanceExpires(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	r.Do(func(tx *Tx) { tx.Enter(a.Entity, tx.OpenInstance("crypt")) })
	order := r.sell(a, 5, 9)
	r.Do(func(tx *Tx) { tx.ExitInstance(a.Entity) })
	r.Skip(time.Hour)
	r.Crash()
	r.Skip(48 * time.Hour)
	r.Expect(r.orders(a)+r.depth(a, market.Sell), "expired left:5 items:5 money:0")
	r.Expect(call(r, a, r.Collect, order).Items, 5)
}

func TestTheDeadCanOnlyCancel(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	order := r.sell(a, 5, 9)
	r.Do(func(tx *Tx) { r.dead.Set(tx, a.Entity, true) })
	refused(r, a, r.Buy, ofOre(1, 1), "dead: you are dead")
	refused(r, a, r.Sell, ofOre(1, 1), "dead: you are dead")
	r.Expect(call(r, a, r.Cancel, order), market.Collected{Left: true})
	refused(r, a, r.Collect, order, "dead: you are dead")
	r.Expect(r.orders(a), "cancelled left:5 items:5 money:0")
}

func TestFreezingCancelsAndDeletingDestroys(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	b := r.join("b")
	c := r.join("c")
	frozen := r.sell(a, 5, 9)
	deleted := r.buy(b, 5, 8)
	r.sell(c, 2, 8)
	r.Apply(worldd.CreateItem{To: "c", Kind: "sword", Quantity: new(int64(250))})
	swords := market.Ref{ID: call(r, b, r.Buy, market.Request{Kind: "sword", Quantity: 250, Price: 1}).ID}
	refused(r, c, r.Sell, market.Request{Kind: "sword", Quantity: 101, Price: 1},
		"too_much: one order can sell at most 100 stacks")
	for range 5 {
		call(r, c, r.Sell, market.Request{Kind: "sword", Quantity: 50, Price: 1})
	}

	r.Apply(worldd.Freeze{Account: "a"}, worldd.DeleteAccount{Account: "b"})
	r.Expect([]any{r.depth(c, market.Buy), r.depth(c, market.Sell), r.hasEscrow(deleted)}, "[  false]")
	r.Skip(time.Minute)
	r.Skip(time.Minute)
	r.Expect(r.hasEscrow(swords), false)
	r.Apply(worldd.Unfreeze{Account: "a"})
	r.Expect(call(r, r.Join("a"), r.Collect, frozen).Items, 5)
	r.Expect(r.Failures(), "[]")
}

func TestAnOperatorsRemovalJamsNothing(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	b := r.join("b")
	short := r.sell(a, 5, 7)
	gone := r.sell(a, 5, 8)
	r.sell(a, 5, 9)
	bid := r.buy(a, 5, 2)
	r.Apply(
		worldd.DestroyItem{From: escrow(short), Kind: ore, Quantity: new(int64(2))},
		worldd.DestroyItem{From: escrow(gone), Kind: ore, Quantity: new(int64(5))},
		worldd.DeleteContainer{Holder: escrow(gone)},
		worldd.Burn{From: escrow(bid), Currency: "gold", Amount: 1},
	)
	r.Expect(call(r, b, r.Buy, ofOre(5, 9)), market.Placed{Traded: 5, Total: 45})
	r.Expect(call(r, b, r.Sell, ofOre(1, 2)).Waiting, 1)
	r.Expect(worlddtest.Heard(a, r.Changed)[0].State, market.Removed)
	r.Expect(call(r, a, r.Collect, short), market.Collected{Items: 3})
	r.Expect(call(r, a, r.Collect, gone), market.Collected{})
	r.Expect(call(r, a, r.Collect, bid), market.Collected{Money: 9})
}

func TestBadSettingsStopTheStart(t *testing.T) {
	for setting, want := range map[string]string{
		"fee_percent = 101":      "fee_percent is 0 to 100",
		"keep_hours = 0":         "keep_hours is 1 to 8784",
		"max_orders = 101":       "max_orders is 1 to 100",
		"max_quantity = 1000001": "max_quantity is 1 to 1000000",
		"max_price = -1":         "max_price is 1 to",
		"currency = '" + strings.Repeat("x", 101) + "'": "has over 100 bytes",

		"currency = 'tin'": `[currencies] has no "tin"`,
	} {
		if got := kittest.StartError(t, declare("fee_percent = 10", setting).game); !strings.Contains(got, want) {
			t.Errorf("%s gave %s", setting, got)
		}
	}
}
