package auction

import (
	"cmp"
	"fmt"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

// holder is the listing's escrow. An operator can take from it, or delete it, so the listing only says what should be there.
func (l Listing) holder() string { return fmt.Sprint(House, "/listing.", l.ID) }

// hasLot reports whether all of it is there.
func (l Listing) hasLot(tx *worldd.Tx) bool {
	return tx.Exists(l.holder()) && tx.Count(l.holder(), l.Item.Kind) >= int64(l.Item.Quantity)
}

// bidStands reports whether there is one, with all of its money and all of the lot behind it.
func (l Listing) bidStands(tx *worldd.Tx) bool {
	return l.Bid > 0 && l.hasLot(tx) && tx.Balance(l.holder(), l.Currency) >= int64(l.Bid)
}

func (l Listing) withoutBid() Listing {
	l.Bidder = ""
	l.Bid = 0
	l.Least = cmp.Or(l.Price, l.Least)
	return l
}

// reconcile drops a bid that does not stand, and gives back what is left of it. Afterwards the escrow exists, and has l.Bid.
func (a *Auction) reconcile(tx *worldd.Tx, l Listing) Listing {
	if l.bidStands(tx) {
		return l
	}
	tx.Do(worldd.CreateContainer{Holder: l.holder(), IfMissing: true})
	a.pay(tx, l, l.Bidder, "Refunded: ", min(l.Bid, goods.Number(tx.Balance(l.holder(), l.Currency))))
	return l.withoutBid()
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
