import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { after, test } from "node:test";
import { Service } from "../dist/index.js";
import { startNginx } from "./nginx.js";
import { startServer, until } from "./server.js";

const { service, options, start, kill } = await startServer();
const create = (account) => ({ op: "create_account", account });
const mint = (to, amount) => ({ op: "mint", to, currency: "gold", amount });

const fakes = [];
after(() => fakes.forEach((server) => server.close().closeAllConnections()));

async function listen(handle) {
  fakes.push(createServer(handle).listen(0, "127.0.0.1"));
  await once(fakes.at(-1), "listening");
  return `127.0.0.1:${fakes.at(-1).address().port}`;
}

test("transactions and reads", async () => {
  const tx = { key: "k", ops: [create("a"), mint("a", 2n ** 62n), { op: "create_item", to: "a", kind: "sword", attrs: { big: 2n ** 60n } }, { op: "claim_name", account: "a", name: "Zoë? #1" }] };
  const receipt = await service.tx(tx);
  assert.deepEqual(await service.tx(tx), { ...receipt, replayed: true });
  assert.equal((await service.account("a")).balances.gold, String(2n ** 62n));
  assert.deepEqual((await service.item(receipt.results[2].item)).attrs, { big: 2n ** 60n });
  assert.equal(await service.accountByName("Zoë? #1"), "a");
  const [made, refused] = await service.batch([{ ops: [create("b")] }, { ops: [{ op: "burn", from: "b", currency: "gold", amount: 5 }] }]);
  assert.deepEqual([made.replayed, refused.code, refused.details.need], [false, "insufficient_funds", 5n]);
  const ids = [];
  for await (const id of service.accounts()) ids.push(id);
  assert.deepEqual(ids, ["a", "b"]);
});

test("mistakes are named", async () => {
  await assert.rejects(service.tx({ ops: [mint("a", 2 ** 53)] }), /amount must be a whole number/);
  await assert.rejects(service.account("nobody"), (e) => e.details.status === 404);
  await assert.rejects(new Service({ ...options, token: "wrong" }).status(), (e) => e.details.status === 401);
});

test("the status has alarms, free disk and the reach of history", async () => {
  const status = await service.status();
  assert.deepEqual(status.alarms, []);
  assert.ok(BigInt(status.disk_free_bytes) > 0n);
  assert.ok(Date.parse(status.history_since) <= Date.now() && Date.parse(status.journal_since) <= Date.now());
});

async function collect(source) {
  const all = [];
  for await (const each of source) all.push(each);
  return all;
}

const run = (...ops) => service.tx({ ops });
const putScore = (season, player, points) => ({ op: "put_row", table: "scores", key: `${season}/${player}`, value: { season, player, points } });

test("a row is written, changed and deleted exactly, and the feed tells each step", async () => {
  const row = { table: "scores", key: "big/whale" };
  const { seq } = await run(create("whale"));
  const [put] = (await run({ ...putScore("big", "whale", 2n ** 62n), owner: "whale", if_version: 0 })).results;
  const [updated] = (await run({ op: "update_row", ...row, add: { points: -1 }, set: { player: "orca" }, if_version: put.version })).results;
  const before = { owner: "whale", version: put.version, value: { season: "big", player: "whale", points: "4611686018427387904" } };
  const now = { owner: "whale", version: updated.version, value: { season: "big", player: "orca", points: "4611686018427387903" } };
  assert.deepEqual(withoutSeq(await service.row(row.table, row.key)), withoutSeq({ key: row.key, ...now }));
  await assert.rejects(run({ op: "delete_row", ...row, if_version: put.version }), { code: "version_mismatch" });
  await assert.rejects(run({ ...putScore("big", "orca", 1) }), { code: "not_unique" });
  await run({ op: "delete_row", ...row });
  await assert.rejects(service.row(row.table, row.key), { code: "not_found" });
  await assert.rejects(run({ op: "delete_row", ...row }), { code: "unknown_row" });
  assert.deepEqual((await collect(service.events(seq))).flatMap((tx) => tx.changes), [
    { op: "put_row", ...row, ...before },
    { op: "put_row", ...row, ...now, old: before },
    { op: "delete_row", ...row, owner: "whale", old: now },
  ]);
});

