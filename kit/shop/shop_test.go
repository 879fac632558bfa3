package shop_test

import (
	"errors"
	"fmt"
	"testing"
	"testing/fstest"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/kit/shop"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/worlddtest"
	"github.com/worlddb/worldd/worlddtest/kittest"
)

const manifest = `
name = "test"
map = "a.tmj"
currencies = {gold = {max = 100}}
items = {steel_sword = {}, ore = {stack = 20}}
zones.town = {min = [0, 0], max = [200, 200], spawn = [10, 10]}
[game.shops]
smith = {currency = "gold", sells = {ore = 4, steel_sword = 300}, buys = {steel_sword = 30}}
fence = {currency = "gold", buys = {steel_sword = 30}, anywhere = true, may_lose = ["level"]}
pawn = {currency = "gold", buys = {steel_sword = 30}, anywhere = true, may_lose = ["*"]}
`

const tiled = `{"orientation": "orthogonal", "tilewidth": 1, "tileheight": 1,
	"layers": [{"type": "objectgroup", "objects": [
	{"id": 1, "type": "shop", "name": "smith", "x": 12, "y": 10},
	{"id": 2, "type": "wall", "x": 16, "y": 2, "width": 2, "height": 16}]}]}`

type rig struct {
	kittest.Rig
	*shop.Shop
	player *worlddtest.Player
	isDead bool
	deeds  []rules.Deed
}

// newRig starts a game with no module but shops, and a player with 41 gold.
func newRig(t *testing.T) *rig {
	t.Parallel()
	g := worldd.NewGameFS(fstest.MapFS{"world.toml": {Data: []byte(manifest)}, "a.tmj": {Data: []byte(tiled)}})
	r := &rig{Rig: kittest.Rig{T: t}, Shop: shop.Add(g)}
	rules.Of(g).AddTitles(func(_ worldd.Manifest, kind string) string {
		return map[string]string{"steel_sword": "Fine blade"}[kind]
	})
	rules.Of(g).LimitActing(func(*worldd.Tx, worldd.Entity) error {
		if r.isDead {
			return worldd.Refuse("dead", "you are dead")
		}
		return nil
	})
	rules.Of(g).OnDeed(func(_ *worldd.Tx, _ string, deed rules.Deed) error {
		r.deeds = append(r.deeds, deed)
		return nil
	})
	r.World = worlddtest.New(t, g)
	r.player = r.Join("a")
	r.Apply(worldd.Mint{To: "a", Currency: "gold", Amount: 41})
	return r
}

// expect checks a refusal's code and message. For a success, want is "".
func (r *rig) expect(err error, want string) {
	r.T.Helper()
	got := kittest.Describe(err)
	if got != want {
		r.T.Fatalf("got %q, want %q", got, want)
	}
}

func (r *rig) buy(kind string, quantity, total goods.Number) error {
	_, err := worlddtest.Call(r.player, r.Buy, shop.Purchase{Shop: "smith", Kind: kind, Quantity: quantity, Total: total})
	return err
}

// sellSword gives the player a sword with the given attributes, and tries to sell it.
func (r *rig) sellSword(to string, attrs map[string]any) error {
	item := r.Apply(worldd.CreateItem{To: "a", Kind: "steel_sword", Attrs: attrs}).Item
	_, err := worlddtest.Call(r.player, r.Sell, shop.Sale{Shop: to, Lot: goods.Lot{Item: goods.Number(item)}, Total: 30})
	return err
}

func TestRefusalsNameTheTrueCause(t *testing.T) {
	r := newRig(t)
	err := r.buy("steel_sword", 1, 300)
	r.expect(err, "insufficient_funds: you need 300 gold, and have only 41")
	if refusal, _ := errors.AsType[*worldd.Refusal](err); refusal.Have != 41 || refusal.Need != 300 {
		t.Errorf("the ledger's counts are lost: %+v", *refusal)
	}
	r.expect(r.buy("ore", 2, 7), "price_changed: the price has changed: the total is 8 gold")
	r.expect(r.buy("ore", 0, 0), "bad_quantity: choose at least 1")
	r.expect(r.buy("old_boot", 1, 1), "no_deal: this shop does not sell old boot")

	r.Apply(worldd.UpdateContainer{Holder: "a", Capacity: new(int64(1))})
	for range 4 {
		r.expect(r.buy("ore", 1, 4), "") // they share one stack
	}
	r.Apply(worldd.Mint{To: "a", Currency: "gold", Amount: 75})
	r.expect(r.buy("ore", 17, 68), "container_full: your bag has no room for that")
	r.Apply(worldd.UpdateContainer{Holder: "a"})
	r.expect(r.sellSword("smith", map[string]any{}), "over_cap: you cannot carry that much more money")
}

func TestAttributesAreLostOnlyWhereTheShopAllowsIt(t *testing.T) {
	r := newRig(t)
	r.Apply(worldd.Burn{From: "a", Currency: "gold", Amount: 41})
	r.expect(r.sellSword("smith", map[string]any{"level": 9}),
		"has_attrs: your Fine blade is no ordinary one: its level would be lost")
	r.expect(r.sellSword("fence", map[string]any{"level": 9, "curse": 1}),
		"has_attrs: your Fine blade is no ordinary one: its curse would be lost")
	r.expect(r.sellSword("pawn", map[string]any{"bound": true}), "bound: your Fine blade is bound to you")
	r.expect(r.sellSword("fence", map[string]any{"level": 9}), "")
	r.expect(r.sellSword("pawn", map[string]any{"curse": 1}), "")
}

func TestOnlyTheLivingDealAndOnlyDealsAreDeeds(t *testing.T) {
	r := newRig(t)
	r.expect(r.buy("ore", 3, 12), "")
	r.expect(r.sellSword("smith", map[string]any{}), "")
	r.isDead = true
	r.expect(r.buy("ore", 1, 4), "dead: you are dead")
	r.expect(r.sellSword("smith", map[string]any{}), "dead: you are dead")
	if got := fmt.Sprint(r.deeds); got != "[{buy ore 3} {sell steel_sword 1}]" {
		t.Errorf("the deeds are %s", got)
	}
}

func TestAShopMustBeWithinReach(t *testing.T) {
	r := newRig(t)
	smith := shop.Ref{Shop: "smith"}
	if prices, err := worlddtest.Ask(r.player, r.AskPrices, smith); err != nil || prices.Sells["ore"] != 4 {
		t.Fatal(prices, err)
	}
	r.Do(func(tx *worldd.Tx) { tx.Teleport(r.player.Entity, space.Metres(20, 0, 10)) })
	r.expect(r.buy("ore", 1, 4), "too_far: a wall is between you and the shop")
	r.Do(func(tx *worldd.Tx) { tx.Teleport(r.player.Entity, space.Metres(10, 0, 40)) })
	r.expect(r.buy("ore", 1, 4), "too_far: you are too far from the shop")
	_, err := worlddtest.Ask(r.player, r.AskPrices, smith)
	r.expect(err, "too_far: you are too far from the shop")
}
