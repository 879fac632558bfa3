package script_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/game/manifest"
	"github.com/worlddb/worldd/worlddtest"
)

func TestARunawayFailsOnlyItsHandler(t *testing.T) {
	const stopped = "HERE: the script has been stopped"
	r := expectCases(t, `
function gift(tx) { tx.do({ op: "mint", to: tx.account, currency: "gold", amount: 1 }) }
function nest(depth) { let list = []; while (depth--) list = [list]; return list }
function double(depth) { let list = ["0123456789"]; while (depth--) list = [list, list]; return list }`, [][2]string{
		{`gift(tx); for (;;) { try { while (true) {} } catch {} }`, stopped + ": it has run for over 500ms"},
		{`tx.try(() => { for (;;) {} })`, stopped},
		{`let text = "0123456789abcdef".repeat(1000); for (;;) text += text`, "HERE: "},
		{`const hoard = []; for (;;) hoard.push("0123456789abcdef".repeat(1e6))`, stopped},
		{`const f = (n) => f(n + 1) + 1; try { f(0) } catch {}`, "HERE: calls are nested over 1000 deep"},
		{`const f = () => [1].map(f); f()`, "HERE: calls are nested over 1000 deep"},
		{`/^(a+)+(?=b)$/.test("a".repeat(60))`, "HERE: "},
		{`("a".repeat(18) + "! ").repeat(1e5).replace(/(a+)+(?=b)|!/g, "")`, "HERE: "},
		{`const e = new Error(); e.message = e; String(e)`, "HERE: TypeError: the error contains itself"},
		{`const e = new Error(); e.message = e; throw e`, "HERE: an exception that has no text"},
		{`function* walk() { yield* walk() } [...walk()]`, "HERE: TypeError: yield* is nested over 200 deep"},
		{`new Array(1e6).fill(["x".repeat(1e6), ""]).sort()`, "HERE: "},
		{`const byID = []; byID[4e9] = 1; [1].flatMap(() => byID)`, "an array has at most"},
		{`[..."x".repeat(1024).repeat(1025)]`, "a string that is taken apart"},
		{`BigInt("9".repeat(2e4))`, "BigInt reads at most"},
		{`"x".repeat(2 ** 30)`, "HERE: TypeError: the result would be too large"},
		{`"x".padStart(2 ** 30)`, "too large"},
		{`"x".repeat(2e4).replaceAll("x", "y".repeat(2e4))`, "too large"},
		{`new Array(4e9).fill(0)`, "HERE: TypeError: an array has at most"},
		{`[...new Array(4e9)]`, "an array has at most"},
		{`const byID = []; byID[4e9] = 1; byID.indexOf(2)`, "an array has at most"},
		{`Array.from({ length: 4e9 })`, "an array has at most"},
		{`Math.max.apply(null, { length: 4e9 })`, "an array has at most"},
		{`new Array(10000).fill("x".repeat(1e4)).join()`, "too large"},
		{`String(nest(100))`, "nested over 64 deep"},
		{`JSON.stringify(nest(100))`, "nested over 64 deep"},
		{`JSON.parse("[".repeat(1e4))`, "nested over 64 deep"},
		{`const loop = {}; loop.loop = loop; return loop`, "contains itself"},
		{`2n ** 10000000000n`, "HERE: TypeError: a bigint's exponent"},
		{`let n = 1n; n <<= BigInt(Date.now())`, "a bigint's exponent or shift"},
		{`let n = 9n; for (;;) n **= 1000n`, "cannot be raised to a power"},
		{`new Uint8Array(2 ** 32)`, "HERE: ReferenceError"},
		{`throw { toString() { throw 1 } }`, "HERE: an exception that has no text"},
		{`gift(tx); return [2 ** 3 << 1, 2n ** 64n >> 60n, [3, 1].sort().concat([2]).join("")]`, `[16,"16","132"]`},
	})
	r.expectGold(1)
}

func TestASystemThatPassesItsBudgetRests(t *testing.T) {
	r := newRig(t, `
system("act", "spin", (tx) => {
  while (tx.tick() == 1n) {}
  tx.do({ op: "mint", to: "alice", currency: "gold", amount: 1 });
});`)
	r.Step(3)
	r.check(r.Failures(), "the system rests for 10s")
	r.expectGold(0)
	r.Skip(10 * time.Second)
	r.Step(1)
	r.expectGold(1)
}

