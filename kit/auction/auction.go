// Package auction sells items to the highest bidder.
//
// An item and its highest bid lie in a container of the house. All that leaves the house goes by mail,
// so no full bag or purse can hold up a higher bid or a settlement.
package auction

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/internal/pace"
	"github.com/worlddb/worldd/kit/internal/shelf"
	"github.com/worlddb/worldd/kit/mail"
)

// House is the system account that holds the listings.
const House = "kit.auction"

// countDoc is a seller's document, with the number of its listings.
const countDoc = "auction.listings"

type settings struct {
	Currency     string        `json:"currency"`
	FeePercent   goods.Percent `json:"fee_percent"`
	RaisePercent goods.Percent `json:"raise_percent"`
	MaxHours     uint16        `json:"max_hours"`
	LastSeconds  uint16        `json:"last_seconds"`
	MaxListings  int           `json:"max_listings"`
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
	// Price is what the first bid must reach.
	Price goods.Number `json:"price"`
	// Bid is the highest, or 0. Least is what the next must reach, and Buyout, unless it is 0, what ends the auction at once.
	Bid    goods.Number `json:"bid"`
	Least  goods.Number `json:"least"`
	Buyout goods.Number `json:"buyout"`
	Ends   time.Time    `json:"ends"`
	// A player is told only its own account in these.
	Seller string `json:"seller,omitempty"`
	Bidder string `json:"bidder,omitempty"`
}

// The commands' arguments and results.
type (
	// Sale puts an item up, with a Price for the first bid.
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
	// Bid is an offer for one. No more than its buyout is taken.
	Bid struct {
		ID     goods.Number `json:"id"`
		Amount goods.Number `json:"amount"`
	}
	// Query asks for the listings below the Next of an earlier page, or for the newest. Own narrows it to the caller's sales and leading bids.
	Query struct {
		Kind   string       `json:"kind,omitempty"`
		Own    bool         `json:"own,omitempty"`
		Before goods.Number `json:"before,omitempty"`
	}
	// Page has listings, the newest first. There may be more unless Next is 0, even if this has none.
	Page struct {
		Listings []Listing    `json:"listings"`
		Next     goods.Number `json:"next"`
	}
)

// Auction is the module.
type Auction struct {
	Sell   worldd.Command[Sale, Ref]
	Bid    worldd.Command[Bid, struct{}]
	Cancel worldd.Command[Ref, struct{}]
	Browse worldd.Command[Query, Page]

	mail     *mail.Mail
	settings worldd.Settings[settings]
	end      worldd.Timer[Ref]
	credit   pace.Credit
}

var listings = shelf.Shelf[Listing]{Account: House, Name: "listing"}

// Add declares the module, with the settings [game.auction].
func Add(g *worldd.Game, m *mail.Mail) *Auction {
	a := &Auction{mail: m, settings: worldd.NewSettings(g, "auction", settings{Currency: "gold", FeePercent: 5, RaisePercent: 5, MaxHours: 48, LastSeconds: 60, MaxListings: 50})}
	a.Sell, a.Bid = worldd.NewCommand(g, "auction.sell", a.sell), worldd.NewCommand(g, "auction.bid", a.bid)
	a.Cancel, a.Browse = worldd.NewCommand(g, "auction.cancel", a.cancel), worldd.NewCommand(g, "auction.browse", a.browse)
	a.credit = pace.New(g, "auction.credit", shelf.BrowseBurst)
	a.end = worldd.NewTimer(g, "auction.end", func(tx *worldd.Tx, r Ref) error {
		if l, found := listings.Get(tx, r.ID); found {
			a.settle(tx, l)
		}
		return nil
	})
	g.Check(func(m worldd.Manifest) error {
		if err := goods.CheckCurrencies(m, a.settings.In(m).Currency); err != nil {
			return fmt.Errorf("[game.auction]: currency: %w", err)
		}
		return nil
	})
	return a
}

func count(tx *worldd.Tx, seller string, change int) (n int) {
	tx.Doc(seller, countDoc, &n)
	tx.Do(worldd.PutDoc{Account: seller, Name: countDoc, Value: n + change})
	return n + change
}

func (a *Auction) sell(tx *worldd.Tx, sale Sale) (Ref, error) {
	own := tx.Account()
	s := a.settings.Get(tx)
	parcel, err := goods.Find(tx, own, goods.Pick{Items: []goods.Lot{sale.Lot}})
	switch err := cmp.Or(err, a.mail.CheckRoom(tx, own)); {
	case err != nil:
		return Ref{}, err
	case sale.Price < 1 || sale.Buyout != 0 && sale.Buyout < sale.Price:
		return Ref{}, worldd.Refuse("bad_price", "the price is 1 or more, and a buyout is no less")
	case sale.Hours < 1 || sale.Hours > int(s.MaxHours):
		return Ref{}, worldd.Refuse("bad_hours", "an auction lasts 1 to %d hours", s.MaxHours)
	case count(tx, own, 1) > s.MaxListings:
		return Ref{}, worldd.Refuse("too_many", "a seller has at most %d listings", s.MaxListings)
	}
	tx.Allow(House)
	tx.Do(worldd.CreateAccount{Account: House, System: true, IfMissing: true})
	l := Listing{ID: listings.Add(tx), Item: parcel.Items[0], Currency: s.Currency, Price: sale.Price, Least: sale.Price, Buyout: sale.Buyout, Seller: own}
	tx.Do(worldd.CreateContainer{Holder: l.holder()})
	parcel.Move(tx, own, l.holder())
	l.Item.Item = goods.Number(tx.Items(l.holder())[0].ID) // a part of a stack has a new one
	a.run(tx, l, time.Duration(sale.Hours)*time.Hour)
	return Ref{l.ID}, nil
}

