package shop

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/loops"
)

// Prices is a shop's price list. It is a part of the manifest's table [game.shops.NAME].
type Prices struct {
	Currency string `json:"currency"`
	// Sells and Buys have the price of one item, by kind. Players buy what the shop Sells.
	Sells goods.Amounts `json:"sells"`
	Buys  goods.Amounts `json:"buys"`
	// Anywhere lets players use the shop without standing near it.
	Anywhere bool `json:"anywhere"`
	// MayLose lists the attributes that an item may have when it is sold to the shop.
	MayLose goods.Losable `json:"may_lose,omitempty"`
}

// settings is a table [game.shops.NAME].
type settings struct {
	Prices
	// AllowProfit lists kinds that players are meant to sell here at a profit. The search for loops leaves them out.
	AllowProfit []string `json:"allow_profit"`
}

func (s settings) check(name string) error {
	if err := cmp.Or(s.Sells.Check(), s.Buys.Check()); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if s.Currency == "" {
		return fmt.Errorf("%s needs a currency", name)
	}
	if slices.Contains(s.MayLose, "bound") {
		return fmt.Errorf("%s has bound in may_lose, but a bound item can never be sold", name)
	}
	for _, kind := range s.AllowProfit {
		if s.Buys[kind] == 0 {
			return fmt.Errorf("%s has %s in allow_profit, and does not buy it", name, kind)
		}
	}
	for _, kind := range s.Sells.Names() {
		if s.Buys[kind] > s.Sells[kind] && !slices.Contains(s.AllowProfit, kind) {
			return fmt.Errorf("%s buys %s for more than it sells it, which makes money without end", name, kind)
		}
	}
	return nil
}

type shops map[string]settings

func (all shops) Check() error {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if err := all[name].check(name); err != nil {
			return err
		}
	}
	return nil
}

// checkManifest checks that the shops use only known currencies and items, and that each shop on a map has prices.
func (s *Shop) checkManifest(m worldd.Manifest) error {
	all := s.shops.In(m)
	err := goods.CheckEach("shops", all, func(_ string, prices settings) error {
		return cmp.Or(
			goods.CheckCurrencies(m, prices.Currency),
			goods.CheckItems(m, prices.Sells.Names()...),
			goods.CheckItems(m, prices.Buys.Names()...),
		)
	})
	if err != nil {
		return err
	}
	return goods.CheckObjects(m, "shop", func(_ string, o worldd.MapObject) error {
		if _, known := all[o.Name]; !known {
			return fmt.Errorf("[game.shops] has none with its name, %q", o.Name)
		}
		return nil
	})
}

// steps lists every purchase and sale, for the search for loops.
func (s *Shop) steps(m worldd.Manifest) (steps []loops.Step) {
	all := s.shops.In(m)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		shop := all[name]
		for _, kind := range shop.Sells.Names() {
			steps = append(steps, loops.Step{
				Text:  fmt.Sprintf("buy %s from the shop %s for %d %s", kind, name, shop.Sells[kind], shop.Currency),
				Costs: goods.Amounts{shop.Currency: shop.Sells[kind]},
				Gives: goods.Amounts{kind: 1},
			})
		}
		for _, kind := range shop.Buys.Names() {
			if slices.Contains(shop.AllowProfit, kind) {
				continue
			}
			steps = append(steps, loops.Step{
				Text:   fmt.Sprintf("sell %s to the shop %s for %d %s", kind, name, shop.Buys[kind], shop.Currency),
				Remedy: fmt.Sprintf("add allow_profit = [%q] to [game.shops.%s]", kind, name),
				Takes:  goods.Amounts{kind: 1},
				Pays:   goods.Amounts{shop.Currency: shop.Buys[kind]},
			})
		}
	}
	return steps
}
