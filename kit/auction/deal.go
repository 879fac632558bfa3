package auction

import (
	"cmp"
	"math"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

// counterDoc is the house's document that has the last id that was given to a listing.
const counterDoc = "listing"

type counter struct {
	Last goods.Number `json:"last"`
}

func lastID(tx *worldd.Tx) goods.Number {
	var c counter
	tx.Doc(House, counterDoc, &c)
	return c.Last
}

// newEntry returns the row of a listing, with the terms that the settings have now.
func (a *Auction) newEntry(tx *worldd.Tx, l Listing) Entry {
	config := a.settings.Get(tx)
	return Entry{
		ID:           l.ID,
		Item:         l.Item.Item,
		Kind:         l.Item.Kind,
		Quantity:     l.Item.Quantity,
		AllAttrs:     l.Item.Attrs,
		Price:        l.Price,
		Bid:          l.Bid,
		Least:        l.Least,
		Buyout:       l.Buyout,
		Ends:         l.Ends,
		Seller:       l.Seller,
		Bidder:       l.Bidder,
		Currency:     l.Currency,
		FeePercent:   config.FeePercent,
		RaisePercent: config.RaisePercent,
		LastSeconds:  config.LastSeconds,
	}
}

// save stores a listing, and sets the timer that ends it.
func (a *Auction) save(tx *worldd.Tx, e Entry) {
	a.beginScreening(tx)
	e.Attrs = a.privacy.PublicAttrs(tx, e.AllAttrs)
	a.Listings.Put(tx, e.ID.String(), e)
	a.end.Set(tx, e.ID.String(), e.Ends.Sub(tx.Now()), Ref{ID: e.ID})
}

// extended returns the listing with enough time left for others to answer a change of its bid.
func (e Entry) extended(tx *worldd.Tx) Entry {
	if soonest := tx.Now().Add(time.Duration(e.LastSeconds) * time.Second); e.Ends.Before(soonest) {
		e.Ends = soonest
	}
	return e
}

// find returns a listing, and allows the handler to use the house's account. It migrates a listing of release 1 first.
func (a *Auction) find(tx *worldd.Tx, id goods.Number) (Entry, bool) {
	tx.Allow(House)
	if e, found := a.Listings.Get(tx, id.String()); found || !tx.Exists(House) {
		return e, found
	}
	a.beginMigration(tx)
	return a.migrate(tx, id)
}

// findOpen is like find, but refuses a listing whose time is up, even if its timer is late.
func (a *Auction) findOpen(tx *worldd.Tx, id goods.Number) (Entry, error) {
	if e, found := a.find(tx, id); found && tx.Now().Before(e.Ends) {
		return e, nil
	}
	return Entry{}, refuseEnded()
}

func refuseEnded() error { return worldd.Refuse("ended", "that auction is over") }

func (a *Auction) checkSale(tx *worldd.Tx, sale Sale) error {
	config := a.settings.Get(tx)
	switch {
	case sale.Price < 1:
		return worldd.Refuse("bad_price", "the first bid must be 1 or more")
	case sale.Buyout != 0 && sale.Buyout < sale.Price:
		return worldd.Refuse("bad_price", "the buyout cannot be less than the first bid")
	case sale.Hours < 1 || sale.Hours > int(config.MaxHours):
		return worldd.Refuse("bad_hours", "an auction lasts 1 to %d hours", config.MaxHours)
	case a.bySeller.Count(tx, tx.Account()) >= int64(config.MaxListings):
		return worldd.Refuse("too_many", "you can have at most %d auctions at a time", config.MaxListings)
	}
	return nil
}

func (a *Auction) sell(tx *worldd.Tx, sale Sale) (Ref, error) {
	seller := tx.Account()
	parcel, err := goods.FindTitled(tx, a.rules, seller, goods.Pick{Items: []goods.Lot{sale.Lot}})
	if err := cmp.Or(a.rules.CheckCanAct(tx), err, a.mail.CheckRoom(tx, seller), a.checkSale(tx, sale)); err != nil {
		return Ref{}, err
	}

	tx.Allow(House)
	tx.Do(worldd.CreateAccount{Account: House, System: true, IfMissing: true})
	a.beginMigration(tx)
	e := a.newEntry(tx, Listing{
		ID:       lastID(tx) + 1,
		Item:     parcel.Items[0],
		Currency: a.settings.Get(tx).Currency,
		Price:    sale.Price,
		Least:    sale.Price,
		Buyout:   sale.Buyout,
		Ends:     tx.Now().Add(time.Duration(sale.Hours) * time.Hour),
		Seller:   seller,
	})
	tx.Do(worldd.PutDoc{Account: House, Name: counterDoc, Value: counter{Last: e.ID}})
	tx.Do(worldd.CreateContainer{Holder: e.escrow()})
	parcel.Move(tx, seller, e.escrow())
	e.Item = goods.Number(tx.Items(e.escrow())[0].ID) // a part that is split off a stack gets a new id
	a.save(tx, e)
	return Ref{ID: e.ID}, nil
}

func (a *Auction) bid(tx *worldd.Tx, bid Bid) (none struct{}, _ error) {
	bidder := tx.Account()
	e, err := a.findOpen(tx, bid.ID)
	if err := cmp.Or(a.rules.CheckCanAct(tx), err, a.mail.CheckRoom(tx, bidder)); err != nil {
		return none, err
	}
	e = a.reconcile(tx, e)
	switch {
	case !e.hasLot(tx):
		return none, refuseEnded()
	case e.Seller == bidder:
		return none, worldd.Refuse("own_listing", "you cannot bid in your own auction")
	case bid.Amount < e.Least:
		return none, worldd.Refuse("too_low", "a bid must now be %d %s or more", e.Least, a.rules.Title(tx, e.Currency))
	}

	// Another player's bid is refunded. A bidder who raises its own bid pays only the difference.
	if e.Bidder != bidder {
		a.pay(tx, e, e.Bidder, "Outbid: ", e.Bid)
		e.Bid = 0
	}
	ceiling := cmp.Or(e.Buyout, math.MaxInt64)
	amount := min(bid.Amount, ceiling)
	due := int64(amount - e.Bid)
	if err := goods.CheckFunds(tx, a.rules, e.Currency, due, 0); err != nil {
		return none, err
	}
	tx.IgnoreCaps(func() { tx.Do(worldd.Transfer{From: bidder, To: e.escrow(), Currency: e.Currency, Amount: due}) })

	raise := max(goods.Number(e.RaisePercent.Of(int64(amount))), 1)
	e.Bidder = bidder
	e.Bid = amount
	e.Least = amount + min(raise, ceiling-amount)
	if amount == ceiling {
		a.settle(tx, e)
	} else {
		a.save(tx, e.extended(tx))
	}
	return none, nil
}

func (a *Auction) cancel(tx *worldd.Tx, ref Ref) (none struct{}, _ error) {
	e, err := a.findOpen(tx, ref.ID)
	switch {
	case err != nil:
		return none, err
	case e.Seller != tx.Account():
		return none, worldd.Refuse("cannot_cancel", "that auction is not yours")
	case e.bidStands(tx):
		return none, worldd.Refuse("cannot_cancel", "somebody has bid, so the auction has to run to its end")
	}
	a.settle(tx, e)
	return none, nil
}

// expire is the handler of a listing's timer. A timer of release 1 can be early, if a bid that was made in an instance
// has put the end off.
func (a *Auction) expire(tx *worldd.Tx, ref Ref) error {
	e, found := a.find(tx, ref.ID)
	if !found {
		return nil
	}
	if e.Ends.UnixMicro() > tx.Now().UnixMicro() {
		a.save(tx, e)
	} else {
		a.settle(tx, e)
	}
	return nil
}
