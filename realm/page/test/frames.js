// Measures the page's frames among a crowd of bots. docs/benchmarks.md has the method.
import { enter, Rig, until } from "./rig.js";

const [CROWD, SECONDS] = [300, 20];

/** Runs in the page: it times the frame's callback, and the gap between frames. */
function instrument() {
  const request = requestAnimationFrame;
  window.requestAnimationFrame = (frame) => request((now) => {
    const began = performance.now();
    frame(now);
    window.samples?.push([now, performance.now() - began, Number(/(\d+) on screen/.exec(document.querySelector(".minimap small").textContent)[1])]);
  });
}

const percentile = (values, p) => values.toSorted((a, b) => a - b)[Math.floor((values.length * p) / 100)];
const spread = (values) => [50, 99].map((p) => `${percentile(values, p).toFixed(1)} ms`).join(" | ");

const rig = await new Rig().open();
try {
  const server = await rig.serve();
  const context = await rig.profile();
  await context.addInitScript(instrument);
  const page = await enter(context, server.link);
  console.log(`Chromium ${rig.browser.version()}, 1280 by 720, with no GPU.\n\n| Players on screen | Script p50 | p99 | Frame to frame p50 | p99 | Frames a second |\n${"|---".repeat(6)}|`);
  for (const others of [0, CROWD]) {
    if (others > 0) rig.run("worldctl", "bots", "--data", server.data, "--scenario", "crowd", "--count", others, "--duration", `${SECONDS + 60}s`);
    await until("the crowd", async () => Number(/(\d+) on screen/.exec(await page.locator(".minimap small").textContent())?.[1]) > others * 0.95);
    await page.waitForTimeout(3000);
    await page.evaluate(() => (window.samples = []));
    await page.waitForTimeout(SECONDS * 1000);
    const samples = await page.evaluate(() => window.samples);
    const gaps = samples.slice(1).map(([at], i) => at - samples[i][0]);
    console.log(`| ${percentile(samples.map((s) => s[2]), 50)} | ${spread(samples.map((s) => s[1]))} | ${spread(gaps)} | ${((1000 * gaps.length) / (samples.at(-1)[0] - samples[0][0])).toFixed(0)} |`);
    if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT });
  }
  if (rig.errors.length > 0) throw new Error(rig.errors.join("\n"));
} finally {
  await rig.close();
}
