// What a player does and sees, by the page's own controls.
import assert from "node:assert/strict";
import { join } from "node:path";
import { until } from "./rig.js";

const isTouch = (page) => page.evaluate(() => matchMedia("(pointer: coarse)").matches);

/** Clicks something, or taps it on a touch screen. */
export async function choose(locator, options) {
  await ((await isTouch(locator.page())) ? locator.tap(options) : locator.click(options));
}

/** The scope is a page, or a part of one. */
export const press = (scope, name) => choose(scope.getByRole("button", { name, exact: true }));
export const warned = (page, text) => page.getByRole("alert").getByText(text).waitFor();
export const group = (page, name) => page.getByRole("group", { name, exact: true });
export const nameOf = (page) => group(page, "You").locator(".name").textContent();
export const logged = (page, text) => page.getByRole("log").getByText(text).first().waitFor();

/** Waits until the bag shows just those stacks, in any order, and that much gold. */
export async function owns(page, stacks, gold) {
  const tiles = page.locator(".bag .items button"); // they may be folded away
  const shown = () => tiles.evaluateAll((all) => all.map((tile) => tile.ariaLabel).sort().join());
  await until(`a bag with ${stacks}`, async () => (await shown()) === stacks.toSorted().join());
  if (gold !== undefined) await page.locator(".purse").getByText(`${gold} gold`, { exact: true }).waitFor();
}

/** Opens a panel by the menu, and returns it. */
export async function openPanel(page, title) {
  const panel = page.getByRole("dialog", { name: title, exact: true });
  if (await panel.isVisible()) return panel;
  const isFolded = await page.locator(".opener").isVisible();
  const folded = page.getByRole("dialog", { name: "Menu", exact: true });
  if (isFolded && !(await folded.isVisible())) await press(page, "Menu");
  await press(isFolded ? folded : page.getByRole("navigation", { name: "Panels" }), title);
  await panel.waitFor();
  return panel;
}

/** Unfolds the bag, unless its items show already. */
export async function openBag(page) {
  await nextFrame(page);
  if (!(await group(page, "Bag").isVisible())) await press(page, "Bag");
}

/** Uses an item, or gives it to the open panel: all of the stack, or that amount. */
export async function fromBag(page, name, amount) {
  await openBag(page);
  const item = group(page, "Bag").getByRole("button", { name, exact: true });
  if (await isTouch(page)) await item.tap();
  else if (amount === undefined) return item.click();
  else await item.click({ button: "right" });
  const card = page.getByRole("alertdialog");
  if (amount !== undefined) await card.getByLabel("How many").fill(String(amount));
  await choose(card.locator("button.yes"));
}

/** Selects the player who stands so many metres to the east. No panel may be open. */
export async function selectPlayer(page, east = 2) {
  const { width, height } = page.viewportSize();
  const metre = Math.ceil(Math.max(width / 76, height / 34, 16));
  const position = { x: width / 2 + east * metre, y: height / 2 - 0.8 * metre };
  await page.locator(".minimap small", { hasText: /· ([2-9]|\d\d+) on screen/ }).waitFor({ state: "attached" });
  await choose(page.locator(".view"), { position });
  await group(page, "Target").waitFor();
}

export const nextFrame = (page) => page.evaluate(() => new Promise(requestAnimationFrame));

/** Runs in the page, and returns what is wrong with its layout. */
function findLayoutFaults() {
  const faults = [];
  const shown = (selector) => [...document.querySelectorAll(selector)].filter((part) => part.checkVisibility());
  const parts = shown(".own, .others, .minimap, .prompts, .desk, .bag, .menu, .talk, .hand, .bar");
  for (const [i, part] of parts.entries()) {
    const a = part.getBoundingClientRect();
    if (a.left < 0 || a.top < 0 || a.right > innerWidth + 1 || a.bottom > innerHeight + 1) {
      faults.push(`${part.className} is off the screen`);
    }
    for (const other of parts.slice(i + 1)) {
      const b = other.getBoundingClientRect();
      const width = Math.min(a.right, b.right) - Math.max(a.left, b.left);
      const height = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
      if (width > 1 && height > 1) faults.push(`${part.className} and ${other.className} overlap`);
    }
  }
  for (const part of shown(".desk .content, .question, .others, .rest, .menu button")) {
    if (part.scrollWidth > part.clientWidth + 1) faults.push(`${part.className} is too wide for its place`);
  }
  return faults;
}

/** Checks that nothing overflows or covers another part. With SCREENSHOTS=DIR it also saves a picture. */
export async function checkLayout(page, name) {
  await nextFrame(page);
  const { width, height } = page.viewportSize();
  const { SCREENSHOTS } = process.env;
  if (SCREENSHOTS) await page.screenshot({ path: join(SCREENSHOTS, `${name}-${width}x${height}.png`) });
  assert.deepEqual(await page.evaluate(findLayoutFaults), [], `the layout of ${name} at ${width} by ${height}`);
}

export async function say(page, text) {
  await page.getByLabel("Say").fill(text);
  await page.keyboard.press("Enter");
}

/** In metres, as the minimap has it. */
export const position = async (page) => (await page.locator(".minimap small").textContent()).match(/-?\d+/g).map(Number);

/** Walks there by a click on the minimap. */
export async function travel(page, x, z) {
  const [[fromX, fromZ], map] = [await position(page), page.getByRole("img", { name: "Map" })];
  const { width } = await map.boundingBox();
  await map.click({ position: { x: width * (0.5 + (x - fromX) / 240), y: width * (0.5 + (z - fromZ) / 240) } });
  await until(`the walk to ${x}, ${z}`, async () => position(page).then(([atX, atZ]) => Math.hypot(atX - x, atZ - z) < 4));
}
