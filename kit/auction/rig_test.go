package auction_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/auction"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/mail"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/worlddtest"
	"github.com/worlddb/worldd/worlddtest/kittest"
)

const manifest = `
name = "test"
currencies = {gold = {max = 1000}, gems = {}}
items = {steel_sword = {}, ore = {stack = 20}}
zones.town = {min = [0, 0], max = [200, 200]}
zones.crypt = {instance = true, min = [0, 0], max = [200, 200]}
game.auction = {max_listings = 200}
game.mail = {capacity = 1000}
`

type (
	Tx     = worldd.Tx
	Player = worlddtest.Player
	none   = struct{}
)

type rig struct {
	kittest.Rig
	mail    *mail.Mail
	auction *auction.Auction
	dead    worldd.Component[bool]
}

func (r *rig) declare(text string) *worldd.Game {
	g := worldd.NewGame(text)
	r.mail = mail.Add(g)
	r.auction = auction.Add(g, r.mail)
	r.dead = worldd.NewComponent[bool](g, "dead", worldd.ServerOnly)
	rules.Of(g).LimitActing(func(tx *Tx, e worldd.Entity) error {
		if isDead, _ := r.dead.Get(tx, e); isDead {
			return worldd.Refuse("dead", "you are dead")
		}
		return nil
	})
	rules.Of(g).OnDeed(func(tx *Tx, account string, deed rules.Deed) error {
		var done []string
		tx.Doc(account, "deeds", &done)
		tx.Do(worldd.PutDoc{Account: account, Name: "deeds", Value: append(done, fmt.Sprint(deed))})
		return nil
	})
	return g
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{Rig: kittest.Rig{T: t}}
	r.World = worlddtest.New(t, r.declare(manifest))
	return r
}

// join gives a player its account's name in capitals, and 100 gold.
func (r *rig) join(account string) *Player {
	p := r.JoinNamed(account)
	r.Apply(worldd.Mint{To: account, Currency: "gold", Amount: 100})
	return p
}

func (r *rig) give(p *Player, kind string, n int64) goods.Lot {
	return goods.Lot{Item: goods.Number(r.Apply(worldd.CreateItem{To: p.Account, Kind: kind, Quantity: &n}).Item)}
}

// sell lists one new item for an hour.
func (r *rig) sell(p *Player, kind string, price goods.Number) goods.Number {
	r.T.Helper()
	sale := auction.Sale{Lot: r.give(p, kind, 1), Price: price, Hours: 1}
	return kittest.CallAs(r, p.Account, r.auction.Sell, sale, "").ID
}

func (r *rig) bid(account string, id, amount goods.Number, code string) {
	r.T.Helper()
	kittest.CallAs(r, account, r.auction.Bid, auction.Bid{ID: id, Amount: amount}, code)
}

// watch returns the ids of the listings in a view.
func watch[A any](r *rig, p *Player, view worldd.View[A, auction.Entry], args A) (ids []goods.Number) {
	r.T.Helper()
	rows, err := worlddtest.Rows(p, view, args)
	r.Expect(err, nil)
	for _, row := range rows {
		r.Expect(row.Key+row.Owner+row.Value.Seller+row.Value.Bidder, "")
		ids = append(ids, row.Value.ID)
	}
	return ids
}

// letters reads a mailbox with the query, which migrates nothing.
func (r *rig) letters(account string) (all []mail.Letter) {
	r.T.Helper()
	for before, more := goods.Number(0), true; more; more = before != 0 {
		page, err := worlddtest.AskAs(r.World, account, r.mail.Search, mail.Query{Before: before})
		r.Expect(err, nil)
		all = append(all, page.Letters...)
		before = page.Next
	}
	return all
}

func (r *rig) browse(account string, query auction.Query) (all []auction.Listing) {
	r.T.Helper()
	for more := true; more; more = query.Before != 0 {
		page := kittest.CallAs(r, account, r.auction.Browse, query, "")
		all = append(all, page.Listings...)
		query.Before = page.Next
	}
	return all
}

// collect takes the goods of all of an account's letters. It checks those letters' subjects, and then the bag.
func (r *rig) collect(account, subjects, bag string) {
	r.T.Helper()
	var got []string
	letters := r.letters(account)
	for _, letter := range letters {
		if letter.Container != "" {
			r.Expect(kittest.CallAs(r, account, r.mail.Claim, mail.Ref{ID: letter.ID}, "").Left, false)
			got = append(got, letter.Subject)
		}
	}
	r.Expect(strings.Join(got, ", "), subjects)
	r.ExpectGoods(account, bag)
}
