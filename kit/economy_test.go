package kit_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/testing/torture"
	"github.com/worlddb/worldd/kit/auction"
	"github.com/worlddb/worldd/kit/craft"
	"github.com/worlddb/worldd/kit/gacha"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/mail"
	"github.com/worlddb/worldd/kit/shop"
	"github.com/worlddb/worldd/kit/trade"
	"github.com/worlddb/worldd/worlddtest"
)

const day = 24 * time.Hour

func (r *rig) meet(a, b *Player) {
	r.Skip(trade.AskCost)
	call(r, a, r.trade.Ask, trade.Partner{With: b.Entity}, "")
	call(r, b, r.trade.Ask, trade.Partner{With: a.Entity}, "")
}

func (r *rig) accept(p *Player, status string) {
	r.t.Helper()
	terms := trade.Terms{Revision: get(r, r.trade.Window, p.Entity).Revision}
	r.expect(call(r, p, r.trade.Accept, terms, "").Status, status)
}

func TestNothingIsTradedUntilBothAcceptWhatIsThere(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	b := r.join("b")
	sword := r.give(b, "sword", 1)
	call(r, a, r.trade.Offer, money("gold", 1), "no_trade")
	r.meet(a, b)
	call(r, b, r.trade.Offer, items(sword), "")
	seen := call(r, a, r.trade.Offer, money("gold", 90), "")
	r.accept(b, "waiting")

	call(r, a, r.trade.Offer, money("gold", 1), "")
	r.accept(a, "waiting")
	call(r, b, r.trade.Accept, seen, "revised")

	call(r, a, r.trade.Offer, money("gold", 90), "")
	r.accept(b, "waiting")
	call(r, a, r.shop.Buy, shop.Purchase{Shop: "smith", Kind: "ore", Quantity: 5, Total: 20}, "")
	r.accept(a, "revised")
	r.accept(a, "waiting")

	call(r, a, r.trade.Offer, money("gold", 80), "")
	r.accept(a, "waiting")
	r.do(worldd.UpdateItem{From: "b", Item: worldd.ItemID(sword.Item), Attrs: map[string]bool{"broken": true}})
	r.accept(b, "revised")
	r.has(a, "gold:80 ore:5")
	r.has(b, "gold:100 sword:1")

	call(r, b, r.trade.Offer, items(sword), "")
	r.accept(a, "waiting")
	r.Crash()
	r.accept(b, "done")
	r.has(a, "ore:5 sword:1")
	r.has(b, "gold:180")
	call(r, b, r.trade.Accept, seen, "no_trade")
}

func TestARevisionNeverReturns(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	b := r.join("b")
	seen := map[trade.Terms]bool{}
	for i := range 20 {
		r.meet(a, b)
		seen[call(r, []*Player{a, b}[i%2], r.trade.Offer, money("gold", 1), "")] = true
		seen[call(r, a, r.trade.Offer, money("gold", 2), "")] = true
		call(r, a, r.trade.Cancel, none{}, "")
		if i%3 == 0 {
			a.Leave()
			r.Hibernate("a")
			r.Crash()
			a = r.Join("a")
		}
	}
	r.expect(len(seen), 40)
}

func TestATradeThatEndsBadlyLosesNothing(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	b := r.join("b")
	sword := r.give(a, "sword", 1)
	ore := r.give(b, "ore", 5)
	crown := r.do(worldd.CreateItem{To: "a", Kind: "crown", Attrs: map[string]bool{"bound": true}})
	bound := goods.Lot{Item: goods.Number(crown.Item)}
	r.meet(a, b)
	for code, pick := range map[string]goods.Pick{
		"bad_quantity": money("gold", -1),
		"missing":      items(ore),
		"named_twice":  items(sword, sword),
		"bound":        items(bound),
		"too_much":     items(make([]goods.Lot, 17)...),
	} {
		call(r, a, r.trade.Offer, pick, code)
	}
	r.setBag(b, 1)
	terms := call(r, a, r.trade.Offer, items(sword), "")
	r.accept(a, "waiting")
	call(r, b, r.trade.Accept, terms, "container_full")
	r.place(b, 30, 10)
	call(r, b, r.trade.Accept, terms, "too_far")
	r.setBag(a, 0)
	b.Leave()
	r.expect(get(r, r.trade.Window, a.Entity).With, 0)
	r.has(a, "crown:1 gold:100 sword:1")
}

