import assert from "node:assert/strict";
import { test } from "node:test";
import { connect, METRE } from "../dist/index.js";
import { startServer, until } from "./server.js";

const { service, start, kill } = await startServer();

async function join(t, account) {
  await service.tx({ ops: [{ op: "create_account", account, if_missing: true }] });
  const player = await connect({ ticket: await service.ticket({ account }) });
  t.after(() => player.abandon());
  return player;
}

const gold = (player) => player.containers.get("").balances.get("gold");

test("a player walks up to a wall, and another sees that", async (t) => {
  const [alice, bob] = [await join(t, "alice"), await join(t, "bob")];
  assert.deepEqual([alice.zone, alice.self().position, alice.self().components], ["meadow", { x: 1500, y: 0, z: 1500 }, { name: "alice" }]);
  await until("the ground", () => alice.ground.complete);
  assert.deepEqual([alice.ground.legend.layers, alice.ground.cell({ x: 3500, z: 1500 }).kind], [["floor"], "rock"]);
  alice.steer({ x: METRE, z: undefined });
  await until("bob to see her at the wall", () => {
    assert.ok(alice.self().position.x <= 3 * METRE);
    return bob.entity(alice.self().id)?.position.x > 2900 && alice.self().position.x > 2990;
  });
  await alice.call("build", { x: 5000, z: 5000 });
  await until("the hut", () => bob.ground.cell({ x: 6500, z: 6500 }).built);
  await assert.rejects(bob.call("build", { x: 6000, z: 6000 }), { code: "occupied" });
  await alice.close();
  await until("her to be gone", () => !bob.entity(alice.self().id));
});

test("commands, notices and refusals", async (t) => {
  const carol = await join(t, "carol");
  const heard = [];
  carol.onNotice("said", (value) => heard.push(value));
  assert.equal(await carol.call("earn", 2n ** 53n + 1n), 2n ** 53n + 1n);
  assert.equal(gold(carol), 2n ** 53n + 1n);
  const texts = Array.from({ length: 6 }, (_, i) => `\ufeff<b>${i}${"☃".repeat(1500)}`);
  await Promise.all(texts.map((text) => carol.call("say", text)));
  await until("the notices", () => heard.length === 7);
  assert.deepEqual(heard, ["welcome", ...texts].map((text) => ({ from: carol.self().id, text })));
  await assert.rejects(carol.call("say", ""), (e) => e.code === "refused" && e.details.gameCode === "silent");
  await assert.rejects(carol.call("say", "x".repeat(9000)), { code: "too_large" });
  await join(t, "carol");
  assert.equal((await carol.ended).code, "replaced");
  await assert.rejects(carol.call("earn", 1), { code: "replaced" });
});

test("each command runs once through a SIGKILL", async (t) => {
  const dave = await join(t, "dave");
  const states = [];
  dave.on("connection", (connected) => states.push(connected));
  await dave.call("build", { x: 20_000, z: 20_000 });
  const calls = Array.from({ length: 60 }, () => dave.call("earn", 1));
  await calls[5];
  await kill();
  await start();
  assert.deepEqual(await Promise.all(calls), calls.map((_, i) => i + 1));
  await until("the reconnection", () => states.length === 2);
  assert.deepEqual([gold(dave), states, dave.ground.cell({ x: 20_000, z: 20_000 }).kind], [60n, [false, true], "hut"]);
});

test("a player that reaches no node says so", async () => {
  const ticket = await service.ticket({ account: "dave" });
  await kill();
  await assert.rejects(connect({ ticket, retryFor: 100 }), { code: "unavailable" });
  await assert.rejects(connect({ ticket, signal: AbortSignal.timeout(50) }), { name: "TimeoutError" });
});
