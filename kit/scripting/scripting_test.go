package scripting_test

import (
	"testing"
	"testing/fstest"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/boards"
	"github.com/worlddb/worldd/kit/combat"
	"github.com/worlddb/worldd/kit/gear"
	"github.com/worlddb/worldd/kit/mail"
	"github.com/worlddb/worldd/kit/scripting"
	"github.com/worlddb/worldd/worlddtest"
	"github.com/worlddb/worldd/worlddtest/kittest"
)

const manifest = `
name = "lake"
rules = "main.ts"
currencies.gold = {}
items.potion = {}
zones.shore = {min = [0, 0], max = [100, 100], spawn = [10, 10]}
[game]
scripting.deeds = ["fish"]
boards.anglers = {deed = "fish", what = ["pike"]}
potions.potion = {health = 5}
`

const script = `
import { command, on, refuse, useComponent } from "worldd/rules";
const Vitals = useComponent("vitals");
command("fish", { verb: "text" }, (tx, { verb }) => {
  tx.ask("rules.check_can_act");
  tx.call("rules.did", { verb, what: "pike", count: 2n });
  return tx.ask("boards.rank", { board: "anglers" }).points + 1n;
});
command("hurt", { health: "int32" }, (tx, { health }) => {
  tx.do({ op: "create_item", to: tx.account, kind: "potion" });
  Vitals.set(tx, tx.player(), { ...Vitals.get(tx, tx.player()), health });
});
on("deed", (tx, { account, verb, count }) => {
  if (verb == "fish") tx.call("mail.reward", { subject: "Well caught", money: { gold: 10n * count } }, account);
});
on("hit", (tx, hit) => {
  tx.do({ op: "mint", to: tx.owner(hit.target).account, currency: "gold", amount: hit.change });
});
on("hit", (tx, hit) => { if (hit.change < 5) refuse("small", "this undoes both listeners") });
`

func TestAScriptTakesPartInTheKit(t *testing.T) {
	game := worldd.NewGameFS(fstest.MapFS{"world.toml": {Data: []byte(manifest)}, "main.ts": {Data: []byte(script)}})
	post := mail.Add(game)
	fights := combat.Add(game, gear.Add(game))
	boards.Add(game, post)
	scripting.Add(game, post, fights)
	r := &kittest.Rig{World: worlddtest.New(t, game), T: t}
	amy := r.JoinNamed("amy")
	named := func(name string) worldd.Command[map[string]any, any] {
		return worldd.NewCommand[map[string]any, any](worldd.NewGame(""), name, nil)
	}

	r.Expect(kittest.Call(r, amy, named("fish"), map[string]any{"verb": "fish"}, ""), "3")
	r.Expect(r.CountStored("mail.letters"), "[1]")
	kittest.Call(r, amy, named("fish"), map[string]any{"verb": "swim"}, "bad_deed")
	kittest.Call(r, amy, named("rules.did"), map[string]any{"verb": "fish"}, "unknown_command")
	kittest.CallAs(r, "amy", named("mail.reward"), map[string]any{"items": map[string]int{"crown": 1}}, "bad_reward")

	var full int32
	r.Do(func(tx *worldd.Tx) {
		vitals, _ := fights.Vitals.Get(tx, amy.Entity)
		full = vitals.Health
	})
	for _, health := range []int32{1, full - 1} {
		kittest.Call(r, amy, named("hurt"), map[string]any{"health": health}, "")
		kittest.Call(r, amy, named("combat.drink"), map[string]any{"kind": "potion"}, "")
		r.ExpectGoods("amy", "gold:5")
		r.Skip(time.Minute)
	}
	kittest.Call(r, amy, named("hurt"), map[string]any{"health": 0}, "")
	kittest.Call(r, amy, named("fish"), map[string]any{"verb": "fish"}, "dead")
}
