import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { BitReader, Reader, Writer } from "../dist/bytes.js";
import { Reported } from "../dist/changes.js";
import { applySchemaEdits } from "../dist/deployment.js";
import { positionAt, readSample, velocityAt } from "../dist/motion.js";
import { Queries } from "../dist/queries.js";
import { Session } from "../dist/session.js";
import { parseTicket } from "../dist/ticket.js";
import { Views } from "../dist/views.js";

const vectors = JSON.parse(readFileSync(new URL("../../vectors.json", import.meta.url)));
const bytes = (text) => Uint8Array.from(Buffer.from(text, "hex"));
const hex = (data) => Buffer.from(data).toString("hex");

// The vectors have a vector as a list, and a 64-bit integer as a string.
const spell = (value) =>
  JSON.parse(JSON.stringify(value, (_, v) => (typeof v === "bigint" ? String(v) : v?.y !== undefined ? [v.x, v.y, v.z] : v)));
const take = (value) => JSON.parse(JSON.stringify(value), (_, v) => (Array.isArray(v) ? { x: v[0], y: v[1], z: v[2] } : v));

test("codes", () => {
  for (const v of vectors.codes) assert.equal(new BitReader(bytes(v.hex)).code(v.order), v.value);
});

test("motions", () => {
  for (const { motion, at } of vectors.motions) {
    assert.deepEqual(spell(at.map(({ time }) => ({ time, position: positionAt(take(motion), time), velocity: velocityAt(take(motion), time) }))), at);
  }
});

test("samples", () => {
  for (const v of vectors.samples) assert.deepEqual(spell(readSample(new BitReader(bytes(v.hex)), take(v.baseline), v.start)), v.track);
});

test("tickets", () => {
  const { ticket, public_key, claim, udp, websocket } = vectors.session;
  for (const text of [ticket, `\ufeff"${ticket}"\r\n`]) {
    assert.deepEqual(parseTicket(text), { key: bytes(public_key), claim: bytes(claim), nodes: [{ udp, websocket }] });
  }
  for (const text of ["", "wd2.AA", ticket.slice(0, -9), `${ticket}é`]) assert.throws(() => parseTicket(text), { code: "bad_ticket" });
});

function view({ world }) {
  const entities = [...world.entities.values()].filter((e) => e.components).sort((a, b) => Number(a.id - b.id));
  const bare = { item: 0n, currency: "", version: 0n, kind: "", slot: "", attrs: "" };
  const holdings = [...world.holdings.containers].flatMap(([container, c]) => [
    { ...bare, container, amount: BigInt(c.capacity ?? -1) },
    ...[...c.balances].map(([currency, amount]) => ({ ...bare, container, currency, amount })),
    ...c.items.map(({ id, quantity, attrs, ...rest }) => ({ ...bare, container, item: id, amount: quantity, attrs: JSON.stringify(attrs), ...rest })),
  ]);
  const runs = (cells) => Object.fromEntries(Object.entries(cells).filter(([i, cell]) => !isDeepStrictEqual(cell, cells[i - 1])));
  const chunks = [...world.land.chunks()].sort((a, b) => a.x - b.x || a.z - b.z).map(({ x, z, cells }) => ({ x, z, count: cells.length, cells: runs(cells) }));
  return {
    tick: world.tick,
    zone: world.zone,
    body: world.hasBody ? world.prediction.body : undefined,
    entities: entities.map((e) => ({ id: e.id, parent: e.parent, player: e.isPlayer, components: e.components, track: e.path?.track })),
    holdings,
    chunks,
  };
}

test("a session", () => {
  const { ticket, assets, secret, token, client_ephemeral } = vectors.session;
  const [events, drawn] = [[], [secret, token, client_ephemeral]];
  const listener = {
    notice: (notice, value) => events.push({ notice, value }),
    missed: (missed) => events.push({ missed }),
    answer: (answer, json) => events.push({ answer, json }),
    containers() {},
    entities() {},
  };
  const session = new Session(parseTicket(ticket), assets, 100, listener, () => bytes(drawn.shift()));
  const [reported, changes] = [new Reported(), []];
  session.dial(0);
  for (const { what, from, time, packet, plaintext, then } of vectors.steps) {
    if (from === "client") {
      if (what.startsWith("a command")) {
        session.command("buy", '{"Kind":"sword"}');
        session.setTarget(1n << 60n);
      }
      if (what === "the logout") session.logOut();
      const sent = session.poll(time);
      if (!plaintext) assert.equal(hex(sent), packet, what);
      continue;
    }
    try {
      session.receive(bytes(packet), time);
    } catch (error) {
      events.push({ closed: error.code, message: error.message, retry: error.retry });
    }
    assert.deepEqual(spell({ ...view(session), events: events.splice(0) }), then, what);
    changes.push(...reported.update(session.world.entities).map(({ type, known, name }) => [type, known.id, name].join(" ").trim()));
  }
  assert.deepEqual(changes, ["entered 7", `entered ${1n << 60n}`, "entered 8", "entered 9", "left 8", `removed ${1n << 60n} health`]);
});

