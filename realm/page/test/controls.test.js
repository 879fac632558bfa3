import assert from "node:assert/strict";
import { test } from "node:test";
import { checkLayout, choose, group, logged, openBag, openPanel, owns, press, say } from "./play.js";
import { selectPlayer, warned } from "./play.js";
import { enter, until } from "./rig.js";
import { PHONE, setUp } from "./stage.js";

const { rig, server, arrive, create } = await setUp();

const POTIONS = "3 × Healing potion";

const inBag = (page, name) => group(page, "Bag").getByRole("button", { name, exact: true });
const worn = (page) => group(page, "Worn").getByRole("button").evaluateAll((all) => all.map((tile) => tile.ariaLabel));

async function centreOf(locator) {
  await locator.click({ trial: true });
  const { x, y, width, height } = await locator.boundingBox();
  return [x + width / 2, y + height / 2];
}

/** Waits until the server has answered all that the page has sent so far. */
async function settle(page) {
  const word = crypto.randomUUID();
  await say(page, word);
  await logged(page, word);
}

test("the second half of a double click does not act on what has moved under the pointer", async () => {
  const page = await arrive("double", { items: { sword: 1, ring: 1 } });
  const point = await centreOf(inBag(page, "Sword"));
  await page.mouse.click(...point);
  await inBag(page, "Sword").waitFor({ state: "detached" });
  assert.deepEqual(await centreOf(inBag(page, "Garnet ring")), point);
  await page.mouse.move(...point);
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await settle(page);
  assert.deepEqual(await worn(page), ["Sword"]);
  await page.mouse.click(...point);
  await owns(page, [POTIONS]);
});

test("a press does not act on what another's doing has just moved under the pointer", async () => {
  const page = await arrive("startled", { screen: PHONE, items: { sword: 1, ring: 1 } });
  await openBag(page);
  await centreOf(inBag(page, "Sword"));
  await group(page, "Bag").evaluate((bag) => {
    const pressRing = () => bag.querySelector("[aria-label='Garnet ring']")?.click();
    new MutationObserver(pressRing).observe(bag, { childList: true });
  });
  await server.tx({ op: "destroy_item", from: "startled", kind: "sword", quantity: 1 });
  await inBag(page, "Sword").waitFor({ state: "detached" });
  assert.equal(await page.getByRole("alertdialog").count(), 0); // a tap that counted would have opened the ring's card
  await inBag(page, "Garnet ring").tap();
  await page.getByRole("alertdialog").waitFor();
});

test("an outage shows, and no purchase waits behind it", async () => {
  const page = await arrive("patient", { screen: PHONE, at: [80, 144], money: { gold: 975 } });
  await press(page, "Smith");
  const buy = page.getByRole("dialog").getByRole("button", { name: "Buy for 20 gold" });
  const point = await centreOf(buy);
  const pressThrice = async (at) => {
    for (let i = 0; i < 3; i++) await page.touchscreen.tap(...at);
  };

  // A server that hangs is noticed only after some seconds. The one press that was sent by then counts once.
  server.pause();
  await pressThrice(point);
  const wasSent = (await buy.getAttribute("aria-busy")) === "true";
  await server.kill();
  await page.locator(".outage").waitFor();
  const another = page.getByRole("dialog").getByRole("button", { name: "Buy for 40 gold" });
  assert.equal(await another.isDisabled(), true);
  await another.scrollIntoViewIfNeeded();
  const { x, y } = await another.boundingBox();
  await pressThrice([x + 10, y + 10]);
  await say(page, "anybody?");
  await warned(page, "The connection is lost, so nothing was sent.");
  await checkLayout(page, "outage");

  await server.start();
  await page.locator(".outage").waitFor({ state: "hidden" });
  await settle(page);
  await owns(page, wasSent ? [POTIONS, "Leather cap"] : [POTIONS], wasSent ? 980 : "1,000");
});

