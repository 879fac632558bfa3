import assert from "node:assert/strict";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { checkLayout, choose, group, openBag, openPanel, press, say, selectPlayer } from "./play.js";
import { until } from "./rig.js";
import { DESKTOP, NARROW, PHONE, setUp, SIDEWAYS } from "./stage.js";

const RESPAWN_DELAY_MS = 5000;

// In this world the first bite is fatal.
const world = mkdtempSync(join(tmpdir(), "worldd-frail-"));
after(() => rmSync(world, { recursive: true }));
cpSync(new URL("../../data", import.meta.url), world, { recursive: true });
const abilities = join(world, "abilities.toml");
writeFileSync(abilities, readFileSync(abilities, "utf8").replace("health = 100", "health = 1"));

const { server, arrive } = await setUp("--world", join(world, "world.toml"));

const LONG_NAME = "Wilhelmina Wolfsbane";
const GOODS = { sword: 1, ring: 1, pelt: 12, ore: 7 };

/** Checks that all of each part is on the screen, with nothing in front of it. */
async function checkInReach(page, ...parts) {
  for (const part of parts) {
    const isInReach = () => part.evaluate((element) => {
      const { left, top, width, height } = element.getBoundingClientRect();
      const points = [[0.5, 0.5], [0.2, 0.2], [0.8, 0.8]];
      return points.every(([x, y]) => element.contains(document.elementFromPoint(left + x * width, top + y * height)));
    });
    // A button that has just moved takes no presses for a moment.
    await until(`${part} to be in reach at ${JSON.stringify(page.viewportSize())}`, isInReach);
  }
}

const essentials = (page) => [group(page, "You").locator(".health"), page.getByLabel("Say"), page.getByRole("toolbar")];

/** Runs a check at each size of a phone, and leaves the page upright. */
async function atEachSize(page, check) {
  for (const { viewport } of [SIDEWAYS, NARROW, PHONE]) {
    await page.setViewportSize(viewport);
    await check();
  }
}

async function panelTitles(page) {
  const titles = await page.locator(".menu .choices button").evaluateAll((all) => all.map((b) => b.lastChild.data));
  assert.ok(titles.includes("Mail"), `the menu has ${titles}`);
  return titles;
}

test("on a phone nothing covers the action button, the chat or the health", async () => {
  const page = await arrive("thumb", { screen: PHONE, at: [80, 144], items: GOODS, money: { gold: 987_654_321 } });
  const other = await arrive("other", { name: LONG_NAME, at: [82, 144] });
  const check = (name) => atEachSize(page, async () => {
    await checkLayout(page, name);
    await checkInReach(page, ...essentials(page), page.locator(".hand"));
  });
  await selectPlayer(page);
  await check("start");

  await say(other, "/invite thumb");
  await page.getByText("invites you").waitFor();
  await other.close();
  await server.api("broadcast", { text: "The server restarts in five minutes. ".repeat(5) });
  await page.getByRole("status", { name: "Announcement" }).waitFor();
  await openBag(page);
  await check("crowded");
  await openPanel(page, "Mail");
  await check("crowded-mail");
  await press(page, "Close the announcement");
  await press(page, "Join");

  await press(page, "Bag");
  await choose(page.locator(".hand"));
  await page.getByRole("dialog", { name: "Smith" }).waitFor();
  await check("shop");
  await press(page, "Menu");
  await check("menu");
});

test("every panel fits every screen", async () => {
  const page = await arrive("browser", { screen: PHONE, items: GOODS });
  await page.setViewportSize(DESKTOP.viewport);
  for (const title of await panelTitles(page)) {
    const panel = await openPanel(page, title);
    await panel.getByText("Loading…").filter({ visible: true }).first().waitFor({ state: "detached" });
    await atEachSize(page, () => checkLayout(page, title));
    await page.setViewportSize(DESKTOP.viewport);
    await checkLayout(page, title);
  }
});

test("a fallen player can rise again, whatever is open", async () => {
  const page = await arrive("frail", { screen: PHONE, at: [134, 151], items: GOODS });
  const rise = page.getByRole("button", { name: "Rise again" });
  await until("a fatal bite", () => page.keyboard.press("Space").then(() => rise.isVisible()));
  await server.api("broadcast", { text: "The server restarts in five minutes. ".repeat(5) });
  await openBag(page);
  await openPanel(page, "Mail");
  await atEachSize(page, async () => {
    await checkLayout(page, "fallen");
    await checkInReach(page, rise, ...essentials(page));
  });
  // The server refuses until the delay of the world's rules has passed since the fall.
  await page.waitForTimeout(RESPAWN_DELAY_MS);
  await choose(rise);
  await rise.waitFor({ state: "hidden" });
});
