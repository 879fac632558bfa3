import type { Item } from "worldd";
import type { TradeComponent as TradeWindow, TradeComponentMine as Parcel } from "../bindings.js";
import { amountField, amountOf, button, type Child, form, h, quoted, refresh, setText } from "../dom.js";
import type { Being, Play } from "../play.js";
import type { Screen } from "../screen.js";
import { fingerprint } from "../watches.js";
import type { Desk, Sheet } from "./desk.js";
import { coin, money, tile } from "./goods.js";

/** What this player offers. */
interface Goods {
  money: Parcel["money"];
  items: { item: bigint; quantity?: bigint }[];
}

/** For so many milliseconds after the other's offer changes, a click that was meant for the old one is not taken. */
const PAUSE = 800;

/** What follows the other player's name in the log. */
const ENDINGS: Record<string, string> = {
  declined: " does not want to trade.",
  cancelled: " has cancelled the trade.",
  left: " has left, so the trade is off.",
  unanswered: " has not answered your request to trade.",
};

function statusOf(trade: TradeWindow): string {
  if (!trade.open) return "Waiting for them to answer.";
  if (trade.full === "bag") return "Your bag has no room for their offer. Make room, and accept again.";
  if (trade.full) return "You cannot carry that much more money.";
  if (trade.theirs_full === "bag") return "Their bag has no room for your offer.";
  if (trade.theirs_full) return "They cannot carry that much more money.";
  if (trade.accepted) return "Waiting for them to accept.";
  return trade.they_accepted ? "They have accepted." : "Choose things in your bag to offer them.";
}

/** Changes whenever what the player would get does. */
const theirSide = (trade?: TradeWindow): string => fingerprint([trade?.with, trade?.open, trade?.theirs]);

class Trade implements Sheet {
  readonly title = "Trade";
  readonly takeLabel = "Offer";
  private readonly mine = h("div.offer", { role: "group", ariaLabel: "You give" });
  private readonly theirs = h("div.offer", { role: "group", ariaLabel: "You get" });
  private readonly status = h("p.status", { role: "status" });
  private readonly accept = button("Accept", () => this.agree(), { className: "yes" });
  private readonly amount: HTMLInputElement;
  readonly body: HTMLElement;

  /** The trade that is on the screen, and since when the other's offer has been. */
  private shown?: TradeWindow;
  private since = 0;
  /** Changes of the offer go one after another, each from the last. */
  private changing: Promise<unknown> = Promise.resolve();
  private isAgreeing = false;
  private isCancelling = false;

  constructor(
    private readonly play: Play,
    private readonly desk: Desk,
  ) {
    this.amount = amountField(coin(play), { onchange: () => this.offerMoney(), oninput: () => this.takeBackAccept() });
    const cancel = button("Cancel", () => desk.dismiss());
    const buttons = h("div.row", {}, form(() => this.amount.blur(), this.amount), this.accept, cancel);
    this.body = h("div.trade", {}, h("div.sides", {}, this.mine, this.theirs), this.status, buttons);
  }

  /** The trade as the server last sent it, which may be newer than the last frame. */
  private get latest(): TradeWindow | undefined {
    return this.play.player.self().components.trade;
  }

  dismissed(): void {
    this.isCancelling = true;
    void this.play.run("trade.cancel").then(() => (this.isCancelling = false));
  }

  /** Changes the offer, unless edit returns nothing. */
  private change(edit: (offer: Goods) => Goods | undefined): void {
    this.changing = this.changing.then(() => {
      const { money = [], items = [] } = this.latest?.mine ?? {};
      const offer = edit({ money, items: items.map(({ item, quantity }) => ({ item, quantity })) });
      return offer && this.play.run("trade.offer", offer);
    });
  }

  private offeredMoney(): bigint {
    return this.latest?.mine.money.find(({ currency }) => currency === coin(this.play))?.amount ?? 0n;
  }

  /** Offers the amount in the field, and returns it. */
  private offerMoney(): bigint | undefined {
    const amount = amountOf(this.amount);
    if (amount === undefined) return undefined;
    const money = amount > 0n ? [{ currency: coin(this.play), amount }] : [];
    this.change(({ items }) => (amount === this.offeredMoney() ? undefined : { items, money }));
    return amount;
  }

  /** Once the field shows another amount, the one that was accepted must not be paid. Any offer undoes accepting. */
  private takeBackAccept(): void {
    this.change((offer) => (this.latest?.accepted ? offer : undefined));
  }

