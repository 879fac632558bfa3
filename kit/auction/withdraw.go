package auction

import "github.com/worlddb/worldd"

// withdrawalsPerStep bounds the listings, and also the bids, that one transaction withdraws. Each may wake an account.
const withdrawalsPerStep = 50

// withdrawal is the argument of the timer that withdraws the rest of an account's listings and bids.
type withdrawal struct{ Account string }

// withdrawDeleted is the hook that settles the auctions of an account that is about to be deleted. Whatever it mails to
// that account goes with the account.
func (a *Auction) withdrawDeleted(tx *worldd.Tx) error {
	a.withdrawSome(tx, tx.Account(), true)
	return nil
}

func (a *Auction) withdrawFrozen(tx *worldd.Tx) error {
	a.withdrawSome(tx, tx.Account(), false)
	return nil
}

func (a *Auction) resumeWithdrawal(tx *worldd.Tx, job withdrawal) error {
	if isDeleted := !tx.Exists(job.Account); isDeleted || tx.IsFrozen(job.Account) {
		a.withdrawSome(tx, job.Account, isDeleted)
	}
	return nil
}

// withdrawSome takes an account that is deleted or frozen out of some auctions, and sets a timer if there may be more.
//
// A deleted account's own auctions end now, and the highest bid wins. Its bids stay, and can still win. Every auction
// in which a frozen account sells or leads is called off, since its goods or its money may be stolen.
//
// No auction goes on without its highest bid. An accomplice could otherwise scare rivals off with a high bid, and then
// have itself deleted or frozen, so that a friend gets the lot at its starting price.
func (a *Auction) withdrawSome(tx *worldd.Tx, account string, isDeleted bool) {
	tx.Allow(House)
	isMigrating := a.migrateSome(tx)
	own := worldd.Range{Equal: []any{account}, Limit: withdrawalsPerStep}

	var bids worldd.Page[Entry]
	if !isDeleted {
		bids = a.byBidder.Page(tx, own)
	}
	for _, row := range bids.Rows {
		a.settle(tx, a.refund(tx, row.Value))
	}
	sales := a.bySeller.Page(tx, own)
	for _, row := range sales.Rows {
		e := row.Value
		if !isDeleted {
			e = a.refund(tx, e)
		}
		a.settle(tx, e)
	}

	if isMigrating || bids.Next != "" || sales.Next != "" {
		a.withdrawal.Set(tx, account, 0, withdrawal{Account: account})
	}
}
