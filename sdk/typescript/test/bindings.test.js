import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { fromPlain, toPlain } from "../dist/typed-json.js";
import { Types } from "../dist/types.js";

test("the vectors of what fits", () => {
  const vectors = JSON.parse(readFileSync(new URL("../../fits.json", import.meta.url)));
  assert.ok(vectors.length > 0);
  for (const { about, client, built, server, misfits } of vectors) {
    assert.deepEqual(new Types(built).misfits(new Types(server), client), misfits, about);
  }
});

const amount = { type: "integer", format: "int64" };
const lot = { type: "object", properties: { amount, ids: { type: "array", items: { ...amount, type: "string" } } } };

test("a number that may have lost digits is not sent", () => {
  assert.deepEqual(toPlain(lot, { amount: 5, ids: [1, 2n ** 60n] }, "args"), { amount: 5, ids: ["1", `${2n ** 60n}`] });
  assert.throws(() => toPlain(lot, { ids: [2 ** 53] }, "args"), { code: "invalid_request", message: /^args\.ids\[\] is/ });
});

test("JSON of another type is not delivered", () => {
  const read = (what, json) => fromPlain(what, { name: "buy", result: lot }, json);
  assert.deepEqual(read("query", { amount: 5, ids: null, more: 1 }), { amount: 5n, ids: [] });
  for (const json of [{ ids: [] }, { amount: "5", ids: [] }, { amount: 1.5, ids: [] }, { amount: 5, ids: {} }, null]) {
    assert.throws(() => read("query", json), { code: "schema_mismatch" });
    assert.throws(() => read("command", json), { code: "result_mismatch" });
  }
});
