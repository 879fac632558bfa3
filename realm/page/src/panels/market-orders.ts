import type { TableViewRow } from "worldd";
import { button, timeLeft } from "../dom.js";
import type { Command, View } from "../game.js";
import { List } from "../list.js";
import type { Play } from "../play.js";
import { entry, money } from "./goods.js";

export type Side = "buy" | "sell";
type State = "open" | "filled" | "cancelled" | "expired" | "removed";

interface Order {
  id: string;
  kind: string;
  side: Side;
  state: State;
  currency: string;
  price: string;
  quantity: string;
  left: string;
  expires: string;
  items_due: string;
  money_due: string;
}

interface Change {
  kind: string;
  side: Side;
  traded: bigint;
  state: State;
}

type Collecting = Command<{ id: string }, { items: string; money: string; left: boolean }>;

declare module "../game.js" {
  interface Notices {
    "market.changed": Change;
  }
  interface Commands {
    "market.cancel": Collecting;
    "market.collect": Collecting;
  }
  interface Views {
    "market.orders": View<undefined, TableViewRow<Order>>;
  }
}

const DONE = { buy: "bought", sell: "sold" };

const ENDINGS = {
  filled: "is complete",
  cancelled: "was cancelled",
  expired: "has expired",
  removed: "was removed by the game's staff",
};

const isDue = (order: Order): boolean => order.state !== "open" || order.items_due !== "0" || order.money_due !== "0";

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
  private describe({ kind, currency }: Order, items: string, amount: string): string {
    const parts = [items !== "0" && this.play.describe(kind, items), amount !== "0" && money(currency, amount)];
    return parts.filter(Boolean).join(" and ");
  }

  private draw(order: Order): HTMLElement {
    const { side, state } = order;
    const traded = BigInt(order.quantity) - BigInt(order.left);
    const due = this.describe(order, order.items_due, order.money_due);
    const notes = [
      `${side === "buy" ? "Buy" : "Sell"} at ${money(order.currency, order.price)}: ${traded} ${DONE[side]}.`,
      state === "open" ? `${timeLeft(Date.parse(order.expires) - Date.now())} left.` : `It ${ENDINGS[state]}.`,
      due && `To collect: ${due}.`,
    ];
    // Both buttons are always there, so that a trade does not put one where the other was.
    const collect = button("Collect", () => this.settle("market.collect", order), { disabled: !isDue(order) });
    const cancel = button("Cancel", () => this.settle("market.cancel", order), { disabled: state !== "open" });
    return entry(this.play, order.kind, BigInt(order.quantity), notes.join(" ").trim(), collect, cancel);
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