  take({ id, quantity }: Item, more: bigint): void {
    this.change(({ money, items }) => {
      const wanted = (items.find((lot) => lot.item === id)?.quantity ?? 0n) + more;
      const lot = { item: id, quantity: wanted < quantity ? wanted : quantity };
      return { money, items: [...items.filter(({ item }) => item !== id), lot] };
    });
  }

  private withdraw(id: bigint): void {
    this.change(({ money, items }) => ({ money, items: items.filter(({ item }) => item !== id) }));
  }

  /** Accepts what is on the screen: the other's offer, for the player's own with the amount that is in the field. */
  private async agree(): Promise<void> {
    const seen = theirSide(this.shown);
    const amount = this.offerMoney();
    this.isAgreeing = true;
    await this.changing;
    const trade = this.latest;
    if (theirSide(trade) !== seen) this.play.log.warn("Their offer has changed. Look at it again.");
    else if (trade && amount === this.offeredMoney()) await this.send(trade.revision);
    this.isAgreeing = false;
  }

  private async send(revision: bigint): Promise<void> {
    const outcome = await this.play.run("trade.accept", { revision });
    const trade = this.latest;
    if (outcome?.status !== "revised" || !trade) return;
    this.play.log.warn(trade.full || trade.theirs_full ? statusOf(trade) : "Something that was offered is gone.");
  }

  private side(heading: Child[], parcel: Parcel, remove?: (id: bigint) => void): Child[] {
    const tiles = parcel.items.map((s) => tile(this.play, s.kind, s.quantity, remove && (() => remove(s.item))));
    const coins = parcel.money.map(({ currency, amount }) => h("p.coins", {}, money(currency, amount)));
    return [h("h3", {}, ...heading), h("div.items", {}, ...tiles), ...coins];
  }

  update(now: number): void {
    const { play } = this;
    const trade = play.self.components.trade;
    if (trade?.revision !== this.shown?.revision && theirSide(trade) !== theirSide(this.shown)) this.since = now;
    const isNew = trade?.with !== this.shown?.with;
    if (isNew) this.amount.value = String(this.offeredMoney() || ""); // a trade outlasts a reload
    this.shown = trade;
    if (!trade || this.isCancelling) return this.desk.close(this);
    this.desk.open(this);

    const name = play.nameOf(play.player.entity(trade.with));
    refresh(this.mine, [trade.revision], () => this.side(["You give"], trade.mine, (id) => this.withdraw(id)));
    refresh(this.theirs, [trade.revision, name], () => this.side([quoted(name), " gives"], trade.theirs));
    this.mine.classList.toggle("agreed", trade.accepted);
    this.theirs.classList.toggle("agreed", trade.they_accepted);
    this.accept.disabled = !trade.open || trade.accepted || now - this.since < PAUSE;
    this.amount.disabled = !trade.open || this.isAgreeing;
    setText(this.status, statusOf(trade));
  }
}

export function addTrade(screen: Screen): void {
  const { play, pilot } = screen;
  const { player } = play;
  const trade = new Trade(play, screen.desk);
  const ask = (other?: Being): unknown =>
    other ? play.run("trade.ask", { with: other.id }) : play.log.warn("Nobody is in sight to trade with.");
  screen.everyFrame((now) => trade.update(now)); // it opens by itself
  screen.addKey("KeyT", () => ask(play.target?.isPlayer ? play.target : pilot.nearestPlayer(50)));
  screen.addPlayerAction({ label: "Trade", act: (_, other) => ask(other) });

  player.onNotice("trade.asked", ({ with: id }) => screen.offers.add({
    key: `trade ${id}`,
    text: [quoted(play.nameOf(player.entity(id))), " wants to trade."],
    yes: "Trade",
    accept: () => play.run("trade.ask", { with: id }),
    decline: () => play.run("trade.decline", { with: id }, "no_trade"),
    stands: () => player.entity(id) !== undefined && !play.self.components.trade?.open,
  }));
  player.onNotice("trade.ended", ({ with: id, name, reason }) => {
    screen.offers.remove(`trade ${id}`);
    play.log.add("news", quoted(name || "The other player"), ENDINGS[reason]);
  });
  player.onNotice("trade.done", ({ with: id }) => {
    play.done.add("trade.done");
    play.log.add("loot", "You have traded with ", quoted(play.nameOf(player.entity(id))), ".");
  });
}
