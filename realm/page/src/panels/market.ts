import type { MarketDepthViewRow as Level } from "../bindings.js";
import {
  amountField, amountOf, button, choiceField, h, localButton, refreshChoices, setKey, setText, show,
} from "../dom.js";
import { List } from "../list.js";
import type { Play } from "../play.js";
import type { Screen } from "../screen.js";
import { Tabs } from "../tabs.js";
import { countPlain } from "./attrs.js";
import type { Sheet } from "./desk.js";
import { money } from "./goods.js";
import { OwnOrders, type Side } from "./market-orders.js";
import "./market.css";

declare module "../guide.js" {
  interface Guide {
    readonly market: { kinds?: readonly string[]; currency?: string; fee_percent?: number };
  }
}

const DEFAULT_FEE_PERCENT = 5;

const currencyOf = (play: Play): string => play.guide.market.currency ?? "gold";

/** The form for a new order, above the book of its kind. The book changes by itself, so it must not move the form. */
class OrderForm {
  private readonly kind = choiceField("Goods");
  private readonly quantity = amountField("Quantity");
  private readonly price = amountField("Price each", { required: true });
  private readonly summary = h("p.status");
  private readonly offers = this.levels("For sale", "No offers.");
  private readonly bids = this.levels("Wanted", "No bids.");
  private readonly closed = h("p.status", {}, "The market is closed.");
  private readonly open = h(
    "div",
    {},
    h("div.row", {}, this.kind, this.quantity, this.price),
    h("div.row.answers", {}, button("Buy", () => this.place("buy")), button("Sell", () => this.place("sell"))),
    this.summary,
    h(
      "div.sides",
      {},
      h("div", {}, h("h3", {}, "For sale"), this.offers.element),
      h("div", {}, h("h3", {}, "Wanted"), this.bids.element),
    ),
  );
  readonly element = h("div", {}, this.closed, this.open);

  constructor(private readonly play: Play) {}

  /** Returns a list of one side of the book. Choosing a price only fills the form in. */
  private levels(label: string, empty: string): List<Level> {
    const draw = ({ value: { price, quantity } }: Level): HTMLElement => {
      const text = `${quantity.toLocaleString("en")} at ${money(currencyOf(this.play), price)}`;
      const fillIn = (): void => {
        this.price.value = String(price);
      };
      return h("li", {}, localButton(text, fillIn));
    };
    return new List<Level>({ label, empty, key: ({ value }) => value.price, draw });
  }

  private async place(side: Side): Promise<void> {
    const { play } = this;
    const kind = this.kind.value;
    const quantity = amountOf(this.quantity);
    const price = quantity === undefined ? undefined : amountOf(this.price);
    if (quantity === undefined || price === undefined) return;
    if (quantity === 0n) return play.log.hint("Enter a quantity.");
    const placed = await play.run(`market.${side}`, { kind, quantity, price });
    if (!placed) return;

    // With no quantity, the second half of a double click places no second order.
    this.quantity.value = "";
    const { traded, total, fee, waiting, dropped } = placed;
    if (traded !== 0n) {
      const lessFee = fee === 0n ? "" : `, less a fee of ${fee}`;
      const sum = money(currencyOf(play), total);
      play.log.tell(`You ${side} ${play.describe(kind, traded)} for ${sum}${lessFee}.`, "loot");
    }
    if (waiting !== 0n) play.log.tell(`Your order to ${side} ${play.describe(kind, waiting)} waits in the market.`);
    if (dropped !== 0n) play.log.warn(`That met too many orders at once. Order the other ${dropped} again.`);
  }

  update(): void {
    const { play } = this;
    const { kinds = [], fee_percent: fee = DEFAULT_FEE_PERCENT } = play.guide.market;
    show(this.closed, kinds.length === 0);
    show(this.open, kinds.length > 0);
    if (kinds.length === 0) return;

    // An order that has been typed for one kind must not be placed for the kind that takes its place.
    if (!kinds.includes(this.kind.value)) this.quantity.value = "";
    refreshChoices(this.kind, () => kinds.map((kind) => [kind, play.describe(kind)]));
    const kind = this.kind.value;
    setKey(this.open, `${currencyOf(play)} ${fee}`);
    setText(this.summary, `You have ${countPlain(play, kind)}. A seller pays a fee of ${fee}%.`);
    this.offers.show(play.watch("market.depth", { kind, side: "sell" }));
    this.bids.show(play.watch("market.depth", { kind, side: "buy" }));
  }
}

export function addMarket(screen: Screen): void {
  const form = new OrderForm(screen.play);
  const orders = new OwnOrders(screen.play);
  const tabs = new Tabs({ Prices: form.element, "My orders": orders.element });
  const sheet: Sheet = {
    title: "Market",
    body: h("div.market", {}, tabs.element),
    update: () => (tabs.current === "Prices" ? form.update() : orders.update()),
    hasNews: () => orders.isAnythingDue(),
  };
  screen.addPanel(sheet, "KeyK");
}