func (a *Auction) run(tx *worldd.Tx, l Listing, left time.Duration) {
	l.Ends = tx.Now().Add(left)
	listings.Put(tx, l.ID, l)
	tx.AsWorld(func() { a.end.Set(tx, l.ID.String(), left, Ref{l.ID}) })
}

// find refuses one whose time is up, though its timer may be late.
func find(tx *worldd.Tx, id goods.Number) (Listing, error) {
	tx.Allow(House)
	if tx.Exists(House) {
		if l, found := listings.Get(tx, id); found && tx.Now().Before(l.Ends) {
			return l, nil
		}
	}
	return Listing{}, worldd.Refuse("ended", "the auction %d is over", id)
}

func (a *Auction) bid(tx *worldd.Tx, b Bid) (none struct{}, _ error) {
	own := tx.Account()
	s := a.settings.Get(tx)
	l, err := find(tx, b.ID)
	if err := cmp.Or(err, a.mail.CheckRoom(tx, own)); err != nil {
		return none, err
	}
	ceiling := cmp.Or(l.Buyout, math.MaxInt64)
	l = a.reconcile(tx, l)
	switch {
	case !l.hasLot(tx):
		return none, worldd.Refuse("ended", "the auction %d is over", l.ID)
	case l.Seller == own:
		return none, worldd.Refuse("own_listing", "a seller cannot bid")
	case b.Amount < l.Least:
		return none, worldd.Refuse("too_low", "a bid must be %d or more", l.Least)
	}
	amount := min(b.Amount, ceiling)
	if l.Bidder != own && l.Bid > 0 {
		a.pay(tx, l, l.Bidder, "Outbid: ", l.Bid)
		l.Bid = 0
	}
	tx.Do(worldd.Transfer{From: own, To: l.holder(), Currency: l.Currency, Amount: int64(amount - l.Bid)})
	l.Bidder = own
	l.Bid = amount
	l.Least = amount + min(max(goods.Number(s.RaisePercent.Of(int64(amount))), 1), ceiling-amount)
	if amount == ceiling {
		a.settle(tx, l)
	} else {
		a.run(tx, l, max(l.Ends.Sub(tx.Now()), time.Duration(s.LastSeconds)*time.Second))
	}
	return none, nil
}

// pay burns what is due to an account that has been deleted, as its other holdings were.
func (a *Auction) pay(tx *worldd.Tx, l Listing, to, why string, amount goods.Number) {
	if amount > 0 && to != "" && tx.Exists(to) {
		a.mail.Post(tx, to, why+l.Item.Kind, func(holder string) {
			tx.Do(worldd.Transfer{From: l.holder(), To: holder, Currency: l.Currency, Amount: int64(amount)})
		})
	} else if amount > 0 {
		tx.Do(worldd.Burn{From: l.holder(), Currency: l.Currency, Amount: int64(amount)})
	}
}

func (a *Auction) settle(tx *worldd.Tx, l Listing) {
	l = a.reconcile(tx, l)
	fee := goods.Number(a.settings.Get(tx).FeePercent.Of(int64(l.Bid)))
	a.pay(tx, l, "", "", fee)
	a.pay(tx, l, l.Seller, "Sold: ", l.Bid-fee)
	if l.Bid > 0 && l.Bid == fee && tx.Exists(l.Seller) {
		a.mail.Post(tx, l.Seller, "Sold for no more than the fee: "+l.Item.Kind, nil)
	}
	to := l.Bidder
	why := "Won: "
	if to == "" {
		to = l.Seller
		why = "Unsold: "
	}
	switch {
	case !tx.Exists(to):
		destroyAll(tx, l.holder())
	case goods.IsEmpty(tx, l.holder()):
		a.mail.Post(tx, to, "Removed: "+l.Item.Kind, nil)
	default:
		a.mail.Post(tx, to, why+l.Item.Kind, func(holder string) { goods.MoveAll(tx, l.holder(), holder) })
	}
	tx.Do(worldd.DeleteContainer{Holder: l.holder()})
	listings.Remove(tx, l.ID)
	tx.AsWorld(func() {
		a.end.Cancel(tx, l.ID.String())
		if tx.Exists(l.Seller) {
			count(tx, l.Seller, -1)
		}
	})
}

func (a *Auction) cancel(tx *worldd.Tx, r Ref) (none struct{}, _ error) {
	l, err := find(tx, r.ID)
	if err == nil && (l.Seller != tx.Account() || l.bidStands(tx)) {
		err = worldd.Refuse("cannot_cancel", "only the seller can cancel, and only before the first bid")
	} else if err == nil {
		a.settle(tx, l)
	}
	return none, err
}

func (a *Auction) browse(tx *worldd.Tx, q Query) (Page, error) {
	if err := a.credit.Spend(tx, shelf.BrowseCost); err != nil {
		return Page{}, err
	}
	p := Page{Listings: []Listing{}}
	own := tx.Account()
	tx.Allow(House)
	if tx.Exists(House) {
		p.Listings, p.Next = listings.Browse(tx, q.Before, func(l Listing) bool {
			return (q.Kind == "" || q.Kind == l.Item.Kind) && (!q.Own || l.Seller == own || l.Bidder == own)
		})
	}
	// The seller still sees one whose lot is gone, to cancel it.
	p.Listings = slices.DeleteFunc(p.Listings, func(l Listing) bool { return l.Seller != own && !l.hasLot(tx) })
	for i, l := range p.Listings {
		if !l.bidStands(tx) {
			p.Listings[i] = l.withoutBid()
		}
		for _, account := range []*string{&p.Listings[i].Seller, &p.Listings[i].Bidder} {
			if *account != own {
				*account = ""
			}
		}
	}
	return p, nil
}
