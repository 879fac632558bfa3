package kit_test

import (
	"strings"
	"testing"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/auction"
	"github.com/worlddb/worldd/kit/mail"
)

func TestMailGoesBackWhenItsRecipientIsDeleted(t *testing.T) {
	r := newRig(t, "fee_percent = 2", "fee_percent = 0")
	a := r.join("a")
	b := r.join("b")
	gone := r.join("gone")
	to := r.join("to")
	call(r, a, r.mail.Send, mail.Draft{To: "to", Subject: "claimed", Pick: money("gold", 1)}, "")
	call(r, to, r.mail.Claim, mail.Ref{ID: 1}, "")
	call(r, a, r.mail.Send, mail.Draft{To: "to", Subject: "words"}, "")
	call(r, a, r.mail.Send, mail.Draft{To: "to", Subject: "gold", Pick: money("gold", 30)}, "")
	call(r, b, r.mail.Send, mail.Draft{To: "to", Subject: "ore", Pick: items(r.give(b, "ore", 7))}, "")
	call(r, gone, r.mail.Send, mail.Draft{To: "to", Pick: money("gold", 5)}, "")
	b.Leave()
	to.Leave()
	r.do(worldd.DeleteAccount{Account: "gone"}, worldd.Freeze{Account: "to"})
	r.Hibernate("b", "to")

	r.do(worldd.DeleteAccount{Account: "to"})
	r.Crash()
	r.Skip(31 * day)
	b = r.Join("b")
	r.expect(append(r.claimAll(a), r.claimAll(b)...), "[Returned: gold Returned: ore]")
	r.has(a, "gold:99")
	r.has(b, "gold:100 ore:7")
}

func TestALetterThatCannotGoBackIsReportedAndKeepsNoOther(t *testing.T) {
	r := newRig(t, "fee_percent = 2", "fee_percent = 0")
	a := r.join("a")
	r.join("to")
	call(r, a, r.mail.Send, mail.Draft{To: "to", Subject: "much", Pick: money("gold", 90)}, "")
	call(r, a, r.mail.Send, mail.Draft{To: "to", Subject: "little", Pick: money("gold", 10)}, "")
	lower := declare(strings.Replace(manifest, "max = 1000", "max = 50", 1))
	lower.t = t
	lower.World = r.World
	lower.Deploy(lower.game)

	lower.do(worldd.DeleteAccount{Account: "to"})
	lower.expect(lower.claimAll(a), "[Returned: little]")
	failures := lower.Failures()
	if len(failures) != 1 || !strings.Contains(failures[0].Error(), "the letters [1] to to could not go back") {
		t.Fatal(failures)
	}
}

func TestTheOtherPartyToAnAuctionGetsItsDue(t *testing.T) {
	for _, deleted := range []string{"seller", "bidder"} {
		t.Run(deleted, func(t *testing.T) {
			r := newRig(t)
			seller := r.join("seller")
			bidder := r.join("bidder")
			id := call(r, seller, r.auction.Sell, auction.Sale{Lot: r.give(seller, "sword", 1), Price: 10, Hours: 1}, "").ID
			call(r, bidder, r.auction.Bid, auction.Bid{ID: id, Amount: 40}, "")
			r.do(worldd.DeleteAccount{Account: deleted})
			r.Skip(day)
			if deleted == "seller" {
				r.claimAll(bidder)
				r.has(bidder, "gold:60 sword:1")
			} else {
				r.claimAll(seller)
				r.has(seller, "gold:138")
			}
			r.Do(func(tx *Tx) { r.expect(tx.Exists(auction.House+"/listing.1"), false) })
		})
	}
}
