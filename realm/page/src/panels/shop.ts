import { button, h, refresh } from "../dom.js";
import type { Amounts, Command, Commands } from "../game.js";
import { distance, type Landmark, landmarkTitle } from "../guide.js";
import type { Play } from "../play.js";
import type { Screen } from "../screen.js";
import type { Desk, Sheet } from "./desk.js";
import { effectOf, entry, money } from "./goods.js";

declare module "../game.js" {
  interface Commands {
    "shop.prices": Command<{ shop: string }, { currency: string; sells: Amounts | null; buys: Amounts | null }>;
    "shop.buy": Command<{ shop: string; kind: string; quantity: number; total: bigint }>;
    "shop.sell": Command<{ shop: string; item: bigint; quantity: bigint; total: bigint }>;
  }
}

/** The sheet closes when the player is so many metres away. */
const REACH = 9;

class Shop implements Sheet {
  title = "";
  readonly body = h("div");
  private at?: Landmark;
  private prices?: Commands["shop.prices"]["result"];

  constructor(
    private readonly play: Play,
    private readonly desk: Desk,
  ) {}

  async visit(shop: Landmark): Promise<void> {
    [this.prices, this.at, this.title] = [await this.play.run("shop.prices", { shop: shop.name }), shop, landmarkTitle(this.play.guide, shop)];
    if (this.prices) this.desk.open(this);
  }

  update(): void {
    const { play, at, prices } = this;
    if (!at || !prices || distance(at, play.self.position) > REACH) return this.desk.close(this);
    refresh(this.body, [prices, play.player.containers], () => {
      const [shop, buys] = [at.name, new Map(Object.entries(prices.buys ?? {}))];
      const wares = Object.entries(prices.sells ?? {}).map(([kind, price]) =>
        entry(play, kind, 1n, effectOf(play, kind), button(`Buy for ${money(prices.currency, price)}`, () => play.run("shop.buy", { shop, kind, quantity: 1, total: BigInt(price) }))));
      const wanted = play.bag.filter((item) => buys.has(item.kind)).map(({ id, kind, quantity }) => {
        const sell = (label: string, n: bigint): HTMLElement => {
          const total = BigInt(buys.get(kind) ?? 0) * n;
          return button(`${label} for ${money(prices.currency, total)}`, () => play.run("shop.sell", { shop, item: id, quantity: n, total }));
        };
        return entry(play, kind, quantity, "", quantity > 1n && sell("One", 1n), sell(quantity > 1n ? "All" : "Sell", quantity));
      });
      return [h("ul", { ariaLabel: "For sale" }, ...wares), wanted.length > 0 && h("h3", {}, "From your bag"), h("ul", { ariaLabel: "Wanted" }, ...wanted)];
    });
  }
}

export function addShop(screen: Screen): void {
  const shop = new Shop(screen.play, screen.desk);
  screen.pilot.onShop = (landmark) => void shop.visit(landmark);
}