test("taps name an item, split a stack and clear a target, and no hint names a key", async () => {
  const page = await arrive("finger", { screen: PHONE, at: [70, 151], items: { pelt: 9, sword: 1 } });
  await arrive("neighbour", { at: [72, 151] });
  await page.getByText("Tap the ground to walk.").waitFor();
  assert.equal(await page.locator("kbd").filter({ visible: true }).count(), 0);
  assert.doesNotMatch(await page.getByLabel("Say").getAttribute("placeholder"), /Enter/);

  await selectPlayer(page);
  await press(page, "Clear the target");
  await group(page, "Target").waitFor({ state: "hidden" });

  await openBag(page);
  await choose(inBag(page, "Sword"));
  const card = page.getByRole("alertdialog");
  await card.getByText(/\+\d+ power/).waitFor();
  assert.deepEqual(await worn(page), []);
  await press(card, "Wear");
  await owns(page, [POTIONS, "9 × Pelt"]);

  const mail = await openPanel(page, "Mail");
  await choose(inBag(page, "9 × Pelt"));
  for (const wrong of ["2.5", "0", "10", "-1", "1e1", ""]) {
    await card.getByLabel("How many").fill(wrong);
    await choose(card.locator("button.yes"));
    assert.notEqual(await card.getByLabel("How many").evaluate((field) => field.validationMessage), "", wrong);
  }
  await press(card, "Half");
  await checkLayout(page, "card");
  await choose(card.locator("button.yes"));
  await mail.getByRole("button", { name: "4 × Pelt" }).waitFor();

  await choose((await openPanel(page, "Craft")).getByRole("img", { name: "Jerkin" }));
  await warned(page, /^Jerkin: .*\+15 health/);
});

test("the page's own refusals name things by their titles", async () => {
  const page = await arrive("empty", { screen: PHONE, items: { pelt: 2 } });
  await server.tx({ op: "destroy_item", from: "empty", kind: "potion", quantity: 3 });
  await owns(page, ["2 × Pelt"]);
  await press(page.getByRole("toolbar"), "Healing potion");
  await warned(page, "Your bag has no Healing potion.");
  await openBag(page);
  await choose(inBag(page, "2 × Pelt"));
  await page.getByText("It is for crafting, trading or selling.").waitFor();
});

test("a reload keeps the player's dungeon, alone or in a party", async () => {
  const { account } = await create("reloader");
  const profile = await rig.profile({ viewport: PHONE.viewport, hasTouch: true, isMobile: true });
  // The tab is a guest's, whose tickets are for this account. Only the first says where to begin.
  const places = [{ position: { x: 346_000, y: 0, z: 151_000 } }];
  await profile.route("**/play/guest", async (route) => {
    await route.fulfill({ json: await server.api("tickets", { account, ...places.pop() }) });
  });
  const page = await enter(profile, server.link);
  const reload = async () => {
    await page.reload();
    await page.locator("#curtain").waitFor({ state: "hidden" });
  };
  const zoneOf = async (id) => {
    const { results } = await server.tx({ op: "join", account: id }); // it changes nothing for one who is there
    return (await server.api(`entities/${results[0].entity}`)).zone;
  };

  await press(page, "The barrow");
  await page.locator(".place", { hasText: "The barrow" }).waitFor();
  const instance = await zoneOf(account);
  assert.match(instance, /^crypt\//);
  await reload();
  assert.equal(await zoneOf(account), instance);

  const friend = await arrive("companion", { at: [346, 151] });
  await say(page, "/invite companion");
  await press(friend, "Join");
  await group(page, "Party").getByText("companion").waitFor();
  await reload();
  await group(page, "Party").getByText("companion").waitFor();
  await press(friend, "The barrow");
  await until("the friend's arrival", async () => (await zoneOf("companion")).startsWith("crypt/"));
  assert.deepEqual([await zoneOf(account), await zoneOf("companion")], [instance, instance]);
});
