package craft_test

import (
	"fmt"
	"testing"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/craft"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/worlddtest"
	"github.com/worlddb/worldd/worlddtest/kittest"
)

const manifest = `
name = "test"
currencies = {gold = {}}
items = {old_sword = {}, axe = {}, ore = {stack = 20}}
zones.town = {min = [0, 0], max = [200, 200], spawn = [10, 10]}
[game.recipes]
axe = {takes = {old_sword = 1}, gives = {axe = 1}}
melt = {takes = {old_sword = 1}, gives = {ore = 2}, may_lose = ["*"]}
free = {takes = {old_sword = 1}, gives = {ore = 2}, may_lose = ["bound"]}
forge = {takes = {ore = 3}, costs = {gold = 5}, gives = {axe = 1}}
`

type rig struct {
	kittest.Rig
	*craft.Craft
	player *worlddtest.Player
	isDead bool
	deeds  []rules.Deed
}

// newRig starts a game with no module but crafting.
func newRig(t *testing.T) *rig {
	t.Parallel()
	g := worldd.NewGame(manifest)
	r := &rig{Rig: kittest.Rig{T: t}, Craft: craft.Add(g)}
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
	return r
}

// do runs an op, and returns the item of its result.
func (r *rig) do(op worldd.Op) (item goods.Number) {
	r.Do(func(tx *worldd.Tx) { item = goods.Number(tx.Do(op).Item) })
	return item
}

// make checks the code and the message of a refusal, and that it changes nothing. For a success, want is "".
func (r *rig) make(recipe string, times goods.Number, want string, chosen ...goods.Number) {
	r.T.Helper()
	before := r.Hash()
	_, err := worlddtest.Call(r.player, r.Make, craft.Order{Recipe: recipe, Times: times, Items: chosen})
	got := kittest.Describe(err)
	if got != want || err != nil && r.Hash() != before {
		r.T.Fatalf("got %q, want %q", got, want)
	}
}

func (r *rig) has(want string) {
	r.T.Helper()
	var stacks []string
	r.Do(func(tx *worldd.Tx) {
		for _, item := range tx.Items("a") {
			stacks = append(stacks, fmt.Sprintf("%s:%d%s", item.Kind, item.Quantity, item.Attrs))
		}
	})
	if got := fmt.Sprint(stacks); got != "["+want+"]" {
		r.T.Fatalf("the bag has %s, want %s", got, want)
	}
}

func TestAttributesAreLostOnlyByChoiceAndByLeave(t *testing.T) {
	r := newRig(t)
	fine := r.do(worldd.CreateItem{To: "a", Kind: "old_sword", Attrs: map[string]int{"level": 9}})
	bound := r.do(worldd.CreateItem{To: "a", Kind: "old_sword", Attrs: map[string]bool{"bound": true}})
	r.do(worldd.CreateItem{To: "a", Kind: "old_sword"})
	r.make("axe", 1, "")
	r.has(`old_sword:1{"level":9} old_sword:1{"bound":true} axe:1{}`)

	r.make("melt", 1, "has_attrs: you need 1 ordinary old sword, and have only 0: the rest have attributes")
	r.make("axe", 1, "has_attrs: your old sword is no ordinary one: its level would be lost", fine)
	r.make("melt", 1, "bound: your old sword is bound to you", bound)
	r.make("melt", 2, "has_attrs: you need 2 ordinary old sword, and have only 1: the rest have attributes", fine, fine)
	r.do(worldd.CreateItem{To: "a", Kind: "old_sword"})
	r.make("melt", 1, "", fine)
	r.make("free", 1, "", bound)
	r.has("axe:1{} old_sword:1{} ore:4{}")
}

func TestRefusalsNameTheTrueCause(t *testing.T) {
	r := newRig(t)
	ore := r.do(worldd.CreateItem{To: "a", Kind: "ore", Quantity: new(int64(6))})
	r.make("forge", 1, "insufficient_funds: you need 5 gold, and have only 0")
	r.do(worldd.Mint{To: "a", Currency: "gold", Amount: 100})
	r.make("forge", 3, "insufficient_items: you need 9 ore, and have only 6")
	r.make("axe", 0, "bad_quantity: choose at least 1")
	r.make("axe", 1, "no_ingredient: this recipe takes no ore", ore)
	r.make("axe", 1, "missing: you no longer have that item", ore+1)
	r.make("axe", 1, "too_much: choose at most 16 stacks", make([]goods.Number, 17)...)
	r.do(worldd.UpdateContainer{Holder: "a", Capacity: new(int64(1))})
	r.make("forge", 1, "container_full: your bag has no room for that")
	r.isDead = true
	r.make("forge", 1, "dead: you are dead")
	if len(r.deeds) > 0 {
		t.Errorf("refusals were deeds: %v", r.deeds)
	}
}

func TestAFullBagUsesTheRoomOfItsIngredients(t *testing.T) {
	r := newRig(t)
	r.do(worldd.CreateItem{To: "a", Kind: "old_sword", Quantity: new(int64(2))})
	r.do(worldd.UpdateContainer{Holder: "a", Capacity: new(int64(2))})
	r.make("axe", 2, "")
	recipe, err := worlddtest.Ask(r.player, r.AskRecipe, craft.Ref{Recipe: "axe"})
	if got := fmt.Sprint(r.deeds, recipe.Gives, err); got != "[{craft axe 2}] map[axe:1] <nil>" {
		t.Error(got)
	}
}
