package trade_test

import (
	"fmt"
	"testing"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/kit/trade"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/worlddtest"
	"github.com/worlddb/worldd/worlddtest/kittest"
)

const manifest = `
name = "test"
currencies = {gold = {max = 100}}
items = {potion = {stack = 5}, sword = {}}
zones.town = {min = [0, 0], max = [50, 50], spawn = [10, 10]}
game.privacy = {private_attrs = ["serial"]}
`

type (
	Tx     = worldd.Tx
	Player = worlddtest.Player
	none   = struct{}
)

// rig is a game with only this module, and the players Ann and Bob.
type rig struct {
	kittest.Rig
	*trade.Trade
	a, b      *Player
	dead      worldd.Entity
	isBlocked bool
	deeds     []string
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	g := worldd.NewGame(manifest)
	r := &rig{Trade: trade.Add(g), Rig: kittest.Rig{T: t}}
	rules.Of(g).LimitActing(func(_ *Tx, e worldd.Entity) error {
		if e == r.dead {
			return worldd.Refuse("dead", "you are dead")
		}
		return nil
	})
	rules.Of(g).AddBlocking(func(_ *Tx, blocker, _ string) bool { return r.isBlocked && blocker == "b" })
	rules.Of(g).OnDeed(func(_ *Tx, account string, deed rules.Deed) error {
		r.deeds = append(r.deeds, account+":"+deed.Verb)
		return nil
	})
	r.World = worlddtest.New(t, g)
	r.a = r.Join("a")
	r.b = r.Join("b")
	r.Apply(worldd.ClaimName{Account: "a", Name: "Ann"})
	r.Apply(worldd.ClaimName{Account: "b", Name: "Bob"})
	return r
}

// call runs a command, and checks the code and message of its refusal.
func call[A, R any](r *rig, p *Player, command worldd.Command[A, R], args A, refusal string) R {
	r.T.Helper()
	result, err := worlddtest.Call(p, command, args)
	got := kittest.Describe(err)
	r.Expect(got, refusal)
	return result
}

func with(p *Player) trade.Partner { return trade.Partner{With: p.Entity} }

func (r *rig) window(p *Player) (window trade.Window) {
	r.Do(func(tx *Tx) { window, _ = r.Window.Get(tx, p.Entity) })
	return window
}

func (r *rig) meet() {
	call(r, r.a, r.Ask, with(r.b), "")
	call(r, r.b, r.Ask, with(r.a), "")
}

func (r *rig) accept(p *Player, refusal string) string {
	r.T.Helper()
	return call(r, p, r.Accept, trade.Terms{Revision: r.window(p).Revision}, refusal).Status
}

func (r *rig) endings(p *Player) (all []string) {
	for _, ending := range worlddtest.Heard(p, r.Ended) {
		all = append(all, ending.Name+" "+ending.Reason)
	}
	return all
}

func (r *rig) give(account, kind string, n int64) goods.Pick {
	item := r.Apply(worldd.CreateItem{To: account, Kind: kind, Quantity: &n}).Item
	return goods.Pick{Items: []goods.Lot{{Item: goods.Number(item)}}}
}

func gold(n goods.Number) goods.Pick {
	return goods.Pick{Money: []goods.Money{{Currency: "gold", Amount: n}}}
}

func TestEveryRequestArrivesAndEveryEndingIsTold(t *testing.T) {
	r := newRig(t)
	call(r, r.a, r.Ask, with(r.b), "")
	call(r, r.a, r.Ask, with(r.b), "")
	call(r, r.b, r.Decline, with(r.a), "")
	call(r, r.b, r.Decline, with(r.a), "no_trade: that player is not asking to trade with you")
	r.Expect(r.endings(r.a), "[Bob declined]")
	call(r, r.a, r.Ask, with(r.b), "")
	r.Expect(len(worlddtest.Heard(r.b, r.Asked)), "3")
	call(r, r.a, r.Cancel, none{}, "")
	r.Expect(r.endings(r.b), "[Ann cancelled]")

	call(r, r.a, r.Ask, with(r.b), "")
	r.Skip(trade.RequestLife)
	r.Expect([]any{r.endings(r.a), r.endings(r.b), r.window(r.a).With}, "[[Bob unanswered] [Ann cancelled] 0]")
	r.meet()
	r.Skip(trade.RequestLife)
	r.Expect(r.window(r.a).Open, "true")
}

func TestATradeEndsWithEitherPlayer(t *testing.T) {
	for _, op := range []worldd.Op{worldd.Freeze{Account: "b"}, worldd.DeleteAccount{Account: "b"}} {
		for _, isOpen := range []bool{false, true} {
			t.Run(fmt.Sprintf("%T %v", op, isOpen), func(t *testing.T) {
				r := newRig(t)
				call(r, r.a, r.Ask, with(r.b), "")
				if isOpen {
					call(r, r.b, r.Ask, with(r.a), "")
				}
				r.Apply(op)
				r.Expect([]any{r.endings(r.a), r.window(r.a).With}, "[[Bob left] 0]")
			})
		}
	}
}

