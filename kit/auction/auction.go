// Package auction sells items to the highest bidder.
//
// Each listing has an escrow: a container of the account [House], which holds the item and the highest bid. Everything
// leaves the escrow by mail, so no full bag or capped balance can hold up a higher bid or a settlement.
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
	"github.com/worlddb/worldd/kit/internal/paged"
	"github.com/worlddb/worldd/kit/mail"
	"github.com/worlddb/worldd/kit/pace"
)

// House is the system account that holds the listings and their escrows.
const House = "kit.auction"

// countDoc is a seller's document that counts its listings.
const countDoc = "auction.listings"

var listings = paged.List[Listing]{Account: House, Name: "listing"}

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
	// Seller and Bidder are accounts. A player who browses sees only its own account in them, and otherwise "".
	Seller string `json:"seller,omitempty"`
	Bidder string `json:"bidder,omitempty"`
}

// The commands' arguments and results.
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
)

// Auction is the auction module, which [Add] returns.
type Auction struct {
	// Sell ("auction.sell") moves an item from the caller's bag into a new listing.
	Sell worldd.Command[Sale, Ref]
	// Bid ("auction.bid") takes a bid from the caller, and refunds the previous bidder by mail.
	Bid worldd.Command[Bid, struct{}]
	// Cancel ("auction.cancel") ends a listing of the caller's that has no bid, and mails the item back.
	Cancel worldd.Command[Ref, struct{}]
	// Browse ("auction.browse") returns a page of listings.
	Browse worldd.Command[Query, Page]

	mail     *mail.Mail
	settings worldd.Settings[settings]
	end      worldd.Timer[Ref] // its key is the listing's id
	credit   pace.Credit       // limits Browse
}

// Add declares the module on a game. It delivers items and money through the mail module m. Its settings are the
// manifest's table [game.auction].
func Add(g *worldd.Game, m *mail.Mail) *Auction {
	a := &Auction{mail: m, settings: worldd.NewSettings(g, "auction", defaults)}
	a.Sell = worldd.NewCommand(g, "auction.sell", a.sell)
	a.Bid = worldd.NewCommand(g, "auction.bid", a.bid)
	a.Cancel = worldd.NewCommand(g, "auction.cancel", a.cancel)
	a.Browse = worldd.NewCommand(g, "auction.browse", a.browse)
	a.credit = pace.New(g, "auction.credit", paged.BrowseBurst)
	a.end = worldd.NewTimer(g, "auction.end", a.expire)
	g.Check(a.checkManifest)
	return a
}

func (a *Auction) checkManifest(m worldd.Manifest) error {
	if err := goods.CheckCurrencies(m, a.settings.In(m).Currency); err != nil {
		return fmt.Errorf("[game.auction]: currency: %w", err)
	}
	return nil
}

// addToCount changes the count of a seller's listings, and returns the new count.
func addToCount(tx *worldd.Tx, seller string, change int) (count int) {
	tx.Doc(seller, countDoc, &count)
	count += change
	tx.Do(worldd.PutDoc{Account: seller, Name: countDoc, Value: count})
	return count
}

func (a *Auction) sell(tx *worldd.Tx, sale Sale) (Ref, error) {
	seller := tx.Account()
	config := a.settings.Get(tx)
	parcel, err := goods.Find(tx, seller, goods.Pick{Items: []goods.Lot{sale.Lot}})
	if err := cmp.Or(err, a.mail.CheckRoom(tx, seller)); err != nil {
		return Ref{}, err
	}
	if sale.Price < 1 || (sale.Buyout != 0 && sale.Buyout < sale.Price) {
		return Ref{}, worldd.Refuse("bad_price", "the price is 1 or more, and a buyout is no less")
	}
	if sale.Hours < 1 || sale.Hours > int(config.MaxHours) {
		return Ref{}, worldd.Refuse("bad_hours", "an auction lasts 1 to %d hours", config.MaxHours)
	}
	count := addToCount(tx, seller, 1) // a refusal undoes this
	if count > config.MaxListings {
		return Ref{}, worldd.Refuse("too_many", "a seller has at most %d listings", config.MaxListings)
	}

	tx.Allow(House)
	tx.Do(worldd.CreateAccount{Account: House, System: true, IfMissing: true})
	listing := Listing{
		ID:       listings.Add(tx),
		Item:     parcel.Items[0],
		Currency: config.Currency,
		Price:    sale.Price,
		Least:    sale.Price,
		Buyout:   sale.Buyout,
		Seller:   seller,
	}
	escrow := listing.escrow()
	tx.Do(worldd.CreateContainer{Holder: escrow})
	parcel.Move(tx, seller, escrow)
	listing.Item.Item = goods.Number(tx.Items(escrow)[0].ID) // a part that is split off a stack gets a new id
	a.save(tx, listing, time.Duration(sale.Hours)*time.Hour)
	return Ref{ID: listing.ID}, nil
}

