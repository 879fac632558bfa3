package script_test

import "testing"

func TestOrdinarySyntaxWorks(t *testing.T) {
	expectCases(t, `
function* count(n) { for (let i = 0; i < n; i++) yield i }
const marked = (value) => value;
@marked class Wolf { static pack = Wolf; @marked howl() { return 1 } accessor legs = 4 }
class Loot { #drops = ["ore"]; *[Symbol.iterator]() { yield* this.#drops } }
class Tags extends Set {}
const loot = new Loot();
namespace Shop { export const enum Tier { Low = 1, High = Low << 1 } export const tax = 3 }`, [][2]string{
		{`return [...count(3)]`, `[0,1,2]`},
		{`return [...loot, ...loot, new Tags().add(1).size]`, `["ore","ore",1]`},
		{`return [new Wolf().howl(), new Wolf().legs, Shop.Tier.High, Shop.tax]`, `[1,4,2,3]`},
		{`outer: for (const n of count(9)) for (;;) { if (n < 2) continue outer; return n }`, `2`},
		{`return Object.groupBy([3, 2, 1].toSorted(), (n) => n % 2)`, `{"0":[2],"1":[1,3]}`},
		{`return ["é b  c".split(/\s+/), "a1é2".replace(/\d/g, "($&)"), "a1b2".match(/\d/g)]`,
			`[["é","b","c"],"a(1)é(2)",["1","2"]]`},
		{`return tx.in("town", () => tx.asWorld(() => tx.zone()))`, `"town"`},
		{`using file = {}`, "HERE: TypeError: Object not disposable\n"},
		{`function* a() { return yield 1 } function* b() { yield yield* a() } const g = b();` +
			`return [g.next(), g.next(7)]`,
			`[{"done":false,"value":1},{"done":false,"value":7}]`},
		{`return [[10n, 9, undefined, "a", true].sort(), [..."é😀"], [1].flatMap((n, i) => [n, i])]`,
			`[["10",9,"a",true,null],["é","😀"],[1,0]]`},
		{`throw { code: "late" }`, `HERE: {"code":"late"}`},
		{`throw { seen: new Map([["k", new Set([1])]]) }`, `HERE: {"seen":Map[["k",Set[1]]]}`},
	})
}

func TestAGeneratorCannotLoseARefusal(t *testing.T) {
	expectCases(t, `
function* caught() { try { yield 1; refuse("no", "way") } catch {} finally { yield 2 } }
function* closed() { try { yield 1 } finally { refuse("no", "way") } }`, [][2]string{
		{`return [...caught()]`, "no: way"},
		{`try { for (const n of closed()) throw n } catch {} return 1`, "no: way"},
		{`for (const n of closed()) break; return 1`, "no: way"},
		{`return [tx.try(() => [...caught()]).code, tx.try(() => { for (const n of closed()) refuse("no", "") }).code]`,
			`["no","no"]`},
	})
}

func TestAResultOfAllCanBeGoneThroughTwice(t *testing.T) {
	expectCases(t, `
const rows = table("rows", { n: "int" }), Mark = component("mark", {}, "server");
const twice = (all) => [[...all].length, [...all].length];`, [][2]string{
		{`rows.put(tx, "k", {}); return twice(rows.byKey.all(tx))`, `[1,1]`},
		{`Mark.set(tx, tx.player(), {}); return twice(Mark.all(tx))`, `[1,1]`},
	})
}

func TestARoundedNumberCannotBecomeABigint(t *testing.T) {
	expectCases(t, "", [][2]string{
		{`return BigInt(Number(2n ** 53n + 1n))`, "HERE: TypeError: the number 9007199254740992 is not a safe integer"},
		{`return [BigInt(5), BigInt("9007199254740993"), BigInt.asIntN(8, 255n), Object(1n) instanceof BigInt]`,
			`["5","9007199254740993","-1",true]`},
	})
}

func TestCommandsThatCallEachOtherWithoutEndAreNamed(t *testing.T) {
	expectCases(t, "", [][2]string{{`tx.call("0")`, "HERE: commands call each other without end"}})
}