func (r *rig) letters(p *Player) (all []mail.Letter) {
	for q := (mail.Query{}); ; {
		page := call(r, p, r.mail.List, q, "")
		all = append(all, page.Letters...)
		q.Before = page.Next
		if page.Next == 0 {
			return all
		}
	}
}

// claimAll empties a mailbox, and returns the subjects.
func (r *rig) claimAll(p *Player) (subjects []string) {
	r.t.Helper()
	for _, l := range r.letters(p) {
		if l.Container != "" {
			r.expect(call(r, p, r.mail.Claim, mail.Ref{ID: l.ID}, "").Left, false)
		}
		call(r, p, r.mail.Delete, mail.Ref{ID: l.ID}, "")
		subjects = append(subjects, l.Subject)
	}
	return subjects
}

func TestMailIsPaidOnce(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	b := r.join("b")
	b.Leave()
	r.Hibernate("b")
	pick := money("gold", 51)
	pick.Items = []goods.Lot{{Item: r.give(a, "ore", 5).Item, Quantity: new(goods.Number(2))}}
	call(r, a, r.mail.Send, mail.Draft{To: "nobody"}, "nobody")
	call(r, a, r.mail.Send, mail.Draft{To: "b", Subject: "a\nb"}, "bad_text")
	call(r, a, r.mail.Send, mail.Draft{To: "b", Subject: "<b>", Body: "a\nb", Pick: pick}, "")
	r.has(a, "gold:47 ore:3")
	b = r.Join("b")
	l := r.letters(b)[0]
	r.expect([]string{l.From, l.Subject}, "[A <b>]")
	call(r, a, r.mail.Claim, mail.Ref{ID: l.ID}, "no_letter")
	call(r, b, r.mail.Delete, mail.Ref{ID: l.ID}, "unclaimed")
	call(r, b, r.mail.Claim, mail.Ref{ID: l.ID}, "")
	call(r, b, r.mail.Claim, mail.Ref{ID: l.ID}, "claimed")
	r.Crash()
	call(r, b, r.mail.Claim, mail.Ref{ID: l.ID}, "claimed")
	r.Skip(31 * day)
	r.has(b, "gold:151 ore:2")
	r.expect(len(r.letters(a))+len(r.letters(b)), 0)
}

func TestAFeeOnTheLargestAmountIsExact(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	b := r.join("b")
	r.do(worldd.Mint{To: "a", Currency: "dust", Amount: math.MaxInt64})
	call(r, a, r.mail.Send, mail.Draft{To: "b", Pick: money("dust", math.MaxInt64-1)}, "insufficient_funds")
	call(r, a, r.mail.Send, mail.Draft{To: "b", Pick: money("dust", 9_000_000_000_000_000_001)}, "")
	r.claimAll(b)
	r.has(a, fmt.Sprintf("dust:%d gold:100", math.MaxInt64-9_180_000_000_000_000_002))
	r.has(b, "dust:9000000000000000001 gold:100")
	rng := rand.New(rand.NewPCG(1, 1))
	for range 1000 {
		amount := math.MaxInt64>>rng.IntN(63) - rng.Int64N(2)
		percent := rng.Int64N(101)
		want := new(big.Int).Mul(big.NewInt(amount), big.NewInt(percent))
		r.expect(goods.Percent(percent).Of(amount), want.Div(want.Add(want, big.NewInt(99)), big.NewInt(100)))
	}
}

