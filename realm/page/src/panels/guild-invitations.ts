import type { TableViewRow } from "worldd";
import type { GuildsInvitationsViewRowValue as Received, GuildsInvitedViewRowValue as Sent } from "../bindings.js";
import { button, form, h, quoted, show, textField, timeLeft } from "../dom.js";
import { List } from "../list.js";
import type { Play } from "../play.js";
import type { Screen } from "../screen.js";
import type { Rights } from "./guild-rights.js";
import { minute } from "./guild-roster.js";

const expiry = ({ expires }: Received | Sent): string => `${timeLeft(Date.parse(expires) - Date.now())} left`;

/** Reports whether the invitation was sent. */
export async function invite(play: Play, name: string): Promise<boolean> {
  const isSent = (await play.run("guilds.invite", { name })) !== undefined;
  if (isSent) play.log.add("news", "You have invited ", quoted(name), " to your guild.");
  return isSent;
}

/** The guild's open invitations, and a form for another. */
export class SentInvitations {
  private readonly list: List<TableViewRow<Sent>>;
  private readonly form: HTMLElement;
  readonly element: HTMLElement;
  private rights?: Rights;

  constructor(private readonly play: Play) {
    const name = textField("Player's name", 128, { required: true });
    const submit = async (): Promise<void> => {
      if (await invite(play, name.value.trim())) name.value = "";
    };
    this.form = form(submit, h("div.row", {}, name, h("button.yes", {}, "Send")));
    this.list = new List({
      label: "Invited",
      empty: "Nobody is invited.",
      key: ({ value }) => value.number,
      draw: ({ value }) => this.draw(value),
    });
    this.element = h("div", {}, this.form, h("h3", {}, "Open invitations"), this.list.element);
  }

  update(rights: Rights): void {
    this.rights = rights;
    show(this.form, rights.may("invite"));
    this.list.show(this.play.watch("guilds.invited"), [rights, minute()]);
  }

  private draw(sent: Sent): HTMLElement {
    const canCancel = this.rights?.may("invite") || sent.by === this.rights?.own.number;
    return h(
      "li",
      {},
      h("div", {}, h("b", {}, quoted(sent.name)), h("small", {}, expiry(sent))),
      canCancel && button("Cancel", () => this.play.run("guilds.cancel", { invitation: sent.number })),
    );
  }
}

/** The invitations to this player. Each is also offered once, whether or not the panel is open. */
export class ReceivedInvitations {
  private readonly list: List<TableViewRow<Received>>;
  readonly element: HTMLElement;
  /** The numbers of the invitations that were open at the last frame. */
  private open = new Set<bigint>();
  private rows?: readonly TableViewRow<Received>[];

  constructor(private readonly screen: Screen) {
    this.list = new List({
      label: "Invitations",
      empty: "No guild has invited you.",
      key: ({ value }) => value.number,
      draw: ({ value }) => this.draw(value),
    });
    this.element = this.list.element;
    screen.everyFrame(() => this.offerNew());
  }

  get count(): number {
    return this.open.size;
  }

  update(): void {
    this.list.show(this.screen.play.watch("guilds.invitations"), [minute()]);
  }

  private offerNew(): void {
    const { rows } = this.screen.play.watch("guilds.invitations");
    if (rows === this.rows) return;
    this.rows = rows;
    for (const { value } of rows) if (!this.open.has(value.number)) this.offer(value);
    this.open = new Set(rows.map(({ value }) => value.number));
  }

  private offer(received: Received): void {
    const { play, offers } = this.screen;
    const ref = { invitation: received.number };
    offers.add({
      key: `guild ${received.number}`,
      text: [quoted(received.name), " invites you to the guild ", quoted(received.guild_name), "."],
      yes: "Join",
      accept: () => this.accept(received),
      decline: () => play.run("guilds.decline", ref),
      stands: () => this.open.has(received.number),
    });
  }

  private async accept({ number, guild_name: guild }: Received): Promise<void> {
    const { play } = this.screen;
    const hasJoined = await play.run("guilds.accept", { invitation: number });
    if (hasJoined) play.log.add("news", "You have joined the guild ", quoted(guild), ".");
  }

  private draw(received: Received): HTMLElement {
    const note = h("small", {}, "From ", quoted(received.name), `, ${expiry(received)}`);
    return h(
      "li",
      {},
      h("div", {}, h("b", {}, quoted(received.guild_name)), note),
      button("Accept", () => this.accept(received), { className: "yes" }),
      button("Decline", () => this.screen.play.run("guilds.decline", { invitation: received.number })),
    );
  }
}
