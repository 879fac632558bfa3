import assert from "node:assert/strict";
import { test } from "node:test";
import { connect } from "../dist/index.js";
import { startServer, until } from "./server.js";

const { service, start, kill } = await startServer();

async function join(t, account) {
  await service.tx({ ops: [{ op: "create_account", account, if_missing: true }] });
  const player = await connect({ ticket: await service.ticket({ account }) });
  t.after(() => player.abandon());
  return player;
}

const board = ({ rows }) => rows.map(({ value }) => `${value.player}=${value.points}`).join(" ");
const showing = (subscription, want) => until(want, () => board(subscription) === want);

test("a view follows its rows, and a query sees the player's commands", async (t) => {
  const alice = await join(t, "alice");
  const bob = await join(t, "bob");
  const top = alice.subscribe("top", 2);
  assert.deepEqual(await top.ready, { rows: [], count: 0, rank: top.rank });
  const heard = [];
  top.onChange((rows) => heard.push(board(rows)));
  await assert.rejects(alice.query("rank"), (e) => e.code === "refused" && e.details.gameCode === "unranked");

  await alice.call("score", 10);
  assert.equal(await alice.query("rank"), 1);
  await showing(top, "alice=10");
  const [alicesRow] = top.rows;
  await bob.call("score", 2n ** 53n + 1n);
  await showing(top, "bob=9007199254740993 alice=10");
  assert.deepEqual([top.count, top.rank, top.rows[1]], [2, 1, { value: { player: "alice", points: "10" } }]);
  assert.equal(top.rows[1], alicesRow, "a row that has not changed is the same object");
  assert.deepEqual(await Promise.all(Array.from({ length: 30 }, () => alice.query("rank"))), Array(30).fill(2));

  top.close();
  assert.deepEqual([top.rows, top.error.code, (await top.ended).code], [[], "unsubscribed", "unsubscribed"]);
  assert.deepEqual(heard, ["", "alice=10", "bob=9007199254740993 alice=10"]);
});

test("an expelled member's view ends", async (t) => {
  const carol = await join(t, "carol");
  await assert.rejects(carol.subscribe("bank").ready, { code: "refused" });
  await carol.call("enrol", "owls");
  await carol.call("donate", 5);
  const bank = carol.subscribe("bank");
  const heard = [];
  bank.onChange(({ rows }) => heard.push(rows));
  const expulsion = [{ op: "mint", to: "owls", currency: "gold", amount: 100 }, { op: "delete_row", table: "members", key: "carol" }];
  const watch = async () => {
    for await (const { count } of bank) {
      assert.equal(count, 1);
      await service.tx({ ops: expulsion });
    }
  };
  await assert.rejects(watch, (e) => e.details?.gameCode === "not_member");
  assert.deepEqual(heard, [[{ currency: "gold", amount: "5" }], []]);
});

test("bad queries and subscriptions are refused by name", async (t) => {
  const dave = await join(t, "dave");
  const live = Array.from({ length: 32 }, () => dave.subscribe("top", 1));
  assert.equal((await dave.subscribe("top", 1).ended).code, "too_many_views");
  // Leaving the loop closes the subscription, which makes room for another.
  for await (const { count } of live[0]) if (count > 0) break;
  await dave.subscribe("top", 1).ready;

  assert.equal(dave.subscribe("rank").error.code, "unknown_view");
  assert.throws(() => dave.subscribe("top", "x".repeat(1023)), { code: "too_large" });
  await assert.rejects(dave.query("top"), { code: "unknown_query" });
  await assert.rejects(dave.query("rank", "x".repeat(8191)), { code: "too_large" });
  await assert.rejects(dave.query("rank", {}, { signal: AbortSignal.abort() }), { name: "AbortError" });
});

test("views and queries resume after a SIGKILL, and end with the session", async (t) => {
  const erin = await join(t, "erin");
  await erin.call("score", 5);
  const top = erin.subscribe("top", 3);
  await showing(top, "bob=9007199254740993 alice=10 erin=5");
  const { rows } = top;

  await kill();
  await until("the connection to be lost", () => !erin.connected);
  const rank = erin.query("rank");
  await assert.rejects(erin.query("rank", {}, { signal: AbortSignal.timeout(1) }), { name: "TimeoutError" });
  await start();
  assert.equal(await rank, 3);
  assert.equal(top.rows, rows);
  await erin.call("score", 11);
  await showing(top, "bob=9007199254740993 erin=11 alice=10");

  const loop = (async () => {
    for await (const { count } of top) assert.equal(count, 3);
  })();
  const unanswered = assert.rejects(erin.query("rank"), { code: "logged_out" });
  erin.abandon();
  await Promise.all([loop, unanswered]);
  assert.deepEqual([top.rows, top.error.code], [[], "logged_out"]);
  assert.throws(() => erin.subscribe("top", 1), { code: "logged_out" });
});
