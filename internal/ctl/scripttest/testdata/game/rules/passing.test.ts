import { equal, ok, refuses, test, throws } from "worldd/test";
import { scores } from "./main.ts";

const LARGE = 2n ** 53n + 1n;

test("calls, views and notices keep bigints exact", (world) => {
  const alice = world.join("alice");
  equal(alice.call("pay", { amount: LARGE }), LARGE);
  equal([alice.ask("gold"), world.ask("gold", {}, "alice")], [LARGE, LARGE]);
  equal(alice.heard("paid"), [{ amount: LARGE }]);
  equal(alice.heard("paid"), []);
  equal(alice.rows("top"), [{ key: "alice", owner: "", rank: 1, value: { points: LARGE, at: world.now() } }]);
  const gem = world.do((tx) => tx.do({ op: "create_item", to: "alice", kind: "gem" }).item);
  equal(alice.look("bag").balances, { gold: LARGE });
  equal(alice.look("bag").items.map((item) => item.id), [gem]);
  throws("not a safe integer", () => alice.call("pay", { amount: 2 ** 53 }));
  throws("shows a container", () => alice.rows("bag"));
  throws("shows rows", () => alice.look("top"));
});

test("refusals and failures reach the test", (world) => {
  const alice = world.join("alice");
  equal(refuses("insufficient_funds", () => alice.call("spend", 5)).need, 5n);
  refuses("unknown_command", () => alice.call("roll"));
  throws("rules/main.ts:18: Error: a bug", () => alice.call("bug"));
  equal(world.failures().length, 1);
  throws("inside world.do", () => world.do(() => alice.position()));
});

test("do is undone by a refusal or an exception, and wakes sleepers", (world) => {
  world.join("alice").leave();
  world.hibernate("alice");
  const hash = world.hash();
  refuses("unknown_account", () => world.do((tx) => {
    scores.put(tx, "lost", {});
    tx.balance("nobody", "gold");
  }));
  throws("oops", () => world.do((tx) => {
    scores.put(tx, "lost", {});
    throw new Error("oops");
  }));
  equal(world.hash(), hash);
  equal(world.do((tx) => tx.balance("alice", "gold")), 0n);
});

test("the clock, motion, crashes and logging out", (world) => {
  const alice = world.join("alice");
  const start = Date.now();
  alice.steer({ x: 1000 });
  world.advance(1000);
  world.checkpoint();
  world.crash();
  world.step(20);
  world.skip(500);
  equal([alice.position(), Date.now() - start], [{ x: 62_000, y: 0, z: 50_000 }, 2500]);
  ok(!alice.steerAt(1000, {}));
  alice.call("pay", { amount: 1 });
  alice.logOut();
  equal(world.do((tx) => tx.playerOf("alice")), alice.entity);
});

test("a deployment runs its steps, and survives a crash", (world) => {
  const alice = world.join("alice");
  throws("rules/main.ts:2", () => world.deploy({ files: { "rules/main.ts": "\nconst = 1;" } }));
  equal(alice.call("pay", { amount: 1 }), "old");
  world.deploy();
  world.crash();
  equal(alice.call("pay", { amount: 1 }), 8n);
  throws("neither the manifest nor the rules use", () => world.deploy({ files: { "rules/mian.ts": "" } }));
}, { dir: "old" });

test("equal tells values apart", () => {
  const values = [
    1, 1n, "1", [1], { 0: 1 }, new Set([1]), new Set([2]), new Map([[1, 2]]), new Date(1), new Date(2), /a/, /b/,
    null, undefined, {}, [], { a: 1, b: 2 }, { "a: 1, b": 2 }, new Error("a"), new Error("b"),
  ];
  values.forEach((a, i) => values.forEach((b, j) => i === j ? equal(a, b) : throws("got", () => equal(a, b))));
  equal({ a: 1, b: [2], c: undefined }, { b: [2], a: 1, c: undefined });
});

test("a step that fails is tried again at once by the next deployment, and goes on where it was", (world) => {
  const withStep = (broken: string) => ({ dir: "old", files: { "main.ts": `
    import { onDeployAccounts } from "worldd/rules";
    onDeployAccounts("pay", (tx) => {
      tx.do({ op: "mint", to: tx.account, currency: "gold", amount: 1 });
      if (tx.account === "${broken}") throw new Error("a bug");
    });` } });
  const accounts = ["a", "b", "c"].map((account) => world.join(account).account);
  const gold = () => world.do((tx) => accounts.map((account) => tx.balance(account, "gold")));
  world.deploy(withStep("b"));
  equal([gold(), world.failures()], [[1n, 0n, 0n], ["the deploy step pay failed: main.ts:5: Error: a bug"]]);
  world.deploy(withStep(""));
  equal(gold(), [1n, 1n, 1n]);
});