func TestUnclaimedMailGoesBack(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	b := r.join("b")
	c := r.join("c")
	r.join("gone")
	for _, to := range []string{"b", "c", "gone"} {
		call(r, a, r.mail.Send, mail.Draft{To: to, Subject: to, Pick: items(r.give(a, "sword", 1))}, "")
	}
	b.Leave()
	r.Hibernate("b")
	r.do(worldd.Freeze{Account: "c"}, worldd.DeleteAccount{Account: "gone"})
	r.expect(r.claimAll(a), "[Returned: gone]")
	r.Skip(31 * day)
	r.Skip(400 * day)
	r.expect(r.claimAll(a), "[Returned: b]")
	r.do(worldd.Unfreeze{Account: "c"})
	r.Skip(2 * day)
	r.expect(r.claimAll(a), "[Returned: c]")
	r.has(a, "gold:100 sword:3")
	c = r.Join(c.Account)
	call(r, a, r.mail.Send, mail.Draft{To: "c", Subject: "last", Pick: money("gold", 1)}, "")
	r.do(worldd.DeleteAccount{Account: "a"})
	r.Skip(31 * day)
	r.claimAll(c)
	r.has(c, "gold:101")
}

func TestAMailboxOfAnySizeIsListedWhole(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	b := r.join("b")
	for range 3 {
		call(r, a, r.mail.Send, mail.Draft{
			To:      "b",
			Subject: strings.Repeat("<", mail.MaxSubject),
			Body:    strings.Repeat("<", mail.MaxBody),
		}, "")
	}
	r.Do(func(tx *Tx) {
		for range 600 {
			r.mail.Post(tx, "b", "news", nil)
		}
	})
	call(r, a, r.mail.Send, mail.Draft{To: "b"}, "mailbox_full")
	call(r, b, r.mail.Delete, mail.Ref{ID: 256}, "")
	all := r.letters(b)
	r.expect([]any{len(all), all[0].ID, all[601].ID}, "[602 603 1]")
}

func TestWhatDoesNotFitWaitsInTheMail(t *testing.T) {
	r := newRig(t)
	seller := r.join("s")
	a := r.join("a")
	b := r.join("b")
	id := call(r, seller, r.auction.Sell, auction.Sale{Lot: r.give(seller, "sword", 1), Price: 40, Hours: 1}, "").ID
	call(r, seller, r.auction.Bid, auction.Bid{ID: id, Amount: 50}, "own_listing")
	call(r, a, r.auction.Bid, auction.Bid{ID: id, Amount: 39}, "too_low")
	call(r, a, r.auction.Bid, auction.Bid{ID: id, Amount: 40}, "")
	call(r, a, r.auction.Bid, auction.Bid{ID: id, Amount: 80}, "")
	call(r, seller, r.auction.Cancel, auction.Ref{ID: id}, "cannot_cancel")
	r.do(worldd.Mint{To: "a", Currency: "gold", Amount: 980})
	r.setBag(b, 0)
	call(r, b, r.auction.Bid, auction.Bid{ID: id, Amount: 83}, "too_low")
	call(r, b, r.auction.Bid, auction.Bid{ID: id, Amount: 101}, "insufficient_funds")
	r.Skip(time.Hour - time.Second)
	call(r, b, r.auction.Bid, auction.Bid{ID: id, Amount: 90}, "")
	r.Skip(30 * time.Second)
	l := call(r, b, r.auction.Browse, auction.Query{Own: true}, "").Listings[0]
	r.expect([]any{l.Seller, l.Bidder, l.Least}, "[ b 95]")

	refund := mail.Ref{ID: r.letters(a)[0].ID}
	call(r, a, r.mail.Claim, refund, "over_cap")
	r.do(worldd.Burn{From: "a", Currency: "gold", Amount: 30})
	r.expect(call(r, a, r.mail.Claim, refund, "").Left, true)
	r.do(worldd.Burn{From: "a", Currency: "gold", Amount: 1000})
	r.expect(r.claimAll(a), "[Outbid: sword]")
	r.has(a, "gold:50")

	seller.Leave()
	r.Hibernate("s")
	r.Crash()
	r.Skip(100 * day)
	call(r, a, r.auction.Bid, auction.Bid{ID: id, Amount: 50}, "ended")
	call(r, b, r.mail.Claim, mail.Ref{ID: r.letters(b)[0].ID}, "container_full")
	r.setBag(b, 1)
	seller = r.Join("s")
	r.expect(append(r.claimAll(b), r.claimAll(seller)...), "[Won: sword Sold: sword]")
	r.has(b, "gold:10 sword:1")
	r.has(seller, "gold:185")
}