test("a query gives ranks and pages, and rows goes through them all", async () => {
  await run(...Array.from({ length: 25 }, (_, i) => putScore("s1", `p${i}`, i * 10)), putScore("s2", "p0", 999));
  const season = { table: "scores", index: "top", equal: ["s1"] };
  const ranks = (rows) => rows.map((row) => `${row.rank} ${row.value.player}`);
  const top = await service.query({ ...season, limit: 2 });
  assert.deepEqual([top.count, ranks(top.rows)], ["25", ["1 p24", "2 p23"]]);
  assert.deepEqual(ranks((await service.query({ ...season, limit: 1, after: top.next })).rows), ["3 p22"]);
  assert.deepEqual(ranks((await service.query({ ...season, from: 10n, to: 0 })).rows), ["24 p1", "25 p0"]);
  assert.deepEqual(ranks(await collect(service.rows({ ...season, limit: 7 }))), Array.from({ length: 25 }, (_, i) => `${i + 1} p${24 - i}`));
  assert.deepEqual(ranks(await collect(service.rows({ ...season, around: "s1/p3", limit: 3 }))), ["21 p4", "22 p3", "23 p2", "24 p1", "25 p0"]);
  const scores = (await service.tables()).find((table) => table.name === "scores");
  assert.deepEqual([scores.rows, scores.fields.find((field) => field.name === "points")], ["26", { name: "points", type: "int" }]);
  assert.deepEqual(scores.indexes.find((index) => index.name === "top"), { name: "top", fields: ["season", "-points"], unique: false, ready: true });
  await assert.rejects(service.query({ ...season, index: "bottom" }), { code: "unknown_index" });
  await assert.rejects(service.query({ table: "nothing" }), { code: "unknown_table" });
});

test("a row's key may be any text, and each type of field comes back", async () => {
  const due = new Date("2027-01-05T14:30:00.250Z");
  for (const key of [".", "..", "/", "a//b/", "a/../b", "%2F", "%", "a\\b", " Zoë?#&+ 🙂"]) {
    await assert.rejects(service.row("notes", key), { code: "not_found" }, key);
    await run({ op: "put_row", table: "notes", key, value: { body: key, pinned: key === "/", due, extra: { id: 2n ** 60n + 1n } } });
    assert.deepEqual((await service.row("notes", key)).value, { body: key, pinned: key === "/", due: "2027-01-05T14:30:00.250000Z", extra: { id: 2n ** 60n + 1n } });
  }
  const { rows } = await service.query({ table: "notes", index: "agenda", equal: [true], to: due });
  assert.deepEqual(rows.map((row) => row.key), ["/"]);
  await assert.rejects(service.row("notes", "\ud800"), /half of a surrogate pair/);
});

test("a field's value that JSON would turn into another is not sent", async () => {
  const row = { table: "scores", key: "s9/x" };
  await assert.rejects(run(putScore("s9", "x", 2 ** 53)), /points is beyond 2\^53/);
  await assert.rejects(run({ op: "update_row", ...row, add: { points: NaN } }), /points is NaN/);
  await assert.rejects(run({ op: "update_row", ...row, set: { due: new Date("soon") } }), /due is an invalid date/);
  await assert.rejects(service.query({ table: "scores", index: "top", equal: ["s9", -(2 ** 53)] }), /equal\[1\] is beyond/);
  await assert.rejects(service.query({ table: "scores", index: "top", equal: ["s9"], from: Infinity }), /from is Infinity/);
  await assert.rejects(run(putScore("s9", "x", 1.5)), { code: "invalid_row", message: /points/ });
});

