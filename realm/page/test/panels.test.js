import assert from "node:assert/strict";
import { test } from "node:test";
import { fromBag, group, logged, nameOf, owns, press, say } from "./play.js";
import { until } from "./rig.js";
import { setUp } from "./stage.js";

const stage = await setUp();
const { rig, server } = stage;

const POTIONS = "3 × Healing potion";

const arrive = (account, at, name = account, items = {}) => stage.arrive(account, { at, name, items });

test("players' text stays text", async () => {
  const [name, text] = ["<img src=x>Eve&amp;", `<img src=x onerror="document.title='run'"><script>alert(1)</script> {{1+1}} שלום 🐺`];
  const [eve, bob] = [await arrive("eve", [89, 160], name), await arrive("bob", [91, 160])];
  assert.equal(await nameOf(eve), name);
  assert.equal(await eve.title(), `${name} · demo`);
  assert.equal(new URL(eve.url()).hash, "");
  for (const channel of ["", "/g ", "/w bob "]) await say(eve, channel + text);
  for (const who of [name, `[global] ${name}`, `${name} whispers`]) await bob.getByRole("log").getByText(`${who}: ${text}`, { exact: true }).waitFor();

  await say(eve, "/invite bob");
  await bob.getByText(`${name} invites you to a party.`).waitFor();
  await press(bob, "Join");
  await group(bob, "Party").getByText(`★ ${name}`).waitFor();

  await press(eve, "Mail");
  for (const [label, value] of [["To", "bob"], ["Subject", text.slice(0, 70)], ["Message", text]]) await eve.getByLabel(label, { exact: true }).fill(value);
  await press(eve, "Send for 1 gold");
  await logged(bob, "You have mail.");
  await press(bob, "Mail");
  assert.equal(await bob.getByLabel("Letters").locator("li", { hasText: "From" }).textContent(), `${text.slice(0, 70)}From ${name}${text}Delete`);

  await say(bob, "/w <b>nobody</b> hello");
  await bob.getByRole("alert").getByText("<b>nobody</b>").waitFor();

  await server.api("broadcast", { text });
  for (const page of [eve, bob]) await page.getByRole("status", { name: "Announcement" }).getByText(text, { exact: true }).waitFor();
  await press(bob, "Close the announcement");
  assert.equal(await bob.getByRole("status", { name: "Announcement" }).count(), 0);
  assert.equal(await bob.getByRole("log").locator("p").first().textContent(), text);
  for (const page of [eve, bob]) assert.equal(await page.locator("body img, body script, bdi *, [role=alert] b").count(), 0);
});

test("a player shops, crafts, draws and takes another name", async () => {
  const page = await arrive("smithy", [80, 144], "Old", { pelt: 5, ore: 2 });
  await press(page, "Smith");
  await press(page, "Buy for 40 gold");
  await page.getByRole("alert").getByText("You need 40 gold, and have only 25.").waitFor();
  await press(page, "All for 4 gold");
  await press(page, "Buy for 20 gold");
  await press(page, "Craft");
  await page.locator("li", { hasText: "Jerkin" }).getByRole("button", { name: "Make" }).click();
  await owns(page, [POTIONS, "Leather cap", "Jerkin"], 9);
  await fromBag(page, "Jerkin");
  await group(page, "You").getByText("/ 115").waitFor();
  await press(page, "Draw for 5 gems");
  await logged(page, "You draw");
  await page.locator(".purse").getByText("5 gems").waitFor();
  await say(page, "/name Zoë");
  await group(page, "You").getByText("Zoë").waitFor();
});

test("an auction's item and money come by mail", async () => {
  const [seller, buyer] = [await arrive("seller", [70, 151], "seller", { ring: 1 }), await arrive("buyer", [72, 151])];
  await press(seller, "Auctions");
  await fromBag(seller, "Garnet ring");
  await seller.getByLabel("First bid").fill("10");
  await seller.getByLabel("Buyout").fill("20");
  await press(seller, "List");
  await seller.getByRole("button", { name: "Withdraw" }).waitFor();
  await press(buyer, "Auctions");
  await press(buyer, "Buy for 20 gold");
  for (const page of [seller, buyer]) {
    await logged(page, "You have mail.");
    await press(page, "Mail");
    await press(page, "Take");
  }
  await owns(buyer, [POTIONS, "Garnet ring"], 5);
  await owns(seller, [POTIONS], 44);
});

test("a player who deletes an old letter keeps their place", async () => {
  const page = await arrive("reader", [89, 151]);
  for (const account of ["pen1", "pen2", "pen3"]) {
    const letters = [1, 2, 3, 4, 5, 6, 7, 8].map((n) => ({ op: "call", command: "mail.send", as: account, args: { to: "reader", subject: `${account}.${n}` } }));
    await server.tx({ op: "create_account", account }, { op: "claim_name", account, name: account }, { op: "mint", to: account, currency: "gold", amount: 8 }, ...letters);
  }
  await press(page, "Mail");
  const rows = page.getByLabel("Letters").locator("li", { hasText: "From" });
  await press(page, "Older");
  await rows.filter({ hasText: "pen1.2" }).getByRole("button", { name: "Delete" }).click();
  await rows.filter({ hasText: "pen1.2" }).waitFor({ state: "detached" });
  assert.equal(await rows.count(), 23);
  assert.match(await rows.last().textContent(), /^pen1\.1/);
});

test("a cast shows its bar and its target, and costs mana", async () => {
  const page = await arrive("mage", [134, 151]);
  // Until a wolf has come into sight there is nothing to cast at. A cast is short, and a bite ends it, so it may take several.
  const castUntil = (what, shown) => until(what, () => press(page, "Firebolt").then(() => shown.isVisible()));
  await castUntil("a cast bar", page.locator(".cast", { hasText: "Firebolt" }));
  await group(page, "Target").waitFor();
  await castUntil("its cost", group(page, "You").locator(".mana").getByText(/^\d\d? \//));
});

test("a waystone and the barrow lead somewhere", async () => {
  const [walker, delver] = [await arrive("walker", [79, 159]), await arrive("delver", [346, 151])];
  await press(walker, "Town waystone");
  await walker.locator(".place", { hasText: "River camp" }).waitFor();
  await press(delver, "The barrow");
  await delver.locator(".place", { hasText: "The barrow" }).waitFor();
  await press(delver, "Leave the dungeon");
  await delver.locator(".place", { hasText: "The ruins" }).waitFor();
});

test("a reload does not turn a studio's player into a guest", async () => {
  const page = await arrive("member", [89, 151]);
  await page.goto("about:blank");
  await server.tx({ op: "leave", account: "member" });
  await page.goBack();
  await page.getByText("Log in again where you got this link.").waitFor();
  await press(page, "Play as a guest");
  await page.locator("#curtain").waitFor({ state: "hidden" });
  await page.reload();
  await page.locator("#curtain").waitFor({ state: "hidden" });
});

test("a server that takes no guests says so", async () => {
  const closed = await rig.serve("--guests=false");
  assert.equal(closed.link, undefined);
  const page = await (await rig.profile()).newPage();
  await page.goto(`${closed.url}/play`);
  await page.getByText("This server takes no guests").waitFor();
});
