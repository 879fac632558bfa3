import assert from "node:assert/strict";
import { checkLayout, choose, fromBag, logged, openPanel, owns, press } from "./play.js";
import { onEachScreen, setUp } from "./stage.js";

const { server, create, logIn, arrive } = await setUp();

const POTIONS = "3 × Healing potion";

const gold = (amount) => ({ money: [{ currency: "gold", amount }] });

/** Presses a button twice in quick succession, wherever the second press then lands. */
async function pressTwice(page, button, screen) {
  await button.click({ trial: true });
  const { x, y, width, height } = await button.boundingBox();
  const point = [x + width / 2, y + height / 2];
  if (!screen.hasTouch) return page.mouse.dblclick(...point, { delay: 20 });
  await Promise.all([page.touchscreen.tap(...point), page.touchscreen.tap(...point)]);
}

onEachScreen("mail that came while away is announced, found, taken, returned and discarded", async (screen) => {
  const { name: to } = await create(`reader-${screen.name}`, { items: { pelt: 5 } });
  const pen = await create(`pen-${screen.name}`, { money: { gold: 100 } });
  await pen.call("mail.send", { to, subject: "<b>Words</b>" });
  const page = await logIn(to, { screen });
  await logged(page, "You have mail.");
  const panel = await openPanel(page, "Mail");
  const letter = (text) => panel.getByLabel("Letters").locator("li", { hasText: text });
  await letter("<b>Words</b>").waitFor();

  await pen.call("mail.send", { to, subject: "Unwanted", ...gold(1) });
  await pen.call("mail.send", { to, subject: "Present", ...gold(7) });
  await letter("Present").waitFor();
  await checkLayout(page, "mail");
  await pressTwice(page, letter("Present").getByRole("button", { name: "Take" }), screen);
  await owns(page, ["5 × Pelt", POTIONS], 32);
  await press(letter("Unwanted"), "Return");
  await letter("Unwanted").waitFor({ state: "detached" });
  assert.equal(await letter("Present").count(), 1);

  const ghost = await create(`ghost-${screen.name}`, { money: { gold: 100 } });
  await ghost.call("mail.send", { to, subject: "Junk", ...gold(1) });
  await server.tx({ op: "delete_account", account: ghost.account });
  await press(letter("(deleted)"), "Discard");
  await press(page.getByRole("alertdialog"), "Destroy");
  await letter("(deleted)").waitFor({ state: "detached" });

  await panel.getByLabel("Find letters with").selectOption("gold");
  await panel.getByText("There are no letters.").waitFor();
  await panel.getByLabel("To", { exact: true }).fill(pen.name);
  await fromBag(page, "5 × Pelt", 2);
  await press(panel, "Send for 1 gold");
  await owns(page, ["3 × Pelt", POTIONS], 31);
});

onEachScreen("auctions are live, can be searched, and a double press buys once", async (screen) => {
  const rival = await create(`rival-${screen.name}`, { money: { gold: 100 } });
  const seller = await create(`seller-${screen.name}`);
  const page = await arrive(`buyer-${screen.name}`, { screen, items: { pelt: 5 } });
  const panel = await openPanel(page, "Auctions");
  const rows = panel.getByLabel("Listings").locator("li[data-key]");
  const kind = screen.hasTouch ? "sword" : "shield";
  await panel.getByLabel("Find auctions of").selectOption(kind);
  await panel.getByText("There are no such auctions.").waitFor();

  const ids = [];
  for (const price of [2, 3, 50]) ids.push(await list(seller, kind, price));
  await rows.nth(2).waitFor();
  await panel.getByLabel("Top price").fill("10");
  await rows.nth(2).waitFor({ state: "detached" });
  await rival.call("auction.bid", { id: ids[1], amount: 4 });
  await rows.getByText("Bid: 4 gold").waitFor();
  await checkLayout(page, "auctions");

  await pressTwice(page, rows.getByRole("button", { name: "Buy for 6 gold" }), screen);
  await rows.nth(1).waitFor({ state: "detached" });
  await choose(rows.getByRole("button", { name: "Bid 5 gold" }));
  await rows.getByText("Your bid: 5 gold").waitFor();
  await owns(page, ["5 × Pelt", POTIONS], 14);

  await fromBag(page, "5 × Pelt", 2);
  await panel.getByLabel("First bid").fill("3");
  await press(panel, "List");
  await panel.getByLabel("Find auctions of").selectOption("My sales");
  await press(rows.filter({ hasText: "2 × Pelt" }), "Withdraw");
  await panel.getByText("There are no such auctions.").waitFor();
});

/** Lists a new item, with a buyout of three times its price, and returns the listing's id. */
async function list(seller, kind, price) {
  const { results: [created] } = await server.tx({ op: "create_item", to: seller.account, kind });
  const sale = { item: created.item, price, buyout: 3 * price, hours: 1 };
  const { results: [listed] } = await seller.call("auction.sell", sale);
  return listed.value.id;
}
