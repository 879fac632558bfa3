import assert from "node:assert/strict";
import { test } from "node:test";
import { checkLayout, choose, logged, openPanel, owns, press, say, warned } from "./play.js";
import { onEachScreen, setUp } from "./stage.js";

const { server, arrive, create } = await setUp();

const POTIONS = "3 × Healing potion";

/** Waits until the server has answered all that the page has sent so far. */
async function settle(page) {
  const word = crypto.randomUUID();
  await say(page, word);
  await logged(page, word);
}

/** Clicks a button, waits for its effect, and then adds the second half of a double click at the same point. */
async function doubleClickSlowly(button, waitForEffect) {
  const page = button.page();
  await button.click({ trial: true });
  const { x, y, width, height } = await button.boundingBox();
  await page.mouse.click(x + width / 2, y + height / 2);
  await waitForEffect();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await settle(page);
}

onEachScreen("a player buys, sells, collects and cancels in a live market", async (screen) => {
  // Each run has a book of its own.
  const [kind, title] = screen.hasTouch ? ["silk", "Spider silk"] : ["pelt", "Pelt"];
  const page = await arrive(`ann-${screen.name}`, { screen, items: { [kind]: 10 } });
  const bob = await create(`bob-${screen.name}`, { items: { [kind]: 5 }, money: { gold: 100 } });
  const panel = await openPanel(page, "Market");
  await panel.getByLabel("Goods").selectOption(kind);
  await panel.getByText("No offers.").waitFor();

  await bob.call("market.sell", { kind, quantity: 5, price: 4 });
  await press(panel, "5 at 4 gold");
  await panel.getByLabel("Quantity").fill("7");
  await press(panel, "Buy");
  await warned(page, "You need 28 gold, and have only 25.");
  await panel.getByLabel("Quantity").fill("5");
  await press(panel, "Buy");
  await logged(page, `You buy 5 × ${title} for 20 gold.`);
  assert.equal(await panel.getByLabel("Quantity").inputValue(), "");

  await panel.getByLabel("Quantity").fill("8");
  await panel.getByLabel("Price each").fill("10");
  await press(panel, "Sell");
  await panel.getByRole("list", { name: "For sale" }).getByText("8 at 10 gold").waitFor();
  await bob.call("market.buy", { kind, quantity: 6, price: 12 });
  await bob.call("market.buy", { kind, quantity: 3, price: 2 });
  await logged(page, `You have sold 6 × ${title} in the market.`);
  await panel.getByRole("list", { name: "Wanted" }).getByText("3 at 2 gold").waitFor();
  await checkLayout(page, "market");

  await press(panel, "My orders");
  await panel.getByText("Sell at 10 gold: 6 sold. 48 h left. To collect: 57 gold.").waitFor();
  await checkLayout(page, "market-orders");
  await press(panel, "Collect");
  await logged(page, "You collect 57 gold.");
  await press(panel, "Cancel");
  await panel.getByText("You have no orders.").waitFor();
  await owns(page, [POTIONS, `9 × ${title}`], 62);
});

test("a double click in a shop sells one thing, and a fine sword is neither sold nor used up", async () => {
  const page = await arrive("seller", { at: [80, 144], items: { cap: 2, ore: 5 } });
  await server.tx({ op: "create_item", to: "seller", kind: "sword", attrs: { level: 9 } });
  await press(page, "Smith");
  await page.getByText("The shop does not take one with: level 9").waitFor();
  const sell = page.getByRole("button", { name: "Sell for 5 gold" }).first();
  await doubleClickSlowly(sell, () => page.locator(".purse").getByText("30 gold").waitFor());
  await owns(page, [POTIONS, "Leather cap", "5 × Iron ore", "Sword"], 30);

  const workshop = await openPanel(page, "Craft");
  const make = workshop.locator("li", { hasText: "Steel sword" }).getByRole("button", { name: "Make" });
  assert.equal(await make.isDisabled(), true);
  await server.tx({ op: "create_item", to: "seller", kind: "sword" });
  await choose(make);
  await owns(page, [POTIONS, "Leather cap", "Sword", "Steel sword"], 10);
  assert.equal(await make.isDisabled(), true);
});

test("the workshop and the market wait during an outage", async () => {
  const page = await arrive("patient", { items: { pelt: 5 } });
  const workshop = await openPanel(page, "Craft");
  const draw = workshop.getByRole("button", { name: "Draw for 5 gems" });
  await draw.click({ trial: true });
  await server.kill();
  await page.locator(".outage").waitFor();
  await draw.click({ force: true });
  await workshop.locator("li", { hasText: "Jerkin" }).getByRole("button").click({ force: true });
  const market = await openPanel(page, "Market");
  await market.getByLabel("Quantity").fill("1");
  await market.getByLabel("Price each").fill("1");
  await market.getByRole("button", { name: "Buy", exact: true }).click({ force: true });

  await server.start();
  await page.locator(".outage").waitFor({ state: "hidden" });
  await settle(page);
  await owns(page, [POTIONS, "5 × Pelt"], 25);
  await page.locator(".purse").getByText("10 gems").waitFor();
});
