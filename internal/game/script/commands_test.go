package script_test

import (
	"testing"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/worlddtest"
)

const claim = `
command("claim", { amount: "int" }, (tx, args) => {
  if (args.amount > 100n) refuse("too_much", "a claim is at most 100");
  tx.do({ op: "mint", to: tx.account, currency: "gold", amount: args.amount });
  return { paid: args.amount };
});
`

func TestACommandChangesTheLedgerOrIsRefused(t *testing.T) {
	r := newRig(t, claim)
	r.expect("claim", `{"amount": 60}`, `{"paid":"60"}`)
	r.expect("claim", `{"amount": "40"}`, `{"paid":"40"}`)
	r.expect("claim", `{"amount": 101}`, "too_much: a claim is at most 100")
	r.expect("claim", `{}`, "invalid_op")
	r.expect("claim", `{"amount": 1.5}`, "1.5 is no whole number")
	r.expect("claim", `{"amount": 1, "to": "bob"}`, `unknown field "to"`)
	r.Crash()
	r.expectGold(100)
}

func TestArgumentsAndResultsOfEveryTypeComeThrough(t *testing.T) {
	r := newRig(t, `
const every = {
  n: "int", small: "int32", f: "float", s: "text", b: "bool", e: "entity", v: "vec", at: "time", any: "json",
  list: [{ names: ["text"] }],
} as const;
command("echo", every, (tx, args) => args, { result: every });
command("kinds", every, (tx, args) => Object.values(args).map((value) => typeof value).join());
command("secret", {}, () => 1, { servicesOnly: true });`)
	const value = `{"any":{"__proto__":[1.5,null,9007199254740993]},"at":"2030-01-02T03:04:05.006Z","b":true,"e":"7",` +
		`"f":0.25,"list":[{"names":["é😀"]}],"n":"9223372036854775807","s":"<\"","small":-3,"v":{"x":1,"y":2,"z":3}}`
	r.expect("echo", value, value)
	r.expect("kinds", value, "bigint,number,number,string,boolean,bigint,object,object,object,object")
	r.expect("echo", `{"small": 3000000000}`, "int32")
	r.expect("secret", `{}`, "unknown_command")
	r.check(r.outcome(worlddtest.CallAs(r.World, "", named("secret"), nil)), "1")
}

func TestAnAmountIsNeverRounded(t *testing.T) {
	r := expectCases(t, `
function mint(tx, amount) { return tx.do({ op: "mint", to: tx.account, currency: "gold", amount }).amount; }
const Purse = component("purse", { coins: "int", few: "int32" }, "server");
const rows = table("rows", { n: "int" });`, [][2]string{
		{`return mint(tx, 2n ** 53n + 1n)`, `"9007199254740993"`},
		{`return tx.balance(tx.account, "gold") - 1n`, `"9007199254740992"`},
		{`mint(tx, 2 ** 53)`, "invalid_op: amount: the number 9007199254740992 is not a safe integer"},
		{`mint(tx, 1.5)`, "invalid_op"},
		{`mint(tx, NaN)`, "invalid_op"},
		{`mint(tx, 2n ** 64n + 1n)`, "invalid_op"},
		{`return Number(tx.balance(tx.account, "gold"))`, "HERE: TypeError: the result: the number 9007199254740992"},
		{`Purse.set(tx, tx.player(), { coins: 0.5 })`, "HERE: TypeError: the component purse: coins: the number 0.5"},
		{`Purse.set(tx, tx.player(), { coins: 2n ** 63n })`, "does not fit in 64 bits"},
		{`Purse.set(tx, tx.player(), { few: 2 ** 31 })`, "2147483648 does not fit in an int32"},
		{`rows.put(tx, "k", { n: 2 ** 60 })`, "invalid_row"},
		{`rows.put(tx, "k", { n: 1 }); rows.add(tx, "k", "n", 0.1)`, "invalid_row"},
		{`return JSON.parse("[9007199254740993]")`, "HERE: TypeError: JSON.parse would round"},
		{`tx.do({ op: "put_doc", account: tx.account, name: "d", value: [2n ** 62n + 1n] });` +
			`return tx.doc(tx.account, "d").value`, `["4611686018427387905"]`},
	})
	r.expectGold(1<<53 + 1)
}

