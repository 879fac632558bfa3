import { WorlddError } from "./errors.js";
import type { ViewRows } from "./views.js";

/** A row of a view of a table. It has the key and the owner only if the view shows them. An int field is a decimal string. */
export interface TableViewRow<Value = Record<string, unknown>> {
  readonly key?: string;
  readonly owner?: string;
  readonly value: Readonly<Value>;
}

/** A balance in a view of a container. */
export interface BalanceViewRow {
  readonly currency: string;
  readonly amount: string;
}

/** An item in a view of a container. Its attrs have only the members that the view lists. */
export interface ItemViewRow<Attrs = Record<string, unknown>> {
  readonly id: string;
  readonly kind: string;
  readonly quantity: string;
  readonly slot: string;
  readonly version: string;
  readonly attrs: Readonly<Attrs>;
}

/** A row of a view of a container. The balances come first. Tell the two apart with `"currency" in row`. */
export type ContainerViewRow<Attrs = Record<string, unknown>> = BalanceViewRow | ItemViewRow<Attrs>;

/** How a subscription is told of its rows, and of its end. */
export interface Feed {
  rows(rows: ViewRows): void;
  end(why: WorlddError): void;
}

const NO_ROWS: ViewRows<never> = { rows: [], count: 0, rank: 0 };

/**
 * Keeps the rows of one of the game's views current. It resumes by itself after a reconnection or a failover, and shows its
 * last rows meanwhile. Only the latest rows are kept, so nothing queues up for a program that reads slowly.
 */
export class Subscription<Row = unknown> implements ViewRows<Row>, AsyncIterable<ViewRows<Row>> {
  /** Resolves with the first rows, which may be an empty list. It rejects if the subscription ends before they come. */
  readonly ready: Promise<ViewRows<Row>>;
  /**
   * Resolves with the reason once the subscription has ended. That is the game's refusal, "unknown_view", "too_many_views",
   * the reason for which the session has ended, or "unsubscribed" after {@link close}.
   */
  readonly ended: Promise<WorlddError>;

  /** It is missing until the first rows have come. */
  private shown?: ViewRows<Row>;
  private why?: WorlddError;
  /** Each is called, after the packet, whenever the rows have changed or the subscription has ended. */
  private readonly watchers = new Set<() => void>();
  private resolveReady!: (rows: ViewRows<unknown>) => void;
  private rejectReady!: (why: WorlddError) => void;
  private resolveEnded!: (why: WorlddError) => void;
  private readonly unsubscribe: () => void;

  /** @internal Use {@link Player.subscribe}. start subscribes, and returns the function that unsubscribes. */
  constructor(start: (feed: Feed) => () => void) {
    this.ended = new Promise((resolve) => (this.resolveEnded = resolve));
    this.ready = new Promise((resolve, reject) => {
      this.resolveReady = resolve as (rows: ViewRows<unknown>) => void;
      this.rejectReady = reject;
    });
    // A program that only listens for changes must not die of an unhandled rejection.
    this.ready.catch(() => undefined);
    this.unsubscribe = start({ rows: (rows) => this.show(rows as ViewRows<Row>), end: (why) => this.end(why) });
  }

  /** It is empty before the first rows have come, and after the end. It is the same array until something changes. */
  get rows(): readonly Row[] {
    return (this.shown ?? NO_ROWS).rows;
  }

  get count(): number {
    return (this.shown ?? NO_ROWS).count;
  }

  get rank(): number {
    return (this.shown ?? NO_ROWS).rank;
  }

  /** Why the subscription has ended, as for {@link ended}. It is undefined while the subscription lasts. */
  get error(): WorlddError | undefined {
    return this.why;
  }

  /**
   * Listens to the rows, and returns the function that stops that. The listener is first told of the rows that have come
   * already. It is told of an empty list when the subscription ends, unless {@link close} has ended it.
   */
  onChange(listener: (rows: ViewRows<Row>) => void): () => void {
    let told: ViewRows<Row> | undefined;
    const watcher = (): void => {
      if (!this.shown || this.shown === told || this.why?.code === "unsubscribed") return;
      told = this.shown;
      listener(told);
    };
    this.watchers.add(watcher);
    this.schedule(watcher);
    return () => void this.watchers.delete(watcher);
  }

  /**
   * Gives the first rows, and then the latest after each change. The loop finishes after {@link close} or a logout, and throws
   * any other reason for the end. Leaving the loop closes the subscription.
   */
  async *[Symbol.asyncIterator](): AsyncGenerator<ViewRows<Row>, void> {
    let told: ViewRows<Row> | undefined;
    let wake = (): void => undefined;
    const watcher = (): void => wake();
    this.watchers.add(watcher);
    try {
      while (!this.why) {
        if (this.shown && this.shown !== told) {
          told = this.shown;
          yield told;
        } else {
          await new Promise<void>((resolve) => (wake = resolve));
        }
      }
      if (!["unsubscribed", "logged_out"].includes(this.why.code)) throw this.why;
    } finally {
      this.watchers.delete(watcher);
      this.close();
    }
  }

  /** Ends the subscription, which makes room for another at once. It does nothing if the subscription has ended. */
  close(): void {
    if (this.why) return;
    this.end(new WorlddError("unsubscribed", "the subscription has been closed"));
    this.unsubscribe();
  }

  private show(rows: ViewRows<Row>): void {
    this.shown = rows;
    this.resolveReady(rows);
    for (const watcher of this.watchers) this.schedule(watcher);
  }

  private end(why: WorlddError): void {
    this.why = why;
    this.rejectReady(why);
    this.show(NO_ROWS);
    this.resolveEnded(why);
  }

  /** A watcher runs after the packet, so that one which throws or calls back finds the session whole. */
  private schedule(watcher: () => void): void {
    queueMicrotask(() => {
      if (this.watchers.has(watcher)) watcher();
    });
  }
}
