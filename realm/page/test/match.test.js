// The ready check, and reloads in a tab that a studio's ticket has opened.
import assert from "node:assert/strict";
import { test } from "node:test";
import { checkLayout, group, logged, openPanel, press, say } from "./play.js";
import { DESKTOP, NARROW, onEachScreen, setUp } from "./stage.js";

const { server, arrive, create } = await setUp();

/** Has a player with no browser search for a match. */
async function queueAnother(account) {
  const player = await create(account);
  await server.tx({ op: "join", account });
  await player.call("match.join", { queue: "crypt" });
  return player;
}

async function search(page) {
  const matches = await openPanel(page, "Matches");
  await press(matches.getByRole("listitem").filter({ hasText: "for two" }), "Search");
}

async function reload(page) {
  await page.reload();
  await page.locator("#curtain").waitFor({ state: "hidden" });
}

async function zoneOf(account) {
  const { results } = await server.tx({ op: "join", account }); // it changes nothing for one who is there
  return (await server.api(`entities/${results[0].entity}`)).zone;
}

onEachScreen("a match is accepted or declined, and who accepts keeps its place", async (screen) => {
  const ann = await arrive(`ann-${screen.name}`, { screen });
  const found = group(ann, "Match found");
  await search(ann);
  const bob = await queueAnother(`bob-${screen.name}`);
  await found.getByText("Are you ready?").waitFor();
  await checkLayout(ann, "ready");
  const placeOfDecline = () => found.getByRole("button", { name: "Decline" }).boundingBox();
  const before = await placeOfDecline();
  await press(found, "Accept");
  await found.getByText("Waiting for all").waitFor();
  assert.equal((await placeOfDecline()).x, before.x);

  await bob.call("match.leave");
  await logged(ann, "You keep your place in the queue.");
  await bob.call("match.join", { queue: "crypt" });
  await press(found, "Decline");
  await logged(ann, "The search has been called off.");
  await bob.call("match.leave");
}, [DESKTOP, NARROW]);

test("the last player of a match reloads, and is still in it", async () => {
  const page = await arrive("last");
  await search(page);
  const other = await queueAnother("other");
  await press(group(page, "Match found"), "Accept");
  await other.call("match.accept");
  await logged(page, "Your match has begun");
  const instance = await zoneOf("last");
  await other.call("match.leave");
  await reload(page);
  assert.deepEqual([instance.split("/")[0], await zoneOf("last")], ["crypt", instance]);
  await (await openPanel(page, "Matches")).getByText(/for two: \d+ min left/).waitFor();
});

test("a ticket's tab resumes its session after each reload, until that has ended", async () => {
  const page = await arrive("ticketed");
  for (const name of ["Between", "After"]) {
    await reload(page);
    await say(page, `/name ${name}`);
    await group(page, "You").getByText(name).waitFor();
  }
  assert.equal(await page.evaluate(() => sessionStorage.getItem("worldd.suspended")), "");

  await page.goto("about:blank");
  await server.tx({ op: "leave", account: "ticketed" });
  await page.goBack();
  await page.getByText("Log in again where you got this link.").waitFor();
});
