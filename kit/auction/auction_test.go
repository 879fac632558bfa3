package auction_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/auction"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/mail"
	"github.com/worlddb/worldd/worlddtest"
	"github.com/worlddb/worldd/worlddtest/kittest"
)

func TestAListingKeepsItsTerms(t *testing.T) {
	r := newRig(t)
	id := r.sell(r.join("s"), "steel_sword", 10)
	r.join("a")
	r.join("b")
	r.bid("a", id, 40, "")
	harsher := "{currency = 'gems', fee_percent = 50, raise_percent = 100, last_seconds = 9000}"
	r.Deploy(r.declare(strings.Replace(manifest, "{max_listings = 200}", harsher, 1)))
	r.bid("b", id, 42, "")
	r.bid("a", id, 60, "")
	r.Skip(time.Hour)
	r.collect("s", "Sold: steel sword", "gold:157")
	r.collect("a", "Won: steel sword, Outbid: steel sword", "gold:40 steel_sword:1")
}

func TestALoweredMaxJamsNothing(t *testing.T) {
	r := newRig(t)
	id := r.sell(r.join("s"), "ore", 10)
	r.join("a")
	r.join("b")
	r.bid("a", id, 80, "")
	r.Deploy(r.declare(strings.Replace(manifest, "max = 1000", "max = 30", 1)))
	r.bid("b", id, 100, "")
	r.Skip(time.Hour)
	r.collect("b", "Won: ore", "ore:1")
	r.Deploy(r.declare(manifest))
	r.collect("a", "Outbid: ore", "gold:100")
	r.collect("s", "Sold: ore", "gold:195")
}

func TestAnAuctionThatBeganInAnInstanceEnds(t *testing.T) {
	r := newRig(t)
	s := r.join("s")
	r.Do(func(tx *Tx) { tx.Enter(s.Entity, tx.OpenInstance("crypt")) })
	r.sell(s, "ore", 10)
	r.Do(func(tx *Tx) { tx.ExitInstance(s.Entity) })
	r.Step(2)
	r.Skip(time.Hour)
	r.collect("s", "Unsold: ore", "gold:100 ore:1")
}

func TestDeletingOrFreezingAPartySettlesAtOnce(t *testing.T) {
	for name, c := range map[string]struct {
		op             worldd.Op
		seller, bidder []string // the subjects and the bag
	}{
		"seller deleted": {worldd.DeleteAccount{Account: "s"}, nil, []string{"Won: ore", "gold:60 ore:1"}},
		"seller frozen": {worldd.Freeze{Account: "s"},
			[]string{"Unsold: ore", "gold:100 ore:1"}, []string{"Refunded: ore", "gold:100"}},
		"bidder frozen": {worldd.Freeze{Account: "a"},
			[]string{"Unsold: ore", "gold:100 ore:1"}, []string{"Refunded: ore", "gold:100"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			s := r.join("s")
			id := r.sell(s, "ore", 10)
			r.join("a").Leave()
			r.bid("a", id, 40, "")
			s.Leave()
			r.Hibernate("s", "a")
			r.Skip(time.Hour - time.Second)
			r.Apply(c.op)
			for account, want := range map[string][]string{"s": c.seller, "a": c.bidder} {
				if want != nil {
					r.Apply(worldd.Unfreeze{Account: account})
					r.collect(account, want[0], want[1])
				}
			}
			r.Skip(30 * time.Second)
			r.join("b")
			r.bid("b", id, 10, "ended")
		})
	}
}

func TestDeletingTheHighestBidderGivesNobodyABargain(t *testing.T) {
	r := newRig(t)
	s := r.join("s")
	r.join("shill")
	r.join("friend")
	kept := r.sell(s, "ore", 1)
	beaten := r.sell(s, "steel_sword", 1)
	r.bid("shill", kept, 40, "")
	r.bid("shill", beaten, 40, "")
	r.Apply(worldd.DeleteAccount{Account: "shill"})
	r.bid("friend", kept, 1, "too_low")
	kittest.CallAs(r, "s", r.auction.Cancel, auction.Ref{ID: kept}, "cannot_cancel")
	r.bid("friend", beaten, 60, "")
	r.Skip(time.Hour)
	r.collect("friend", "Won: steel sword", "gold:40 steel_sword:1")
	r.Expect([]any{len(r.letters("s")), watch(r, s, r.auction.Newest, none{})}, "[2 []]")
	for _, letter := range r.letters("s") {
		kittest.CallAs(r, "s", r.mail.Claim, mail.Ref{ID: letter.ID}, "")
	}
	r.collect("s", "", "gold:195") // both bids, less the fee
}

