package auction

import (
	"cmp"
	"fmt"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

// escrow returns the container that holds the listing's lot and its highest bid. An operator can take from it, or
// delete it, so the listing only says what should be there.
func (l Listing) escrow() string { return fmt.Sprint(House, "/listing.", l.ID) }

// hasLot reports whether all the items on sale are still in the escrow.
func (l Listing) hasLot(tx *worldd.Tx) bool {
	return tx.Exists(l.escrow()) && tx.Count(l.escrow(), l.Item.Kind) >= int64(l.Item.Quantity)
}

// bidStands reports whether there is a bid, and the escrow still has all of its money and all of the lot.
func (l Listing) bidStands(tx *worldd.Tx) bool {
	return l.Bid > 0 && l.hasLot(tx) && tx.Balance(l.escrow(), l.Currency) >= int64(l.Bid)
}

// withoutBid returns the listing as it was before the first bid.
func (l Listing) withoutBid() Listing {
	l.Bidder = ""
	l.Bid = 0
	l.Least = cmp.Or(l.Price, l.Least)
	return l
}

// reconcile makes a listing agree with its escrow. It drops a bid that no longer stands, and refunds what is left of
// it. Afterwards the escrow exists, and holds the Bid of the returned listing.
func (a *Auction) reconcile(tx *worldd.Tx, listing Listing) Listing {
	if listing.bidStands(tx) {
		return listing
	}
	tx.Do(worldd.CreateContainer{Holder: listing.escrow(), IfMissing: true})
	left := goods.Number(tx.Balance(listing.escrow(), listing.Currency))
	a.pay(tx, listing, listing.Bidder, "Refunded: ", min(listing.Bid, left))
	return listing.withoutBid()
}

// settle ends an auction. It burns the fee, pays the seller, delivers the lot, and removes the listing.
func (a *Auction) settle(tx *worldd.Tx, listing Listing) {
	listing = a.reconcile(tx, listing)
	fee := goods.Number(a.settings.Get(tx).FeePercent.Of(int64(listing.Bid)))
	listing.burn(tx, fee)
	a.pay(tx, listing, listing.Seller, "Sold: ", listing.Bid-fee)
	if listing.Bid > 0 && listing.Bid == fee && tx.Exists(listing.Seller) {
		a.mail.Post(tx, listing.Seller, "Sold for no more than the fee: "+listing.Item.Kind, nil)
	}

	if listing.Bidder != "" {
		a.deliverLot(tx, listing, listing.Bidder, "Won: ")
	} else {
		a.deliverLot(tx, listing, listing.Seller, "Unsold: ")
	}

	tx.Do(worldd.DeleteContainer{Holder: listing.escrow()})
	listings.Remove(tx, listing.ID)
	tx.AsWorld(func() {
		a.end.Cancel(tx, listing.ID.String())
		if tx.Exists(listing.Seller) {
			addToCount(tx, listing.Seller, -1)
		}
	})
}

// pay mails money from a listing's escrow to an account. The letter's subject is the prefix and the item's kind. Money
// that is due to a deleted account is burnt, as the account's other holdings were.
func (a *Auction) pay(tx *worldd.Tx, listing Listing, to, subjectPrefix string, amount goods.Number) {
	if amount <= 0 {
		return
	}
	if to == "" || !tx.Exists(to) {
		listing.burn(tx, amount)
		return
	}
	a.mail.Post(tx, to, subjectPrefix+listing.Item.Kind, func(holder string) {
		tx.Do(worldd.Transfer{From: listing.escrow(), To: holder, Currency: listing.Currency, Amount: int64(amount)})
	})
}

// burn destroys an amount of the money in the escrow.
func (l Listing) burn(tx *worldd.Tx, amount goods.Number) {
	if amount > 0 {
		tx.Do(worldd.Burn{From: l.escrow(), Currency: l.Currency, Amount: int64(amount)})
	}
}

// deliverLot mails whatever is left in the escrow to an account, or destroys it if the account has been deleted.
func (a *Auction) deliverLot(tx *worldd.Tx, listing Listing, to, subjectPrefix string) {
	escrow := listing.escrow()
	switch {
	case !tx.Exists(to):
		destroyAll(tx, escrow)
	case goods.IsEmpty(tx, escrow):
		a.mail.Post(tx, to, "Removed: "+listing.Item.Kind, nil)
	default:
		a.mail.Post(tx, to, subjectPrefix+listing.Item.Kind, func(holder string) { goods.MoveAll(tx, escrow, holder) })
	}
}

func destroyAll(tx *worldd.Tx, holder string) {
	balances := goods.Amounts(tx.Balances(holder))
	for _, currency := range balances.Names() {
		tx.Do(worldd.Burn{From: holder, Currency: currency, Amount: balances[currency]})
	}
	for _, item := range tx.Items(holder) {
		tx.Do(worldd.DestroyItem{From: holder, Item: item.ID})
	}
}
