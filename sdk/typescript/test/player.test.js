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

test("another client resumes a suspended session, and each command runs once", async (t) => {
  await service.tx({ ops: [{ op: "create_account", account: "kim" }] });
  const ticket = await service.ticket({ account: "kim" });
  const first = await connect({ ticket });
  await first.call("earn", 1);
  first.steer({ z: METRE });
  await until("her to walk", () => first.self().position.z > 2000);
  const unanswered = [first.call("earn", 10), first.call("earn", 100)].map((call) => call.catch(({ code }) => code));
  const resume = first.suspend();
  assert.deepEqual(await Promise.all(unanswered), ["outcome_unknown", "outcome_unknown"]);
  await assert.rejects(connect({ ticket, resume: resume.slice(0, 8) }), { code: "invalid_request" });

  const second = await connect({ ticket, resume });
  t.after(() => second.abandon());
  await second.call("earn", 1000);
  assert.equal(gold(second), 1111n);
  await until("her to halt", () => second.self().velocity.z === 0);
  const watcher = await join(t, "lee");
  second.steer({ x: -METRE });
  await until("another to see her turn", () => watcher.entity(second.self().id)?.position.x < 1400);
  await Promise.all([second.close(), watcher.close()]);
  await assert.rejects(connect({ ticket, resume }), { code: "session_ended" });
});

test("entity events follow the world through a SIGKILL, and end with the session", async (t) => {
  const [erin, frank, gina] = [await join(t, "erin"), await join(t, "frank"), await join(t, "gina")];
  await frank.call("feel", ["calm"]);
  await until("erin to see them", () => erin.entity(frank.self().id)?.components.mood && erin.entity(gina.self().id));
  const events = [];
  // The characters of the earlier tests come and go by themselves.
  erin.onEntity(({ type, entity, name, value }) => {
    const parts = [type, entity.components.name, name, (type === "entered" ? entity.components.mood : value)?.words];
    if (["erin", "frank", "gina", "hugo"].includes(parts[1])) events.push(parts.filter(Boolean).join(" "));
  });
  const expect = async (...want) => {
    await until(want.join(), () => events.length >= want.length);
    assert.deepEqual(events.splice(0).sort(), want);
  };
  await expect("entered erin", "entered frank calm", "entered gina");

  await erin.call("feel", ["glad"]);
  assert.deepEqual(events.splice(0), ["set erin mood glad"], "the event comes before the answer");
  await gina.close();
  await expect("left gina");
  await join(t, "hugo");
  await expect("entered hugo");

  const states = [];
  erin.on("connection", (connected) => states.push(connected));
  await kill();
  await start();
  await until("the reconnection", () => states.length === 2);
  await frank.call("feel", ["calm", "tired"]);
  await expect("set frank mood calm,tired");
  await frank.call("feel", []);
  await expect("removed frank mood");

  let heard = 0;
  const stop = erin.onEntity(() => {
    heard++;
    stop();
  });
  await erin.close();
  assert.deepEqual([events.sort(), heard], [["left erin", "left frank", "left hugo"], 1]);
});

test("an entity listener that throws misses no event", async (t) => {
  const [ida] = [await join(t, "ida"), await join(t, "jan")];
  await until("her to see another", () => ida.entities().length > 1);
  const errors = [];
  process.setUncaughtExceptionCaptureCallback((error) => errors.push(error.message));
  t.after(() => process.setUncaughtExceptionCaptureCallback(null));
  const types = ida.entities().flatMap(() => ["entered", "left"]).sort();
  ida.onEntity(({ type }) => {
    ida.abandon();
    throw new Error(type);
  });
  await until("the errors", () => errors.length >= types.length);
  assert.deepEqual(errors, types);
});

test("a player that reaches no node says so", async () => {
  const ticket = await service.ticket({ account: "dave" });
  await kill();
  await assert.rejects(connect({ ticket, retryFor: 100 }), { code: "unavailable" });
  await assert.rejects(connect({ ticket, signal: AbortSignal.timeout(50) }), { name: "TimeoutError" });
});
