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
	*worlddtest.World
	t       *testing.T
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
	r := &rig{t: t}
	r.World = worlddtest.New(t, r.declare(manifest))
	return r
}

// join gives a player its account's name in capitals, and 100 gold.
func (r *rig) join(account string) *Player {
	p := r.Join(account)
	r.do(worldd.ClaimName{Account: account, Name: strings.ToUpper(account)})
	r.do(worldd.Mint{To: account, Currency: "gold", Amount: 100})
	return p
}

func (r *rig) do(op worldd.Op) (result worldd.Result) {
	r.t.Helper()
	r.Do(func(tx *Tx) { result = tx.Do(op) })
	return result
}

func (r *rig) give(p *Player, kind string, n int64) goods.Lot {
	return goods.Lot{Item: goods.Number(r.do(worldd.CreateItem{To: p.Account, Kind: kind, Quantity: &n}).Item)}
}

// sell lists one new item for an hour.
func (r *rig) sell(p *Player, kind string, price goods.Number) goods.Number {
	r.t.Helper()
	return call(r, p.Account, r.auction.Sell, auction.Sale{Lot: r.give(p, kind, 1), Price: price, Hours: 1}, "").ID
}

func (r *rig) bid(account string, id, amount goods.Number, code string) {
	r.t.Helper()
	call(r, account, r.auction.Bid, auction.Bid{ID: id, Amount: amount}, code)
}

// call runs a command for an account. It checks the code of the refusal, and that a refused command changes nothing.
func call[A, R any](r *rig, account string, command worldd.Command[A, R], args A, code string) R {
	r.t.Helper()
	before := r.Hash()
	result, err := worlddtest.CallAs(r.World, account, command, args)
	if worlddtest.Code(err) != code || err != nil && r.Hash() != before {
		r.t.Fatalf("%s %+v: got %v (%s), want %q", command.Name(), args, err, worlddtest.Code(err), code)
	}
	return result
}

// watch returns the ids of the listings in a view.
func watch[A any](r *rig, p *Player, view worldd.View[A, auction.Entry], args A) (ids []goods.Number) {
	r.t.Helper()
	rows, err := worlddtest.Rows(p, view, args)
	r.expect(err, nil)
	for _, row := range rows {
		r.expect(row.Key+row.Owner+row.Value.Seller+row.Value.Bidder, "")
		ids = append(ids, row.Value.ID)
	}
	return ids
}

func (r *rig) expect(got, want any) {
	r.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		r.t.Fatalf("got %v, want %v", got, want)
	}
}

// letters reads a mailbox with the query, which migrates nothing.
func (r *rig) letters(account string) (all []mail.Letter) {
	r.t.Helper()
	for before, more := goods.Number(0), true; more; more = before != 0 {
		page, err := worlddtest.AskAs(r.World, account, r.mail.Search, mail.Query{Before: before})
		r.expect(err, nil)
		all = append(all, page.Letters...)
		before = page.Next
	}
	return all
}

func (r *rig) browse(account string, query auction.Query) (all []auction.Listing) {
	r.t.Helper()
	for more := true; more; more = query.Before != 0 {
		page := call(r, account, r.auction.Browse, query, "")
		all = append(all, page.Listings...)
		query.Before = page.Next
	}
	return all
}

// collect takes the goods of all of an account's letters. It checks those letters' subjects, and then the bag.
func (r *rig) collect(account, subjects, bag string) {
	r.t.Helper()
	var got []string
	has := map[string]int64{}
	letters := r.letters(account)
	for _, letter := range letters {
		if letter.Container != "" {
			r.expect(call(r, account, r.mail.Claim, mail.Ref{ID: letter.ID}, "").Left, false)
			got = append(got, letter.Subject)
		}
	}
	r.Do(func(tx *Tx) {
		has = tx.Balances(account)
		for _, item := range tx.Items(account) {
			has[item.Kind] += item.Quantity
		}
	})
	r.expect(strings.Join(got, ", "), subjects)
	r.expect(has, "map["+bag+"]")
}
