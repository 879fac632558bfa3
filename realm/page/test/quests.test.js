import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { checkLayout, logged, openPanel, owns, press } from "./play.js";
import { onEachScreen, setUp } from "./stage.js";
import { worldWith } from "./world.js";

// These are the stock game's quests, on a day that has just begun, so that it cannot end while a test runs.
const stock = readFileSync(new URL("../../data/quests.toml", import.meta.url), "utf8");
const anchor = new Date(Date.now() - 3_600_000).toISOString();
const world = worldWith("quests.toml", stock.replace("[game.daily]", `[game.daily]\nanchor = ${anchor}`));
const { server, arrive } = await setUp("--world", world);

onEachScreen("a player collects the daily reward, and follows, claims and abandons quests", async (screen) => {
  const account = `ann-${screen.name}`;
  const page = await arrive(account, { screen, at: [97, 144], items: { sword: 1 } });
  const call = (command, args) => server.tx({ op: "call", command, as: account, args });
  const panel = await openPanel(page, "Quests");
  const row = (title) => panel.getByRole("listitem").filter({ hasText: title });
  await press(panel, "Collect");
  await logged(page, "You receive 10 gold.");
  await row("Daily reward").getByText("In 23 h: 2 × Healing potion").waitFor();
  assert.equal(await row("A warm coat").count(), 0);

  await press(row("Wolves at the fence"), "Accept");
  await panel.getByText("Take up a sword: 0 / 1").waitFor();
  const { items } = await server.api(`accounts/${account}`);
  await call("gear.equip", { item: items.find(({ kind }) => kind === "sword").id });
  await panel.getByText("Take up a sword: 1 / 1").waitFor();
  await logged(page, "Take up a sword: 1 / 1");

  await press(row("Be prepared"), "Accept");
  await panel.getByText("Buy a healing potion: 0 / 1").waitFor();
  await call("shop.buy", { shop: "herbalist", kind: "potion", quantity: 1, total: 8 });
  await logged(page, '"Be prepared" is complete.');
  await panel.getByRole("button", { name: "Claim" }).waitFor();
  await checkLayout(page, "quests");
  await press(panel, "Claim");
  await owns(page, ["4 × Healing potion", "Ether"], 32);
  await row("Be prepared").waitFor({ state: "detached" });

  await press(panel, "Abandon");
  await press(page.getByRole("alertdialog"), "Abandon");
  await row("Wolves at the fence").getByRole("button", { name: "Accept" }).waitFor();
});
