import assert from "node:assert/strict";
import { test } from "node:test";
import { Land } from "../dist/ground.js";
import { STILL, ZERO } from "../dist/motion.js";
import { Prediction } from "../dist/prediction.js";

test("a wall holds the prediction while the node is silent", () => {
  const land = new Land();
  land.put(1, 0, Uint8Array.of(16, 1, 1, 0, 0, 0, 0x80, 2, 0)); // all wall
  const prediction = new Prediction(land);
  const motion = { ...STILL.motion, position: { x: 13_000, y: 0, z: 5000 }, velocity: { x: 6000, y: 0, z: 0 } };
  prediction.reconcile({ track: { ...STILL, motion }, steer: ZERO, speed: 6000, acceleration: 0, input: 0, flying: false }, 0, 0);
  for (let time = 600; time <= 3000; time += 100) assert.equal(prediction.at(time).position.x, 15_999, `at ${time} ms`);
});

test("a walker in a wall steps out onto free ground, and never into the next wall", () => {
  const land = new Land();
  land.put(1, 0, Uint8Array.of(16, 1, 1, 0, 0, 0, 0x80, 2, 0)); // all wall
  const from = { x: 16_500, y: 0, z: 5000 };
  assert.equal(land.slide(from, { ...from, x: 20_000 }).x, 16_999);
  assert.equal(land.slide(from, { ...from, x: 14_000 }).x, 14_000);
});
