import assert from "node:assert/strict";
import { checkLayout, logged, openPanel, press, warned } from "./play.js";
import { onEachScreen, setUp } from "./stage.js";

const { server, create, logIn } = await setUp();

onEachScreen("a whisper waits in the history, and its author is answered and muted", async (screen) => {
  const { name, call } = await create(`ann-${screen.name}`);
  const bob = await create(`bob-${screen.name}`);
  await server.tx({ op: "join", account: bob.account });
  await bob.call("chat.send", { channel: "whisper", to: name, text: "<b>missed you", even_if_away: true });
  const ann = await logIn(name, { screen });
  await logged(ann, `${bob.name} whispered while you were away: <b>missed you`);

  const panel = await openPanel(ann, "Chat");
  const line = (text) => panel.getByRole("listitem").filter({ hasText: text });
  await press(line("<b>missed you"), "Reply");
  await panel.getByLabel("Message").fill("here now");
  await press(panel, "Send");
  await line(`${name} to ${bob.name}`).getByText("here now").waitFor();
  await checkLayout(ann, "chat");

  await press(line("<b>missed you"), "Mute");
  await line("<b>missed you").waitFor({ state: "detached" });
  await bob.call("chat.send", { channel: "global", text: "unheard" });
  await panel.getByLabel("Channel").selectOption("Everyone");
  await panel.getByLabel("Message").fill("to all");
  await press(panel, "Send");
  await line("to all").waitFor();
  assert.equal(await ann.getByText("unheard").count(), 0);
  await press(panel, "Muted");
  await press(line(bob.name), "Unmute");
  await panel.getByText("You have muted nobody.").waitFor();

  await call("chat.silence", { seconds: 3600, reason: "spam" });
  await press(panel, "Lines");
  await panel.getByLabel("Message").fill("more");
  await press(panel, "Send");
  await warned(ann, /You may not chat for another \d+ minutes: spam/);
});