func TestStateOutsideTheWorldIsCaught(t *testing.T) {
	const frozen = "HERE: TypeError"
	expectCases(t, `
const totals = { gold: 0, deep: [{ n: 0 }] };
const { list, cache = new Map([["k", { n: 0 }]]) } = { list: [] };
const seen = new Set(), began = new Date(0), digits = /\d/g;
class Counter { static n = 0 }
enum Mood { Calm, Angry }
class Cache { #hits = 0; #all = new Map(); hit() { this.#hits++ }
  put() { this.#all.set(1, 1) } clear() { this.#all = 0 } }
class Bag extends Map {}
const classes = [Map, Set, Date];
const secret = Symbol(), hidden = { [secret]: { n: 0 } }, own = new Cache(), bag = new Bag();
const sealed = Object.freeze(new Set()), turns = [1, 2].values(), ids = (function* () { yield 1 })();
const next = (() => { let n = 0; return () => ++n })();`, [][2]string{
		{`totals.gold++`, frozen},
		{`totals.deep[0].n = 1`, frozen},
		{`list.push(1)`, frozen},
		{`cache.set("a", 1)`, frozen + ": a handler cannot change a top-level value"},
		{`cache.get("k").n++`, frozen},
		{`seen.add(1)`, frozen},
		{`began.setTime(5)`, frozen},
		{`Counter.n++`, frozen},
		{`next.n = 1`, frozen},
		{`own.hit()`, "a handler cannot change a top-level value"},
		{`own.put()`, "a handler cannot change a top-level value"},
		{`own.clear()`, "a handler cannot change a top-level value"},
		{`hidden[secret].n++`, frozen},
		{`bag.set(1, 1)`, frozen},
		{`sealed.add(1)`, frozen},
		{`turns.next()`, frozen},
		{`ids.next()`, frozen},
		{`const c = new Cache(); c.hit(); c.put(); return [new Bag().set(1, 1).size, new Date(0).setTime(5)]`, "[1,5]"},
		{`globalThis.total = 1`, frozen},
		{`tx.total = 1`, frozen},
		{`undeclared = 1`, "HERE: ReferenceError"},
		{`command("late", {}, () => 1)`, "HERE: TypeError: declare everything at the top level"},
		{`return [Mood.Angry, "a1b2".replace(digits, "")]`, `[1,"ab"]`},
	})
}

func TestStateInAClosureIsCaught(t *testing.T) {
	const caught = "TypeError: a handler cannot change a top-level value"
	expectCases(t, `
const counter = (n) => () => n++;
const next = counter(0), second = next() + next();
function memoized(fn) { const known = new Map(); return (key) => known.get(key) ?? known.set(key, fn(key)).get(key) }
const square = memoized((n) => n * n);
namespace Shop {
  let sold = 0n, a = 1, b = 2;
  const recent = [];
  export function sell() { sold += 1n }
  export function swap() { [a, b] = [b, a] }
  export function note() { recent.push(1) }
  export function shadow() { let sold = 0; for (let a of [1]) a++; [1, 2].forEach((n) => { sold += n }); return sold }
  export class Receipt { id = sold++ }
}
{ let calls = 0; query("block", {}, () => ++calls) }`, [][2]string{
		{`next()`, caught},
		{`square(2)`, caught},
		{`Shop.sell()`, caught},
		{`Shop.swap()`, caught},
		{`Shop.note()`, "TypeError"},
		{`new Shop.Receipt()`, caught},
		{`tx.ask("block")`, caught},
		{`const own = counter(5); return [second, own(), own(), memoized((n) => n + 1)(1), Shop.shadow()]`, "[1,5,6,2,3]"},
	})
}

func TestInDevelopmentEvenABuiltInObjectKeepsNothing(t *testing.T) {
	game := worldd.NewGameFS(project(`command("count", {}, () => Array.calls = (Array.calls ?? 0) + 1);`))
	r := startWith(t, worlddtest.Options{}, game)
	r.expect("count", `{}`, "1")
	r.expect("count", `{}`, "1")
}

func TestQueriesRunOnManyMachinesAtOnce(t *testing.T) {
	r := newRig(t, `
const rows = table("rows", { n: "int" });
const digits = /\d/g;
onJoin((tx) => rows.put(tx, "k", { n: 20 }));
query("add", { n: "int" }, (tx, { n }) => [digits.test("1"), rows.get(tx, "k").n + n]);`)
	var callers sync.WaitGroup
	for n := range 8 {
		callers.Go(func() {
			for range 20 {
				r.expectQuery("add", fmt.Sprintf(`{"n": %d}`, n), fmt.Sprintf(`[true,"%d"]`, 20+n))
			}
		})
	}
	callers.Wait()
}