test("a session through deployments", () => {
  const { ticket, assets, secret, token, client_ephemeral } = vectors.session;
  const drawn = [secret, token, client_ephemeral];
  const events = [];
  const listener = {
    notice: (notice, value) => events.push({ notice, value }),
    deployment: (what) => events.push({ deployment: { schema: what.schemaChanged, map: what.mapChanged } }),
    containers() {},
    entities() {},
  };
  const session = new Session(parseTicket(ticket), assets, 100, listener, () => bytes(drawn.shift()));
  const { world } = session;
  const poses = (time) => [...world.entities.values()].map((e) => world.pose(e, time + 200));
  session.dial(0);
  for (const { what, from, time, packet, then } of vectors.deployment_steps) {
    if (from === "client") {
      session.poll(time);
      continue;
    }
    const before = poses(time);
    session.receive(bytes(packet), time);
    assert.deepEqual(spell({ ...view(session), events: events.splice(0) }), then, what);
    if (what.startsWith("a new tick rate")) assert.deepEqual(poses(time), before);
  }
  assert.equal(world.prediction.rate, 10);
});

test("edits of the schema stay within the last one", () => {
  const apply = (...edits) => applySchemaEdits(Buffer.from("abc"), Uint8Array.from(edits));
  assert.equal(Buffer.from(apply(4, 1, 3, 120)).toString(), "bcx");
  for (const edits of [[4, 2], [5, 120], [4]]) assert.throws(() => apply(...edits), { code: "protocol_error" });
});

const schema = { queries: [{ name: "rank" }], views: [{ name: "top" }] };
const newRow = (text) => new Writer().uint(2 * Buffer.byteLength(text) + 1).raw(Buffer.from(text)).done();
const rowsPart = (id, flags, ...edits) => new Reader(Buffer.concat([new Writer().uint(id, flags, 3, 0).done(), ...edits]));
const texts = (rows) => rows.map((row) => JSON.stringify(row));

test("edits", () => {
  for (const { what, shown, hex, rows } of vectors.edits) {
    const views = new Views();
    let latest;
    views.subscribe(1, "top", "1", { rows: (list) => (latest = texts(list.rows)) });
    views.takeRows(rowsPart(1, 3, ...shown.map(newRow)));
    const apply = () => views.takeRows(rowsPart(1, 3, bytes(hex)));
    if (rows) apply();
    else assert.throws(apply, { code: "protocol_error" }, what);
    assert.deepEqual(latest, rows ?? shown, what);
  }
});

test("a session with queries and views", () => {
  const { ticket, assets, secret, token, client_ephemeral } = vectors.session;
  const drawn = [secret, token, client_ephemeral];
  const session = new Session(parseTicket(ticket), assets, 100, { containers() {}, entities() {} }, () => bytes(drawn.shift()));
  const events = [];
  const written = [];
  const views = new Map();
  const perform = ({ query, subscribe, unsubscribe, args, id }) => {
    const rows = ({ rows, count, rank }) => {
      views.set(id, { id, count, rank, rows: texts(rows) });
      events.push({ rows: id });
    };
    const ended = (json) => {
      views.delete(id);
      events.push({ ended: id, json });
    };
    if (query) assert.equal(session.query(query, args, (json) => events.push({ result: id, json })), id);
    if (subscribe) assert.equal(session.subscribe(subscribe, args, { rows, ended }), id);
    if (unsubscribe) session.views.unsubscribe(unsubscribe);
    views.delete(unsubscribe);
  };
  session.dial(0);
  for (const { what, from, time, packet, do: actions = [], messages = [], then } of vectors.view_steps) {
    if (from === "client") {
      actions.forEach(perform);
      assert.deepEqual(written.splice(0), messages, what);
      session.poll(time);
      continue;
    }
    try {
      session.receive(bytes(packet), time);
    } catch (error) {
      events.push({ closed: error.code, message: error.message, retry: error.retry });
    }
    assert.deepEqual({ views: [...views.values()].sort((a, b) => a.id - b.id), events: events.splice(0) }, then, what);
    if (what === "the acceptance") {
      const write = session.link.write.bind(session.link);
      session.link.write = (message) => {
        written.push(hex(message));
        write(message);
      };
    }
  }
});

test("a new connection gets what is live, unless its node is too old for that", () => {
  const queries = new Queries();
  const views = new Views();
  const events = [];
  const connect = (schema) => {
    const written = [];
    const channel = { schema, write: ([kind, id]) => written.push(`${kind}:${id}`) };
    views.resume(channel);
    queries.resume(channel);
    return written;
  };
  const refused = (json) => events.push(JSON.parse(json).error.code);
  views.subscribe(1, "top", "1", { rows: ({ rows }) => events.push(rows), ended: refused });
  queries.add(2, "rank", "1", refused);
  queries.add(3, "rank", "1", refused);
  assert.deepEqual(connect(schema), ["68:1", "67:2", "67:3"]);
  views.takeRows(rowsPart(1, 3, newRow("7")));
  views.takeRows(rowsPart(1, 1, newRow("8")));
  queries.cancel(2);

  assert.deepEqual(connect(schema), ["68:1", "67:3"]);
  assert.throws(() => views.takeRows(rowsPart(1, 2)), { code: "protocol_error" }, "the pending list is dropped");
  assert.throws(() => queries.takeResult(2, "{}"), { code: "protocol_error" });
  views.takeRows(rowsPart(1, 3, newRow("7")));
  assert.deepEqual(connect({}), []);
  assert.deepEqual(events, [[7], "unknown_view", "unknown_query"]);
});
