import type { Item } from "worldd";
import type { AuctionNewestViewRow as Listing } from "../bindings.js";
import {
  amountField, amountOf, button, type Child, choiceField, form, h, refresh, refreshChoices, setKey, setText, timeLeft,
} from "../dom.js";
import { List } from "../list.js";
import type { Play } from "../play.js";
import type { Screen } from "../screen.js";
import type { Watched } from "../watches.js";
import type { Sheet } from "./desk.js";
import { coin, entry, money, tile } from "./goods.js";
import "./auctions.css";

/** The times that are left are drawn again after so many milliseconds. */
const CLOCK_STEP = 20_000;

/** These choices are not kinds of item, since no kind has a slash in its name. */
const SELLING = "/selling";
const LEADING = "/leading";

/** Returns the kinds of item that the page knows, with their titles, in the order of those. */
export function kindChoices(play: Play): (readonly [kind: string, title: string])[] {
  const choices = Object.keys(play.guide.looks.items ?? {}).map((kind) => [kind, play.itemLook(kind).title] as const);
  return choices.sort(([, a], [, b]) => a.localeCompare(b));
}

/** Returns an item's attributes as in "plus: 9", so that a buyer can tell two items of one kind apart. */
function describeAttrs(json: string): string {
  const attrs = Object.entries(JSON.parse(json || "{}") as Record<string, unknown>);
  return attrs.map(([name, value]) => `${name.replaceAll("_", " ")}: ${JSON.stringify(value)}`).join(", ");
}

/** The form for a new listing. */
class Sale {
  readonly element: HTMLElement;
  private readonly lot = h("div.items");
  private readonly price = amountField("First bid", { required: true });
  private readonly buyout = amountField("Buyout");
  private readonly form: HTMLFormElement;
  private readonly terms = h("p.status");
  private hours = 0;
  private chosen?: Item;

  constructor(private readonly play: Play) {
    const fields = h("div.row", {}, this.lot, this.price, this.buyout, h("button.yes", {}, "List"));
    this.form = form(() => this.sell(), fields);
    this.element = h("div", {}, h("h3", {}, "Sell"), this.terms, this.form);
  }

  choose(item: Item, more: bigint): void {
    const sum = (this.chosen?.id === item.id ? this.chosen.quantity : 0n) + more;
    this.chosen = { ...item, quantity: sum < item.quantity ? sum : item.quantity };
  }

  private async sell(): Promise<void> {
    const { play, chosen, hours } = this;
    if (!chosen) return play.log.warn("Choose something in your bag first.");
    const price = amountOf(this.price);
    const buyout = amountOf(this.buyout);
    if (price === undefined || buyout === undefined) return;
    const listed = await play.run("auction.sell", { item: chosen.id, quantity: chosen.quantity, price, buyout, hours });
    if (!listed) return;
    this.chosen = undefined;
    this.form.reset();
  }

  update(): void {
    const { play, chosen } = this;
    const { max_hours = 48, fee_percent = 5 } = play.guide.auction;
    this.hours = Math.min(max_hours, 24);
    const terms = `It runs for ${this.hours} h, and the house keeps ${fee_percent}%. Goods and money come by mail.`;
    setText(this.terms, terms);
    setKey(this.form, `${coin(play)} ${terms}`);
    refresh(this.lot, [chosen], () => [
      chosen
        ? tile(play, chosen.kind, chosen.quantity, () => (this.chosen = undefined))
        : h("small", {}, "Choose something in your bag."),
    ]);
  }
}

class Auctions implements Sheet {
  readonly title = "Auctions";
  readonly takeLabel = "Sell";
  readonly body: HTMLElement;
  private readonly choice = choiceField("Find auctions of");
  private readonly maxPrice = amountField("Top price");
  private readonly list = new List<Listing>({
    label: "Listings",
    empty: "There are no such auctions.",
    key: ({ value }) => value.id,
    draw: (listing) => this.draw(listing),
  });
  private readonly rest = h("p.status");
  private readonly sale: Sale;
  private selling: readonly Listing[] = [];
  private leading: readonly Listing[] = [];

  constructor(private readonly play: Play) {
    this.sale = new Sale(play);
    const search = h("div.row.auctions-search", {}, this.choice, this.maxPrice);
    this.body = h("div", {}, search, this.list.element, this.rest, this.sale.element);
  }

  take(item: Item, more: bigint): void {
    this.sale.choose(item, more);
  }

  update(): void {
    const { play } = this;
    const own = [[SELLING, "My sales"], [LEADING, "My bids"]] as const;
    refreshChoices(this.choice, () => [["", "Everything"], ...own, ...kindChoices(play)]);
    const found = this.watchChosen();
    const selling = play.watch("auction.selling");
    const leading = play.watch("auction.leading");
    this.selling = selling.rows;
    this.leading = leading.rows;
    // A row's buttons depend on whose it is, so none is drawn before that is known.
    const shown = [selling, leading].find((own) => !own.isLoaded) ?? found;
    this.list.show(shown, [this.selling, this.leading, Math.floor(Date.now() / CLOCK_STEP)]);
    const hidden = found.count - found.rows.length;
    setText(this.rest, hidden > 0 ? `There are ${hidden} more. Search for a kind to narrow them down.` : "");
    this.sale.update();
  }

  private watchChosen(): Watched<Listing> {
    const { play, maxPrice } = this;
    const kind = this.choice.value;
    const isOwn = kind === SELLING || kind === LEADING;
    if (maxPrice.disabled !== isOwn) maxPrice.disabled = isOwn;
    if (isOwn) return play.watch(kind === SELLING ? "auction.selling" : "auction.leading");
    const max = maxPrice.validity.valid ? BigInt(maxPrice.value) : 0n;
    if (kind !== "") return play.watch("auction.of_kind", { kind, max });
    return max === 0n ? play.watch("auction.newest") : play.watch("auction.cheapest", { max });
  }

  private draw({ value: listing }: Listing): HTMLElement {
    const { id, kind, quantity, attrs, currency, bid, ends } = listing;
    const isAmong = (rows: readonly Listing[]): boolean => rows.some(({ value }) => value.id === id);
    const isLeading = isAmong(this.leading);
    const bids = bid === 0n ? "No bids" : `${isLeading ? "Your bid" : "Bid"}: ${money(currency, bid)}`;
    const note = [describeAttrs(attrs), bids, `${timeLeft(Date.parse(ends) - Date.now())} left`];
    const actions = isAmong(this.selling)
      ? [bid === 0n && button("Withdraw", () => this.play.run("auction.cancel", { id }))]
      : this.offers(listing, isLeading);
    return entry(this.play, kind, quantity, note.filter(Boolean).join(" · "), ...actions);
  }

  /** Each button sends the amount that it shows, so a player never pays a price that has risen meanwhile. */
  private offers({ id, currency, least, buyout }: Listing["value"], isLeading: boolean): Child[] {
    const offer = (label: string, amount: bigint): HTMLElement =>
      button(`${label} ${money(currency, amount)}`, () => this.play.run("auction.bid", { id, amount }));
    return [!isLeading && least !== buyout && offer("Bid", least), buyout !== 0n && offer("Buy for", buyout)];
  }
}

export function addAuctions(screen: Screen): void {
  screen.addPanel(new Auctions(screen.play), "KeyH");
}
