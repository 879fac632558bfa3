// Parties, trades and matches, between a player in a browser and one who acts through the API.
import assert from "node:assert/strict";
import { checkLayout, fromBag, group, logged, openPanel, owns, press } from "./play.js";
import { onEachScreen, setUp } from "./stage.js";

const { server, arrive, create } = await setUp();

/** Puts a player with no browser into the world. */
async function bring(account, options) {
  const player = await create(account, options);
  await server.tx({ op: "join", account });
  return player;
}

async function entityOf(account) {
  const { results } = await server.tx({ op: "join", account });
  return results[0].entity;
}

onEachScreen("an invitation is answered, a party outlasts an absence, and plays a match", async (screen) => {
  const name = `ann-${screen.name}`;
  const ann = await arrive(name, { screen });
  const bob = await bring(`bob-${screen.name}`);
  await bob.call("party.invite", { name });
  await press(ann, "No");
  await bob.call("party.invite", { name });
  await ann.getByText(`${bob.name} invites you to a party.`).waitFor();

  const party = await openPanel(ann, "Party");
  await party.getByLabel("Player's name").fill(bob.name);
  await press(party, "Invite");
  await party.getByText("Invited").waitFor();
  await bob.call("party.decline", { name });
  await logged(ann, `${bob.name} has declined your invitation.`);
  await party.getByLabel("Player's name").fill(bob.name);
  await press(party, "Invite");
  await party.getByText("Invited").waitFor();
  await bob.call("party.accept", { name });
  await logged(ann, `${bob.name} has withdrawn the invitation.`);
  await server.tx({ op: "leave", account: bob.account });
  await party.getByText("Away").waitFor();
  await checkLayout(ann, "party");
  await server.tx({ op: "join", account: bob.account });
  await logged(ann, `${bob.name} is back.`);

  const matches = await openPanel(ann, "Matches");
  await checkLayout(ann, "queues");
  await press(matches.getByRole("listitem").filter({ hasText: "for two" }), "Search");
  await press(group(ann, "Match found"), "Accept");
  await bob.call("match.accept");
  await matches.getByRole("list", { name: "Players" }).getByText(bob.name).waitFor();
  await matches.getByText(/for two: 2\d min left/).waitFor();
  await checkLayout(ann, "match");
  await server.tx({ op: "call", command: "party.exit", as: name, args: {} });
  await press(ann, "Return");
  await group(ann, "Your match").waitFor({ state: "hidden" });
  await press(matches, "Give up");
  await press(ann.getByRole("alertdialog"), "Leave");
  await matches.getByText("Your rating: 984, with 0 of 1 won").waitFor();
});

onEachScreen("a trade pays what is shown, and tells of a full bag", async (screen) => {
  const name = `cat-${screen.name}`;
  const cat = await arrive(name, { screen, items: { pelt: 2 } });
  const dan = await bring(`dan-${screen.name}`);
  const ask = async () => dan.call("trade.ask", { with: await entityOf(name) });
  await ask();
  await dan.call("trade.cancel");
  await logged(cat, `${dan.name} has cancelled the trade.`);
  await ask();
  await press(cat, "Trade");

  const trade = cat.getByRole("dialog", { name: "Trade" });
  const amount = trade.getByLabel("gold");
  await server.tx({ op: "update_container", holder: dan.account, capacity: 1 });
  await fromBag(cat, "2 × Pelt");
  await trade.getByText("Their bag has no room for your offer.").waitFor();
  await checkLayout(cat, "trade");
  await server.tx({ op: "update_container", holder: dan.account, capacity: 5 });

  const accepted = trade.locator(".agreed");
  await amount.fill("5");
  await press(trade, "Accept");
  await accepted.getByText("5 gold").waitFor();
  await amount.fill("2.5");
  await accepted.waitFor({ state: "detached" });
  await press(trade, "Accept");
  assert.equal(await amount.evaluate((field) => field.validity.valid), false);
  await amount.fill("7");
  await press(trade, "Accept");
  await accepted.getByText("7 gold").waitFor();

  const { components } = await server.api(`entities/${await entityOf(dan.account)}`);
  await dan.call("trade.accept", { revision: components.trade.revision });
  await owns(cat, ["3 × Healing potion"], 18);
});
