// Package shop lets players buy and sell items at the prices in the manifest.
//
// A shop has no stock and no till: it creates and destroys the items and the money. A player must stand within 10 m of
// a map object that has the class "shop" and the shop's name.
package shop

import (
	"encoding/json"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/loops"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/kit/social"
	"github.com/worlddb/worldd/space"
)

// reach is how near a player must be to a shop's object on the map.
const reach = 10 * space.Metre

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
	// AskPrices ("shop.prices") is Prices as a query.
	AskPrices worldd.Lookup[Ref, Prices]

	shops worldd.Settings[shops]
	rules *rules.Rules
}

// Add declares the module on a game. Its settings are the manifest's tables [game.shops.NAME].
func Add(g *worldd.Game) *Shop {
	s := &Shop{shops: worldd.NewSettings(g, "shops", shops{}), rules: rules.Of(g)}
	s.Prices = worldd.NewCommand(g, "shop.prices", social.Paced(social.NewReadingRate(g, "shop.credit"), s.visit))
	s.Buy = worldd.NewCommand(g, "shop.buy", s.buy)
	s.Sell = worldd.NewCommand(g, "shop.sell", s.sell)
	s.AskPrices = worldd.NewLookup(g, "shop.prices", s.findNear)
	g.Check(s.checkManifest)
	loops.Of(g).Add(s.steps)
	return s
}

// findNear returns a shop's prices, or refuses if the caller is too far away. It ignores walls, which a query cannot
// see.
func (s *Shop) findNear(tx *worldd.Tx, ref Ref) (Prices, error) {
	shop, exists := s.shops.Get(tx)[ref.Shop]
	if !exists {
		return Prices{}, worldd.Refuse("no_shop", "there is no shop %.128q", ref.Shop)
	}
	if shop.Anywhere {
		return shop.Prices, nil
	}
	at := tx.Position(tx.Player()).Flat()
	playersMap := goods.MapOf(tx.Zone())
	for template, o := range tx.Manifest().Objects("shop") {
		if template == playersMap && o.Name == ref.Shop && o.Position.Near(at, reach) {
			return shop.Prices, nil
		}
	}
	return Prices{}, worldd.Refuse("too_far", "you are too far from the shop")
}

// visit is like findNear, and also refuses a shop that is behind a wall.
func (s *Shop) visit(tx *worldd.Tx, ref Ref) (Prices, error) {
	prices, err := s.findNear(tx, ref)
	if err != nil || prices.Anywhere {
		return prices, err
	}
	for o := range goods.ObjectsNear(tx, "shop", reach) {
		if o.Name == ref.Shop {
			return prices, nil
		}
	}
	return Prices{}, worldd.Refuse("too_far", "a wall is between you and the shop")
}

// visitToDeal is like visit, and also refuses a player who cannot act.
func (s *Shop) visitToDeal(tx *worldd.Tx, name string) (Prices, error) {
	if err := s.rules.CheckCanAct(tx); err != nil {
		return Prices{}, err
	}
	return s.visit(tx, Ref{Shop: name})
}

// checkTotal refuses a total other than the one that the player expects.
func (s *Shop) checkTotal(tx *worldd.Tx, currency string, price int64, quantity, expected goods.Number) error {
	total, err := goods.Times(price, int64(quantity))
	if err == nil && total != int64(expected) {
		return worldd.Refuse("price_changed", "the price has changed: the total is %d %s", total, s.rules.Title(tx, currency))
	}
	return err
}

func (s *Shop) buy(tx *worldd.Tx, purchase Purchase) (none struct{}, _ error) {
	prices, err := s.visitToDeal(tx, purchase.Shop)
	if err != nil {
		return none, err
	}
	price, isSold := prices.Sells[purchase.Kind]
	if !isSold {
		return none, worldd.Refuse("no_deal", "this shop does not sell %.128s", s.rules.Title(tx, purchase.Kind))
	}
	if err := s.checkTotal(tx, prices.Currency, price, purchase.Quantity, purchase.Total); err != nil {
		return none, err
	}

	quantity := int64(purchase.Quantity)
	if err := (goods.Amounts{prices.Currency: price}).Pay(tx, s.rules, quantity); err != nil {
		return none, err
	}
	err = goods.Receive(tx, func() error {
		tx.Do(worldd.CreateItem{To: tx.Account(), Kind: purchase.Kind, Quantity: &quantity})
		return nil
	})
	if err != nil {
		return none, err
	}
	s.rules.Did(tx, tx.Account(), rules.Deed{Verb: "buy", What: purchase.Kind, Count: quantity})
	return none, nil
}

func (s *Shop) sell(tx *worldd.Tx, sale Sale) (none struct{}, _ error) {
	prices, err := s.visitToDeal(tx, sale.Shop)
	if err != nil {
		return none, err
	}
	parcel, err := goods.FindTitled(tx, s.rules, tx.Account(), goods.Pick{Items: []goods.Lot{sale.Lot}})
	if err != nil {
		return none, err
	}
	stack := parcel.Items[0]
	title := s.rules.Title(tx, stack.Kind)
	price, isWanted := prices.Buys[stack.Kind]
	if !isWanted {
		return none, worldd.Refuse("no_deal", "this shop does not buy %s", title)
	}
	if err := prices.MayLose.CheckItem(title, json.RawMessage(stack.Attrs)); err != nil {
		return none, err
	}
	if err := s.checkTotal(tx, prices.Currency, price, stack.Quantity, sale.Total); err != nil {
		return none, err
	}

	quantity := int64(stack.Quantity)
	tx.Do(worldd.DestroyItem{From: tx.Account(), Item: worldd.ItemID(stack.Item), Quantity: &quantity})
	err = goods.Receive(tx, func() error {
		tx.Do(worldd.Mint{To: tx.Account(), Currency: prices.Currency, Amount: int64(sale.Total)})
		return nil
	})
	if err != nil {
		return none, err
	}
	s.rules.Did(tx, tx.Account(), rules.Deed{Verb: "sell", What: stack.Kind, Count: quantity})
	return none, nil
}
