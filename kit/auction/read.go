package auction

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

// These bound one page of listings.
const (
	maxFound     = 20
	maxPageBytes = 14 << 10 // of JSON, so that a page fits in a command's result
)

// The command auction.browse is journaled, so its rate is limited: see the package pace.
const (
	browseBurst = 5 * time.Second
	browseCost  = 100 * time.Millisecond
)

const viewRows = 100

// shown leaves out the accounts and the private attributes.
var shown = worldd.Show{Fields: []string{
	"id", "item", "kind", "quantity", "attrs", "price", "bid", "least", "buyout", "ends", "currency", "fee_percent",
}}

func (a *Auction) browse(tx *worldd.Tx, query Query) (Page, error) {
	if err := a.credit.Spend(tx, browseCost); err != nil {
		return Page{}, err
	}
	page := Page{Listings: []Listing{}}
	if query.Before < 0 {
		return page, nil
	}
	if a.migrateSome(tx) {
		// A page could now skip listings that are not rows yet. So the caller is told to ask for the same page again.
		page.Next = cmp.Or(query.Before, lastID(tx)+1)
		return page, nil
	}

	entries := a.newestBelow(tx, query)
	listings, used := a.fillPage(tx, entries[:min(len(entries), maxFound)])
	if used < len(entries) {
		page.Next = entries[used].ID + 1
	}
	page.Listings = listings
	if query.Own && query.Kind != "" {
		page.Listings = slices.DeleteFunc(listings, func(l Listing) bool { return l.Item.Kind != query.Kind })
	}
	return page, nil
}

// newestBelow returns the listings of a query, newest first: all of them, or else more than maxFound. If the query asks
// for the caller's own, it ignores the kind.
func (a *Auction) newestBelow(tx *worldd.Tx, query Query) []Entry {
	read := func(index worldd.Index[Entry], equal ...any) []Entry {
		highest := int64(cmp.Or(query.Before, math.MaxInt64) - 1)
		return values(index.Page(tx, worldd.Range{Equal: equal, From: highest, Limit: maxFound + 1}))
	}
	switch {
	case query.Own:
		own := append(read(a.bySeller, tx.Account()), read(a.byBidder, tx.Account())...)
		slices.SortFunc(own, func(x, y Entry) int { return cmp.Compare(y.ID, x.ID) })
		return own
	case query.Kind != "":
		return read(a.newestOfKind, query.Kind)
	}
	return read(a.newest)
}

func values(page worldd.Page[Entry]) (entries []Entry) {
	for _, row := range page.Rows {
		entries = append(entries, row.Value)
	}
	return entries
}

func (a *Auction) search(tx *worldd.Tx, search Search) (Found, error) {
	wanted, err := search.toRange(maxFound)
	if err != nil {
		return Found{}, err
	}
	if hasOldListings(tx) {
		return Found{}, worldd.Refuse("not_ready", "the auctions are being upgraded: try again in a moment")
	}
	wanted.After = search.After
	index := a.cheapest
	if search.Kind != "" {
		index = a.cheapestOfKind
		wanted.Equal = []any{search.Kind}
	}

	page := index.Page(tx, wanted)
	listings, used := a.fillPage(tx, values(page))
	if used < len(page.Rows) {
		wanted.Limit = used
		page = index.Page(tx, wanted) // only for its cursor
	}
	return Found{Listings: listings, Next: page.Next}, nil
}

// fillPage returns what the caller may see of the first entries, as many as fit in a page, and how many entries that
// has used. A listing whose lot is gone is shown only to its seller, who can then cancel it.
func (a *Auction) fillPage(tx *worldd.Tx, entries []Entry) (listings []Listing, used int) {
	listings = []Listing{}
	size := 0
	for i, e := range entries {
		if e.Seller != tx.Account() && !e.hasLot(tx) {
			continue
		}
		e.Attrs = a.privacy.PublicAttrs(tx, e.AllAttrs) // the row may not have been screened yet
		listing := e.shownTo(tx, tx.Account())
		text, _ := json.Marshal(listing) // a Listing has nothing that could fail
		size += len(text) + 1
		if size > maxPageBytes && len(listings) > 0 {
			return listings, i
		}
		listings = append(listings, listing)
	}
	return listings, len(entries)
}

// shownTo returns the listing as an account may see it: without a bid that no longer stands, and without the accounts
// of others.
func (e Entry) shownTo(tx *worldd.Tx, account string) Listing {
	if !e.bidStands(tx) {
		e = e.withoutBid()
	}
	listing := Listing{
		ID:         e.ID,
		Item:       goods.Stack{Item: e.Item, Quantity: e.Quantity, Kind: e.Kind, Attrs: e.Attrs},
		Currency:   e.Currency,
		Price:      e.Price,
		Bid:        e.Bid,
		Least:      e.Least,
		Buyout:     e.Buyout,
		Ends:       e.Ends,
		FeePercent: e.FeePercent,
	}
	if e.Seller == account {
		listing.Seller = account
	}
	if e.Bidder == account {
		listing.Bidder = account
	}
	return listing
}

// toRange returns the range of an index whose next field is the least bid.
func (p Prices) toRange(limit int) (worldd.Range, error) {
	highest := cmp.Or(p.Max, math.MaxInt64)
	if p.Min < 0 || highest < p.Min {
		return worldd.Range{}, worldd.Refuse("bad_price", "the lowest price must be from 0 to the highest")
	}
	return worldd.Range{From: int64(p.Min), To: int64(highest), Limit: limit}, nil
}

func chooseAll(*worldd.Tx, struct{}) (worldd.Range, error) { return worldd.Range{Limit: viewRows}, nil }

func chooseByPrice(_ *worldd.Tx, prices Prices) (worldd.Range, error) {
	return prices.toRange(viewRows)
}

func chooseByKind(_ *worldd.Tx, filter Filter) (worldd.Range, error) {
	wanted, err := filter.toRange(viewRows)
	wanted.Equal = []any{filter.Kind}
	return wanted, err
}

func chooseOwn(tx *worldd.Tx, _ struct{}) (worldd.Range, error) {
	return worldd.Range{Equal: []any{tx.Account()}, Limit: viewRows}, nil
}
