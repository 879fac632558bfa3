package market_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/market"
	"github.com/worlddb/worldd/worlddtest"
)

type modelOrder struct {
	owner           *Player
	side            market.Side
	id, left, price goods.Number
}

// model is a naive book: its orders from the oldest to the newest.
type model []modelOrder

// side returns the orders of one side, in the order in which they trade.
func (m model) side(side market.Side) model {
	orders := slices.DeleteFunc(slices.Clone(m), func(o modelOrder) bool { return o.side != side || o.left == 0 })
	slices.SortStableFunc(orders, func(a, b modelOrder) int {
		if side == market.Buy {
			return int(b.price - a.price)
		}
		return int(a.price - b.price)
	})
	return orders
}

// match returns the book after a new order has traded, and what it traded. It reports false for a trade with oneself.
func (m model) match(o modelOrder) (after model, traded, total goods.Number, isAllowed bool) {
	after = slices.Clone(m)
	other := map[market.Side]market.Side{market.Buy: market.Sell, market.Sell: market.Buy}[o.side]
	for _, maker := range m.side(other) {
		if traded == o.left || o.side == market.Buy && maker.price > o.price ||
			o.side == market.Sell && maker.price < o.price {
			break
		}
		if maker.owner == o.owner {
			return m, 0, 0, false
		}
		quantity := min(o.left-traded, maker.left)
		after[slices.Index(m, maker)].left -= quantity
		traded += quantity
		total += quantity * maker.price
	}
	return after, traded, total, true
}

func (m model) depth(side market.Side) string {
	var prices []goods.Number
	quantities := map[goods.Number]goods.Number{}
	for _, o := range m.side(side) {
		prices = append(prices, o.price)
		quantities[o.price] += o.left
	}
	var levels []string
	for _, price := range slices.Compact(prices) {
		levels = append(levels, fmt.Sprint(quantities[price], "@", price))
	}
	return strings.Join(levels, " ")
}

func TestTheBookAgreesWithANaiveOne(t *testing.T) {
	r := newRig(t, "fee_percent = 10", "fee_percent = 0\nmax_orders = 100")
	rng := rand.New(rand.NewPCG(1, 2))
	players := []*Player{r.join("a"), r.join("b"), r.join("c"), r.join("d")}
	var book model
	for range 500 {
		r.Skip(time.Second)
		if i := rng.IntN(40); i < len(book) {
			call(r, book[i].owner, r.Cancel, market.Ref{ID: book[i].id})
			book = slices.Delete(book, i, i+1)
		}
		o := modelOrder{owner: players[rng.IntN(4)], side: market.Buy, left: goods.Number(1 + rng.IntN(6))}
		o.price = goods.Number(5 + rng.IntN(6))
		command := r.Buy
		if rng.IntN(2) == 0 {
			o.side = market.Sell
			command = r.Sell
		}
		placed, err := worlddtest.Call(o.owner, command, ofOre(o.left, o.price))
		if strings.HasPrefix(worlddtest.Code(err), "insufficient") {
			continue
		}
		after, traded, total, isAllowed := book.match(o)
		r.Expect([]any{err == nil, placed.Traded, placed.Total}, []any{isAllowed, traded, total})
		book = after
		if placed.Waiting > 0 {
			o.id = placed.ID
			o.left -= traded
			book = append(book, o)
		}
		r.Expect(r.depth(o.owner, market.Buy), book.depth(market.Buy))
		r.Expect(r.depth(o.owner, market.Sell), book.depth(market.Sell))
	}

	for _, o := range book {
		call(r, o.owner, r.Cancel, market.Ref{ID: o.id})
	}
	var gold, items int64
	r.Do(func(tx *Tx) {
		for _, p := range players {
			gold += tx.Balance(p.Account, "gold")
			items += tx.Count(p.Account, ore)
		}
	})
	r.Expect([]int64{gold, items}, "[4000 120]")
}
