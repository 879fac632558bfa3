// Package auction sells items to the highest bidder.
//
// Each listing has an escrow: a container of the account [House], which holds the item and the highest bid. Everything
// leaves the escrow by mail, so no full bag or capped balance can hold up a higher bid or a settlement.
package auction

import (
	"errors"
	"fmt"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/mail"
	"github.com/worlddb/worldd/kit/pace"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/kit/social"
)

// House is the system account that holds the listings' escrows.
const House = "kit.auction"

// The rate limit of listing, and that of bidding. A listing that is cancelled costs nothing, nor does a bid that is
// beaten, yet every viewer is sent both.
const (
	dealInterval = time.Second
	dealBurst    = 300
)

// settings is the table [game.auction].
type settings struct {
	Currency     string        `json:"currency"`
	FeePercent   goods.Percent `json:"fee_percent"`   // of the winning bid
	RaisePercent goods.Percent `json:"raise_percent"` // by which a bid must beat the last
	MaxHours     uint16        `json:"max_hours"`
	LastSeconds  uint16        `json:"last_seconds"` // the least time that is left after a bid
	MaxListings  int           `json:"max_listings"` // for one seller
}

var defaults = settings{
	Currency:     "gold",
	FeePercent:   5,
	RaisePercent: 5,
	MaxHours:     48,
	LastSeconds:  60,
	MaxListings:  50,
}

func (s settings) Check() error {
	if max(s.FeePercent, s.RaisePercent) > 100 || s.MaxHours < 1 || s.MaxListings < 1 {
		return errors.New("a percentage is 0 to 100, and max_hours and max_listings are 1 or more")
	}
	return nil
}

// Listing is an item on sale.
type Listing struct {
	ID       goods.Number `json:"id"`
	Item     goods.Stack  `json:"item"`
	Currency string       `json:"currency"`
	// Price is the amount that the first bid must reach.
	Price goods.Number `json:"price"`
	// Bid is the highest bid, or 0 if there is none.
	Bid goods.Number `json:"bid"`
	// Least is the amount that the next bid must reach.
	Least goods.Number `json:"least"`
	// Buyout, unless it is 0, is the bid that ends the auction at once.
	Buyout goods.Number `json:"buyout"`
	// Ends is when the auction closes. A late bid puts it off.
	Ends time.Time `json:"ends"`
	// FeePercent is the share of the winning bid that the seller will not get.
	FeePercent goods.Percent `json:"fee_percent"`
	// Seller and Bidder are accounts. A player who browses sees only its own account in them, and otherwise "".
	Seller string `json:"seller,omitempty"`
	Bidder string `json:"bidder,omitempty"`
}

// Entry is a listing's row. The fields that a [Listing] also has mean the same. The views show neither the accounts
// nor AllAttrs.
type Entry struct {
	ID       goods.Number
	Item     goods.Number
	Kind     string
	Quantity goods.Number
	// AllAttrs is the JSON of the attributes with which the item was listed, and Attrs has the public ones.
	Attrs, AllAttrs string

	Price, Bid, Least, Buyout goods.Number
	Ends                      time.Time
	Seller, Bidder            string

	// These terms are copied from the settings when the item is listed, and never change.
	Currency                 string
	FeePercent, RaisePercent goods.Percent
	LastSeconds              uint16
}

// The arguments and results of the commands, queries and views.
type (
	// Sale puts a stack, or a part of one, on sale for a number of hours. Price and Buyout are as in [Listing].
	Sale struct {
		goods.Lot
		Price  goods.Number `json:"price"`
		Buyout goods.Number `json:"buyout,omitempty"`
		Hours  int          `json:"hours"`
	}
	// Ref names a listing.
	Ref struct {
		ID goods.Number `json:"id"`
	}
	// Bid offers an amount for a listing. No more than the listing's buyout is taken.
	Bid struct {
		ID     goods.Number `json:"id"`
		Amount goods.Number `json:"amount"`
	}
	// Query asks for a page of listings.
	Query struct {
		// Kind, if set, selects the listings of one kind of item.
		Kind string `json:"kind,omitempty"`
		// Own selects the caller's sales, and the listings on which it has the highest bid.
		Own bool `json:"own,omitempty"`
		// Before is 0 for the newest listings, or else the Next of the previous page.
		Before goods.Number `json:"before,omitempty"`
	}
	// Page has up to 20 listings, newest first. Unless Next is 0 there may be more, even after an empty page.
	Page struct {
		Listings []Listing    `json:"listings"`
		Next     goods.Number `json:"next"`
	}
	// Prices selects listings by the amount that their next bid must reach. A bound of 0 is no bound.
	Prices struct {
		Min goods.Number `json:"min,omitempty"`
		Max goods.Number `json:"max,omitempty"`
	}
	// Filter selects listings by their kind of item, and by price.
	Filter struct {
		Kind string `json:"kind,omitempty"`
		Prices
	}
	// Search asks for a page of listings, of any kind if Kind is "". After is "", or the Next of the previous page.
	Search struct {
		Filter
		After string `json:"after,omitempty"`
	}
	// Found has up to 20 listings, cheapest first. Unless Next is "" there may be more, even after an empty page.
	Found struct {
		Listings []Listing `json:"listings"`
		Next     string    `json:"next"`
	}
)

