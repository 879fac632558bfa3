import type { TableViewRow } from "worldd";
import type { MarketChangedNotice as Change, MarketOrdersViewRowValue as Order } from "../bindings.js";
import { button, timeLeft } from "../dom.js";
import { List } from "../list.js";
import type { Play } from "../play.js";
import { entry, money } from "./goods.js";

export type Side = "buy" | "sell";

const DONE: Record<string, string> = { buy: "bought", sell: "sold" };

const ENDINGS: Record<string, string> = {
  filled: "is complete",
  cancelled: "was cancelled",
  expired: "has expired",
  removed: "was removed by the game's staff",
};

const isDue = (order: Order): boolean => order.state !== "open" || order.items_due !== 0n || order.money_due !== 0n;

/** The player's own orders, with what can be collected from them. */
export class OwnOrders {
  private readonly list = new List<TableViewRow<Order>>({
    label: "My orders",
    empty: "You have no orders.",
    key: ({ value }) => value.id,
    draw: ({ value }) => this.draw(value),
  });
  readonly element = this.list.element;

  constructor(private readonly play: Play) {
    play.player.onNotice("market.changed", (change) => this.tell(change));
  }

  update(): void {
    const minute = Math.floor(Date.now() / 60_000);
    this.list.show(this.play.watch("market.orders"), [minute]);
  }

  isAnythingDue(): boolean {
    return this.play.watch("market.orders").rows.some(({ value }) => isDue(value));
  }

  private tell({ kind, side, traded, state }: Change): void {
    const { play } = this;
    if (traded > 0n) play.log.tell(`You have ${DONE[side]} ${play.describe(kind, traded)} in the market.`, "loot");
    else if (state !== "open") play.log.tell(`Your order to ${side} ${play.describe(kind)} ${ENDINGS[state]}.`);
  }

  /** Returns some of an order's goods, as in "3 × Pelt and 20 gold". */
  private describe({ kind, currency }: Order, items: bigint, amount: bigint): string {
    const parts = [items !== 0n && this.play.describe(kind, items), amount !== 0n && money(currency, amount)];
    return parts.filter(Boolean).join(" and ");
  }

  private draw(order: Order): HTMLElement {
    const { side, state } = order;
    const traded = order.quantity - order.left;
    const due = this.describe(order, order.items_due, order.money_due);
    const notes = [
      `${side === "buy" ? "Buy" : "Sell"} at ${money(order.currency, order.price)}: ${traded} ${DONE[side]}.`,
      state === "open" ? `${timeLeft(Date.parse(order.expires) - Date.now())} left.` : `It ${ENDINGS[state]}.`,
      due && `To collect: ${due}.`,
    ];
    // Both buttons are always there, so that a trade does not put one where the other was.
    const collect = button("Collect", () => this.settle("market.collect", order), { disabled: !isDue(order) });
    const cancel = button("Cancel", () => this.settle("market.cancel", order), { disabled: state !== "open" });
    return entry(this.play, order.kind, order.quantity, notes.join(" ").trim(), collect, cancel);
  }

  private async settle(command: "market.collect" | "market.cancel", order: Order): Promise<void> {
    const { play } = this;
    const collected = await play.run(command, { id: order.id });
    if (!collected) return;
    const goods = this.describe(order, collected.items, collected.money);
    if (goods) play.log.tell(`You collect ${goods}.`, "loot");
    if (collected.left) play.log.warn("The rest waits in the market until you can carry it.");
  }
}
