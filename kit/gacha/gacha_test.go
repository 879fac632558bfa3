package gacha_test

import (
	"fmt"
	"testing"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/gacha"
	"github.com/worlddb/worldd/kit/mail"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/worlddtest"
)

const manifest = `
name = "test"
currencies = {star_dust = {}}
items = {ore = {stack = 20}}
zones.town = {min = [0, 0], max = [200, 200], spawn = [10, 10]}
game.banners.dawn = {costs = {star_dust = 10}, prizes = [{kind = "ore", weight = 1}]}
`

func TestPullsFollowTheCommonRules(t *testing.T) {
	g := worldd.NewGame(manifest)
	banners := gacha.Add(g, mail.Add(g))
	var cannotAct error
	var deeds []rules.Deed
	rules.Of(g).LimitActing(func(*worldd.Tx, worldd.Entity) error { return cannotAct })
	rules.Of(g).OnDeed(func(_ *worldd.Tx, _ string, deed rules.Deed) error {
		deeds = append(deeds, deed)
		return nil
	})
	w := worlddtest.New(t, g)
	p := w.Join("a")
	w.Do(func(tx *worldd.Tx) { tx.Do(worldd.Mint{To: "a", Currency: "star_dust", Amount: 45}) })
	pull := func(pulls int, want string) {
		t.Helper()
		if _, err := worlddtest.Call(p, banners.Pull, gacha.Order{Banner: "dawn", Pulls: pulls}); fmt.Sprint(err) != want {
			t.Fatalf("got %v, want %s", err, want)
		}
	}

	pull(3, "<nil>")
	pull(2, "you need 20 star dust, and have only 15")
	cannotAct = worldd.Refuse("dead", "you are dead")
	pull(1, "you are dead")
	odds, err := worlddtest.Ask(p, banners.AskOdds, gacha.Ref{Banner: "dawn"})
	var stacks int
	w.Do(func(tx *worldd.Tx) { stacks = len(tx.Items("a")) })
	if got := fmt.Sprint(deeds, odds.Misses, err, stacks); got != "[{pull dawn 3}] 3 <nil> 1" {
		t.Error(got)
	}
}