// Auction is the auction module, which [Add] returns.
type Auction struct {
	// Sell ("auction.sell") moves an item from the caller's bag into a new listing.
	Sell worldd.Command[Sale, Ref]
	// Bid ("auction.bid") takes a bid from the caller, and refunds the previous bidder by mail.
	Bid worldd.Command[Bid, struct{}]
	// Cancel ("auction.cancel") ends a listing of the caller's that has no bid, and mails the item back.
	Cancel worldd.Command[Ref, struct{}]
	// Browse ("auction.browse") returns a page of listings, newest first.
	Browse worldd.Command[Query, Page]
	// Search ("auction.search") returns a page of listings by kind and price.
	Search worldd.Lookup[Search, Found]
	// Listings ("auction.listings") has a row for each listing. A game may read it, and must not change it.
	Listings worldd.Table[Entry]

	// Each view shows its first 100 listings, and counts them all.

	// Newest ("auction.newest") shows all listings, newest first.
	Newest worldd.View[struct{}, Entry]
	// Cheapest ("auction.cheapest") shows the listings within some prices, cheapest first.
	Cheapest worldd.View[Prices, Entry]
	// OfKind ("auction.of_kind") is like Cheapest, for one kind of item.
	OfKind worldd.View[Filter, Entry]
	// Selling ("auction.selling") shows the viewer's own listings, newest first.
	Selling worldd.View[struct{}, Entry]
	// Leading ("auction.leading") shows the listings on which the viewer has the highest bid, newest first.
	Leading worldd.View[struct{}, Entry]

	mail     *mail.Mail
	rules    *rules.Rules
	privacy  *social.Privacy
	settings worldd.Settings[settings]
	credit   pace.Credit // limits Browse

	newest, newestOfKind     worldd.Index[Entry]
	cheapest, cheapestOfKind worldd.Index[Entry]
	bySeller, byBidder       worldd.Index[Entry]

	end        worldd.Timer[Ref]        // its key is the listing's id
	withdrawal worldd.Timer[withdrawal] // its key is the account
	migration  worldd.Timer[struct{}]
	screening  worldd.Timer[screening]
}

// Add declares the module on a game. It delivers items and money through the mail module m. Its settings are the
// manifest's table [game.auction].
func Add(g *worldd.Game, m *mail.Mail) *Auction {
	a := &Auction{mail: m, rules: rules.Of(g), settings: worldd.NewSettings(g, "auction", defaults)}
	a.privacy = social.PrivacyOf(g)
	g.Reserve(House)
	a.credit = pace.New(g, "auction.credit", browseBurst)
	g.Check(a.checkManifest)

	a.Listings = worldd.NewTable[Entry](g, "auction.listings")
	a.newest = worldd.NewIndex(a.Listings, "newest", "-id")
	a.newestOfKind = worldd.NewIndex(a.Listings, "newest_of_kind", "kind", "-id")
	a.cheapest = worldd.NewIndex(a.Listings, "cheapest", "least", "id")
	a.cheapestOfKind = worldd.NewIndex(a.Listings, "cheapest_of_kind", "kind", "least", "id")
	a.bySeller = worldd.NewIndex(a.Listings, "by_seller", "seller", "-id")
	a.byBidder = worldd.NewIndex(a.Listings, "by_bidder", "bidder", "-id")

	selling := social.NewRate(g, "auction.sell_credit", dealInterval, dealBurst)
	bidding := social.NewRate(g, "auction.bid_credit", dealInterval, dealBurst)
	a.Sell = worldd.NewCommand(g, "auction.sell", social.Paced(selling, a.sell))
	a.Bid = worldd.NewCommand(g, "auction.bid", social.Paced(bidding, a.bid))
	a.Cancel = worldd.NewCommand(g, "auction.cancel", a.cancel)
	a.Browse = worldd.NewCommand(g, "auction.browse", a.browse)
	a.Search = worldd.NewLookup(g, "auction.search", a.search)
	a.Newest = worldd.NewView(g, "auction.newest", a.newest, shown, chooseAll)
	a.Cheapest = worldd.NewView(g, "auction.cheapest", a.cheapest, shown, chooseByPrice)
	a.OfKind = worldd.NewView(g, "auction.of_kind", a.cheapestOfKind, shown, chooseByKind)
	a.Selling = worldd.NewView(g, "auction.selling", a.bySeller, shown, chooseOwn)
	a.Leading = worldd.NewView(g, "auction.leading", a.byBidder, shown, chooseOwn)

	a.end = worldd.NewWorldTimer(g, "auction.end", a.expire)
	a.withdrawal = worldd.NewWorldTimer(g, "auction.withdrawal", a.resumeWithdrawal)
	a.migration = worldd.NewWorldTimer(g, "auction.migration", a.resumeMigration)
	a.screening = worldd.NewWorldTimer(g, "auction.screening", a.screenSome)
	g.OnJoin(a.migrateOnJoin)
	g.OnJoin(a.screenOnJoin)
	g.OnDelete(a.withdrawDeleted)
	g.OnFreeze(a.withdrawFrozen)
	return a
}

func (a *Auction) checkManifest(m worldd.Manifest) error {
	if err := goods.CheckCurrencies(m, a.settings.In(m).Currency); err != nil {
		return fmt.Errorf("[game.auction]: currency: %w", err)
	}
	return nil
}
