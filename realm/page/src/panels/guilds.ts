import type { Item } from "worldd";
import type {
  GuildsNewsNotice as News,
  GuildsRosterViewRowValue as Member,
  GuildsTermsQueryResult as Terms,
} from "../bindings.js";
import { type Child, form, h, quoted, refresh, setText, show, textField } from "../dom.js";
import { titleOf } from "../guide.js";
import type { Screen } from "../screen.js";
import { Tabs } from "../tabs.js";
import type { Sheet } from "./desk.js";
import { money } from "./goods.js";
import { Answer } from "./guild-answer.js";
import { Bank } from "./guild-bank.js";
import { invite, ReceivedInvitations, SentInvitations } from "./guild-invitations.js";
import { GuildLog } from "./guild-log.js";
import { Rights } from "./guild-rights.js";
import { Roster } from "./guild-roster.js";
import "./guilds.css";

const MAX_NAME = 24;

/** Returns the words for some news. An invitation has none, since it is offered instead. */
function describe(news: News): Child[] | undefined {
  const name = quoted(news.name);
  const guild = quoted(news.guild);
  const texts: Record<string, Child[]> = {
    cancelled: ["Your invitation to the guild ", guild, " has ended."],
    accepted: [name, " has joined your guild."],
    declined: [name, " has declined your guild's invitation."],
    lapsed: ["Your guild's invitation to ", name, " has ended without an answer."],
    kicked: [name, " has removed you from the guild ", guild, "."],
    ranked: [name, ` has given you the rank of ${titleOf(news.rank).toLowerCase()}.`],
    disbanded: [name, " has disbanded the guild ", guild, "."],
    new_leader: [name, " now leads the guild ", guild, "."],
  };
  return texts[news.event];
}

/** Shows the player's guild, or else the ways into one. */
class GuildSheet implements Sheet {
  readonly title = "Guild";
  readonly takeLabel = "Deposit";
  readonly body: HTMLElement;
  /** It is undefined while the player has no guild. */
  rights?: Rights;

  private readonly answer: Answer<Terms>;
  private terms?: Terms;
  private readonly received: ReceivedInvitations;
  private readonly name = textField("Guild's name", MAX_NAME, { required: true });
  private readonly foundButton = h("button.yes");
  private readonly outside: HTMLElement;
  private readonly heading = h("h3");
  private readonly pages: { Members: Roster; Bank: Bank; Log: GuildLog; Invite: SentInvitations };
  private readonly tabs: Tabs<keyof typeof this.pages>;
  private readonly inside: HTMLElement;

  constructor(private readonly screen: Screen) {
    const { play } = screen;
    this.answer = new Answer(play, () => play.ask("guilds.terms"));
    this.received = new ReceivedInvitations(screen);
    const founding = form(() => this.found(), h("div.row", {}, this.name, this.foundButton));
    const headings = [h("h3", {}, "Found a guild"), h("h3", {}, "Invitations")] as const;
    this.outside = h("div", {}, headings[0], founding, headings[1], this.received.element);

    const roster = new Roster(screen);
    const bank = new Bank(screen);
    const log = new GuildLog(play);
    const sent = new SentInvitations(play);
    this.pages = { Members: roster, Bank: bank, Log: log, Invite: sent };
    this.tabs = new Tabs({ Members: roster.element, Bank: bank.element, Log: log.element, Invite: sent.element });
    this.inside = h("div", {}, this.heading, this.tabs.element);
    this.body = h("div.guild-panel", {}, this.outside, this.inside);
    screen.everyFrame(() => this.follow(play.watch("guilds.membership").rows[0]?.value));
  }

  get take(): Sheet["take"] {
    if (this.tabs.current !== "Bank" || !this.rights?.may("deposit")) return undefined;
    const { play } = this.screen;
    return (item: Item, quantity: bigint) => play.run("guilds.deposit", { items: [{ item: item.id, quantity }] });
  }

  hasNews(): boolean {
    return this.received.count > 0;
  }

  opened(): void {
    this.answer.expire();
  }

  update(): void {
    const { rights, terms } = this;
    show(this.inside, rights !== undefined);
    show(this.outside, rights === undefined && terms !== undefined);
    if (rights) {
      const name = this.screen.play.watch("guilds.own").rows[0]?.value.name ?? "…";
      refresh(this.heading, [name], () => [quoted(name)]);
      this.pages[this.tabs.current].update(rights);
    } else if (terms) {
      const cost = terms.cost.map(({ currency, amount }) => money(currency, amount)).join(" and ");
      setText(this.foundButton, cost ? `Found for ${cost}` : "Found");
      this.received.update();
    }
  }

  /** Keeps the rights current. A closed sheet asks for the terms only when the member's row changes. */
  private follow(own?: Member): void {
    const isWanted = this.screen.desk.sheet === this || own !== this.rights?.own;
    const terms = isWanted ? this.answer.get(own) : this.answer.result;
    if (own !== this.rights?.own || terms !== this.terms) this.rights = own && new Rights(own, terms);
    this.terms = terms;
  }

  private async found(): Promise<void> {
    const founding = { name: this.name.value, cost: this.terms?.cost ?? [] };
    if (await this.screen.play.run("guilds.found", founding)) this.name.value = "";
    else this.answer.expire();
  }
}

export function addGuilds(screen: Screen): void {
  const { play } = screen;
  const sheet = new GuildSheet(screen);
  screen.addPanel(sheet, "KeyG");
  screen.addPlayerAction({
    label: "Invite to guild",
    act: (name) => invite(play, name),
    isShown: () => sheet.rights?.may("invite") ?? false,
  });
  screen.addChatCommand("ginvite", "/ginvite NAME", (name) => invite(play, name));
  play.player.onNotice("guilds.news", (news) => {
    const text = describe(news);
    if (text) play.log.add("news", ...text);
  });
}
