// What a player does and sees, by the page's own controls.
import { until } from "./rig.js";

export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
export const group = (page, name) => page.getByRole("group", { name, exact: true });
export const nameOf = (page) => group(page, "You").locator(".name").textContent();
export const logged = (page, text) => page.getByRole("log").getByText(text).first().waitFor();

/** Waits until the bag shows just those stacks, in any order, and that much gold. */
export async function owns(page, stacks, gold) {
  const shown = () => group(page, "Bag").getByRole("button").evaluateAll((tiles) => tiles.map((tile) => tile.ariaLabel).sort().join());
  await until(`a bag with ${stacks}`, async () => (await shown()) === stacks.toSorted().join());
  if (gold !== undefined) await page.locator(".purse").getByText(`${gold} gold`, { exact: true }).waitFor();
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