func TestABadScriptIsRefusedWithItsFileAndLine(t *testing.T) {
	for main, want := range map[string]string{
		"\n\nconst a = ;":                        `rules/main.ts:2: Unexpected ";"`,
		"\n\nlet n = 0;":                         "rules/main.ts:2: a top-level let or var",
		"\n\nexport var n = 0;":                  "rules/main.ts:2: a top-level let or var",
		"\n\nif (true) { var n = 0; }":           "rules/main.ts:2: a top-level let or var",
		"\n\nonJoin(async () => {});":            "rules/main.ts:2: a handler runs to its end",
		"\n\nconst a = 1; a = 2;":                "rules/main.ts:2: ",
		"\n\nimport './none';":                   `rules/main.ts:2: cannot import "./none": there is no such file`,
		"\n\nonJoin(function* () {})":            "rules/main.ts:2: TypeError: the handler cannot be a generator",
		"import {no} from 'worldd/rules';\nno":   `rules/main.ts:2: "worldd/rules" does not export "no"`,
		"import {N} from './main';\n() => N + 1": `rules/main.ts:2: "./main" does not export "N"`,
		"\n\nimport 'fs';":                       `rules/main.ts:2: cannot import "fs"`,
		"import './lib/bad.js';":                 "rules/lib/bad.ts:3: Error: boom (called from rules/main.ts:1)",
		"\n\nconst seed = Math.random();":        "rules/main.ts:2: TypeError: only a handler can use",
		"\n\nconst began = Date.now();":          "rules/main.ts:2: TypeError: only a handler can use",
		"\n\ncommand('a', {n: 'i'}, Number)":     `rules/main.ts:2: TypeError: the arguments: n: a type is "int"`,
		"\n\ncommand('a/b', {}, Number)":         `rules/main.ts:2: the command "a/b" needs another name`,
		"\n\ncommand('a', {})":                   "rules/main.ts:2: TypeError: the handler must be a function",
		"\n\nbefore('none', Number)":             `rules/main.ts:2: the game has no command "none"`,
		"\n\non('none', Number)":                 `rules/main.ts:2: the game has no signal "none"`,
		"\n\nuseComponent('none')":               `rules/main.ts:2: TypeError: the game has no component "none"`,
		"\n\ncomponent('c', 'json', 'owner')":    `rules/main.ts:2: TypeError: a component cannot have a "time"`,
		"\n\ncomponent('c', {}, 'all')":          "rules/main.ts:2: TypeError: the audience is",
		"\n\nsystem('late', 's', Number)":        `rules/main.ts:2: the system "s" has no such phase`,
		"\n\ntable('t', {n: 'float'})":           "rules/main.ts:2: the table t",
		"\n\ntable('t', {n: 'int'}).index('i')":  `rules/main.ts:2: TypeError: the table t: the rules need the index "i"`,
		"useTable('t', {n: 'int'})":              "the game uses [tables.t], which is missing",
		"\n\n// caf\xe9":                         "rules/main.ts:2: the file is not UTF-8",
		"reserve('a');\nreserve('a');":           `rules/main.ts:2: the reserved account "a" is declared twice`,
	} {
		got := loadError(project(main, "rules/lib/bad.ts", "export type T = 1;\n\nthrow new Error('boom');"))
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", main, got, want)
		}
	}
	missing := project("", manifest.File, strings.Replace(testManifest, "main.ts", "mian.ts", 1))
	if got := loadError(missing); !strings.HasPrefix(got, `world.toml:3: "rules": rules/mian.ts: `) {
		t.Error(got)
	}
}

func TestFilesImportEachOtherHoweverTheyWereSaved(t *testing.T) {
	utf16 := []byte{0xFF, 0xFE}
	for _, r := range "export default \"é\";\r\n" {
		utf16 = append(utf16, byte(r), 0)
	}
	r := start(t, worldd.NewGameFS(project(`
import { twice } from "./my lib";
import word from "./word.ts";
import prices from "../prices.json";
import "./empty";
export const base = 4;
command("sum", {}, () => [twice(), word, prices.ore]);
command("change", {}, () => { prices.ore = 1 });
command("fail", {}, () => twice(true));`,
		"rules/my lib/index.ts", "\uFEFFimport { base } from '../main';\r\n"+
			"export function twice(fails?: boolean): number {\r\n  if (fails) throw new Error('no');\r\n  return 2 * base }",
		"rules/word.ts", string(utf16), "prices.json", `{"ore": 3}`, "rules/empty.ts", "")))
	r.expect("sum", `{}`, `[8,"é",3]`)
	r.expect("change", `{}`, "rules/main.ts:7: TypeError")
	r.expect("fail", `{}`, "rules/my lib/index.ts:3: Error: no (called from rules/main.ts:8)")
}
