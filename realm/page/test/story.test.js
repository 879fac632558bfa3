import assert from "node:assert/strict";
import { after, test } from "node:test";
import { group, logged, nameOf, position, press, travel } from "./play.js";
import { enter, Rig, until } from "./rig.js";

const rig = await new Rig().open();
after(() => rig.close());

const swords = (page) => group(page, "Bag").getByRole("button", { name: "Sword", exact: true });

test("a newcomer loots a sword, trades it to a second tab, and finds it there after SIGKILL", async () => {
  const [server, browser] = [await rig.serve(), await rig.profile({ viewport: { width: 1024, height: 600 } })];
  const hunter = await enter(browser, server.link);
  await hunter.locator(".place", { hasText: "Hearthwick" }).waitFor();
  await hunter.keyboard.down("KeyD");
  await until("the meadow", async () => (await position(hunter))[0] >= 135);
  await hunter.keyboard.up("KeyD");
  await hunter.keyboard.press("Space");
  await hunter.getByRole("button", { name: "Loot the wolf" }).waitFor();
  await hunter.keyboard.press("KeyE");
  await logged(hunter, "You loot Sword");
  await travel(hunter, 92, 151);

  const friend = await enter(browser, server.link);
  const names = [await nameOf(hunter), await nameOf(friend)];
  assert.notEqual(names[0], names[1]);
  await hunter.getByText("2 on screen").waitFor();
  await hunter.keyboard.press("KeyT");
  await friend.getByText(`${names[0]} wants to trade.`).waitFor();
  await press(friend, "Trade");
  await hunter.getByText("Choose things in your bag to offer them").waitFor();
  await swords(hunter).click();
  await group(friend, "You get").getByRole("img", { name: "Sword" }).waitFor();
  await press(hunter, "Accept");
  await press(friend, "Accept");
  await swords(friend).waitFor();
  await swords(hunter).waitFor({ state: "detached" });

  const places = [await position(hunter), await position(friend)];
  await server.kill();
  for (const page of [hunter, friend]) await page.locator(".outage").waitFor();
  await server.start();
  for (const page of [hunter, friend]) await page.locator(".outage").waitFor({ state: "hidden" });
  // A reload leaves nothing of what the page knew before.
  for (const page of [hunter, friend]) await page.reload();
  for (const page of [hunter, friend]) await page.getByText("2 on screen").waitFor();
  assert.deepEqual([await nameOf(hunter), await nameOf(friend)], names);
  assert.deepEqual([await position(hunter), await position(friend)], places);
  assert.equal(await swords(hunter).count(), 0);
  await swords(friend).click();
  await group(friend, "Worn").getByRole("button", { name: "Sword" }).waitFor();
  assert.deepEqual(rig.errors, []);
});
