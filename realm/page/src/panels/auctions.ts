import type { Item } from "worldd";
import { amountField, button, form, h, refresh } from "../dom.js";
import type { Command, Stack } from "../game.js";
import type { Play } from "../play.js";
import type { Screen } from "../screen.js";
import type { Sheet } from "./desk.js";
import { entry, money, tile } from "./goods.js";
import { Pages } from "./pages.js";

interface Listing {
  id: string;
  item: Stack<string>;
  currency: string;
  bid: string;
  least: string;
  buyout: string;
  ends: string;
  seller?: string;
  bidder?: string;
}

declare module "../game.js" {
  interface Commands {
    "auction.sell": Command<{ item: bigint; price: bigint; buyout: bigint; hours: number }>;
    "auction.bid": Command<{ id: string; amount: string }>;
    "auction.cancel": Command<{ id: string }>;
    "auction.browse": Command<{ before?: string }, { listings: Listing[]; next: string }>;
  }
}

class Auctions implements Sheet {
  readonly title = "Auctions";
  readonly takeLabel = "Sell";
  readonly takesWholeStacks = true;
  readonly body: HTMLElement;
  private readonly list = h("ul", { ariaLabel: "Listings" });
  private readonly lot = h("div.items");
  private readonly listings = new Pages<Listing>((before) => this.play.run("auction.browse", { before }).then((page) => page && { entries: page.listings, next: page.next }));
  private chosen?: Item;

  constructor(private readonly play: Play) {
    const { max_hours = 48, fee_percent = 5 } = play.guide.auction;
    const [price, buyout, hours] = [amountField("First bid", { required: true }), amountField("Buyout"), Math.min(max_hours, 24)];
    const sale = form(async () => {
      if (!this.chosen) return play.log.warn("Choose something in your bag first.");
      if (!(await play.run("auction.sell", { item: this.chosen.id, price: BigInt(price.value), buyout: BigInt(buyout.value), hours }))) return;
      this.chosen = undefined;
      sale.reset();
      await this.listings.load(1);
    }, h("div.row", {}, this.lot, price, buyout, h("button.yes", {}, "List")));
    this.body = h("div", {}, this.list, h("h3", {}, "Sell"), h("p.status", {}, `It runs for ${hours} h, and the house keeps ${fee_percent}%. Goods and money come by mail.`), sale);
  }

  opened(): void {
    void this.listings.load(1);
  }

  take(item: Item): void {
    this.chosen = item;
  }

  private row({ id, item, currency, bid, least, buyout, ends, seller, bidder }: Listing): HTMLElement {
    const { play } = this;
    const offer = (label: string, amount: string): HTMLElement => button(`${label} ${money(currency, amount)}`, () => play.run("auction.bid", { id, amount }).then(() => this.listings.load()));
    const minutes = Math.max(Math.ceil((Date.parse(ends) - Date.now()) / 60_000), 1);
    const note = `${bid === "0" ? "No bids" : `${bidder ? "Your bid" : "Bid"}: ${money(currency, bid)}`} · ${minutes < 120 ? `${minutes} min` : `${Math.round(minutes / 60)} h`} left`;
    const actions = seller ? [bid === "0" && button("Withdraw", () => play.run("auction.cancel", { id }).then(() => this.listings.load()))] : [!bidder && least !== buyout && offer("Bid", least), buyout !== "0" && offer("Buy for", buyout)];
    return entry(play, item.kind, BigInt(item.quantity), note, ...actions);
  }

  update(): void {
    const { chosen } = this;
    const listings = this.listings.entries;
    refresh(this.list, [listings], () => [
      ...listings.map((listing) => this.row(listing)),
      listings.length === 0 && h("li.status", {}, "Nothing is on sale."),
      this.listings.olderRow(),
    ]);
    refresh(this.lot, [chosen], () => [chosen ? tile(this.play, chosen.kind, chosen.quantity, () => (this.chosen = undefined)) : h("small", {}, "Choose something in your bag.")]);
  }
}

export function addAuctions(screen: Screen): void {
  screen.addPanel(new Auctions(screen.play), "KeyH");
}
