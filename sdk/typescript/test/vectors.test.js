import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { BitReader } from "../dist/bytes.js";
import { Reported } from "../dist/changes.js";
import { positionAt, readSample, velocityAt } from "../dist/motion.js";
import { Session } from "../dist/session.js";
import { parseTicket } from "../dist/ticket.js";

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
