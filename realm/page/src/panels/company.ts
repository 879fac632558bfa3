import type { PartyRosterViewRow as Seat } from "../bindings.js";
import { button, form, h, quoted, refresh, show, textField } from "../dom.js";
import { isInstance } from "../guide.js";
import { List } from "../list.js";
import type { Play } from "../play.js";
import type { Screen } from "../screen.js";
import { Frame } from "./frames.js";

/** How long an invitation can be accepted, in milliseconds. */
const INVITATION_LIFE = 60_000;

/** What follows a member's name in the log. */
const NEWS: Record<string, string> = {
  joined: " has joined the party.",
  left: " has left the party.",
  kicked: " has been removed from the party.",
  away: " is away.",
  back: " is back.",
};

const NO_SEATS: readonly Seat[] = [];

const seatsOf = (play: Play): readonly Seat[] =>
  play.self.components.party ? play.watch("party.roster").rows : NO_SEATS;

/** The invitations that this page has sent, and that are still open. */
class Invitations {
  /** The names are in lower case, as the player may type them either way. */
  private readonly open = new Map<string, { name: string; until: number }>();
  names: readonly string[] = [];

  constructor(private readonly play: Play) {}

  async send(name: string): Promise<unknown> {
    const sent = await this.play.run("party.invite", { name });
    if (!sent) return sent;
    this.open.set(name.toLowerCase(), { name, until: performance.now() + INVITATION_LIFE });
    this.list();
    this.play.log.add("news", "You have invited ", quoted(name), ".");
    return sent;
  }

  async cancel(name: string): Promise<void> {
    const cancelled = await this.play.run("party.cancel", { name });
    if (cancelled) this.play.log.add("news", "You have withdrawn your invitation to ", quoted(name), ".");
    this.forget(name);
  }

  forget(name: string): void {
    this.open.delete(name.toLowerCase());
    this.list();
  }

  expire(): void {
    for (const { name, until } of this.open.values()) {
      if (performance.now() < until) continue;
      this.forget(name);
      this.play.log.add("news", "Your invitation to ", quoted(name), " has run out.");
    }
  }

  private list(): void {
    this.names = [...this.open.values()].map(({ name }) => name);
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
    const away = seatsOf(play).filter(({ value }) => value.away).map(({ value }) => value.name);
    refresh(element, [...members.map((e) => e.id), ...away], () => {
      frames = members.map(() => new Frame("Member", "member"));
      return [
        ...frames.map((frame, i) => Object.assign(frame.element, { onclick: () => play.select(members[i]) })),
        ...away.map((name) => h("div.panel.frame.member", {}, h("bdi.name", {}, name), h("small", {}, "Away"))),
      ];
    });
    members.forEach((e, i) => frames[i]?.update(play, e));
  });
}

function addPartyPanel(screen: Screen, invitations: Invitations): void {
  const { play } = screen;
  const leads = (): boolean => (play.self.components.party?.leader ?? play.self.id) === play.self.id;
  const roster = new List<Seat>({
    label: "Members",
    empty: "You are not in a party.",
    key: ({ value }) => value.name,
    draw: ({ value: { name, away } }) => {
      const mayKick = leads() && name !== play.nameOf(play.self);
      const about = h("div", {}, h("b", {}, quoted(name)), away && h("small", {}, "Away"));
      return h("li", {}, about, mayKick && button("Remove", () => play.run("party.kick", { name })));
    },
  });
  const invited = new List<string>({
    label: "Invitations",
    key: (name) => name,
    draw: (name) => {
      const about = h("div", {}, h("b", {}, quoted(name)), h("small", {}, "Invited"));
      return h("li", {}, about, button("Withdraw", () => invitations.cancel(name)));
    },
  });
  const guest = textField("Player's name", 128, { required: true });
  const invite = async (): Promise<void> => {
    const sent = await invitations.send(guest.value.trim());
    if (sent) guest.value = "";
  };
  const inviting = form(invite, h("div.row", {}, guest, h("button", {}, "Invite")));
  const update = (): void => {
    roster.show(seatsOf(play), [leads(), play.nameOf(play.self)]);
    invited.show(invitations.names);
    show(inviting, leads());
  };
  screen.addPanel({ title: "Party", body: h("div", {}, roster.element, invited.element, inviting), update }, "KeyP");
}

function addNotices(screen: Screen, invitations: Invitations): void {
  const { player, log } = screen.play;
  player.onNotice("party.invited", ({ name }) => {
    const until = performance.now() + INVITATION_LIFE;
    screen.offers.add({
      key: `party ${name}`,
      text: [quoted(name), " invites you to a party."],
      yes: "Join",
      accept: () => screen.play.run("party.accept", { name }),
      decline: () => screen.play.run("party.decline", { name }, "not_invited", "nobody", "offline"),
      stands: () => performance.now() < until,
    });
  });
  player.onNotice("party.cancelled", ({ name }) => {
    screen.offers.remove(`party ${name}`);
    log.add("news", quoted(name), " has withdrawn the invitation.");
  });
  player.onNotice("party.declined", ({ name }) => {
    invitations.forget(name);
    log.add("news", quoted(name), " has declined your invitation.");
  });
  player.onNotice("party.news", ({ name, what }) => {
    invitations.forget(name);
    log.add("news", quoted(name), NEWS[what]);
  });
}

export function addCompany(screen: Screen): void {
  const { play } = screen;
  const invitations = new Invitations(play);
  addMembers(screen);
  addPartyPanel(screen, invitations);
  addNotices(screen, invitations);
  screen.everyFrame(() => invitations.expire());
  screen.addPlayerAction({ label: "Invite", act: (name) => invitations.send(name) });
  screen.addChatCommand("invite", "/invite NAME", (name) => invitations.send(name));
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
}