test("up_to destroys what there is, a once is looked up, and documents are listed", async () => {
  const names = Array.from({ length: 1100 }, (_, i) => `mail-${1000 + i}`);
  const putDoc = (name) => ({ op: "put_doc", account: "scribe", name, value: "hello" });
  const { seq } = await service.tx({ key: "arm", once: "receipt/1?", ops: [create("scribe"), { op: "create_item", to: "scribe", kind: "sword", quantity: 2 }, putDoc("other")] });
  assert.equal((await run({ op: "destroy_item", from: "scribe", kind: "sword", quantity: 5, up_to: true })).results[0].amount, "2");
  assert.deepEqual(await service.once("receipt/1?"), { seq, key: "arm" });
  await assert.rejects(service.once("receipt/2"), { code: "not_found" });
  await service.batch(names.map((name) => ({ ops: [putDoc(name)] })));
  const docs = await collect(service.docs("scribe", "mail-"));
  assert.deepEqual([docs.map((doc) => doc.name), docs[0].bytes], [names, "7"]);
});

const hold = (name, from, goods, expires_in = 3600) => ({ op: "hold", hold: name, from, expires_in, ...goods });

test("goods are held, listed, captured and released, and the feed tells each step", async () => {
  const { seq } = await run(create("buyer"), create("shop"), { op: "create_container", holder: "buyer/bag" }, mint("buyer/bag", 100));
  const { results } = await run({ op: "create_item", to: "buyer", kind: "sword" }, hold("pawn", "buyer", { item: "$0" }), hold("bid", "buyer/bag", { currency: "gold", amount: 60n }));
  const [bid, pawn] = await collect(service.holds("buyer"));
  assert.deepEqual([results[2].amount, bid.hold, bid.from, bid.balances, pawn.items[0].id], ["60", "bid", "buyer/bag", { gold: "60" }, results[0].item]);
  await assert.rejects(run({ op: "burn", from: "buyer/bag", currency: "gold", amount: 41 }), { code: "insufficient_funds" });
  await assert.rejects(run(hold("half", "buyer/bag", { currency: "gold", amount: 1 }, 0.5)), /expires_in must be a whole number/);

  await run({ op: "capture", hold: "bid", from: "buyer", to: "shop", amount: 45 }, { op: "release", hold: "pawn", from: "buyer" });
  const buyer = await service.account("buyer");
  assert.deepEqual([buyer.containers.bag.balances, buyer.items[0].id, (await service.account("shop")).balances], [{ gold: "55" }, results[0].item, { gold: "45" }]);
  assert.deepEqual(await collect(service.holds("buyer")), []);
  await assert.rejects(run({ op: "release", hold: "bid", from: "buyer" }), { code: "unknown_hold" });
  await assert.rejects(collect(service.holds("nobody")), { code: "not_found" });

  const named = ({ hold, from }) => ({ hold, from, holder: `buyer/hold/${hold}` });
  assert.deepEqual((await collect(service.events(seq))).flatMap((tx) => tx.changes).filter((change) => change.hold), [
    { op: "hold", ...named(pawn), expires_at: pawn.expires_at },
    { op: "hold", ...named(bid), expires_at: bid.expires_at },
    { op: "capture", ...named(bid) },
    { op: "release", ...named(pawn) },
  ]);
});

test("a hold expires by itself", async () => {
  const { seq } = await run(create("idler"), mint("idler", 5), hold("brief", "idler", { currency: "gold", amount: 5 }, 1));
  for await (const { changes } of service.events(seq, { follow: true, signal: AbortSignal.timeout(60_000) })) {
    if (changes.some((change) => change.op === "expire" && change.hold === "brief")) break;
  }
  assert.deepEqual((await service.account("idler")).balances, { gold: "5" });
});

