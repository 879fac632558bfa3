package kit_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/auction"
	"github.com/worlddb/worldd/kit/gacha"
	"github.com/worlddb/worldd/kit/mail"
	"github.com/worlddb/worldd/kit/party"
	"github.com/worlddb/worldd/kit/trade"
	"github.com/worlddb/worldd/worlddtest"
)

func TestLettersCannotKeepARivalFromBidding(t *testing.T) {
	r := newRig(t)
	s := r.join("s")
	v := r.join("v")
	id := call(r, s, r.auction.Sell, auction.Sale{Lot: r.give(s, "crown", 1), Price: 1, Hours: 1}, "").ID
	var pest *Player
	for i := range 10 {
		pest = r.join(fmt.Sprint("p", i))
		for range 10 {
			call(r, pest, r.mail.Send, mail.Draft{To: "v"}, "")
		}
		call(r, pest, r.mail.Send, mail.Draft{To: "v"}, "mailbox_full")
	}
	call(r, s, r.mail.Send, mail.Draft{To: "v"}, "mailbox_full")
	r.do(worldd.Mint{To: "v", Currency: "dust", Amount: 1})
	call(r, v, r.auction.Bid, auction.Bid{ID: id, Amount: 5}, "")
	call(r, v, r.gacha.Pull, gacha.Order{Banner: "even", Pulls: 1}, "")

	call(r, v, r.mail.Delete, mail.Ref{ID: 100}, "")
	call(r, pest, r.mail.Send, mail.Draft{To: "v"}, "")
	r.Skip(31 * day)
	call(r, pest, r.mail.Send, mail.Draft{To: "v"}, "")
	r.Do(func(tx *Tx) {
		for range 98 {
			r.mail.Post(tx, "v", "news", nil)
		}
		r.expect(r.mail.CheckRoom(tx, "v"), nil) // with the crown, 99 are the game's
		r.mail.Post(tx, "v", "news", nil)
	})
	call(r, v, r.auction.Sell, auction.Sale{Lot: r.give(v, "sword", 1), Price: 1, Hours: 1}, "mailbox_full")
}

func TestADungeonHoldsOnlyItsParty(t *testing.T) {
	r := newRig(t, "[game]", "zones.jail = {instance = true, min = [0, 0], max = [9, 9]}\n[game]")
	a := r.join("a")
	b := r.join("b")
	in := func(want string) {
		t.Helper()
		r.Do(func(tx *Tx) { r.expect(tx.ZoneOf(a.Entity).Template()+" "+tx.ZoneOf(b.Entity).Template(), want) })
	}
	call(r, a, r.party.Enter, none{}, "")
	r.recruit(a, b, "")
	call(r, b, r.party.Enter, none{}, "")
	call(r, b, r.party.Leave, none{}, "")
	in("crypt town")
	r.recruit(a, b, "")
	call(r, b, r.party.Enter, none{}, "")
	call(r, a, r.party.Kick, party.Who{Name: "b"}, "")
	in("crypt town")

	r.recruit(b, a, "")
	call(r, b, r.party.Kick, party.Who{Name: "a"}, "")
	in("crypt town")

	r.Do(func(tx *Tx) { tx.Enter(b.Entity, tx.OpenInstance("jail")) })
	call(r, b, r.party.Exit, none{}, "")
	in("crypt jail")
}

func TestWhatIsFreeToRepeatIsPaced(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	b := r.join("b")
	for _, c := range []struct {
		burst int
		do    func(code string)
	}{
		{50, func(code string) { call(r, a, r.auction.Browse, auction.Query{}, code) }},
		{50, func(code string) { call(r, a, r.mail.List, mail.Query{}, code) }},
		{10, func(code string) {
			call(r, a, r.trade.Ask, trade.Partner{With: b.Entity}, code)
			call(r, a, r.trade.Cancel, none{}, "")
		}},
		{3, func(code string) {
			call(r, a, r.party.Enter, none{}, code)
			call(r, a, r.party.Exit, none{}, "")
		}},
	} {
		for range c.burst {
			c.do("")
		}
		c.do("too_fast")
		r.Skip(10 * time.Second)
		c.do("")
	}
	a.Leave()
	for range 60 {
		_, err := worlddtest.CallAs(r.World, "a", r.mail.List, mail.Query{})
		r.expect(err, nil)
	}
}

func TestWhoRunsAwayNeitherHealsAMobNorKeepsItsLoot(t *testing.T) {
	r := newRig(t, "damage = 25", "damage = 1")
	pest := r.join("pest")
	b := r.join("b")
	r.place(pest, 98, 100)
	r.Step(1)
	wolf, _ := r.wolf()
	r.use(pest, "blast", 0, "")
	r.place(b, 98, 101)
	r.use(b, "strike", wolf, "")
	r.place(pest, 10, 10)
	for _, health := range []int{19, 9} {
		r.Advance(2 * time.Second)
		r.expect(r.health(wolf), health)
		r.use(b, "strike", wolf, "")
	}
	r.expect(get(r, r.mobs.Loot, wolf).For, b.Entity)
}