// save stores a listing, and sets it to end after timeLeft.
func (a *Auction) save(tx *worldd.Tx, listing Listing, timeLeft time.Duration) {
	listing.Ends = tx.Now().Add(timeLeft)
	listings.Put(tx, listing.ID, listing)
	tx.AsWorld(func() { a.end.Set(tx, listing.ID.String(), timeLeft, Ref{ID: listing.ID}) })
}

// findOpen returns a listing, and allows the handler to use the house's account. It refuses a listing whose time is up,
// even if its timer is late.
func findOpen(tx *worldd.Tx, id goods.Number) (Listing, error) {
	tx.Allow(House)
	if tx.Exists(House) {
		if listing, found := listings.Get(tx, id); found && tx.Now().Before(listing.Ends) {
			return listing, nil
		}
	}
	return Listing{}, worldd.Refuse("ended", "the auction %d is over", id)
}

func (a *Auction) bid(tx *worldd.Tx, bid Bid) (none struct{}, _ error) {
	bidder := tx.Account()
	config := a.settings.Get(tx)
	listing, err := findOpen(tx, bid.ID)
	if err := cmp.Or(err, a.mail.CheckRoom(tx, bidder)); err != nil {
		return none, err
	}
	listing = a.reconcile(tx, listing)
	switch {
	case !listing.hasLot(tx):
		return none, worldd.Refuse("ended", "the auction %d is over", listing.ID)
	case listing.Seller == bidder:
		return none, worldd.Refuse("own_listing", "a seller cannot bid")
	case bid.Amount < listing.Least:
		return none, worldd.Refuse("too_low", "a bid must be %d or more", listing.Least)
	}

	// Another player's bid is refunded. A bidder who raises its own bid pays only the difference.
	if listing.Bidder != bidder && listing.Bid > 0 {
		a.pay(tx, listing, listing.Bidder, "Outbid: ", listing.Bid)
		listing.Bid = 0
	}
	ceiling := cmp.Or(listing.Buyout, math.MaxInt64)
	amount := min(bid.Amount, ceiling)
	due := int64(amount - listing.Bid)
	tx.Do(worldd.Transfer{From: bidder, To: listing.escrow(), Currency: listing.Currency, Amount: due})

	raise := max(goods.Number(config.RaisePercent.Of(int64(amount))), 1)
	listing.Bidder = bidder
	listing.Bid = amount
	listing.Least = amount + min(raise, ceiling-amount)
	if amount == ceiling {
		a.settle(tx, listing)
		return none, nil
	}
	timeLeft := max(listing.Ends.Sub(tx.Now()), time.Duration(config.LastSeconds)*time.Second)
	a.save(tx, listing, timeLeft)
	return none, nil
}

func (a *Auction) cancel(tx *worldd.Tx, ref Ref) (none struct{}, _ error) {
	listing, err := findOpen(tx, ref.ID)
	if err != nil {
		return none, err
	}
	if listing.Seller != tx.Account() || listing.bidStands(tx) {
		return none, worldd.Refuse("cannot_cancel", "only the seller can cancel, and only before the first bid")
	}
	a.settle(tx, listing)
	return none, nil
}

// expire is the handler of a listing's timer.
func (a *Auction) expire(tx *worldd.Tx, ref Ref) error {
	if listing, found := listings.Get(tx, ref.ID); found {
		a.settle(tx, listing)
	}
	return nil
}

func (a *Auction) browse(tx *worldd.Tx, query Query) (Page, error) {
	if err := a.credit.Spend(tx, paged.BrowseCost); err != nil {
		return Page{}, err
	}
	page := Page{Listings: []Listing{}}
	caller := tx.Account()
	tx.Allow(House)
	if !tx.Exists(House) {
		return page, nil
	}
	page.Listings, page.Next = listings.Browse(tx, query.Before, func(l Listing) bool {
		kindMatches := query.Kind == "" || query.Kind == l.Item.Kind
		isOwn := l.Seller == caller || l.Bidder == caller
		return kindMatches && (isOwn || !query.Own)
	})

	// A listing whose lot is gone is shown only to its seller, who can then cancel it.
	page.Listings = slices.DeleteFunc(page.Listings, func(l Listing) bool { return l.Seller != caller && !l.hasLot(tx) })
	for i, listing := range page.Listings {
		page.Listings[i] = listing.shownTo(tx, caller)
	}
	return page, nil
}

// shownTo returns the listing as an account may see it: without a bid that no longer stands, and without the accounts
// of others.
func (l Listing) shownTo(tx *worldd.Tx, account string) Listing {
	if !l.bidStands(tx) {
		l = l.withoutBid()
	}
	if l.Seller != account {
		l.Seller = ""
	}
	if l.Bidder != account {
		l.Bidder = ""
	}
	return l
}