test("a list of holds spans pages", async () => {
  const names = Array.from({ length: 90 }, (_, i) => `lot-${100 + i}`);
  const sword = { op: "create_item", to: "pawner", kind: "sword", attrs: { filler: "x".repeat(15_000) } };
  await run(create("pawner"));
  await service.batch(names.map((name) => ({ ops: [sword, hold(name, "pawner", { item: "$0" })] })));
  assert.deepEqual((await collect(service.holds("pawner"))).map((each) => each.hold), names);
});

test("a query of the game gives its value or its refusal", async () => {
  const score = (as, args) => ({ op: "call", command: "score", as, args });
  const { seq } = await run(create("first"), create("second"), create("absent"), score("first", 20), score("second", 10));
  const result = await service.runQuery("rank", {}, "second");
  assert.deepEqual([result.value, BigInt(result.seq) >= BigInt(seq)], [2, true]);
  assert.equal((await service.runQuery("rank", undefined, "first")).value, 1);
  await assert.rejects(service.runQuery("rank", {}, "absent"), (e) => e.code === "refused" && e.details.gameCode === "unranked");
  await assert.rejects(service.runQuery("rank", "of another type", "first"), { code: "invalid_request" });
  await assert.rejects(service.runQuery("score", 1, "first"), { code: "unknown_query" });
});

const DAY = 86_400_000;
const WRONG_BY_DAYS = [3, -40];
const dateOf = (key) => Number(/^dk1_(\d{10})_.{16,}$/.exec(key)?.[1]) * 1000;
const realNow = () => new Date().getTime();

/** Makes a new client on a machine whose clock is wrong until the test ends. Retries are off, since a new key needs none. */
function skewed(t, days, more = {}) {
  t.mock.restoreAll();
  t.mock.method(Date, "now", () => realNow() + days * DAY);
  return new Service({ ...options, retryFor: 0, ...more });
}

/** Starts a proxy, which passes a request to the real server and lets alter change the reply. */
function proxy(alter) {
  return listen(async (request, response) => {
    const body = request.method === "POST" ? await text(request) : undefined;
    const reply = await fetch(`http://${options.servers[0]}${request.url}`, { method: request.method, body, headers: { Authorization: request.headers.authorization } });
    response.statusCode = reply.status;
    alter(request, response);
    response.end(await reply.text());
  });
}

test("a key is dated by the server, whatever the local clock says", async (t) => {
  await run(create("skewed"));
  for (const days of [0, ...WRONG_BY_DAYS, -30_000]) {
    const before = realNow();
    const { key } = await skewed(t, days).tx({ ops: [mint("skewed", 1)] });
    assert.ok(dateOf(key) > before - 2000 && dateOf(key) <= realNow(), key);
    assert.equal((await service.tx({ key, ops: [mint("skewed", 1)] })).replayed, true);
  }
  assert.equal((await service.account("skewed")).balances.gold, "4");
});

test("a batch keeps its order while its keys are replaced", async (t) => {
  for (const days of WRONG_BY_DAYS) {
    const txs = Array.from({ length: 6 }, (_, i) => ({ key: [0, 3, 5].includes(i) ? `own${days}-${i}` : undefined, ops: [create(`ordered${days}-${i}`)] }));
    const receipts = await skewed(t, days).batch(txs);
    assert.ok(receipts.every(({ seq }, i) => Number(seq) > Number(receipts[i - 1]?.seq ?? 0)), JSON.stringify(receipts));
    assert.equal(receipts[3].key, txs[3].key);
  }
});

test("a wrong Date header leads to an undated key", async (t) => {
  const liar = await proxy((_, response) => response.setHeader("Date", new Date(realNow() + 9 * DAY).toUTCString()));
  assert.doesNotMatch((await skewed(t, 3, { servers: [liar] }).tx({ ops: [create("misled")] })).key, /^dk1_/);
});

test("a key that may have run is not replaced", async (t) => {
  for (const days of WRONG_BY_DAYS) {
    let requests = 0;
    const lossy = await proxy((_, response) => ++requests === 1 && response.destroy());
    const [error] = await skewed(t, days, { servers: [lossy], retryFor: 60_000 }).batch([{ ops: [create("doubtful")] }]);
    assert.deepEqual([error.code, error.cause.code, requests], ["outcome_unknown", days > 0 ? "key_in_future" : "key_expired", 2]);
  }
});

