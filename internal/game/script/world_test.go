package script_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"testing"
	"testing/fstest"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/game/manifest"
	"github.com/worlddb/worldd/internal/game/script"
	"github.com/worlddb/worldd/worlddtest"
)

func TestTheMethodsOfTxTakeAndGiveScriptsValues(t *testing.T) {
	expectCases(t, "", [][2]string{
		{`return [tx.account, tx.zone(), tx.position(tx.player())]`, `["alice","town",{"x":10000,"y":0,"z":10000}]`},
		{`return [tx.now(), Date.now(), tx.tickLength()]`, `["2030-01-01T12:00:00Z",1893499200000,50]`},
		{`return tx.owner(tx.player())`, `{"account":"alice","character":"main"}`},
		{`const e = tx.spawn({ x: 11000.4, z: 9999.6 }); return [tx.position(e), tx.near(tx.position(e), METRE).length]`,
			`[{"x":11000,"y":0,"z":10000},2]`},
		{`return tx.within({ apex: { x: 10500, z: 10000 }, direction: { x: 1 }, range: 9000, degrees: 90 }).length`, "1"},
		{`return tx.terrain().walk({ x: 1000, z: 1000 }, { x: 5000, z: 1000 })`, `{"arrived":true,"stop":{"x":5000,`},
		{`tx.build({ x: 30000, z: 30000 }, { kind: "hut", width: 2, depth: 2 }); return tx.cell({ x: 30500, z: 30500 })`,
			`{"height":0,"kind":"hut","wall":true}`},
		{`tx.do({ op: "create_item", to: "alice", kind: "sword", attrs: { sharp: 9 } }); return tx.items("alice")`,
			`[{"attrs":{"sharp":9},"holder":"alice","id":"1","kind":"sword","quantity":"1",`},
		{`return [tx.held("alice", "none") === undefined, tx.manifest().hasItem("sword"), tx.balances("alice")]`,
			`[true,true,{}]`},
		{`const crypt = tx.openInstance("crypt"); let at; tx.in(crypt, () => { at = tx.zone() }); return at`, `"crypt/`},
		{`return Math.random() != Math.random()`, "true"},
		{`tx.despawn("7")`, "HERE: TypeError: argument 1 of despawn: it must be a whole number, and is a string"},
		{`tx.spawn({ x: 1, Z: 2 })`, `HERE: TypeError: argument 1 of spawn: there is no field "Z"`},
		{`tx.spawn({ x: NaN })`, "x: NaN is out of range"},
		{`tx.again(5)`, "HERE: Again is for a timer's handler"},
	})
}

func TestTheTypesDeclareAllThatAScriptCanUse(t *testing.T) {
	r := newRig(t, `import * as all from "worldd/rules";
const scores = table("scores", { n: "int" });
const objects = [all, scores, scores.byKey, component("c", {}, "server"), document("d", {}), notice("n", {}),
  timer("t", {}, () => {}), settings("s", {})];
command("names", {}, (tx) => [tx, tx.terrain(), tx.manifest(), ...objects].flatMap(Object.keys));`)
	result, err := worlddtest.Call(r.alice, named("names"), nil)
	var names []string
	if err := errors.Join(err, json.Unmarshal(result, &names)); err != nil || len(names) < 100 {
		t.Fatal(names, err, r.Failures())
	}
	for _, name := range names {
		declaration := regexp.MustCompile(`(?m)^ +(export (function|const) |readonly )?` + name + `[(<:]`)
		if name != "default" && !declaration.MatchString(script.Types) {
			t.Errorf("rules.d.ts lacks %s", name)
		}
	}
}

func TestSystemsHooksTimersAndNoticesRun(t *testing.T) {
	r := newRig(t, `
const Health = component("health", { hp: "int32" }, "nearby");
const players = entityQuery(Health, isPlayer);
const Paid = notice("paid", { amount: "int" });
const Wage = timer("wage", { amount: "int" }, (tx, { amount }) => {
  tx.do({ op: "mint", to: tx.account, currency: "gold", amount });
  Paid.send(tx, { player: tx.account }, { amount });
  if (tx.balance(tx.account, "gold") < 14n) tx.again(1000);
});
onOpen("town", (tx) => { for (const hp of [1, 50]) Health.set(tx, tx.spawn({ x: METRE, z: METRE }), { hp }) });
onJoin((tx) => { Health.set(tx, tx.player(), { hp: 10 }); Wage.set(tx, "", 1000, { amount: 7n }) });
system("act", "decay", (tx) => {
  for (const [e, health] of Health.all(tx)) {
    if (health.hp == 0) tx.despawn(e); else if (tx.owner(e).account == "") Health.set(tx, e, { hp: health.hp - 1 });
  }
});
command("look", {}, (tx) => [[...Health.all(tx)].map(([, h]) => h.hp), [...players.all(tx)].length, Wage.due(tx, "")]);
command("shout", {}, (tx) => Paid.send(tx, { player: undefined }, { amount: 1 }));`)
	r.Step(3)
	r.expect("look", `{}`, `[[47,10],1,"2030-01-01T12:00:01Z"]`)
	r.Skip(time.Second)
	r.Crash()
	r.Skip(time.Second)
	r.Skip(time.Second)
	r.expectGold(14)
	r.expect("shout", `{}`, "the scope's player: it must be a string, and is undefined")
	type paid struct {
		Amount int64 `json:"amount"`
	}
	r.check(worlddtest.Heard(r.alice, worldd.NewNotice[paid](worldd.NewGame(""), "paid")), "[{7} {7}]")
}

