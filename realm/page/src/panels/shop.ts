import type { Item } from "worldd";
import type { ShopPricesQueryResult as Prices } from "../bindings.js";
import { button, h, show } from "../dom.js";
import { distance, type Landmark, landmarkTitle } from "../guide.js";
import { List } from "../list.js";
import type { Play } from "../play.js";
import type { Screen } from "../screen.js";
import { describeAttrs, mayLose } from "./attrs.js";
import type { Desk, Sheet } from "./desk.js";
import { effectOf, entry, money } from "./goods.js";

/** The sheet closes when the player is so many metres away. */
const REACH = 9;

/** One visit to a shop. */
class Shop implements Sheet {
  private readonly wares = new List<[kind: string, price: bigint]>({
    label: "For sale",
    key: ([kind]) => kind,
    draw: ([kind, price]) => this.drawWare(kind, price),
  });
  private readonly wanted = new List<Item>({
    label: "Wanted",
    key: ({ id }) => String(id),
    draw: (item) => this.drawWanted(item),
  });
  private readonly heading = h("h3", {}, "From your bag");
  readonly body = h("div", {}, this.wares.element, this.heading, this.wanted.element);
  /** The revision of the rules at which the prices were last asked for. */
  private pricedAt: number;

  constructor(
    private readonly play: Play,
    private readonly desk: Desk,
    private readonly at: Landmark,
    private prices: Prices,
  ) {
    this.pricedAt = play.revision;
  }

  get title(): string {
    return landmarkTitle(this.play.guide, this.at);
  }

  update(): void {
    const { play, prices } = this;
    if (distance(this.at, play.self.position) > REACH) return this.desk.close(this);
    if (this.pricedAt !== play.revision) void this.followDeployment();
    const wanted = play.bag.filter((item) => Object.hasOwn(prices.buys, item.kind));
    this.wares.show(Object.entries(prices.sells), [prices.currency]);
    this.wanted.show(wanted, [prices]);
    show(this.heading, wanted.length > 0);
  }

  private drawWare(kind: string, total: bigint): HTMLElement {
    const { play } = this;
    const buy = (): Promise<void> => this.deal(play.run("shop.buy", { shop: this.at.name, kind, quantity: 1, total }));
    return entry(play, kind, 1n, effectOf(play, kind), button(`Buy for ${money(this.prices.currency, total)}`, buy));
  }

  private drawWanted(item: Item): HTMLElement {
    const { play, prices } = this;
    const { id, kind, quantity } = item;
    if (item.attrs.bound === true || !mayLose(prices.may_lose, item)) {
      return entry(play, kind, quantity, `The shop does not take one with: ${describeAttrs(item)}`);
    }
    const sell = (label: string, count: bigint): HTMLElement => {
      const total = (prices.buys[kind] ?? 0n) * count;
      const sale = { shop: this.at.name, item: id, quantity: count, total };
      return button(`${label} for ${money(prices.currency, total)}`, () => this.deal(play.run("shop.sell", sale)));
    };
    const buttons = quantity > 1n ? [sell("One", 1n), sell("All", quantity)] : [sell("Sell", 1n)];
    return entry(play, kind, quantity, describeAttrs(item), ...buttons);
  }

  /** Waits for a purchase or a sale. If it is refused, the prices may have changed, so it reads them again. */
  private async deal(answer: Promise<unknown>): Promise<void> {
    if (await answer) return;
    this.prices = (await this.askPrices()) ?? this.prices;
  }

  /** Reads the prices again, and closes the sheet if the shop has gone. */
  private async followDeployment(): Promise<void> {
    this.pricedAt = this.play.revision;
    const prices = await this.askPrices();
    if (prices) this.prices = prices;
    else this.desk.close(this);
  }

  private askPrices(): Promise<Prices | undefined> {
    return this.play.ask("shop.prices", { shop: this.at.name }, "too_far");
  }
}

export function addShop({ play, desk, pilot }: Screen): void {
  const visit = async (landmark: Landmark): Promise<void> => {
    const prices = await play.ask("shop.prices", { shop: landmark.name });
    if (prices) desk.open(new Shop(play, desk, landmark, prices));
  };
  pilot.onShop = (landmark) => void visit(landmark);
}