test("a wrong clock and a failing node together do no harm", async (t) => {
  const broken = await listen((request) => request.destroy());
  assert.ok(dateOf((await skewed(t, 3, { servers: [broken, ...options.servers] }).tx({ ops: [create("patient")] })).key));
  // A connection that was refused has carried nothing, so the key may still be replaced.
  await kill();
  const impatient = new Service({ ...options, retryFor: 0 });
  await until("the old connections to close", () => impatient.status().catch((e) => e.message.includes("ECONNREFUSED")));
  await assert.rejects(impatient.tx({ ops: [create("early")] }), { code: "unavailable" });
  const client = skewed(t, 3, { retryFor: 60_000 });
  const [{ key }] = await Promise.all([client.tx({ ops: [create("early")] }), start()]);
  assert.ok(dateOf(key) <= realNow());
});

test("the caller's key and date are kept", async () => {
  const ops = [{ ...create("issuer"), if_missing: true }];
  const daysAgo = (days) => new Date(Math.floor(realNow() / 1000) * 1000 - days * DAY);
  const [yesterday, longAgo] = [daysAgo(1), daysAgo(40)];
  assert.equal(dateOf((await service.tx({ ops, issued_at: yesterday.toISOString() })).key), yesterday.getTime());
  await assert.rejects(service.tx({ ops, issued_at: longAgo }), (e) => e.code === "key_expired" && !e.temporary && dateOf(e.details.key) === longAgo.getTime());
  await assert.rejects(service.tx({ key: "order/7", ops, issued_at: longAgo }), { code: "key_expired", message: /unknown/ });
  await assert.rejects(service.tx({ key: "order/7", ops, issued_at: daysAgo(-1) }), { code: "key_in_future" });
  await assert.rejects(service.tx({ key: "order/7", ops, issued_at: new Date("soon") }), /issued_at must be a valid Date/);
  assert.equal((await service.tx({ key: "order/7", ops, issued_at: yesterday })).key, "order/7");
});

/** Makes an account of about 4 MB, whose default container, chest and documents each span pages. */
async function makeHoard(account) {
  const filler = "x".repeat(15_000);
  const entries = Array.from({ length: 90 }, (_, i) => [
    { op: "create_item", to: account, kind: "sword", attrs: { filler } },
    { op: "create_item", to: `${account}/chest`, kind: "sword", attrs: { filler } },
    { op: "put_doc", account, name: `doc-${i}`, value: filler },
  ]);
  await service.tx({ ops: [create(account), { op: "create_container", holder: `${account}/chest` }, mint(`${account}/chest`, 7)] });
  await service.batch(entries.map((ops) => ({ ops })));
}

const forward = async (path) => (await fetch(`http://${options.servers[0]}${path}`, { headers: { Authorization: `Bearer ${options.token.trim()}` } })).text();
const withoutSeq = (account) => ({ ...account, seq: "" });

test("a large account is read whole, or a page at a time", async () => {
  await makeHoard("hoard");
  const pages = [];
  for await (const page of service.accountPages("hoard")) pages.push(page);
  assert.ok(pages.length >= 4, `${pages.length} pages`);
  const whole = await service.account("hoard");
  assert.deepEqual([whole.items.length, whole.containers.chest.items.length, Object.keys(whole.docs).length], [90, 90, 90]);
  assert.deepEqual(withoutSeq(whole), withoutSeq(JSON.parse(await forward("/v1/accounts/hoard"))));
});

