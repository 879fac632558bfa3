package kit_test

import (
	"fmt"
	"testing"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/auction"
	"github.com/worlddb/worldd/kit/mail"
	"github.com/worlddb/worldd/worlddtest"
)

// The seller lists 10 ore from 10 gold, and a bids 40. Then an operator is at the escrow.
func TestAnAuctionPaysOutOnlyWhatItsEscrowHas(t *testing.T) {
	const escrow = auction.House + "/listing.1"
	burn := func(n int64) worldd.Op { return worldd.Burn{From: escrow, Currency: "gold", Amount: n} }
	destroy := func(n int64) worldd.Op { return worldd.DestroyItem{From: escrow, Kind: "ore", Quantity: &n} }
	for name, c := range map[string]struct {
		ops      []worldd.Op
		hasLot   bool
		unsold   string
		refunded int
	}{
		"some money": {[]worldd.Op{burn(15)}, true, " ore:10", 25},
		"all money":  {[]worldd.Op{burn(40)}, true, " ore:10", 0},
		"some ore":   {[]worldd.Op{destroy(3)}, false, " ore:7", 40},
		"all ore":    {[]worldd.Op{destroy(10)}, false, "", 40},
		"both":       {[]worldd.Op{destroy(10), burn(1)}, false, "", 39},
		"container":  {[]worldd.Op{destroy(10), burn(40), worldd.DeleteContainer{Holder: escrow}}, false, "", 0},
	} {
		for _, then := range []string{"end", "cancel", "bid", "own bid", "seller deleted"} {
			t.Run(name+"/"+then, func(t *testing.T) {
				r := newRig(t)
				s := r.join("s")
				a := r.join("a")
				b := r.join("b")
				id := call(r, s, r.auction.Sell, auction.Sale{Lot: r.give(s, "ore", 10), Price: 10, Hours: 1}, "").ID
				call(r, a, r.auction.Bid, auction.Bid{ID: id, Amount: 40}, "")
				r.do(c.ops...)
				l := call(r, s, r.auction.Browse, auction.Query{}, "").Listings[0]
				shown := len(call(r, b, r.auction.Browse, auction.Query{}, "").Listings) == 1
				r.expect([]any{l.Bid, l.Least, shown}, []any{0, 10, c.hasLot})

				gold := map[*Player]int{s: 100, a: 60 + c.refunded, b: 100}
				ore := map[*Player]string{s: c.unsold}
				switch bidder := map[string]*Player{"bid": b, "own bid": a}[then]; {
				case then == "cancel":
					call(r, s, r.auction.Cancel, auction.Ref{ID: id}, "")
				case then == "seller deleted":
					r.do(worldd.DeleteAccount{Account: "s"})
					delete(gold, s)
				case bidder != nil && c.hasLot:
					call(r, bidder, r.auction.Bid, auction.Bid{ID: id, Amount: 20}, "")
					gold[bidder] = gold[bidder] - 20
					gold[s] = 119
					ore[s] = ""
					ore[bidder] = " ore:10"
				case bidder != nil:
					call(r, bidder, r.auction.Bid, auction.Bid{ID: id, Amount: 50}, "ended")
				}
				r.Skip(day)
				for p := range gold {
					r.claimAll(p)
					r.has(p, fmt.Sprint("gold:", gold[p], ore[p]))
				}
				r.Do(func(tx *Tx) { r.expect(tx.Exists(escrow), false) })
				r.expect(r.Failures(), "[]")
			})
		}
	}
}

func TestALetterGivesOnlyWhatItHas(t *testing.T) {
	const holder = "b/mail.1"
	burn := func(n int64) worldd.Op { return worldd.Burn{From: holder, Currency: "gold", Amount: n} }
	for name, c := range map[string]struct {
		ops  []worldd.Op
		left int
	}{
		"some":      {[]worldd.Op{burn(20)}, 30},
		"all":       {[]worldd.Op{burn(50)}, 0},
		"container": {[]worldd.Op{burn(50), worldd.DeleteContainer{Holder: holder}}, 0},
	} {
		for _, then := range []string{"claim", "delete", "expire"} {
			t.Run(name+"/"+then, func(t *testing.T) {
				r := newRig(t)
				a := r.join("a")
				b := r.join("b")
				call(r, a, r.mail.Send, mail.Draft{To: "b", Pick: money("gold", 50)}, "")
				r.do(c.ops...)
				back := c.left
				switch then {
				case "claim":
					r.claimAll(b)
					back = 0
				case "delete":
					_, err := worlddtest.Call(b, r.mail.Delete, mail.Ref{ID: 1})
					r.expect(err == nil, c.left == 0)
				}
				r.Skip(31 * day)
				r.expect([]int{len(r.letters(b)), len(r.claimAll(a))}, []int{0, min(back, 1)})
				r.has(a, fmt.Sprint("gold:", 49+back))
				r.has(b, fmt.Sprint("gold:", 100+c.left-back))
				r.Do(func(tx *Tx) { r.expect(tx.Exists(holder), false) })
			})
		}
	}
}

func TestASellerHearsOfASaleThatTheFeeTakes(t *testing.T) {
	r := newRig(t)
	s := r.join("s")
	a := r.join("a")
	id := call(r, s, r.auction.Sell, auction.Sale{Lot: r.give(s, "sword", 1), Price: 1, Buyout: 1, Hours: 1}, "").ID
	call(r, a, r.auction.Bid, auction.Bid{ID: id, Amount: 1}, "")
	r.expect(r.claimAll(s), "[Sold for no more than the fee: sword]")
	r.has(s, "gold:100")
}

func TestAClaimTopsUpAStack(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	b := r.join("b")
	r.give(b, "ore", 5)
	r.setBag(b, 1)
	for range 2 {
		call(r, a, r.mail.Send, mail.Draft{To: "b", Pick: items(r.give(a, "ore", 10))}, "")
	}
	r.expect(call(r, b, r.mail.Claim, mail.Ref{ID: 1}, "").Left, false)
	r.expect(call(r, b, r.mail.Claim, mail.Ref{ID: 2}, "").Left, true)
	call(r, b, r.mail.Claim, mail.Ref{ID: 2}, "container_full")
	r.has(b, "gold:100 ore:20")
	r.setBag(b, 2)
	r.claimAll(b)
	r.has(b, "gold:100 ore:25")
}