func TestAComponentsValueIsACopyWithOnlyItsFields(t *testing.T) {
	expectCases(t, `
const Pair = component("pair", { a: "int32", b: ["text"] }, "server");
const Other = component("other", { b: ["text"], a: "int32" }, "server");
onJoin((tx) => Pair.set(tx, tx.player(), { a: 1 }));
const mine = (tx) => Pair.get(tx, tx.player());`, [][2]string{
		{`mine(tx).a = 9; return [mine(tx), { ...mine(tx), c: 1 }, JSON.stringify(mine(tx))]`,
			`[{"a":1,"b":[]},{"a":1,"b":[],"c":1},"{\"a\":1,\"b\":[]}"]`},
		{`Pair.each(tx, (e, pair) => { pair.a++; pair.b.push("x"); Pair.set(tx, e, pair) }); return mine(tx)`,
			`{"a":2,"b":["x"]}`},
		{`Other.set(tx, tx.player(), mine(tx)); return Other.get(tx, tx.player())`, `{"a":2,"b":["x"]}`},
		{`let n = 0; Pair.each(tx, () => n++, tx.revision(tx.player())); return n`, "0"},
		{`mine(tx).A = 1`, `HERE: TypeError: there is no field "A"`},
		{`Pair.each(tx, (e, pair) => { pair.a = "1"; Pair.set(tx, e, pair) })`, "a: it must be a whole number"},
		{`try { Pair.each(tx, () => { throw 7 }) } catch (e) { return e }`, "7"},
		{`Pair.each(tx, () => refuse("no", "stop"))`, "no: stop"},
	})
}

func TestARefusedSystemNamesItsLine(t *testing.T) {
	r := newRig(t, `
system("act", "tax", (tx) => {
  tx.do({ op: "burn", from: "alice", currency: "gold", amount: 1 });
});`)
	r.Step(1)
	r.check(r.Failures(), "the system tax failed: rules/main.ts:2: ")
}

const scores = `
const scores = table("scores", { season: "text", points: "int", at: "time", extra: "json", done: "bool" },
  { indexes: { top: ["season", "-points"] }, unique: { moment: ["at"] } });
const top = scores.index("top");
const keys = (rows) => [...rows].map((row) => row.key + "#" + row.rank).join();
`