func TestManyDealsOfOneAccountAreWithdrawnInSteps(t *testing.T) {
	r := newRig(t)
	s := r.join("s")
	a := r.join("a")
	r.Apply(worldd.Mint{To: "a", Currency: "gold", Amount: 20})
	for range 120 {
		r.bid("a", r.sell(s, "steel_sword", 1), 1, "")
	}
	r.Apply(worldd.DeleteAccount{Account: "s"})
	r.Expect(len(watch(r, a, r.auction.Leading, none{})), 70)
	for range 2 {
		r.Crash()
		r.Skip(time.Millisecond)
	}
	r.Expect(watch(r, a, r.auction.Newest, none{}), "[]")
	r.Expect(len(r.letters("a")), 120)
}

func TestListingsAreFoundByKindAndPrice(t *testing.T) {
	r := newRig(t)
	s := r.join("s")
	a := r.join("a")
	r.sell(s, "ore", 30)
	r.sell(s, "steel_sword", 20)
	r.sell(s, "ore", 10)
	r.sell(a, "ore", 25)
	r.Expect(watch(r, a, r.auction.Newest, none{}), "[4 3 2 1]")
	r.Expect(watch(r, a, r.auction.Cheapest, auction.Prices{Min: 20, Max: 25}), "[2 4]")
	r.Expect(watch(r, a, r.auction.OfKind, auction.Filter{Kind: "ore"}), "[3 4 1]")

	r.bid("a", 3, 50, "")
	r.Expect(watch(r, s, r.auction.OfKind, auction.Filter{Kind: "ore"}), "[4 1 3]")
	r.Expect(watch(r, a, r.auction.Selling, none{}), "[4]")
	r.Expect(watch(r, a, r.auction.Leading, none{}), "[3]")
	r.Expect(len(r.browse("a", auction.Query{Own: true})), 2)
	r.Expect(len(r.browse("s", auction.Query{Own: true, Kind: "ore"})), 2)
	r.Expect(len(r.browse("a", auction.Query{Kind: "ore"})), 3)

	dear := auction.Search{Filter: auction.Filter{Kind: "ore", Prices: auction.Prices{Min: 26}}}
	found, err := worlddtest.Ask(a, r.auction.Search, dear)
	r.Expect(err, nil)
	l := found.Listings
	r.Expect([]any{len(l), l[0].ID, l[1].ID, l[1].Least, l[1].Seller, l[1].Bidder}, "[2 1 3 53  a]")
	for _, prices := range []auction.Prices{{Min: -1}, {Max: -1}, {Min: 2, Max: 1}} {
		_, err = worlddtest.Rows(a, r.auction.Cheapest, prices)
		r.Expect(worlddtest.Code(err), "bad_price")
	}
	_, err = worlddtest.Ask(a, r.auction.Search, auction.Search{After: "nonsense"})
	r.Expect(worlddtest.Code(err), "invalid_query")
}

func TestPagesOfLargeItemsSkipAndRepeatNothing(t *testing.T) {
	r := newRig(t)
	s := r.join("s")
	var want []goods.Number
	for i := range 50 {
		attrs := map[string]string{"text": strings.Repeat("x", max(0, 25-i)*200)}
		item := r.Apply(worldd.CreateItem{To: "s", Kind: "steel_sword", Attrs: attrs}).Item
		sale := auction.Sale{Lot: goods.Lot{Item: goods.Number(item)}, Price: 5, Hours: 1}
		want = append(want, kittest.CallAs(r, "s", r.auction.Sell, sale, "").ID)
	}
	var got []goods.Number
	for after, more := "", true; more; more = after != "" {
		found, err := worlddtest.Ask(s, r.auction.Search, auction.Search{After: after})
		r.Expect(err, nil)
		for _, l := range found.Listings {
			got = append(got, l.ID)
		}
		after = found.Next
	}
	r.Expect(got, want)
	for _, query := range []auction.Query{{}, {Own: true}, {Kind: "steel_sword"}} {
		got = nil
		for _, l := range slices.Backward(r.browse("s", query)) {
			got = append(got, l.ID)
		}
		r.Expect(got, want)
	}
}

