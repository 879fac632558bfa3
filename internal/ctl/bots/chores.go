package bots

import (
	"maps"
	"slices"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/client/player"
	"github.com/worlddb/worldd/kit/auction"
	"github.com/worlddb/worldd/kit/chat"
	"github.com/worlddb/worldd/kit/combat"
	"github.com/worlddb/worldd/kit/craft"
	"github.com/worlddb/worldd/kit/gacha"
	"github.com/worlddb/worldd/kit/gear"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/mail"
	"github.com/worlddb/worldd/kit/shop"
	"github.com/worlddb/worldd/kit/trade"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

const (
	// tradePatience is how long a trade may take before an adventurer cancels it.
	tradePatience = 5 * time.Second
	tradeRange    = 8 * space.Metre
	// heavyBag is the number of stacks at which an adventurer goes to sell what it has.
	heavyBag = 12
)

// chores are what an adventurer does between attacks. They check little before they act, so that refusals are
// exercised too.
var chores = []func(*adventurer){
	(*adventurer).useItem, (*adventurer).askToTrade, (*adventurer).sendMail, (*adventurer).readMail,
	(*adventurer).sellAtAuction, (*adventurer).bid, (*adventurer).craft, (*adventurer).talk,
}

// bag returns the account's default container.
func (a *adventurer) bag() client.Container {
	all, _ := a.Containers()
	return all[""]
}

// randomElement returns a random element, or false if there is none.
func randomElement[T any](a *adventurer, all []T) (one T, found bool) {
	if len(all) == 0 {
		return one, false
	}
	return all[a.rng.IntN(len(all))], true
}

func randomKey[T any](a *adventurer, all map[string]T) (string, bool) {
	return randomElement(a, slices.Sorted(maps.Keys(all)))
}

// oneOf returns a lot of one unit from a stack.
func oneOf(item client.Item) goods.Lot {
	return goods.Lot{Item: goods.Number(item.ID), Quantity: new(goods.Number(1))}
}

// gift picks a little of what the adventurer has, to trade or mail.
func (a *adventurer) gift() (p goods.Pick) {
	bag := a.bag()
	if item, found := randomElement(a, bag.Items); found {
		p.Items = []goods.Lot{oneOf(item)}
	}
	if has := bag.Balances[a.Auction.Currency]; has > 5 {
		p.Money = []goods.Money{{Currency: a.Auction.Currency, Amount: goods.Number(1 + a.rng.IntN(3))}}
	}
	return p
}

func (a *adventurer) useItem() {
	bag := a.bag()
	switch item, _ := randomElement(a, bag.Items); {
	case len(bag.Items) >= heavyBag && a.shop == nil:
		a.goShopping()
	case a.Gear[item.Kind] != nil:
		a.call("gear.equip", gear.Ref{Item: goods.Number(item.ID)}, nil)
	case a.Potions[item.Kind] != nil:
		a.call("combat.drink", combat.Dose{Kind: item.Kind}, nil)
	}
}

func isPlayer(e player.Entity) bool { return e.IsPlayer }

func (a *adventurer) askToTrade() {
	if other, found := a.nearest(tradeRange, isPlayer); found {
		a.call("trade.ask", trade.Partner{With: worldd.Entity(other.ID)}, nil)
	}
}

// answerTradeRequests accepts a request to trade, unless the adventurer is already trading.
func (a *adventurer) answerTradeRequests() {
	for range len(a.Notices()) {
		var asker trade.Partner
		notice, open := <-a.Notices()
		isRequest := open && notice.Name() == "trade.asked" && notice.Decode(&asker) == nil
		if isRequest && a.tradingSince.IsZero() {
			a.call("trade.ask", asker, nil)
		}
	}
}

// advanceTrade takes the next step in the adventurer's trade, and reports whether there is a trade.
func (a *adventurer) advanceTrade() bool {
	window, trading := component[trade.Window](a.Self(), "trade")
	var outcome trade.Outcome
	switch {
	case !trading:
		a.tradingSince = time.Time{}
	case a.tradingSince.IsZero():
		a.tradingSince = time.Now()
	case time.Since(a.tradingSince) > tradePatience:
		a.call("trade.cancel", nil, nil)
	case !window.Open || window.Accepted:
		// Wait for the partner.
	case len(window.Mine.Items)+len(window.Mine.Money) == 0:
		a.call("trade.offer", a.gift(), nil)
	case a.call("trade.accept", trade.Terms{Revision: window.Revision}, &outcome) && outcome.Status == "done":
		a.tally.update(func(d *Outcomes) { d.Trades++ })
	}
	return trading
}

func (a *adventurer) sendMail() {
	if name, found := a.neighbour(); found {
		a.call("mail.send", mail.Draft{To: name, Subject: "A gift", Pick: a.gift()}, nil)
	}
}

func (a *adventurer) readMail() {
	var page mail.Page
	a.call("mail.list", mail.Query{}, &page)
	for _, letter := range page.Letters {
		if letter.Container != "" {
			a.call("mail.claim", mail.Ref{ID: letter.ID}, nil)
		} else {
			a.call("mail.delete", mail.Ref{ID: letter.ID}, nil)
		}
	}
}

// sellAtAuction sets a buyout that a few bids reach, so that auctions end within a run.
func (a *adventurer) sellAtAuction() {
	if item, found := randomElement(a, a.bag().Items); found && a.rng.IntN(2) == 0 {
		buyout := goods.Number(2 + a.rng.IntN(3))
		a.call("auction.sell", auction.Sale{Lot: oneOf(item), Price: 1, Buyout: buyout, Hours: 1}, nil)
	}
}

func (a *adventurer) bid() {
	var page auction.Page
	a.call("auction.browse", auction.Query{}, &page)
	listing, found := randomElement(a, page.Listings[:min(len(page.Listings), 4)])
	if found && listing.Seller == "" && listing.Bidder == "" {
		a.call("auction.bid", auction.Bid{ID: listing.ID, Amount: listing.Least}, nil)
	}
}

func (a *adventurer) craft() {
	if recipe, found := randomKey(a, a.Recipes); found && a.rng.IntN(2) == 0 {
		a.call("craft.make", craft.Order{Recipe: recipe, Times: 1}, nil)
	} else if banner, found := randomKey(a, a.Banners); found {
		a.call("gacha.pull", gacha.Order{Banner: banner, Pulls: 1}, nil)
	}
}

func (a *adventurer) talk() {
	line, _ := randomElement(a, []string{"Well met!", "Watch your back.", "Anyone want to trade?"})
	if a.rng.IntN(3) == 0 {
		a.call("chat.send", chat.Draft{Channel: "say", Text: line}, nil)
	}
}

// goShopping sets out for one of the two nearest shops.
func (a *adventurer) goShopping() {
	at := a.Self().Position
	shops := slices.Clone(a.shops)
	slices.SortFunc(shops, func(x, y world.MapObject) int {
		return int(x.Position.Sub(at).Length() - y.Position.Sub(at).Length())
	})
	if o, found := randomElement(a, shops[:min(len(shops), 2)]); found {
		a.shop = &o
	}
}

// visitShop sells everything that the shop buys, and buys one thing.
func (a *adventurer) visitShop() {
	name := a.shop.Name
	prices := shop.Prices{}
	a.shop = nil
	a.call("shop.prices", shop.Ref{Shop: name}, &prices)
	for _, item := range a.bag().Items {
		if price, wanted := prices.Buys[item.Kind]; wanted {
			lot := goods.Lot{Item: goods.Number(item.ID)}
			a.call("shop.sell", shop.Sale{Shop: name, Lot: lot, Total: goods.Number(price * item.Quantity)}, nil)
		}
	}
	if kind, found := randomKey(a, prices.Sells); found {
		total := goods.Number(prices.Sells[kind])
		a.call("shop.buy", shop.Purchase{Shop: name, Kind: kind, Quantity: 1, Total: total}, nil)
	}
}