func TestATableWorksAsInGo(t *testing.T) {
	r := expectCases(t, scores+`
query("best", {}, (tx) => top.first(tx, "s").value.points);
query("write", {}, (tx) => scores.put(tx, "q", {}));
view("board", { season: "text" }, top, { fields: ["points"], rank: true }, (tx, { season }) => {
  if (season == "late") Date.now();
  return { equal: [season], limit: 2 };
});`, [][2]string{
		{`for (const n of [1, 2, 3]) scores.put(tx, "k" + n, { season: "s", points: n, at: new Date(n) })`, "null"},
		{`return scores.get(tx, "k1")`,
			`{"at":"1970-01-01T00:00:00.001Z","done":false,"extra":null,"points":"1","season":"s"}`},
		{`return scores.add(tx, "k1", "points", 9)`, `"10"`},
		{`scores.update(tx, "k1", { extra: { a: [1] } }); return scores.get(tx, "k1")`, `"extra":{"a":[1]},"points":"10"`},
		{`return [keys(top.all(tx, "s")), top.count(tx, "s"), scores.count(tx)]`, `["k1#1,k3#2,k2#3",3,3]`},
		{`const page = top.page(tx, { equal: ["s"], from: 3n, limit: 1 });` +
			`return keys(top.page(tx, { equal: ["s"], from: 3n, after: page.next }).rows)`, `"k2#3"`},
		{`return keys(scores.getAll(tx, ["k3", "none", "k1"]))`, `"k3#0,k1#0"`},
		{`scores.putOwned(tx, "mine", "alice", {}); return scores.row(tx, "mine").owner`, `"alice"`},
		{`return [scores.delete(tx, "mine"), scores.delete(tx, "mine"), scores.has(tx, "mine")]`, "[true,false,false]"},
		{`scores.put(tx, "twin", { at: new Date(1) })`, "not_unique"},
		{`scores.put(tx, "k", { point: 1 })`, `invalid_row: the row "k" of scores: there is no field "point"`},
		{`scores.put(tx, "k", { season: "\0" })`, "invalid_row"},
		{`scores.put(tx, "k", { extra: new Map() })`, "invalid_row"},
		{`scores.update(tx, "none", {})`, "unknown_row"},
		{`tx.ask("write")`, "HERE: the query write has changed something"},
		{`top.first(tx, undefined)`, "invalid_query"},
		{`scores.get("k1")`, "HERE: TypeError: the first argument must be tx"},
	})
	r.expectQuery("best", `{}`, `"10"`)
	r.expectQuery("write", `{}`, "a query or a view only reads")

	type row struct{ Points int64 }
	other := worldd.NewGame("")
	index := worldd.NewTable[row](other, "scores").ByKey()
	board := worldd.NewView[map[string]string](other, "board", index, worldd.Show{}, nil)
	rows, err := worlddtest.Rows(r.alice, board, map[string]string{"season": "s"})
	r.check(fmt.Sprint(rows, err), "[{  0 1 {10}} {  0 2 {3}}] <nil>")
	_, err = worlddtest.Rows(r.alice, board, map[string]string{"season": "late"})
	r.check(r.outcome(nil, err), "rules/main.ts:27: a view cannot depend on the time")
}

func TestStoredValuesAreUpgradedAndMigrated(t *testing.T) {
	r := newRig(t, `
const Health = component("health", { hp: "int32" }, "owner");
const Log = document("log", { steps: "int" });
const rows = table("rows", { n: "int" });
command("fill", {}, (tx) => {
  Health.set(tx, tx.player(), { hp: 5 });
  tx.do({ op: "put_doc", account: "alice", name: "log", value: { steps: "2", note: "keep" } });
  Log.set(tx, "alice", { steps: Log.get(tx, "alice").steps + 1n });
  rows.put(tx, "k", { n: 4 });
  return tx.doc("alice", "log").value;
});`)
	r.expect("fill", `{}`, `{"note":"keep","steps":3}`)

	changed := `const Health = component("health", { hp: "text" }, "owner");`
	second := `
Health.upgrade(1, { hp: "int32" }, (old) => ({ hp: old.hp + "!" }));
const Log = document("log", { steps: ["int"] });
Log.upgrade(1, { steps: "int" }, (old) => ({ steps: [old.steps] }));
const rows = table("rows", { n: "int", twice: "int" });
rows.onDeployRows("double", (tx, row) => rows.update(tx, row.key, { twice: 2n * row.value.n }));
onDeployAccounts("gift", (tx) => { tx.do({ op: "mint", to: tx.account, currency: "gold", amount: 6 }) });
onDeployZone("statue", "town", (tx) => { tx.spawn({ x: 1, z: 1 }) });
onDeploy("seed", (tx) => rows.put(tx, "seed", {}));
command("look", {}, (tx) => [Health.get(tx, tx.player()), Log.get(tx, "alice"), rows.get(tx, "k").twice,
  rows.count(tx), tx.near({}, 10).length, Log.for("other").get(tx, "alice")]);`
	r.Deploy(worldd.NewGameFS(project(changed + second)))
	for range 2 {
		r.Skip(time.Second)
		r.expect("look", `{}`, `[{"hp":"5!"},{"steps":["3"]},"8",2,1,null]`)
		r.expectGold(6)
		r.Crash()
	}
}

func TestSettingsAreReadAndChecked(t *testing.T) {
	const main = `
const Fishing = settings("fishing", { prize: "text", odds: "int" }, { prize: "sword", odds: 3 });
check((manifest) => {
  if (!manifest.hasItem(Fishing.in(manifest).prize)) throw new Error("the prize is no item");
});
command("odds", {}, (tx) => Fishing.get(tx));`
	with := func(settings string) fstest.MapFS {
		return project(main, manifest.File, testManifest+"[game.fishing]\n"+settings)
	}
	r := start(t, worldd.NewGameFS(with("odds = 9")))
	r.expect("odds", `{}`, `{"odds":"9","prize":"sword"}`)
	r.check(loadError(with(`prize = "fish"`)), "rules/main.ts:3: Error: the prize is no item")
	r.check(loadError(with(`odd = 1`)), `unknown field "odd"`)
}
