import type { Item } from "worldd";
import { amountField, button, form, h, quoted, refresh } from "../dom.js";
import type { Amounts, Command, Goods } from "../game.js";
import type { Play } from "../play.js";
import type { Screen } from "../screen.js";
import type { Desk, Sheet } from "./desk.js";
import { coin, money, prices, tile } from "./goods.js";
import { Pages } from "./pages.js";

interface Letter {
  id: string;
  from: string;
  subject: string;
  body: string;
  container: string;
}

declare module "../game.js" {
  interface Notices {
    "mail.arrived": { id: bigint };
  }
  interface Commands {
    "mail.send": Command<{ to: string; subject: string; body: string } & Goods>;
    "mail.list": Command<{ before?: string }, { letters: Letter[]; next: string }>;
    "mail.claim": Command<{ id: string }, { left: boolean }>;
    "mail.delete": Command<{ id: string }>;
  }
}

declare module "../guide.js" {
  interface Guide {
    readonly mail: { postage?: Amounts; fee_percent?: number };
  }
}

class Mail implements Sheet {
  readonly title = "Mail";
  readonly takeLabel = "Enclose";
  readonly body: HTMLElement;
  private readonly list = h("ul", { ariaLabel: "Letters" });
  private readonly enclosure = h("div.items");
  private readonly letters = new Pages<Letter>((before) => this.play.run("mail.list", { before }).then((page) => page && { entries: page.letters, next: page.next }));
  private unread = false;
  private enclosed = new Map<bigint, { kind: string; quantity: bigint }>();

  constructor(
    private readonly play: Play,
    desk: Desk,
  ) {
    const field = (label: string, maxLength: number): HTMLInputElement => h("input", { placeholder: label, ariaLabel: label, maxLength, required: label === "To" });
    const [to, subject, text, amount] = [field("To", 128), field("Subject", 80), field("Message", 1000), amountField(coin(play))];
    const { postage, fee_percent } = play.guide.mail;
    const costs = [...prices(postage), ...(fee_percent ? [`${fee_percent}% of the money`] : [])].join(" and ");
    const send = h("button.yes", {}, costs ? `Send for ${costs}` : "Send");
    const draft = form(async () => {
      const items = [...this.enclosed].map(([item, { quantity }]) => ({ item, quantity }));
      const coins = BigInt(amount.value) > 0n ? [{ currency: coin(play), amount: BigInt(amount.value) }] : [];
      const sent = await play.run("mail.send", { to: to.value.trim(), subject: subject.value, body: text.value, money: coins, items });
      if (!sent) return;
      play.log.add("news", "Your letter is with ", quoted(to.value), ".");
      draft.reset();
      this.enclosed = new Map();
    }, h("div.row", {}, to, subject), text, h("div.row", {}, this.enclosure, amount, send));
    this.body = h("div", {}, this.list, h("h3", {}, "Write"), draft);
    play.player.onNotice("mail.arrived", () => void (desk.sheet === this ? this.letters.load() : this.peek()));
  }

  /** Goods that wait are in containers, so those that came while the player was away show too. */
  hasNews(): boolean {
    return this.unread || [...this.play.player.containers.keys()].some((name) => name.startsWith("mail."));
  }

  /** A letter can be gone at once, as one whose prizes have fitted the bag. */
  private async peek(): Promise<void> {
    const newest = this.letters.entries[0]?.id ?? "0";
    await this.letters.load(1);
    if (BigInt(this.letters.entries[0]?.id ?? 0) <= BigInt(newest)) return;
    this.unread = true;
    this.play.log.tell("You have mail.");
  }

  opened(): void {
    this.unread = false;
    void this.letters.load(1);
  }

  take({ id, kind, quantity }: Item, more: bigint): void {
    const has = this.enclosed.get(id)?.quantity ?? 0n;
    this.enclosed = new Map(this.enclosed).set(id, { kind, quantity: has + more < quantity ? has + more : quantity });
  }

  private row({ id, from, subject, body, container }: Letter): HTMLElement {
    const { play } = this;
    const goods = container ? play.container(container) : undefined;
    const act = async (): Promise<void> => {
      const result = await play.run(goods ? "mail.claim" : "mail.delete", { id });
      if (result && "left" in result && result.left) play.log.warn("Some of it does not fit, and waits.");
      await this.letters.load();
    };
    const contents = goods && h("div.items", {}, ...goods.items.map((item) => tile(play, item.kind, item.quantity)), ...[...goods.balances].map((held) => h("span.coins", {}, money(...held))));
    return h("li", {}, h("div", {}, h("b", {}, quoted(subject)), h("small", {}, from ? "From " : "From the realm", quoted(from)), body !== "" && h("p.letter", {}, quoted(body)), contents), button(goods ? "Take" : "Delete", act));
  }

  update(): void {
    const { play, enclosed } = this;
    const letters = this.letters.entries;
    refresh(this.list, [letters, play.player.containers], () => [
      ...letters.map((letter) => this.row(letter)),
      letters.length === 0 && h("li.status", {}, "You have no letters."),
      this.letters.olderRow(),
    ]);
    const remove = (id: bigint): void => void (this.enclosed = new Map([...enclosed].filter(([other]) => other !== id)));
    refresh(this.enclosure, [enclosed], () => (enclosed.size === 0 ? [h("small", {}, "Choose things in your bag to enclose them.")] : [...enclosed].map(([id, s]) => tile(play, s.kind, s.quantity, () => remove(id)))));
  }
}

export function addMail(screen: Screen): void {
  screen.addPanel(new Mail(screen.play, screen.desk), "KeyM");
}
