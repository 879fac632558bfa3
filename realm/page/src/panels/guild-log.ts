import type { TableViewRow } from "worldd";
import type { GuildsLogViewRowValue as Entry, GuildsRosterViewRowValue as Member } from "../bindings.js";
import { type Child, h, quoted } from "../dom.js";
import { titleOf } from "../guide.js";
import { List } from "../list.js";
import type { Play } from "../play.js";
import { money } from "./goods.js";
import { ago, minute } from "./guild-roster.js";

/** What has happened in the guild, newest first. */
export class GuildLog {
  private readonly list: List<TableViewRow<Entry>>;
  readonly element: HTMLElement;
  private roster: readonly TableViewRow<Member>[] = [];

  constructor(private readonly play: Play) {
    this.list = new List({ label: "Log", key: ({ value }) => value.number, draw: ({ value }) => this.draw(value) });
    this.element = this.list.element;
  }

  update(): void {
    this.roster = this.play.watch("guilds.roster").rows;
    this.list.show(this.play.watch("guilds.log"), [this.roster, minute()]);
  }

  private draw(entry: Entry): HTMLElement {
    const text = [entry.name ? quoted(entry.name) : "A former member", ...this.describe(entry), "."];
    return h("li", {}, h("div", {}, h("span", {}, ...text), h("small", {}, ago(entry.at))));
  }

  private describe(entry: Entry): Child[] {
    const agent = this.roster.find(({ value }) => value.number === entry.by)?.value;
    const by = agent ? quoted(agent.name) : "a former member";
    switch (entry.action) {
      case "founded":
        return [" founded the guild"];
      case "joined":
        return [" joined, invited by ", by];
      case "kicked":
        return [" was removed by ", by];
      case "ranked":
        return [` was made ${titleOf(entry.what).toLowerCase()} by `, by];
      case "leads":
        return entry.by === 0n ? [" became the leader"] : [" was made the leader by ", by];
      case "left":
        return [" left"];
      default:
        return [` ${entry.action} ${this.goodsOf(entry)}`];
    }
  }

  private goodsOf({ what, count, is_money: isMoney }: Entry): string {
    return isMoney ? money(what, count) : this.play.describe(what, count);
  }
}