func TestAnAuctionEndsWhoeverIsDeleted(t *testing.T) {
	r := newRig(t)
	seller := r.join("s")
	a := r.join("a")
	b := r.join("b")
	for range 2 {
		sale := auction.Sale{Lot: r.give(seller, "sword", 1), Price: 10, Buyout: 20, Hours: 1}
		id := call(r, seller, r.auction.Sell, sale, "").ID
		call(r, a, r.auction.Bid, auction.Bid{ID: id, Amount: 10}, "")
	}
	r.do(worldd.DeleteAccount{Account: "a"})
	call(r, b, r.auction.Bid, auction.Bid{ID: 1, Amount: math.MaxInt64}, "")
	r.do(worldd.DeleteAccount{Account: "s"})
	r.Skip(day)
	r.claimAll(b)
	r.has(b, "gold:80 sword:1")
	r.Do(func(tx *Tx) { r.expect(tx.Exists(auction.House+"/listing.2"), false) })
}

// With no fees, all that was given out is in the bags once the auctions have ended and the mail is claimed.
func TestRandomDealsConserveEverything(t *testing.T) {
	for _, seed := range torture.Seeds(2, 20) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			r := declare(strings.Replace(manifest, "mail = {fee_percent = 2}", "auction = {fee_percent = 0}", 1))
			rng := rand.New(rand.NewPCG(seed, 0))
			r.t, r.World = t, worlddtest.Options{Seed: seed}.New(t, r.game)
			players := []*Player{r.join("a"), r.join("b"), r.join("c")}
			done := map[int]bool{}
			for _, p := range players {
				r.give(p, "ore", 50)
				r.setBag(p, 5)
			}
			for range 500 {
				p := players[rng.IntN(3)]
				other := players[rng.IntN(3)]
				n := goods.Number(rng.IntN(40))
				pick := money("gold", n)
				err := error(nil)
				pick.Items = []goods.Lot{{Quantity: new(n / 4)}}
				r.Do(func(tx *Tx) {
					if bag := tx.Items(p.Account); bag != nil {
						pick.Items[0].Item = goods.Number(bag[int(n)%len(bag)].ID)
					}
				})
				action := rng.IntN(7)
				switch open, letters := call(r, p, r.auction.Browse, auction.Query{}, "").Listings, r.letters(p); {
				case action == 0:
					_, err = worlddtest.Call(p, r.mail.Send, mail.Draft{To: other.Account, Pick: pick})
				case action == 1:
					_, err = worlddtest.Call(p, r.auction.Sell, auction.Sale{Lot: pick.Items[0], Price: 3, Buyout: 35, Hours: 48})
				case action == 2 && len(open) > 0:
					_, err = worlddtest.Call(p, r.auction.Bid, auction.Bid{ID: open[rng.IntN(len(open))].ID, Amount: n})
				case action == 3 && p != other:
					r.meet(p, other)
					_, _ = worlddtest.Call(p, r.trade.Offer, pick)
					for _, side := range []*Player{other, p} {
						terms := trade.Terms{Revision: get(r, r.trade.Window, side.Entity).Revision}
						_, err = worlddtest.Call(side, r.trade.Accept, terms)
					}
				case action == 4 && len(letters) > 0:
					_, err = worlddtest.Call(p, r.mail.Claim, mail.Ref{ID: letters[rng.IntN(len(letters))].ID})
				case action == 5 && n < 4:
					r.Crash()
				case action == 6:
					r.Skip(time.Duration(n) * time.Hour)
				default:
					continue
				}
				done[action] = done[action] || err == nil
			}
			r.Skip(3 * day)
			r.Skip(31 * day)
			r.Skip(31 * day)
			for _, p := range players {
				r.setBag(p, 1000)
				r.claimAll(p)
				if p != players[0] {
					r.Do(func(tx *Tx) { goods.MoveAll(tx, p.Account, "a") })
				}
			}
			r.has(players[0], "gold:300 ore:150")
			r.expect(done, "map[0:true 1:true 2:true 3:true 4:true 5:true 6:true]")
		})
	}
}

