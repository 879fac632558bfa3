import type { Item } from "worldd";
import { amountField, button, type Child, form, h, quoted, refresh, setText } from "../dom.js";
import type { Command, Goods, Stack } from "../game.js";
import type { Being, Play } from "../play.js";
import type { Screen } from "../screen.js";
import type { Desk, Sheet } from "./desk.js";
import { coin, money, tile } from "./goods.js";

interface Parcel {
  money: { currency: string; amount: bigint }[];
  items: Stack[];
}

interface TradeWindow {
  with: bigint;
  open: boolean;
  revision: bigint;
  mine: Parcel;
  theirs: Parcel;
  accepted: boolean;
  they_accepted: boolean;
}

declare module "../game.js" {
  interface Components {
    trade: TradeWindow;
  }
  interface Notices {
    "trade.asked": { with: bigint };
    "trade.done": { with: bigint };
  }
  interface Commands {
    "trade.ask": Command<{ with: bigint }>;
    "trade.offer": Command<Goods>;
    "trade.accept": Command<{ revision: bigint }, { status: string }>;
    "trade.cancel": Command;
  }
}

/** For so many milliseconds after a change nothing can be accepted, so that a click meant for the old offer does not take the new one. */
const PAUSE = 800;

class Trade implements Sheet {
  readonly title = "Trade";
  readonly takeLabel = "Offer";
  private readonly mine = h("div.offer", { role: "group", ariaLabel: "You give" });
  private readonly theirs = h("div.offer", { role: "group", ariaLabel: "You get" });
  private readonly status = h("p.status", { role: "status" });
  private readonly accept = button("Accept", () => this.agree(), { className: "yes" });
  private readonly amount: HTMLInputElement;
  readonly body: HTMLElement;

  /** The one that is on the screen, and since when its revision has been. */
  private shown?: TradeWindow;
  private since = 0;
  /** Changes of the offer go one after another, each from the last. */
  private changing: Promise<unknown> = Promise.resolve();
  private cancelling = false;

  constructor(
    private readonly play: Play,
    private readonly desk: Desk,
  ) {
    this.amount = amountField(coin(play), { onchange: () => this.amount.reportValidity() && this.offerMoney() });
    const buttons = h("div.row", {}, form(() => this.amount.blur(), this.amount), this.accept, button("Cancel", () => desk.dismiss()));
    this.body = h("div.trade", {}, h("div.sides", {}, this.mine, this.theirs), this.status, buttons);
    play.player.onNotice("trade.done", ({ with: id }) => {
      play.done.add("trade.done");
      play.log.add("loot", "You have traded with ", quoted(play.nameOf(play.player.entity(id))), ".");
    });
  }

  ask(other?: Being): void {
    if (other) void this.play.run("trade.ask", { with: other.id });
    else this.play.log.warn("Nobody is near to trade with.");
  }

  dismissed(): void {
    this.cancelling = true;
    void this.play.run("trade.cancel").then(() => (this.cancelling = false));
  }

  private change(edit: (offer: Goods) => Goods): void {
    this.changing = this.changing.then(() => {
      const { money = [], items = [] } = this.play.player.self().components.trade?.mine ?? {};
      return this.play.run("trade.offer", edit({ money, items: items.map(({ item, quantity }) => ({ item, quantity })) }));
    });
  }

  private offerMoney(): void {
    const amount = BigInt(this.amount.value);
    this.change(({ items }) => ({ items, money: amount > 0n ? [{ currency: coin(this.play), amount }] : [] }));
  }

  take({ id, quantity }: Item, more: bigint): void {
    this.change(({ money, items }) => {
      const offered = items.find((lot) => lot.item === id)?.quantity ?? 0n;
      return { money, items: [...items.filter((lot) => lot.item !== id), { item: id, quantity: offered + more < quantity ? offered + more : quantity }] };
    });
  }

  private async agree(): Promise<void> {
    const outcome = this.shown && (await this.play.run("trade.accept", { revision: this.shown.revision }));
    if (outcome?.status === "revised") this.play.log.warn("Something that was offered is gone.");
  }

  private side(heading: Child[], parcel: Parcel, remove?: (id: bigint) => void): Child[] {
    const tiles = parcel.items.map((s) => tile(this.play, s.kind, s.quantity, remove && (() => remove(s.item))));
    return [h("h3", {}, ...heading), h("div.items", {}, ...tiles), ...parcel.money.map((m) => h("p.coins", {}, money(m.currency, m.amount)))];
  }

  update(now: number): void {
    const { play } = this;
    const w = play.self.components.trade;
    if (w?.revision !== this.shown?.revision) this.since = now;
    if (w?.with !== this.shown?.with) this.amount.value = "";
    if (!(this.shown = w) || this.cancelling) return this.desk.close(this);
    this.desk.open(this);
    const name = play.nameOf(play.player.entity(w.with));
    refresh(this.mine, [w.revision], () => this.side(["You give"], w.mine, (id) => this.change(({ money, items }) => ({ money, items: items.filter((lot) => lot.item !== id) }))));
    refresh(this.theirs, [w.revision, name], () => this.side([quoted(name), " gives"], w.theirs));
    this.mine.classList.toggle("agreed", w.accepted);
    this.theirs.classList.toggle("agreed", w.they_accepted);
    this.accept.disabled = !w.open || w.accepted || now - this.since < PAUSE;
    this.amount.disabled = !w.open;
    setText(this.status, !w.open ? "Waiting for them to answer." : w.accepted ? "Waiting for them to accept." : w.they_accepted ? "They have accepted." : "Choose things in your bag to offer them.");
  }
}

export function addTrade(screen: Screen): void {
  const { play, pilot } = screen;
  const { player } = play;
  const trade = new Trade(play, screen.desk);
  screen.everyFrame((now) => trade.update(now)); // it opens by itself
  screen.addKey("KeyT", () => trade.ask(play.target?.isPlayer ? play.target : pilot.nearestPlayer(50)));
  screen.addPlayerAction({ label: "Trade", act: (_, other) => trade.ask(other) });
  player.onNotice("trade.asked", ({ with: id }) => screen.offers.add({
    key: `trade ${id}`,
    text: [quoted(play.nameOf(player.entity(id))), " wants to trade."],
    yes: "Trade",
    accept: () => trade.ask(player.entity(id)),
    stands: () => player.entity(id) !== undefined && !play.self.components.trade?.open,
  }));
}
