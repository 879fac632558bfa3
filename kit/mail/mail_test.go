package mail_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/mail"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/worlddtest"
	"github.com/worlddb/worldd/worlddtest/kittest"
)

const manifest = `
name = "test"
currencies = {gold = {max = 1000}}
items = {iron_ore = {stack = 20}}
zones.town = {min = [0, 0], max = [200, 200]}
zones.crypt = {instance = true, min = [0, 0], max = [200, 200]}
game.mail = {per_sender = 30}
`

type (
	Tx     = worldd.Tx
	Player = worlddtest.Player
	none   = struct{}
)

type rig struct {
	kittest.Rig
	mail *mail.Mail
}

// declare returns a game in which the account "dead" cannot act, and "hermit" has blocked everybody. An account's last
// deed is its document "deed".
func (r *rig) declare(text string) *worldd.Game {
	g := worldd.NewGame(text)
	r.mail = mail.Add(g)
	rules.Of(g).LimitActing(func(tx *Tx, _ worldd.Entity) error {
		if tx.Account() == "dead" {
			return worldd.Refuse("dead", "you are dead")
		}
		return nil
	})
	rules.Of(g).AddBlocking(func(_ *Tx, blocker, _ string) bool { return blocker == "hermit" })
	rules.Of(g).OnDeed(func(tx *Tx, account string, deed rules.Deed) error {
		tx.Do(worldd.PutDoc{Account: account, Name: "deed", Value: deed.Verb})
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

func (r *rig) ore(p *Player, n int64) goods.Pick {
	item := r.Apply(worldd.CreateItem{To: p.Account, Kind: "iron_ore", Quantity: &n}).Item
	return goods.Pick{Items: []goods.Lot{{Item: goods.Number(item)}}}
}

func gold(amount goods.Number) goods.Pick {
	return goods.Pick{Money: []goods.Money{{Currency: "gold", Amount: amount}}}
}

// refusal checks that a command is refused with a code, and returns the message.
func refusal[A, R any](r *rig, p *Player, command worldd.Command[A, R], args A, code string) error {
	r.T.Helper()
	kittest.Call(r, p, command, args, code)
	_, err := worlddtest.Call(p, command, args)
	return err
}

// search returns the sender and the subject of each letter that has a kind of goods, or of each letter.
func (r *rig) search(p *Player, kind string) (all []string) {
	r.T.Helper()
	for before, more := goods.Number(0), true; more; more = before != 0 {
		page, err := worlddtest.Ask(p, r.mail.Search, mail.Query{Before: before, Kind: kind})
		r.Expect(err, nil)
		for _, letter := range page.Letters {
			all = append(all, letter.From+":"+letter.Subject)
		}
		before = page.Next
	}
	return all
}

// watch returns the ids of the letters in a view, with a "+" after those that have goods.
func (r *rig) watch(p *Player, view worldd.View[none, mail.Envelope]) (ids []string) {
	r.T.Helper()
	rows, err := worlddtest.Rows(p, view, none{})
	r.Expect(err, nil)
	for _, row := range rows {
		r.Expect(row.Key+row.Owner+row.Value.To+row.Value.Sender, "")
		ids = append(ids, row.Value.ID.String()+map[bool]string{true: "+"}[row.Value.HasGoods])
	}
	return ids
}

func TestTheViewsShowMailThatCameWhileAway(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	r.join("b").Leave()
	r.Hibernate("b")
	kittest.Call(r, a, r.mail.Send, mail.Draft{To: "b", Pick: gold(5)}, "")
	kittest.Call(r, a, r.mail.Send, mail.Draft{To: "b"}, "")
	r.Crash()
	b := r.Join("b")
	r.Expect([]any{r.watch(b, r.mail.Inbox), r.watch(b, r.mail.Unread), r.watch(a, r.mail.Inbox)}, "[[2 1+] [2] []]")

	kittest.Call(r, b, r.mail.MarkRead, mail.Ref{ID: 3}, "no_letter")
	kittest.Call(r, b, r.mail.MarkRead, mail.Ref{ID: 2}, "")
	kittest.Call(r, b, r.mail.MarkRead, mail.Ref{ID: 1}, "")
	kittest.Call(r, b, r.mail.Claim, mail.Ref{ID: 1}, "")
	r.Expect([]any{r.watch(b, r.mail.Inbox), r.watch(b, r.mail.Unread)}, "[[2 1] []]")
	kittest.Call(r, a, r.mail.Send, mail.Draft{To: "b"}, "")
	r.Expect(r.watch(b, r.mail.Unread), "[3]")
}

func TestLettersAreFoundByTheirGoods(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	b := r.join("b")
	kittest.Call(r, a, r.mail.Send, mail.Draft{To: "b", Subject: "ore", Pick: r.ore(a, 1)}, "")
	kittest.Call(r, a, r.mail.Send, mail.Draft{To: "b", Subject: "gold", Pick: gold(1)}, "")
	r.Do(func(tx *Tx) {
		for range 199 {
			r.mail.Post(tx, "b", "news", nil)
		}
	})
	r.Expect([]any{r.search(b, "iron_ore"), r.search(b, "gold"), r.search(b, "a/b")}, "[[A:ore] [A:gold] []]")
	r.Expect(len(r.search(b, "")), 201)
}

func TestASendersNameFollowsItAndItsWordsGoWithIt(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	b := r.join("b")
	for range 24 {
		kittest.Call(r, a, r.mail.Send, mail.Draft{To: "b", Subject: "secret"}, "")
	}
	kittest.Call(r, a, r.mail.Send, mail.Draft{To: "b", Subject: "secret", Body: "secret", Pick: gold(5)}, "")
	r.Apply(worldd.ClaimName{Account: "a", Name: "Ann"})
	r.Expect(r.search(b, "gold"), "[Ann:secret]")
	b.Leave()
	r.Hibernate("b")

	r.Apply(worldd.DeleteAccount{Account: "a"})
	for range 3 {
		r.Crash()
		r.Skip(time.Millisecond)
	}
	r.Skip(31 * 24 * time.Hour)
	b = r.Join("b")
	r.Expect(r.search(b, ""), "[(deleted):]")
	r.Do(func(tx *Tx) {
		names, _ := tx.DocNames("b", "", "", 100)
		for _, name := range names {
			var text json.RawMessage
			tx.Doc("b", name, &text)
			r.Expect(strings.Contains(string(text), "secret"), false)
		}
	})
	kittest.Call(r, b, r.mail.Return, mail.Ref{ID: 25}, "no_sender")
	kittest.Call(r, b, r.mail.Claim, mail.Ref{ID: 25}, "")
}

func TestGoodsGoBackWhateverTheMaxHasBecome(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	r.Apply(worldd.Mint{To: "a", Currency: "gold", Amount: 200})
	r.join("deleted")
	r.join("idle")
	unwilling := r.join("unwilling")
	for _, to := range []string{"deleted", "idle", "unwilling"} {
		kittest.Call(r, a, r.mail.Send, mail.Draft{To: to, Subject: to, Pick: gold(90)}, "")
	}
	r.Deploy(r.declare(strings.Replace(manifest, "max = 1000", "max = 50", 1)))
	r.Apply(worldd.DeleteAccount{Account: "deleted"})
	kittest.Call(r, unwilling, r.mail.Return, mail.Ref{ID: 1}, "")
	kittest.Call(r, unwilling, r.mail.Return, mail.Ref{ID: 1}, "no_letter")
	r.Skip(31 * 24 * time.Hour)
	r.Expect(r.search(a, "gold"), "[:Returned: idle :Returned: unwilling :Returned: deleted]")

	kittest.Call(r, a, r.mail.Claim, mail.Ref{ID: 1}, "")
	r.Expect(refusal(r, a, r.mail.Claim, mail.Ref{ID: 1}, "over_cap"), "you cannot carry that much more money")
	r.Deploy(r.declare(manifest))
	for id := range goods.Number(3) {
		kittest.Call(r, a, r.mail.Claim, mail.Ref{ID: id + 1}, "")
	}
	r.Do(func(tx *Tx) { r.Expect(tx.Balance("a", "gold"), 300) })
}

func TestTheFullestMailboxGoesBackWhole(t *testing.T) {
	r := newRig(t)
	r.Deploy(r.declare(strings.Replace(manifest, "per_sender = 30", "per_sender = 9999, capacity = 9999", 1)))
	a := r.join("a")
	r.join("b")
	r.Apply(worldd.Mint{To: "a", Currency: "gold", Amount: 400})
	for sent := range 500 {
		if sent > 0 && sent%150 == 0 {
			kittest.Call(r, a, r.mail.Send, mail.Draft{To: "b"}, "too_fast")
			r.Skip(5 * time.Minute)
		}
		_, err := worlddtest.Call(a, r.mail.Send, mail.Draft{To: "b", Pick: gold(1)})
		r.Expect(err, nil)
	}
	kittest.Call(r, a, r.mail.Send, mail.Draft{To: "b"}, "mailbox_full")
	r.Apply(worldd.DeleteAccount{Account: "b"})
	r.Expect(len(r.search(a, "gold")), 500)
}

func TestALetterFromAnInstanceExpires(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	r.join("b")
	r.Do(func(tx *Tx) { tx.Enter(a.Entity, tx.OpenInstance("crypt")) })
	kittest.Call(r, a, r.mail.Send, mail.Draft{To: "b", Pick: gold(5)}, "")
	r.Do(func(tx *Tx) { tx.ExitInstance(a.Entity) })
	r.Step(2)
	r.Skip(31 * 24 * time.Hour)
	r.Expect(r.search(a, "gold"), "[:Returned:]")
}

func TestWhoCannotSendOrClaim(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	dead := r.join("dead")
	hermit := r.join("hermit")
	r.join("frozen")
	r.Apply(worldd.Freeze{Account: "frozen"})
	kittest.Call(r, a, r.mail.Send, mail.Draft{To: "hermit"}, "blocked")
	kittest.Call(r, hermit, r.mail.Send, mail.Draft{To: "a"}, "blocked")
	kittest.Call(r, a, r.mail.Send, mail.Draft{To: "frozen", Pick: gold(1)}, "unavailable")
	kittest.Call(r, dead, r.mail.Send, mail.Draft{To: "a"}, "dead")
	kittest.Call(r, a, r.mail.Send, mail.Draft{To: "dead", Pick: gold(1)}, "")
	kittest.Call(r, dead, r.mail.Claim, mail.Ref{ID: 1}, "dead")
	r.Do(func(tx *Tx) {
		var deed string
		tx.Doc("a", "deed", &deed)
		r.Expect(deed, "mail")
		for range 100 {
			r.mail.Post(tx, "a", "news", nil)
		}
	})
	kittest.Call(r, a, r.mail.Send, mail.Draft{To: "dead", Pick: gold(1)}, "mailbox_full")
}

func TestARefusalNamesTheChargeThatIsShort(t *testing.T) {
	r := newRig(t)
	r.Deploy(r.declare(strings.Replace(manifest, "per_sender = 30", "fee_percent = 1, postage = {gold = 3}", 1)))
	a := r.join("a")
	r.join("b")
	r.Expect(refusal(r, a, r.mail.Send, mail.Draft{To: "b", Pick: gold(100)}, "insufficient_funds"),
		"the fee is 1 gold on top of what you send, and you are 1 short")
	r.Expect(refusal(r, a, r.mail.Send, mail.Draft{To: "b", Pick: gold(98)}, "insufficient_funds"),
		"the postage is 3 gold on top of what you send, and you are 2 short")
}

func TestAClaimFillsEveryStackOfAFullBag(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	b := r.join("b")
	stack := worldd.ItemID(r.ore(b, 20).Items[0].Item)
	r.ore(b, 15)
	r.Apply(worldd.DestroyItem{From: "b", Item: stack, Quantity: new(int64(4))})
	r.Apply(worldd.UpdateContainer{Holder: "b", Capacity: new(int64(2))})
	kittest.Call(r, a, r.mail.Send, mail.Draft{To: "b", Pick: r.ore(a, 10)}, "")
	kittest.Call(r, b, r.mail.Claim, mail.Ref{ID: 1}, "")
	r.Do(func(tx *Tx) { r.Expect([]int64{tx.Count("b", "iron_ore"), tx.Count("b/mail.1", "iron_ore")}, "[40 1]") })
	r.Expect(refusal(r, b, r.mail.Claim, mail.Ref{ID: 1}, "container_full"), "your bag has no room for that")
}

func TestALetterThatIsClaimedAfterItsExpiryStillGoes(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	r.Do(func(tx *Tx) {
		r.mail.Post(tx, "a", "gift", func(to string) { tx.Do(worldd.Mint{To: to, Currency: "gold", Amount: 1}) })
	})
	r.Skip(400 * 24 * time.Hour)
	kittest.Call(r, a, r.mail.Claim, mail.Ref{ID: 1}, "")
	r.Skip(24 * time.Hour)
	kittest.Call(r, a, r.mail.Delete, mail.Ref{ID: 1}, "no_letter")
}

func TestNoLetterChangesTheDirectionOfWhatIsAroundIt(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	b := r.join("b")
	kittest.Call(r, a, r.mail.Send, mail.Draft{To: "b", Subject: "\u2067"}, "bad_text")
	kittest.Call(r, a, r.mail.Send, mail.Draft{To: "b", Body: "\u2069"}, "bad_text")
	r.Do(func(tx *Tx) { r.mail.Post(tx, "b", "Sold: \u202bore", nil) })
	r.Expect(r.search(b, ""), "[:Sold: ore]")
}
