import { checkLayout, fromBag, logged, openPanel, owns, press, warned } from "./play.js";
import { onEachScreen, PHONE, setUp } from "./stage.js";

const { server, arrive, create } = await setUp();

const row = (panel, text) => panel.getByRole("listitem").filter({ hasText: text });
const question = (page) => page.getByRole("alertdialog");

/** Runs a command for a player with no browser, and returns its result. */
const resultOf = async (player, command, args) => (await player.call(command, args)).results[0].value;

async function answerAmount(page, amount, yes) {
  await question(page).getByLabel("How many").fill(String(amount));
  await press(question(page), yes);
}

onEachScreen("a leader founds a guild, fills its bank and hands it over", async (screen) => {
  const ann = await arrive(`ann-${screen.name}`, { screen, items: { pelt: 5 }, money: { gold: 75 } });
  const bob = await create(`bob-${screen.name}`, { name: `<i>Bob ${screen.name}` });
  const panel = await openPanel(ann, "Guild");
  await panel.getByLabel("Guild's name").fill(`Foxes ${screen.name}`);
  await press(panel, "Found for 50 gold");

  await press(panel, "Invite");
  await panel.getByLabel("Player's name").fill(bob.name);
  await press(panel, "Send");
  await row(panel, bob.name).waitFor();
  const { rows } = await server.api("query", { table: "guilds.invited" });
  await bob.call("guilds.accept", { invitation: rows.find(({ owner }) => owner === bob.account).key });
  await logged(ann, `${bob.name} has joined your guild.`);

  await press(panel, "Bank");
  await press(panel, "Deposit gold");
  await answerAmount(ann, 30, "Deposit");
  await fromBag(ann, "5 × Pelt", 4);
  await press(row(panel, "4 × Pelt"), "Withdraw");
  await answerAmount(ann, 1, "Withdraw");
  await owns(ann, ["2 × Pelt", "3 × Healing potion"], 20);
  await checkLayout(ann, "guild-bank");

  await press(panel, "Members");
  await press(row(panel, bob.name), "Manage");
  await press(panel, "Make member");
  await row(panel, bob.name).getByText("Member, seen").waitFor();
  await checkLayout(ann, "guild-members");
  await press(panel, "Hand over");
  await press(question(ann), "Hand over");
  await row(panel, bob.name).getByText("Leader").waitFor();
  await panel.getByRole("button", { name: "Manage" }).waitFor({ state: "detached" });

  await press(panel, "Log");
  await bob.call("guilds.withdraw", { money: [{ currency: "gold", amount: 7 }] });
  await row(panel, `${bob.name} withdrew 7 gold.`).waitFor();
  await checkLayout(ann, "guild-log");
});

onEachScreen("a player joins, is told its limits, and loses the guild with it", async (screen) => {
  const cy = await create(`cy-${screen.name}`, { money: { gold: 100 } });
  const di = await arrive(`di-${screen.name}`, { screen });
  await cy.call("guilds.found", { name: `Owls ${screen.name}` });
  await cy.call("guilds.deposit", { money: [{ currency: "gold", amount: 1 }] });
  const invitation = await resultOf(cy, "guilds.invite", { name: `di-${screen.name}` });
  const offer = di.getByText(`invites you to the guild Owls ${screen.name}.`);
  await offer.waitFor();
  await cy.call("guilds.cancel", { invitation });
  await offer.waitFor({ state: "detached" });

  await cy.call("guilds.invite", { name: `di-${screen.name}` });
  const panel = await openPanel(di, "Guild");
  await row(panel, "Owls").waitFor();
  await checkLayout(di, "guild-outside");
  await press(panel, "Accept");
  await press(panel, "Bank");
  await panel.getByText("You can withdraw nothing today.").waitFor();
  await press(row(panel, "1 gold"), "Withdraw");
  await press(question(di), "Withdraw");
  await warned(di, "Your rank may not withdraw");

  await cy.call("guilds.disband");
  await logged(di, `has disbanded the guild Owls ${screen.name}.`);
  await panel.getByText("No guild has invited you.").waitFor();
}, [PHONE]);
