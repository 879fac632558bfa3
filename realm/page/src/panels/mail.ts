import type { Item } from "worldd";
import {
  amountField, amountOf, choiceField, form, h, quoted, refresh, refreshChoices, setText, textField,
} from "../dom.js";
import type { Amounts } from "../game.js";
import { titleOf } from "../guide.js";
import type { Play } from "../play.js";
import type { Screen } from "../screen.js";
import { kindChoices } from "./auctions.js";
import type { Sheet } from "./desk.js";
import type { Dialog } from "./dialog.js";
import { coin, prices, tile } from "./goods.js";
import { Letters } from "./letters.js";
import "./mail.css";

declare module "../guide.js" {
  interface Guide {
    readonly mail: { postage?: Amounts; fee_percent?: number };
  }
}

/** In milliseconds. */
const MARK_PAUSE = 1000;

/** The form for a new letter. */
class Draft {
  readonly element: HTMLFormElement;
  private readonly to = textField("To", 128, { required: true });
  private readonly subject = textField("Subject", 80);
  private readonly text = textField("Message", 1000);
  private readonly amount = amountField("");
  private readonly sendButton = h("button.yes");
  private readonly enclosure = h("div.items");
  private enclosed = new Map<bigint, { kind: string; quantity: bigint }>();

  constructor(private readonly play: Play) {
    this.element = form(() => this.send(),
      h("div.row", {}, this.to, this.subject),
      this.text,
      h("div.row", {}, this.enclosure, this.amount, this.sendButton));
  }

  enclose({ id, kind, quantity }: Item, more: bigint): void {
    const sum = (this.enclosed.get(id)?.quantity ?? 0n) + more;
    this.enclosed = new Map(this.enclosed).set(id, { kind, quantity: sum < quantity ? sum : quantity });
  }

  private remove(id: bigint): void {
    this.enclosed = new Map([...this.enclosed].filter(([other]) => other !== id));
  }

  private async send(): Promise<void> {
    const { play } = this;
    const amount = amountOf(this.amount);
    if (amount === undefined) return;
    const to = this.to.value.trim();
    const items = [...this.enclosed].map(([item, { quantity }]) => ({ item, quantity }));
    const money = amount > 0n ? [{ currency: coin(play), amount }] : [];
    const sent = await play.run("mail.send", { to, subject: this.subject.value, body: this.text.value, money, items });
    if (!sent) return;
    play.log.add("news", "Your letter is with ", quoted(to), ".");
    this.element.reset();
    this.enclosed = new Map();
  }

  update(): void {
    const { play, enclosed, amount } = this;
    const { postage, fee_percent } = play.guide.mail;
    const costs = [...prices(postage), ...(fee_percent ? [`${fee_percent}% of the money`] : [])].join(" and ");
    setText(this.sendButton, costs ? `Send for ${costs}` : "Send");
    const currency = coin(play);
    if (amount.placeholder !== currency) {
      Object.assign(amount, { placeholder: currency, ariaLabel: currency, value: "" });
    }
    refresh(this.enclosure, [enclosed], () => [
      enclosed.size === 0 && h("small", {}, "Choose things in your bag to enclose them."),
      ...[...enclosed].map(([id, { kind, quantity }]) => tile(play, kind, quantity, () => this.remove(id))),
    ]);
  }
}

class Mail implements Sheet {
  readonly title = "Mail";
  readonly takeLabel = "Enclose";
  readonly body: HTMLElement;
  private readonly kind = choiceField("Find letters with");
  private readonly letters: Letters;
  private readonly draft: Draft;
  /** The id of the newest letter that the player has been told of. */
  private announced = 0n;
  private isMarking = false;

  constructor(private readonly play: Play, dialog: Dialog) {
    this.letters = new Letters(play, dialog);
    this.draft = new Draft(play);
    const search = h("div.row.mail-search", {}, this.kind);
    this.body = h("div", {}, search, this.letters.element, h("h3", {}, "Write"), this.draft.element);
  }

  private newestUnread(): bigint | undefined {
    return this.play.watch("mail.unread").rows[0]?.value.id;
  }

  hasNews(): boolean {
    const hasGoods = [...this.play.player.containers.keys()].some((name) => name.startsWith("mail."));
    return this.newestUnread() !== undefined || hasGoods;
  }

  /** Tells the player of a new letter, also of one that came while they were away. */
  announce(): void {
    const newest = this.newestUnread() ?? 0n;
    if (newest <= this.announced) return;
    this.announced = newest;
    this.play.log.tell("You have mail.");
  }

  opened(): void {
    this.kind.value = "";
    this.letters.rewind();
  }

  take(item: Item, more: bigint): void {
    this.draft.enclose(item, more);
  }

  update(): void {
    const { play } = this;
    refreshChoices(this.kind, () => [["", "All letters"], [coin(play), titleOf(coin(play))], ...kindChoices(play)]);
    this.letters.update(this.kind.value);
    this.draft.update();
    const id = this.newestUnread();
    if (id !== undefined && id === this.letters.newest && !this.isMarking) void this.markRead(id);
  }

  private async markRead(id: bigint): Promise<void> {
    this.isMarking = true;
    await this.play.run("mail.mark_read", { id });
    // The pause lets the view catch up, and keeps a refusal or an outage from being met at every frame.
    setTimeout(() => (this.isMarking = false), MARK_PAUSE);
  }
}

export function addMail(screen: Screen): void {
  const mail = new Mail(screen.play, screen.dialog);
  screen.addPanel(mail, "KeyM");
  screen.everyFrame(() => mail.announce());
}