func TestShopsAndRecipes(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	for code, q := range map[string][2]goods.Number{
		"bad_quantity":       {1<<62 + 1, 4},
		"price_changed":      {2, 7},
		"insufficient_funds": {26, 104},
		"":                   {10, 40},
	} {
		call(r, a, r.shop.Buy, shop.Purchase{Shop: "smith", Kind: "ore", Quantity: q[0], Total: q[1]}, code)
	}
	call(r, a, r.shop.Buy, shop.Purchase{Shop: "smith", Kind: "ore", Quantity: -1, Total: -4}, "bad_quantity")
	call(r, a, r.shop.Buy, shop.Purchase{Shop: "smith", Kind: "crown", Quantity: 1}, "no_deal")
	for times, code := range map[goods.Number]string{
		0:  "bad_quantity",
		-1: "bad_quantity",
		4:  "insufficient_items",
		2:  "",
	} {
		call(r, a, r.craft.Make, craft.Order{Recipe: "sword", Times: times}, code)
	}
	call(r, a, r.shop.Sell, shop.Sale{Shop: "smith", Lot: r.give(a, "ore", 1), Total: 5}, "")
	r.has(a, "gold:55 sword:2")
	r.place(a, 40, 10)
	call(r, a, r.shop.Prices, shop.Ref{Shop: "smith"}, "too_far")
}

func TestPityCountsThroughACrash(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	r.do(worldd.Mint{To: "a", Currency: "dust", Amount: 155})
	call(r, a, r.gacha.Pull, gacha.Order{Banner: "luck", Pulls: 5}, "")
	r.Crash()
	haul := call(r, a, r.gacha.Pull, gacha.Order{Banner: "luck", Pulls: 10}, "")
	r.expect([]any{haul.Prizes[1].Kind, haul.Prizes[8].Kind, haul.Mailed, len(r.letters(a))}, "[crown crown false 0]")
	call(r, a, r.gacha.Pull, gacha.Order{Banner: "luck", Pulls: 1}, "insufficient_funds")
	r.has(a, "crown:2 dust:5 gold:100 sword:13")
	r.expect(call(r, a, r.gacha.Odds, gacha.Ref{Banner: "luck"}, "").Misses, 1)
}

func TestAFullBagCannotChooseItsPrizes(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	won := map[string]int{}
	r.give(a, "ore", 1)
	r.setBag(a, 1)
	r.do(worldd.Mint{To: "a", Currency: "dust", Amount: 1000})
	for range 100 {
		for _, p := range call(r, a, r.gacha.Pull, gacha.Order{Banner: "even", Pulls: 10}, "").Prizes {
			won[p.Kind]++
		}
	}
	if won["ore"] < 200 || won["ore"] > 300 {
		t.Errorf("a quarter should be ore: %v", won)
	}
	r.setBag(a, 2000)
	r.claimAll(a)
	r.has(a, fmt.Sprintf("gold:100 ore:%d sword:%d", won["ore"]+1, won["sword"]))
}
