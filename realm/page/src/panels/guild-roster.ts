import type { TableViewRow } from "worldd";
import type { GuildsRosterViewRowValue as Member } from "../bindings.js";
import { button, type Child, h, localButton, quoted, refresh, timeLeft } from "../dom.js";
import { titleOf } from "../guide.js";
import { List } from "../list.js";
import type { Screen } from "../screen.js";
import type { Rights } from "./guild-rights.js";

/** As in "5 min ago". */
export const ago = (time: string): string => `${timeLeft(Date.now() - Date.parse(time))} ago`;

/** It changes once a minute, for what is drawn with ago. */
export const minute = (): number => Math.floor(Date.now() / 60_000);

/** The guild's members, and what can be done with each. */
export class Roster {
  private readonly list: List<TableViewRow<Member>>;
  private readonly exits = h("div.row");
  readonly element: HTMLElement;
  private rights?: Rights;
  /** The number of the member whose controls are unfolded. */
  private unfolded?: bigint;

  constructor(private readonly screen: Screen) {
    this.list = new List({ label: "Members", key: ({ value }) => value.number, draw: ({ value }) => this.draw(value) });
    this.element = h("div", {}, this.list.element, this.exits);
  }

  update(rights: Rights): void {
    this.rights = rights;
    this.list.show(this.screen.play.watch("guilds.roster"), [rights, this.unfolded, minute()]);
    refresh(this.exits, [rights.isLeader], () => [
      rights.isLeader ? button("Disband", () => this.disband()) : button("Leave the guild", () => this.leave()),
    ]);
  }

  private draw(member: Member): HTMLElement {
    const controls = this.controlsFor(member);
    const isUnfolded = member.number === this.unfolded;
    const toggle = (): unknown => (this.unfolded = isUnfolded ? undefined : member.number);
    const note = `${titleOf(member.rank)}, ${member.online ? "online" : `seen ${ago(member.seen)}`}`;
    return h(
      "li",
      { className: member.online ? "" : "away" },
      h("div", {}, h("b", {}, quoted(member.name)), h("small", {}, note)),
      controls.length > 0 && localButton("Manage", toggle, { ariaExpanded: String(isUnfolded) }),
      controls.length > 0 && isUnfolded && h("div.row.controls", {}, ...controls),
    );
  }

  private controlsFor(other: Member): HTMLElement[] {
    const { rights } = this;
    if (!rights?.outranks(other)) return [];
    const { play } = this.screen;
    const member = other.number;
    const controls = rights.ranksFor(other).map(({ name: rank }) => {
      return button(`Make ${titleOf(rank).toLowerCase()}`, () => play.run("guilds.set_rank", { member, rank }));
    });
    if (rights.may("kick")) {
      const question = (): Child[] => ["Remove ", quoted(other.name), " from the guild?"];
      controls.push(button("Kick", () => this.ifSure(question(), "Kick", () => play.run("guilds.kick", { member }))));
    }
    if (rights.isLeader) {
      const question = (): Child[] => ["Make ", quoted(other.name), " the leader? You cannot take that back."];
      const handOver = (): unknown => play.run("guilds.hand_over", { member });
      controls.push(button("Hand over", () => this.ifSure(question(), "Hand over", handOver)));
    }
    return controls;
  }

  private leave(): Promise<void> {
    return this.ifSure(["Leave the guild?"], "Leave", () => this.screen.play.run("guilds.leave"));
  }

  private disband(): Promise<void> {
    const question = "Disband the guild? What is in the bank goes to your bag.";
    return this.ifSure([question], "Disband", () => this.screen.play.run("guilds.disband"));
  }

  private async ifSure(question: Child[], yes: string, act: () => unknown): Promise<void> {
    if (await this.screen.dialog.confirm(question, yes)) await act();
  }
}
