import type { Reader } from "./bytes.js";
import { parseJSON } from "./json.js";

/** A stack of one kind. */
export interface Item {
  readonly id: bigint;
  readonly kind: string;
  readonly quantity: bigint;
  readonly version: bigint;
  readonly slot: string;
  readonly attrs: Readonly<Record<string, unknown>>;
}

export interface Container {
  readonly balances: ReadonlyMap<string, bigint>;
  /** They are in order of id. */
  readonly items: readonly Item[];
  /** In stacks. It is missing for no limit. */
  readonly capacity?: number;
}

/** An item, or else a container's balance, or else a container. */
interface Holding {
  readonly container: string;
  readonly currency: string;
  readonly amount: bigint;
  readonly item?: Item;
}

/** The account's containers, as they all were at one moment. */
export class Holdings {
  /** It is replaced and never changed. */
  containers: ReadonlyMap<string, Container> = new Map();
  private readonly coming = new Map<string, Holding>();

  reset(): void {
    this.coming.clear();
  }

  take(r: Reader): void {
    const [gone, id, container, currency] = [r.uint() & 1, r.bigUint(), r.text(), r.text()];
    const key = id === 0n ? `${container}/${currency}` : String(id); // no name has a slash
    if (gone) {
      this.coming.delete(key);
      return;
    }
    const amount = r.bigInt();
    const item = id === 0n ? undefined : { id, quantity: amount, version: r.bigUint(), kind: r.text(), slot: r.text(), attrs: parseJSON(r.text()) as Item["attrs"] };
    this.coming.set(key, { container, currency, amount, item });
  }

  complete(): void {
    type Draft = { balances: Map<string, bigint>; items: Item[]; capacity?: number };
    const all = new Map<string, Draft>();
    for (const { container, currency, amount, item } of this.coming.values()) {
      const c: Draft = all.get(container) ?? { balances: new Map(), items: [] };
      all.set(container, c);
      if (item) c.items.push(item);
      else if (currency) c.balances.set(currency, amount);
      else if (amount >= 0n) c.capacity = Number(amount);
    }
    for (const c of all.values()) c.items.sort((a, b) => Number(a.id - b.id));
    this.containers = all;
  }
}
