package auction

import (
	"cmp"
	"fmt"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/kit/social"
)

// escrow returns the container that holds the listing's lot and its highest bid. An operator can take from it, or
// delete it, so the listing only says what should be there.
func (e Entry) escrow() string { return fmt.Sprint(House, "/listing.", e.ID) }

// hasLot reports whether all the items on sale are still in the escrow, with the attributes that they were listed with.
func (e Entry) hasLot(tx *worldd.Tx) bool {
	if !tx.Exists(e.escrow()) {
		return false
	}
	missing := int64(e.Quantity)
	for _, item := range tx.Items(e.escrow()) {
		if item.Kind == e.Kind && string(item.Attrs) == e.AllAttrs {
			missing -= min(item.Quantity, missing)
		}
	}
	return missing == 0
}

// bidStands reports whether there is a bid, and the escrow still has all of its money and all of the lot.
func (e Entry) bidStands(tx *worldd.Tx) bool {
	return e.Bid > 0 && e.hasLot(tx) && tx.Balance(e.escrow(), e.Currency) >= int64(e.Bid)
}

// withoutBid returns the listing as it was before the first bid.
func (e Entry) withoutBid() Entry {
	e.Bidder = ""
	e.Bid = 0
	e.Least = cmp.Or(e.Price, e.Least)
	return e
}

// reconcile makes a listing agree with its escrow. It drops a bid that no longer stands, and refunds what is left of
// it. Afterwards the escrow exists, and holds the Bid of the returned listing.
func (a *Auction) reconcile(tx *worldd.Tx, e Entry) Entry {
	if e.bidStands(tx) {
		return e
	}
	return a.refund(tx, e)
}

// refund mails what the escrow has of the bid to the bidder, and returns the listing without that bid.
func (a *Auction) refund(tx *worldd.Tx, e Entry) Entry {
	tx.Do(worldd.CreateContainer{Holder: e.escrow(), IfMissing: true})
	left := goods.Number(tx.Balance(e.escrow(), e.Currency))
	a.pay(tx, e, e.Bidder, "Refunded: ", min(e.Bid, left))
	return e.withoutBid()
}

// settle ends an auction. It pays the seller, delivers the lot, and removes the listing.
func (a *Auction) settle(tx *worldd.Tx, e Entry) {
	e = a.reconcile(tx, e)
	if e.Bid > 0 {
		a.paySeller(tx, e)
		a.deliverLot(tx, e, e.Bidder, "Won: ")
		a.report(tx, e, e.Seller, "auction_sell")
		a.report(tx, e, e.Bidder, "auction_buy")
	} else {
		a.deliverLot(tx, e, e.Seller, "Unsold: ")
	}
	tx.Do(worldd.DeleteContainer{Holder: e.escrow()})
	a.Listings.Delete(tx, e.ID.String())
	a.end.Cancel(tx, e.ID.String())
}

// paySeller burns the fee, and mails the rest of the bid to the seller.
func (a *Auction) paySeller(tx *worldd.Tx, e Entry) {
	fee := goods.Number(e.FeePercent.Of(int64(e.Bid)))
	e.burn(tx, fee)
	a.pay(tx, e, e.Seller, "Sold: ", e.Bid-fee)
	if e.Bid == fee && tx.Exists(e.Seller) {
		a.post(tx, e, e.Seller, "Sold for no more than the fee: ", nil)
	}
}

func (a *Auction) report(tx *worldd.Tx, e Entry, account, verb string) {
	if tx.Exists(account) {
		a.rules.Did(tx, account, rules.Deed{Verb: verb, What: e.Kind, Count: int64(e.Quantity)})
	}
}

// post sends a letter about a listing. Its subject is the prefix and the item's title.
func (a *Auction) post(tx *worldd.Tx, e Entry, to, subjectPrefix string, fill func(holder string)) {
	a.mail.Post(tx, to, subjectPrefix+a.rules.Title(tx, e.Kind), fill)
}

// pay mails money from a listing's escrow to an account. Money that is due to a deleted account is burnt, as the
// account's other holdings were.
func (a *Auction) pay(tx *worldd.Tx, e Entry, to, subjectPrefix string, amount goods.Number) {
	if amount <= 0 {
		return
	}
	if !tx.Exists(to) {
		e.burn(tx, amount)
		return
	}
	a.post(tx, e, to, subjectPrefix, func(holder string) {
		tx.Do(worldd.Transfer{From: e.escrow(), To: holder, Currency: e.Currency, Amount: int64(amount)})
	})
}

// burn destroys an amount of the money in the escrow.
func (e Entry) burn(tx *worldd.Tx, amount goods.Number) {
	if amount > 0 {
		tx.Do(worldd.Burn{From: e.escrow(), Currency: e.Currency, Amount: int64(amount)})
	}
}

// deliverLot mails whatever is left in the escrow to an account, or destroys it if the account has been deleted.
func (a *Auction) deliverLot(tx *worldd.Tx, e Entry, to, subjectPrefix string) {
	escrow := e.escrow()
	switch {
	case !tx.Exists(to):
		social.Forfeit(tx, escrow)
	case goods.IsEmpty(tx, escrow):
		a.post(tx, e, to, "Removed: ", nil)
	default:
		a.post(tx, e, to, subjectPrefix, func(holder string) { goods.MoveAll(tx, escrow, holder) })
	}
}
