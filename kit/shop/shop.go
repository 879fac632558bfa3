// Package shop buys and sells at the manifest's prices.
package shop

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/space"
)

// reach is how near a player must be to a shop's object on the map.
const reach = 10 * space.Metre

// Prices are a shop's, for one of each kind.
type Prices struct {
	Currency string        `json:"currency"`
	Sells    goods.Amounts `json:"sells"`
	Buys     goods.Amounts `json:"buys"`
	// Anywhere frees it from the map.
	Anywhere bool `json:"anywhere"`
}

type shops map[string]Prices

func (all shops) Check() error {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		p := all[name]
		if err := cmp.Or(p.Sells.Check(), p.Buys.Check()); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if p.Currency == "" {
			return fmt.Errorf("%s needs a currency", name)
		}
		for _, kind := range p.Sells.Names() {
			if p.Buys[kind] > p.Sells[kind] {
				return fmt.Errorf("%s buys %s for more than it sells it, which makes money without end", name, kind)
			}
		}
	}
	return nil
}

// The commands' arguments. Total is what the player expects to pay or get, so that a changed price is refused.
type (
	// Ref names a shop.
	Ref struct {
		Shop string `json:"shop"`
	}
	// Purchase is of so many of a kind.
	Purchase struct {
		Shop     string       `json:"shop"`
		Kind     string       `json:"kind"`
		Quantity goods.Number `json:"quantity"`
		Total    goods.Number `json:"total"`
	}
	// Sale is of a stack, or a part of one.
	Sale struct {
		Shop string `json:"shop"`
		goods.Lot
		Total goods.Number `json:"total"`
	}
)

// Shop is the module.
type Shop struct {
	Prices worldd.Command[Ref, Prices]
	Buy    worldd.Command[Purchase, struct{}]
	Sell   worldd.Command[Sale, struct{}]

	shops worldd.Settings[shops]
}

// Add declares the module, with the settings [game.shops.NAME].
func Add(g *worldd.Game) *Shop {
	s := &Shop{shops: worldd.NewSettings(g, "shops", shops{})}
	s.Prices, s.Buy, s.Sell = worldd.NewCommand(g, "shop.prices", s.visit), worldd.NewCommand(g, "shop.buy", s.buy), worldd.NewCommand(g, "shop.sell", s.sell)
	g.Check(s.check)
	return s
}

func (s *Shop) check(m worldd.Manifest) error {
	all := s.shops.In(m)
	return cmp.Or(goods.CheckEach("shops", all, func(_ string, p Prices) error {
		return cmp.Or(goods.CheckCurrencies(m, p.Currency), goods.CheckItems(m, p.Sells.Names()...), goods.CheckItems(m, p.Buys.Names()...))
	}), goods.CheckObjects(m, "shop", func(_ string, o worldd.MapObject) error {
		if _, known := all[o.Name]; !known {
			return fmt.Errorf("[game.shops] has none with its name, %q", o.Name)
		}
		return nil
	}))
}

func (s *Shop) visit(tx *worldd.Tx, r Ref) (Prices, error) {
	p, exists := s.shops.Get(tx)[r.Shop]
	if !exists {
		return p, worldd.Refuse("no_shop", "there is no shop %.128q", r.Shop)
	}
	if p.Anywhere {
		return p, nil
	}
	for o := range goods.ObjectsNear(tx, "shop", reach) {
		if o.Name == r.Shop {
			return p, nil
		}
	}
	return p, worldd.Refuse("too_far", "the shop is not near")
}

func checkTotal(prices goods.Amounts, kind string, quantity, expected goods.Number) error {
	total, err := goods.Times(prices[kind], int64(quantity))
	if err == nil && total == 0 {
		return worldd.Refuse("no_deal", "the shop has no such price for %.128s", kind)
	}
	if err == nil && total != int64(expected) {
		return worldd.Refuse("price_changed", "the total is %d", total)
	}
	return err
}

func (s *Shop) buy(tx *worldd.Tx, b Purchase) (none struct{}, _ error) {
	p, err := s.visit(tx, Ref{b.Shop})
	if err := cmp.Or(err, checkTotal(p.Sells, b.Kind, b.Quantity, b.Total)); err != nil {
		return none, err
	}
	tx.Do(worldd.Burn{From: tx.Account(), Currency: p.Currency, Amount: int64(b.Total)})
	tx.Do(worldd.CreateItem{To: tx.Account(), Kind: b.Kind, Quantity: new(int64(b.Quantity))})
	return none, nil
}

func (s *Shop) sell(tx *worldd.Tx, sale Sale) (none struct{}, _ error) {
	p, err := s.visit(tx, Ref{sale.Shop})
	parcel, findErr := goods.Find(tx, tx.Account(), goods.Pick{Items: []goods.Lot{sale.Lot}})
	if err := cmp.Or(err, findErr); err != nil {
		return none, err
	}
	stack := parcel.Items[0]
	if err := checkTotal(p.Buys, stack.Kind, stack.Quantity, sale.Total); err != nil {
		return none, err
	}
	tx.Do(worldd.DestroyItem{From: tx.Account(), Item: worldd.ItemID(stack.Item), Quantity: new(int64(stack.Quantity))})
	tx.Do(worldd.Mint{To: tx.Account(), Currency: p.Currency, Amount: int64(sale.Total)})
	return none, nil
}
