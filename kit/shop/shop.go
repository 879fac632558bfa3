// Package shop lets players buy and sell items at the prices in the manifest.
//
// A shop has no stock and no till: it creates and destroys the items and the money. A player must stand within 10 m of
// a map object that has the class "shop" and the shop's name.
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

// Prices is a shop's price list: a table [game.shops.NAME] of the manifest.
type Prices struct {
	Currency string `json:"currency"`
	// Sells and Buys have the price of one item, by kind. Players buy what the shop Sells.
	Sells goods.Amounts `json:"sells"`
	Buys  goods.Amounts `json:"buys"`
	// Anywhere lets players use the shop without standing near it.
	Anywhere bool `json:"anywhere"`
}

type shops map[string]Prices

func (all shops) Check() error {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		prices := all[name]
		if err := cmp.Or(prices.Sells.Check(), prices.Buys.Check()); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if prices.Currency == "" {
			return fmt.Errorf("%s needs a currency", name)
		}
		for _, kind := range prices.Sells.Names() {
			if prices.Buys[kind] > prices.Sells[kind] {
				return fmt.Errorf("%s buys %s for more than it sells it, which makes money without end", name, kind)
			}
		}
	}
	return nil
}

// The commands' arguments. Total is the amount that the player expects to pay or to get. If the price has changed, the
// command is refused as "price_changed".
type (
	// Ref names a shop.
	Ref struct {
		Shop string `json:"shop"`
	}
	// Purchase buys a quantity of one kind of item.
	Purchase struct {
		Shop     string       `json:"shop"`
		Kind     string       `json:"kind"`
		Quantity goods.Number `json:"quantity"`
		Total    goods.Number `json:"total"`
	}
	// Sale sells a stack, or a part of one.
	Sale struct {
		Shop string `json:"shop"`
		goods.Lot
		Total goods.Number `json:"total"`
	}
)

// Shop is the shop module, which [Add] returns.
type Shop struct {
	// Prices ("shop.prices") returns a shop's price list.
	Prices worldd.Command[Ref, Prices]
	// Buy ("shop.buy") buys items into the caller's bag.
	Buy worldd.Command[Purchase, struct{}]
	// Sell ("shop.sell") sells items from the caller's bag.
	Sell worldd.Command[Sale, struct{}]

	shops worldd.Settings[shops]
}

// Add declares the module on a game. Its settings are the manifest's tables [game.shops.NAME].
func Add(g *worldd.Game) *Shop {
	s := &Shop{shops: worldd.NewSettings(g, "shops", shops{})}
	s.Prices = worldd.NewCommand(g, "shop.prices", s.visit)
	s.Buy = worldd.NewCommand(g, "shop.buy", s.buy)
	s.Sell = worldd.NewCommand(g, "shop.sell", s.sell)
	g.Check(s.checkManifest)
	return s
}

// checkManifest checks that the shops use only known currencies and items, and that each shop on a map has prices.
func (s *Shop) checkManifest(m worldd.Manifest) error {
	all := s.shops.In(m)
	err := goods.CheckEach("shops", all, func(_ string, prices Prices) error {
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

// visit returns a shop's prices, or refuses if the caller is too far away to use the shop.
func (s *Shop) visit(tx *worldd.Tx, ref Ref) (Prices, error) {
	prices, exists := s.shops.Get(tx)[ref.Shop]
	if !exists {
		return prices, worldd.Refuse("no_shop", "there is no shop %.128q", ref.Shop)
	}
	if prices.Anywhere {
		return prices, nil
	}
	for o := range goods.ObjectsNear(tx, "shop", reach) {
		if o.Name == ref.Shop {
			return prices, nil
		}
	}
	return prices, worldd.Refuse("too_far", "the shop is not near")
}

// checkTotal refuses a kind that has no price, and a total other than the one that the player expects.
func checkTotal(prices goods.Amounts, kind string, quantity, expected goods.Number) error {
	total, err := goods.Times(prices[kind], int64(quantity))
	switch {
	case err != nil:
		return err
	case total == 0:
		return worldd.Refuse("no_deal", "the shop has no such price for %.128s", kind)
	case total != int64(expected):
		return worldd.Refuse("price_changed", "the total is %d", total)
	}
	return nil
}

func (s *Shop) buy(tx *worldd.Tx, purchase Purchase) (none struct{}, _ error) {
	prices, err := s.visit(tx, Ref{Shop: purchase.Shop})
	if err != nil {
		return none, err
	}
	if err := checkTotal(prices.Sells, purchase.Kind, purchase.Quantity, purchase.Total); err != nil {
		return none, err
	}
	tx.Do(worldd.Burn{From: tx.Account(), Currency: prices.Currency, Amount: int64(purchase.Total)})
	tx.Do(worldd.CreateItem{To: tx.Account(), Kind: purchase.Kind, Quantity: new(int64(purchase.Quantity))})
	return none, nil
}

func (s *Shop) sell(tx *worldd.Tx, sale Sale) (none struct{}, _ error) {
	prices, err := s.visit(tx, Ref{Shop: sale.Shop})
	parcel, findErr := goods.Find(tx, tx.Account(), goods.Pick{Items: []goods.Lot{sale.Lot}})
	if err := cmp.Or(err, findErr); err != nil {
		return none, err
	}
	stack := parcel.Items[0]
	if err := checkTotal(prices.Buys, stack.Kind, stack.Quantity, sale.Total); err != nil {
		return none, err
	}
	quantity := int64(stack.Quantity)
	tx.Do(worldd.DestroyItem{From: tx.Account(), Item: worldd.ItemID(stack.Item), Quantity: &quantity})
	tx.Do(worldd.Mint{To: tx.Account(), Currency: prices.Currency, Amount: int64(sale.Total)})
	return none, nil
}
