import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { owns, press } from "./play.js";
import { buildPrograms, until } from "./rig.js";
import { setUp } from "./stage.js";
import { worldWith } from "./world.js";

const world = worldWith("boards.toml", "");
const { rig, server, arrive } = await setUp("--world", world);
buildPrograms("worldctl");

function edit(file, change) {
  const path = join(dirname(world), file);
  writeFileSync(path, change(readFileSync(path, "utf8")));
}

const GRASS = [0x79, 0xb4, 0x57];
const SAND = [0xe3, 0xd2, 0x9c];

/** Returns how many of the minimap's pixels have a colour. */
const areaOf = (page, colour) =>
  page.getByRole("img", { name: "Map" }).evaluate((canvas, parts) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.filter((_, at) => at % 4 === 0 && parts.every((part, i) => data[at + i] === part)).length;
  }, colour);

/** Runs in the page, and resolves with whether the first button with a label has to wait when it appears. */
const waitsOnArrival = (label) =>
  new Promise((resolve) => {
    const look = () => {
      const button = [...document.querySelectorAll("button")].find(({ textContent }) => textContent === label);
      if (button) resolve(button.ariaDisabled === "true");
    };
    new MutationObserver(look).observe(document.body, { subtree: true, childList: true });
  });

test("a deployment changes a price, a title, the map and the menu while a shop is open", async () => {
  const page = await arrive("ann", { at: [97, 144] });
  const boards = page.getByRole("navigation", { name: "Panels" }).getByRole("button", { name: "Boards" });
  await press(page, "Herbalist");
  await page.getByRole("button", { name: "Buy for 8 gold" }).waitFor();
  assert.equal(await boards.count(), 0);
  await until("the grass", async () => (await areaOf(page, GRASS)) > (await areaOf(page, SAND)));
  const hasWaited = page.evaluate(waitsOnArrival, "Buy for 9 gold");

  edit("market.toml", (text) => text.replace("{potion = 8,", "{potion = 9,").replace('"Herbalist"', '"Apothecary"'));
  edit("items.toml", (text) => text.replace("Healing potion", "Tonic"));
  edit("maps/tiles.tsj", (text) => text.replace('"type": "grass"', '"type": "sand"'));
  edit("boards.toml", () => readFileSync(new URL("../../data/boards.toml", import.meta.url)));
  const worldctl = rig.run("worldctl", "deploy", world, "--data", server.data);
  assert.deepEqual(await once(worldctl, "close"), [0, null], worldctl.output);

  assert.ok(await hasWaited, "a press that was meant for the old price does not pay the new one");
  const shop = page.getByRole("dialog", { name: "Apothecary" });
  await press(shop.getByRole("listitem").filter({ hasText: "Tonic" }), "Buy for 9 gold");
  await owns(page, ["4 × Tonic"], 16);
  await boards.waitFor();
  await until("the new map", async () => (await areaOf(page, SAND)) > (await areaOf(page, GRASS)));
  assert.equal(await page.getByRole("log").getByText("You are connected again.").count(), 0);
});