test("an account that changes between its pages is read as of one moment", async () => {
  await makeHoard("busy");
  const [first] = (await service.account("busy")).items;
  let requests = 0;
  const meddler = await listen(async (request, response) => {
    if (++requests === 2) await service.tx({ ops: [{ op: "move_item", from: "busy", to: "busy/chest", item: first.id }] });
    response.end(await forward(request.url));
  });
  const whole = await new Service({ ...options, servers: [meddler] }).account("busy");
  assert.deepEqual([whole.items.length, whole.containers.chest.items.length], [89, 91]);
});

test("a batch that nginx refuses is split, and only what is too large by itself fails", async (t) => {
  const proxied = new Service({ ...options, servers: [await startNginx(t, options.servers[0], "client_max_body_size 100k;")] });
  const save = (account) => [create(account), { op: "put_doc", account, name: "save", value: "x".repeat(12_000) }];
  const txs = Array.from({ length: 100 }, (_, i) => ({ ops: save(`saver-${i}`) }));
  txs[30] = { ops: Array.from({ length: 10 }, (_, i) => save(`huge-${i}`)).flat() };
  const outcomes = await proxied.batch(txs);
  assert.equal(outcomes.splice(30, 1)[0].code, "too_large");
  const seqs = outcomes.map((outcome) => Number(outcome.seq));
  assert.ok(seqs.every((seq, i) => seq > (seqs[i - 1] ?? 0)), String(seqs));
});

test("a refusal of the whole request does not hide that an earlier attempt may have run", async () => {
  const statuses = [502, 401];
  const flaky = await listen((_, response) => response.writeHead(statuses.shift()).end());
  await assert.rejects(new Service({ ...options, servers: [flaky] }).tx({ ops: [mint("a", 1)] }), { code: "outcome_unknown" });
});

test("a feed that ends inside a line is read on from there", async () => {
  const { seq } = await service.tx({ ops: [create("e")] });
  await service.tx({ key: "cut in two", ops: [mint("e", 1)] });
  const cut = await listen((_, response) => response.end(`{"seq":"${seq}","key":"before"}\n{"seq":`));
  const keys = [];
  for await (const change of new Service({ ...options, servers: [cut, ...options.servers] }).events(0n)) keys.push(change.key);
  assert.deepEqual(keys, ["before", "cut in two"]);
});

test("a caller that does not retry still leaves a dead server", async () => {
  const dead = await listen((request) => request.destroy());
  const impatient = new Service({ ...options, servers: [dead, ...options.servers], retryFor: 0 });
  await assert.rejects(impatient.status(), (e) => e.temporary);
  assert.equal((await impatient.status()).role, "leader");
});

test("the feed leaves a server that falls silent, and ends with its signal", async () => {
  const { seq } = await service.tx({ ops: [create("d")] });
  await service.tx({ key: "after the silence", ops: [mint("d", 1)] });
  const frozen = await listen((_, response) => response.write(`\n{"seq":"${seq}","key":"before"}\n\n`));
  const [keys, stop] = [[], new AbortController()];
  for await (const change of new Service({ ...options, servers: [frozen, ...options.servers] }).events(0n, { follow: true, signal: stop.signal })) {
    if (keys.push(change.key) === 2) stop.abort();
  }
  assert.deepEqual(keys, ["before", "after the silence"]);
});

test("payments and the feed go on through a SIGKILL", async () => {
  const { seq } = await service.tx({ ops: [create("c")] });
  const keys = Array.from({ length: 40 }, (_, i) => `pay-${i}`);
  const fed = (async () => {
    const seen = [];
    for await (const change of service.events(seq, { follow: true })) if (seen.push(change.key) === keys.length) return seen;
  })();
  let restarted;
  for (const key of keys) {
    if (key === "pay-20") restarted = kill().then(start);
    await service.tx({ key, ops: [mint("c", 1)] });
  }
  await restarted;
  assert.deepEqual([await fed, (await service.account("c")).balances.gold], [keys, "40"]);
  await kill();
  await assert.rejects(new Service({ ...options, retryFor: 50 }).tx({ key: "late", ops: [mint("c", 1)] }), (e) => e.temporary && e.details.key === "late");
});
