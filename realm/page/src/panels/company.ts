import { h, quoted, refresh } from "../dom.js";
import type { Command } from "../game.js";
import { isInstance } from "../guide.js";
import type { Screen } from "../screen.js";
import { Frame } from "./frames.js";

declare module "../game.js" {
  interface Notices {
    "party.invited": { name: string };
  }
  interface Commands {
    "party.invite": Command<{ name: string }>;
    "party.accept": Command<{ name: string }>;
    "party.kick": Command<{ name: string }>;
    "party.leave": Command;
    "party.enter": Command;
    "party.exit": Command;
  }
}

/** Shows the other members of the player's party. */
function addMembers(screen: Screen): void {
  const { play } = screen;
  const element = h("div.members", { role: "group", ariaLabel: "Party" });
  let frames: Frame[] = [];
  screen.place("party", element);
  screen.everyFrame(() => {
    const { self, beings } = play;
    const group = self.components.party?.group;
    const members = group ? beings.filter((e) => e.id !== self.id && e.components.party?.group === group) : [];
    refresh(element, members.map((e) => e.id), () => {
      frames = members.map(() => new Frame("Member", "member"));
      return frames.map((frame, i) => Object.assign(frame.element, { onclick: () => play.select(members[i]) }));
    });
    members.forEach((e, i) => frames[i]?.update(play, e));
  });
}

export function addCompany(screen: Screen): void {
  const { play } = screen;
  const invite = async (name: string): Promise<unknown> => {
    const invited = await play.run("party.invite", { name });
    if (invited) play.log.add("news", "You have invited ", quoted(name), ".");
    return invited;
  };
  addMembers(screen);
  screen.addPlayerAction({ label: "Invite", act: invite });
  screen.addChatCommand("invite", "/invite NAME", invite);
  screen.addChatCommand("kick", "/kick NAME", (name) => play.run("party.kick", { name }));
  screen.addChatCommand("leave", "/leave", () => play.run("party.leave"));
  screen.addOwnAction({
    label: "Leave the party",
    act: () => play.run("party.leave"),
    isShown: () => play.self.components.party !== undefined,
  });
  screen.addOwnAction({
    label: "Leave the dungeon",
    act: () => play.run("party.exit"),
    isShown: () => isInstance(play.player.zone),
  });
  play.player.onNotice("party.invited", ({ name }) => {
    const until = performance.now() + 60_000;
    screen.offers.add({
      key: `party ${name}`,
      text: [quoted(name), " invites you to a party."],
      yes: "Join",
      accept: () => play.run("party.accept", { name }),
      stands: () => performance.now() < until,
    });
  });
}
