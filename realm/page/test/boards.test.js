import assert from "node:assert/strict";
import { checkLayout, openPanel, press } from "./play.js";
import { until } from "./rig.js";
import { onEachScreen, setUp } from "./stage.js";
import { worldWith } from "./world.js";

// The seasons have just begun, so that none ends while a test runs.
const settings = `season = {days = 7, anchor = ${new Date(Date.now() - 3_600_000).toISOString()}}
rewards = [{top = 1, items = {amulet = 1}}, {top = 3, money = {gems = 25}, items = {potion = 5}}]`;
const world = worldWith("boards.toml", `[game.boards.desktop]\n${settings}\n[game.boards.phone]\n${settings}`);
const { server, arrive, create } = await setUp("--world", world);

/** Calls a command as a service does. */
const call = (account, command, args) => server.tx({ op: "call", command, as: account, args });

onEachScreen("a board is live, and shows friends, prizes and the last season", async (screen) => {
  const board = screen.name;
  const [ann, bob, eve] = ["ann", "bob", "<b>eve"].map((name) => `${name}-${screen.name}`);
  const page = await arrive(ann, { screen });
  await create(bob);
  await create(eve);
  await call(ann, "friends.request", { name: bob });
  await call(bob, "friends.accept", { name: ann });
  const panel = await openPanel(page, "Boards");
  const lists = (label, ...lines) =>
    until(`the lines ${lines}`, async () => {
      const shown = await panel.getByRole("list", { name: label }).getByRole("listitem").allTextContents();
      return shown.join() === lines.join();
    });
  await panel.getByLabel("Board").selectOption(board);
  await lists("The best players", "Nobody has scored yet.");

  await call(eve, "boards.submit", { board, points: "9007199254740993" });
  await call(bob, "boards.submit", { board, points: 5 });
  await call(ann, "boards.submit", { board, points: 5 });
  const all = [`1${eve}9,007,199,254,740,993`, `2${bob}5`, `3${ann}5`];
  await lists("The best players", ...all);
  await panel.getByText("You are number 3 of 3, with a score of 5.").waitFor();
  assert.equal(await panel.locator(".mine:visible").textContent(), all[2]);
  await checkLayout(page, "boards");
  await press(panel, "Near me");
  await lists("Players near you", ...all);
  await press(panel, "Friends");
  await lists("You and your friends", `1${bob}5`, `2${ann}5`);
  await press(panel, "Prizes");
  await lists("Prizes", "1Moon amulet", "2–325 gems, 5 × Healing potion");

  await call(bob, "boards.end_season", { board, season: 1 });
  await press(panel, "Last season");
  await lists("The last season's best", ...all);
  await press(panel, "Top");
  await lists("The best players", "Nobody has scored yet.");
});