func TestARefusalCannotBeOverlooked(t *testing.T) {
	r := expectCases(t, `
function pay(tx, op, amount) {
  tx.do({ op, [op == "mint" ? "to" : "from"]: tx.account, currency: "gold", amount });
}`, [][2]string{
		{`pay(tx, "mint", 5); try { pay(tx, "burn", 9) } catch { return "caught" }`, "insufficient_funds"},
		{`try { refuse("no", "never") } finally { return "finally" }`, "no: never"},
		{`for (const n of [1, 2]) [n].forEach(() => refuse("no", "deep"))`, "no: deep"},
		{`pay(tx, "mint", 3); return tx.try(() => { pay(tx, "mint", 1); pay(tx, "burn", 9) })`,
			`{"code":"insufficient_funds","have":"4",`},
		{`return [tx.try(() => refuse("mine", "no")).code, tx.try(() => {}) === undefined]`, `["mine",true]`},
		{`try { tx.try(() => { pay(tx, "mint", 50); throw 1 }) } catch (e) { return e }`, "1"},
		{`tx.balance("bob", "gold")`, "not_allowed"},
		{`try { tx.asWorld(() => { throw 1 }) } catch {} tx.balance("bob", "gold")`, "not_allowed"},
		{`tx.allow("carol", "bob"); tx.balance("bob", "gold")`, "unknown_account"},
		{`pay(tx, "mint", 70); null.x`, "HERE: TypeError"},
	})
	r.expectGold(3)
}

func TestAScriptCallsChecksAndHearsGo(t *testing.T) {
	type order struct {
		Kind  string `json:"kind"`
		Count int64  `json:"count"`
	}
	game := worldd.NewGameFS(project(`
before("buy", (tx, args) => { if (args.count > 3n) refuse("rationed", args.kind + " is rationed") });
before("buy", (tx, args) => args.kind != "bad");
on("bought", (tx, bought) => { tx.do({ op: "mint", to: tx.account, currency: "gold", amount: bought.count }) });
on("bought", (tx, bought) => { if (bought.kind == "cursed") refuse("cursed", "no") });
const Level = useComponent("level");
command("twice", {}, (tx) => tx.call("buy", { kind: "ore", count: 2n }).count * tx.ask("price", {}));
command("level", {}, (tx) => { Level.set(tx, tx.player(), { N: 4 }); return Level.get(tx, tx.player()).N + 1 });
command("other", {}, (tx) => tx.call("buy", {}, "bob"));
command("wrong", {}, (tx) => tx.call("buy", { colour: 1 }));
query("relay", {}, (tx) => tx.ask("price"));
command("loop", {}, (tx) => tx.call("loop"));`))
	bought := worldd.NewSignal[order](game, "bought")
	worldd.NewComponent[struct{ N int32 }](game, "level", worldd.Nearby)
	worldd.NewCommand(game, "buy", func(tx *worldd.Tx, o order) (order, error) {
		bought.Raise(tx, o)
		return o, nil
	})
	worldd.NewLookup(game, "price", func(*worldd.Tx, struct{}) (int64, error) { return 21, nil })
	r := start(t, game)
	r.expect("buy", `{"kind": "ore", "count": 3}`, `"count":3`)
	r.expect("buy", `{"kind": "ore", "COUNT": 4}`, "rationed: ore is rationed")
	r.expect("buy", `{"kind": "bad", "count": 1}`, "rules/main.ts:2: TypeError: a check vetoes a command by calling")
	r.expect("buy", `{"kind": "cursed", "count": 1}`, "cursed: no")
	r.expect("twice", `{}`, `"42"`)
	r.expectQuery("relay", `{}`, `"21"`)
	r.expect("level", `{}`, "5")
	r.expect("other", `{}`, "not_allowed")
	r.expect("wrong", `{}`, `invalid_request: args of buy: unknown field "colour"`)
	r.expect("loop", `{}`, "without end")
	r.expectGold(5)
}

func TestAScriptRunsBesideOptionalRulesThatAreOff(t *testing.T) {
	game := worldd.NewGameFS(project(`
const Health = component("health", "text", "owner");
command("heal", {}, (tx) => { Health.set(tx, tx.player(), "full"); return Health.get(tx, tx.player()) });`))
	game.Optional()
	worldd.NewSettings(game, "combat", struct{}{})
	worldd.NewComponent[int32](game, "health", worldd.Nearby)
	for _, name := range []string{"heal", "hurt"} {
		worldd.NewCommand(game, name, func(*worldd.Tx, struct{}) (string, error) { return "Go", nil })
	}
	r := start(t, game)
	r.expect("heal", `{}`, `"full"`)
	r.Crash()
	r.expect("heal", `{}`, `"full"`)
	r.expect("hurt", `{}`, "unknown_command")
}