func TestBothAreToldOfAFullBag(t *testing.T) {
	r := newRig(t)
	r.give("b", "potion", 2)
	r.meet()
	call(r, r.a, r.Offer, r.give("a", "sword", 1), "")
	r.accept(r.b, "")
	r.Apply(worldd.UpdateContainer{Holder: "b", Capacity: new(int64(1))})
	r.Expect(r.accept(r.a, ""), "revised")
	r.Expect([]string{r.window(r.b).Full, r.window(r.a).TheirsFull, r.window(r.a).Full}, "[bag bag ]")
	r.accept(r.b, "")
	r.accept(r.a, "container_full: Bob has no room for that")

	// Potions join the stack that is there.
	call(r, r.a, r.Offer, r.give("a", "potion", 3), "")
	r.Expect(r.window(r.b).Full, "")
	r.accept(r.b, "")
	r.Expect(r.accept(r.a, ""), "done")
	r.Do(func(tx *Tx) { r.Expect([]any{len(tx.Items("b")), tx.Count("b", "potion")}, "[1 5]") })
	r.Expect(r.deeds, "[a:trade b:trade]")
}

func TestAPurseMustHaveRoomOnlyInTheEnd(t *testing.T) {
	r := newRig(t)
	r.Apply(worldd.Mint{To: "a", Currency: "gold", Amount: 90})
	r.Apply(worldd.Mint{To: "b", Currency: "gold", Amount: 90})
	r.meet()
	call(r, r.a, r.Offer, gold(50), "")
	r.accept(r.a, "")
	r.accept(r.b, "over_cap: you cannot carry that much more money")
	call(r, r.b, r.Offer, gold(40), "")
	r.accept(r.a, "")
	r.Expect(r.accept(r.b, ""), "done")
	r.Do(func(tx *Tx) { r.Expect([]any{tx.Balance("a", "gold"), tx.Balance("b", "gold")}, "[80 100]") })
}

func TestARefusalHasTheTrueCause(t *testing.T) {
	r := newRig(t)
	call(r, r.a, r.Ask, with(r.a), "too_far: you cannot trade with yourself")
	call(r, r.a, r.Ask, trade.Partner{With: -1}, "too_far: that player is not in the world")
	r.meet()
	r.accept(r.b, "")
	r.dead = r.b.Entity
	r.accept(r.a, "unavailable: Bob cannot trade now")
	call(r, r.b, r.Offer, goods.Pick{}, "dead: you are dead")
	call(r, r.b, r.Ask, with(r.a), "dead: you are dead")
	r.dead = 0
	r.isBlocked = true
	r.accept(r.b, "blocked: you have blocked Ann")
	call(r, r.b, r.Ask, with(r.a), "blocked: you have blocked Ann")
	r.isBlocked = false
	r.Expect([]any{r.accept(r.a, ""), r.deeds}, "[done []]") // an empty trade is no deed

	r.Do(func(tx *Tx) { tx.Teleport(r.b.Entity, space.Metres(29, 0, 10)) })
	call(r, r.a, r.Ask, with(r.b), "too_far: that player is too far away: come within 10 m to trade")
	r.Do(func(tx *Tx) {
		tx.Teleport(r.b.Entity, space.Metres(18, 0, 10))
		tx.SetCell(space.Metres(14, 0, 10), worldd.Cell{Wall: true})
	})
	call(r, r.a, r.Ask, with(r.b), "too_far: you cannot trade through a wall")
}

func TestAPrivateAttributeIsNotShownAndCannotBeChangedUnnoticed(t *testing.T) {
	r := newRig(t)
	sword := r.Apply(worldd.CreateItem{To: "a", Kind: "sword", Attrs: map[string]int{"plus": 9, "serial": 1}}).Item
	pick := goods.Pick{Items: []goods.Lot{{Item: goods.Number(sword)}}}
	r.meet()
	call(r, r.a, r.Offer, pick, "")
	r.accept(r.b, "")
	r.Expect(r.window(r.a).Mine.Items[0].Attrs+r.window(r.b).Theirs.Items[0].Attrs, `{"plus":9,"serial":1}{"plus":9}`)
	r.Apply(worldd.UpdateItem{From: "a", Item: sword, Attrs: map[string]int{"serial": 2}})
	r.Expect([]any{r.accept(r.a, ""), r.window(r.b).Theirs.Items}, "[revised []]")

	call(r, r.a, r.Offer, pick, "")
	r.accept(r.a, "")
	r.Expect(r.accept(r.b, ""), "done")
	r.Do(func(tx *Tx) { r.Expect(string(tx.Items("b")[0].Attrs), `{"plus":9,"serial":2}`) })
}
