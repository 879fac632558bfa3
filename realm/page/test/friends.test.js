import { checkLayout, logged, openPanel, press, warned } from "./play.js";
import { onEachScreen, setUp } from "./stage.js";

const { server, arrive, create } = await setUp();

onEachScreen("friends are made, seen to come and go, and blocked", async (screen) => {
  const name = `ann-${screen.name}`;
  const bob = await create(`bob-${screen.name}`, { name: `<i>Bob ${screen.name}` });
  const eve = await create(`eve-${screen.name}`);
  const ann = await arrive(name, { screen });
  const panel = await openPanel(ann, "Friends");
  const row = (player, note) => panel.getByRole("listitem").filter({ hasText: player.name }).filter({ hasText: note });

  await panel.getByLabel("Player's name").fill(eve.name);
  await press(panel, "Ask");
  await row(eve, "Has not answered yet").waitFor();
  await bob.call("friends.request", { name });
  await row(bob, "Has asked you").waitFor();
  await checkLayout(ann, "friends");
  await eve.call("friends.decline", { name });
  await logged(ann, `${eve.name} has declined`);

  await press(row(bob, "Has asked you"), "Accept");
  await row(bob, "Away").waitFor();
  await server.tx({ op: "join", account: bob.account });
  await row(bob, "Online").waitFor();

  await press(panel, "Blocked");
  await panel.getByLabel("Name to block").fill(bob.name);
  await press(panel, "Block");
  await row(bob, "Unblock").waitFor();
  await press(panel, "List");
  await panel.getByText("You have no friends yet.").waitFor();
  await panel.getByLabel("Player's name").fill(bob.name);
  await press(panel, "Ask");
  await warned(ann, `You have blocked ${bob.name}.`);
  await press(panel, "Blocked");
  await press(row(bob, "Unblock"), "Unblock");
  await panel.getByText("You have blocked nobody.").waitFor();
});
