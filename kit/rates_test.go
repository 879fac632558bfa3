package kit_test

import (
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/auction"
	"github.com/worlddb/worldd/kit/chat"
	"github.com/worlddb/worldd/kit/craft"
	"github.com/worlddb/worldd/kit/friends"
	"github.com/worlddb/worldd/kit/gacha"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/guilds"
	"github.com/worlddb/worldd/kit/party"
	"github.com/worlddb/worldd/kit/shop"
	"github.com/worlddb/worldd/kit/trade"
	"github.com/worlddb/worldd/worlddtest"
)

// repeater returns a function that runs a command as a player.
func repeater[A, R any](p *Player, command worldd.Command[A, R], args A) func() error {
	return func() error {
		_, err := worlddtest.Call(p, command, args)
		return err
	}
}

// expectBurst checks that a round of steps works so many times in a row, and then again only after a pause.
func (r *rig) expectBurst(rounds int, steps ...func() error) {
	r.t.Helper()
	for range rounds {
		for _, step := range steps {
			r.expect(step(), nil)
		}
	}
	r.expect(worlddtest.Code(steps[0]()), "too_fast")
	r.Skip(5 * time.Minute)
	for _, step := range steps {
		r.expect(step(), nil)
	}
	r.Skip(5 * time.Minute)
}

func TestWhatCostsNothingCannotBeRepeatedWithoutEnd(t *testing.T) {
	r, pals := newRigWithFriends(t)
	a := r.join("a")
	b := r.join("b")
	r.expectBurst(100, repeater(a, r.shop.Prices, shop.Ref{Shop: "smith"}))
	r.expectBurst(100, repeater(a, r.craft.Recipe, craft.Ref{Recipe: "sword"}))
	r.expectBurst(100, repeater(a, r.gacha.Odds, gacha.Ref{Banner: "luck"}))
	r.expectBurst(100, repeater(a, r.chat.Mute, chat.Who{Name: "B"}), repeater(a, r.chat.Unmute, chat.Who{Name: "B"}))
	r.expectBurst(100, repeater(a, pals.Block, friends.Who{Name: "B"}), repeater(a, pals.Unblock, friends.Who{Name: "B"}))

	call(r, a, r.trade.Ask, trade.Partner{With: b.Entity}, "")
	call(r, b, r.trade.Ask, trade.Partner{With: a.Entity}, "")
	r.expectBurst(100, repeater(a, r.trade.Offer, money("gold", 1)))
	terms := trade.Terms{Revision: get(r, r.trade.Window, a.Entity).Revision}
	r.expectBurst(100, repeater(a, r.trade.Accept, terms))

	call(r, a, r.party.Invite, party.Who{Name: "B"}, "")
	call(r, b, r.party.Accept, party.Who{Name: "A"}, "")
	call(r, b, r.party.Enter, none{}, "")
	r.expectBurst(30, repeater(a, r.party.Enter, none{}), repeater(a, r.party.Exit, none{}))
}

func TestListingAndBiddingHaveARate(t *testing.T) {
	r := newRig(t, "mail = {", "auction = {max_listings = 999}\nmail = {")
	a := r.join("a")
	b := r.join("b")
	r.do(worldd.Mint{To: "b", Currency: "gold", Amount: 300})
	r.expectBurst(300, func() error {
		return repeater(a, r.auction.Sell, auction.Sale{Lot: r.give(a, "sword", 1), Price: 1, Hours: 1})()
	})
	var id goods.Number
	r.expectBurst(300, func() error {
		id = min(id+1, 301)
		return repeater(b, r.auction.Bid, auction.Bid{ID: id, Amount: 1})()
	})
}

func TestWhatAGuildCanUndoHasARate(t *testing.T) {
	t.Parallel()
	r := declare(manifest)
	r.t = t
	m := guilds.Add(r.game, nil)
	r.World = worlddtest.New(t, r.game)
	a := r.join("a")
	b := r.join("b")
	call(r, a, m.Found, guilds.Founding{Name: "Owls"}, "")
	call(r, b, m.Accept, guilds.Ref{Invitation: call(r, a, m.Invite, guilds.Invitee{Name: "B"}, "")}, "")
	roster, err := worlddtest.Rows(a, m.Roster, none{})
	r.expect(err, nil)
	first := guilds.Target{Member: goods.Number(roster[0].Value.Number)}
	second := guilds.Target{Member: goods.Number(roster[1].Value.Number)}

	r.expectBurst(50, repeater(a, m.Deposit, money("gold", 1)), repeater(a, m.Withdraw, money("gold", 1)))
	r.expectBurst(100, repeater(a, m.SetRank, guilds.Appointment{Member: second.Member, Rank: "member"}))
	r.expectBurst(100, repeater(a, m.HandOver, second), repeater(b, m.HandOver, first))
}
