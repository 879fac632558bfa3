import assert from "node:assert/strict";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const bundle = await build({ entryPoints: [fileURLToPath(new URL("../src/pilot.ts", import.meta.url))], bundle: true, format: "esm", write: false });
const { Pilot } = await import(`data:text/javascript,${encodeURIComponent(bundle.outputFiles[0].text)}`);

test("a walk ends by its goal, however few the frames", () => {
  for (const framesInSecond of [60, 5, 2, 1]) {
    let heading = { x: 0, z: 0 };
    const self = { position: { x: 0, z: 0 }, components: {} };
    const pilot = new Pilot({ self, player: { connected: true, ground: { cellSize: 1000, cell: () => undefined }, steer: (way) => (heading = way) } });
    const [goal, stride] = [22_200, 6000 / framesInSecond];
    pilot.walkTo({ x: goal, z: 0 });
    for (let frame = 0; frame < 10 * framesInSecond; frame++) {
      pilot.step((1000 * frame) / framesInSecond);
      self.position = { x: self.position.x + (heading.x / 1000) * stride, z: 0 };
    }
    assert.equal(heading.x, 0, `it still walks at ${framesInSecond} frames a second`);
    assert.ok(Math.abs(self.position.x - goal) <= Math.max(400, 0.6 * stride));
  }
});