func TestTheDeadCanOnlyCancel(t *testing.T) {
	r := newRig(t)
	s := r.join("s")
	own := r.sell(s, "ore", 10)
	other := r.sell(r.join("a"), "ore", 10)
	r.Do(func(tx *Tx) { r.dead.Set(tx, s.Entity, true) })
	kittest.CallAs(r, "s", r.auction.Sell, auction.Sale{Lot: r.give(s, "ore", 1), Price: 1, Hours: 1}, "dead")
	r.bid("s", other, 10, "dead")
	kittest.CallAs(r, "s", r.auction.Cancel, auction.Ref{ID: other}, "cannot_cancel")
	kittest.CallAs(r, "s", r.auction.Cancel, auction.Ref{ID: own}, "")
}

func TestOnlyASaleIsADeed(t *testing.T) {
	r := newRig(t)
	s := r.join("s")
	r.join("a")
	b := r.join("b")
	r.sell(s, "steel_sword", 10)
	id := kittest.CallAs(r, "s", r.auction.Sell, auction.Sale{Lot: r.give(s, "ore", 3), Price: 10, Hours: 1}, "").ID
	r.bid("a", id, 10, "")
	_, err := worlddtest.Call(b, r.auction.Bid, auction.Bid{ID: id, Amount: 300})
	r.Expect(err, "you need 300 gold, and have only 100")
	r.bid("b", id, 20, "")
	r.Skip(time.Hour)
	for account, want := range map[string]string{"s": "[{auction_sell ore 3}]", "a": "[]", "b": "[{auction_buy ore 3}]"} {
		var deeds []string
		r.Do(func(tx *Tx) { tx.Doc(account, "deeds", &deeds) })
		r.Expect(deeds, want)
	}
}

// sellMarked lists a sword that has two attributes.
func (r *rig) sellMarked(account string) goods.Number {
	attrs := map[string]int{"plus": 9, "serial": 1}
	item := r.Apply(worldd.CreateItem{To: account, Kind: "steel_sword", Attrs: attrs}).Item
	sale := auction.Sale{Lot: goods.Lot{Item: goods.Number(item)}, Price: 5, Hours: 1}
	return kittest.CallAs(r, account, r.auction.Sell, sale, "").ID
}

func TestNoListingShowsWhatHasBecomePrivate(t *testing.T) {
	r := newRig(t)
	s := r.join("s")
	r.sellMarked("s")
	for range 100 { // a screening reaches the sword in its second step
		r.sell(s, "ore", 1)
	}
	for i, c := range []struct{ private, want string }{
		{"'serial'", `{"plus":9}`},
		{"'*'", ""},
		{"", `{"plus":9,"serial":1}`},
	} {
		r.Deploy(r.declare(manifest + "game.privacy.private_attrs = [" + c.private + "]"))
		r.Expect(r.browse("s", auction.Query{Kind: "steel_sword"})[0].Item.Attrs, c.want)
		viewer := r.Join(fmt.Sprint("viewer", i))
		r.Skip(time.Millisecond)
		r.Skip(time.Millisecond)
		rows, err := worlddtest.Rows(viewer, r.auction.OfKind, auction.Filter{Kind: "steel_sword"})
		r.Expect([]any{rows[0].Value.Attrs, rows[0].Value.AllAttrs, err}, []any{c.want, "", nil})
	}
}

func TestALotWhoseAttributesHaveChangedIsNotSold(t *testing.T) {
	r := newRig(t)
	r.Deploy(r.declare(manifest + "game.privacy.private_attrs = ['serial']"))
	r.join("s")
	r.join("a")
	id := r.sellMarked("s")
	r.bid("a", id, 40, "")
	sword := worldd.ItemID(r.browse("a", auction.Query{})[0].Item.Item)
	r.Apply(worldd.UpdateItem{From: auction.House + "/listing.1", Item: sword, Attrs: map[string]int{"serial": 2}})
	r.bid("a", id, 50, "ended")
	r.Skip(time.Hour)
	r.collect("a", "Refunded: steel sword", "gold:100")
	r.collect("s", "Unsold: steel sword", "gold:100 steel_sword:1")
}
