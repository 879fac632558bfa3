import { type Player, type Subscription, type ViewRows, WorlddError } from "worldd";
import type { Realm } from "./game.js";

/** A refused view is tried again after so many milliseconds, since another player may have given the right to it. */
const RETRY = 2000;

/** What a view shows. */
export interface Watched<Row> extends ViewRows<Row> {
  /** Whether the first rows, or a refusal, have come. */
  readonly isLoaded: boolean;
  /** The refusal, if there is one. There are no rows then. */
  readonly error?: WorlddError;
}

const LOADING: Watched<never> = { rows: [], count: 0, rank: 0, isLoaded: false };

/** Returns text that is the same for equal values, which may have bigints in them. */
export const fingerprint = (value: unknown): string =>
  JSON.stringify([value], (_, part: unknown) => (typeof part === "bigint" ? String(part) : part));

/** One view with one set of arguments, through any number of subscriptions. */
class Watch {
  shown: Watched<unknown> = LOADING;
  isWanted = true;
  /** It is infinite while there is a subscription. */
  retryAt = 0;
  private subscription?: Subscription;

  constructor(private readonly subscribe: () => Subscription) {}

  open(): void {
    this.retryAt = Infinity;
    try {
      const subscription = this.subscribe();
      this.subscription = subscription;
      subscription.onChange(({ rows, count, rank }) => {
        if (subscription.error) this.fail(subscription.error);
        else this.shown = { rows, count, rank, isLoaded: true };
      });
    } catch (error) {
      if (!(error instanceof WorlddError)) throw error;
      this.fail(error);
    }
  }

  private fail(error: WorlddError): void {
    if (error.message !== this.shown.error?.message) this.shown = { ...LOADING, isLoaded: true, error };
    this.retryAt = performance.now() + RETRY;
  }

  close(): void {
    this.subscription?.close();
  }
}

/** Keeps a subscription for each view that the page reads at every frame, and for no other. */
export class Watches {
  private readonly all = new Map<string, Watch>();

  constructor(private readonly player: Player<Realm>) {}

  get(view: string, args: unknown): Watched<unknown> {
    const key = fingerprint([view, args]);
    const watch = this.all.get(key) ?? new Watch(() => this.player.subscribe(view as never, args as never));
    this.all.set(key, watch);
    watch.isWanted = true;
    if (performance.now() >= watch.retryAt) watch.open();
    return watch.shown;
  }

  /** Has the refused views tried again at the next frame. */
  retryRefused(): void {
    for (const watch of this.all.values()) if (watch.retryAt !== Infinity) watch.retryAt = 0;
  }

  /** Ends a frame: it closes those that have not been read since the last call. */
  sweep(): void {
    for (const [key, watch] of this.all) {
      if (!watch.isWanted) {
        watch.close();
        this.all.delete(key);
      }
      watch.isWanted = false;
    }
  }
}
