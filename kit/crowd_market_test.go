package kit_test

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/game/rowtype"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/market"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/worlddtest"
)

var _ = joinCrowd(func(r *rig) crowdPart {
	m := crowdMarket{market.Add(r.game)}
	return crowdPart{
		name: "market",
		settings: []string{
			"[game.market]\nkinds = ['salt', 'relic']\ncurrency = 'pearls'",
			"[game.market]\nkinds = ['salt']\ncurrency = 'pearls'\nfee_percent = 50\nmax_orders = 2\nkeep_hours = 1",
			"[game.market]\nkinds = ['salt', 'relic']\ncurrency = 'gold'\nfee_percent = 0\nmax_quantity = 4",
		},
		act:     m.act,
		explain: m.explain,
		finish:  m.finish,
	}
})

type crowdMarket struct{ *market.Market }

func (m crowdMarket) orders(c *crowd, p *Player) []worldd.Row[market.Order] {
	rows, err := worlddtest.Rows(p, m.Orders, none{})
	if err != nil {
		c.t.Fatal(err)
	}
	return rows
}

// act has several players use the market, since orders meet only if they are placed before the earlier ones expire.
func (m crowdMarket) act(c *crowd, p *Player) {
	for _, p := range []*Player{p, c.anyone(), c.anyone()} {
		request := market.Request{
			Kind:      []string{"salt", "salt", "salt", "relic", "pearls"}[c.rng.IntN(5)],
			Quantity:  someCount(c, 6),
			Price:     someCount(c, 9),
			Immediate: c.rng.IntN(8) == 0,
		}
		placed, _ := try(c, p, []worldd.Command[market.Request, market.Placed]{m.Buy, m.Sell}[c.rng.IntN(2)], request)
		c.maxFees += int64(placed.Total/2 + placed.Traded) // half of each fill, rounded up
	}
	for _, order := range m.orders(c, c.anyone()) {
		command := []worldd.Command[market.Ref, market.Collected]{m.Cancel, m.Collect}[c.rng.IntN(2)]
		try(c, p, command, market.Ref{ID: goods.Number(order.Value.ID)}) // it is seldom this player's
	}
	for _, order := range m.orders(c, p) {
		try(c, p, m.Collect, market.Ref{ID: goods.Number(order.Value.ID)})
	}
}

// explain also checks that no book is crossed, and that the levels sum up the orders.
func (m crowdMarket) explain(c *crowd, tx *Tx) (claims []claim) {
	unlisted := map[int64]int64{} // by price
	bids := map[string]int64{}
	offers := map[string]int64{}
	for _, o := range marketRows[market.Order](c, tx, "market.orders") {
		held := goods.Amounts{o.Kind: o.ItemsDue, o.Currency: o.MoneyDue}
		pair := o.Currency + "/" + o.Kind
		switch {
		case o.State != market.Open:
		case o.Side == market.Buy:
			held[o.Currency] += o.Left * o.Price
			bids[pair] = max(bids[pair], o.Price)
		default:
			held[o.Kind] += o.Left
			offers[pair] = min(cmp.Or(offers[pair], math.MaxInt64), o.Price)
		}
		if o.State == market.Open {
			unlisted[o.Price] += o.Left
		}
		holder := fmt.Sprint(market.House, "/order.", o.ID)
		claims = append(claims, claim{holder: holder, goods: held, owners: []string{o.Account}})
	}
	for _, level := range marketRows[market.Level](c, tx, "market.levels") {
		unlisted[level.Price] -= level.Quantity
	}
	for price, quantity := range unlisted {
		if quantity != 0 {
			c.t.Fatalf("the levels at %d are wrong by %d", price, quantity)
		}
	}
	for pair, offer := range offers {
		if bids[pair] >= offer {
			c.t.Fatalf("the book of %s is crossed", pair)
		}
	}
	return claims
}

func (m crowdMarket) finish(c *crowd, p *Player) {
	for _, order := range m.orders(c, p) {
		try(c, p, m.Cancel, market.Ref{ID: goods.Number(order.Value.ID)})
	}
}

// marketRows returns the rows of one of the market's tables, which the module does not export.
func marketRows[T any](c *crowd, tx *Tx, table string) []T {
	page, err := (*sim.Invocation)(tx).Txn().Query(world.RowQuery{Table: table, Limit: world.MaxQueryRows})
	rowType, typeErr := rowtype.Of(reflect.TypeFor[T]())
	err = errors.Join(err, typeErr)
	values := make([]T, len(page.Rows))
	for i, row := range page.Rows {
		err = errors.Join(err, rowType.Read(row.Value, &values[i]))
	}
	if err != nil {
		c.t.Fatal(err)
	}
	return values
}
