import { type Container, type Entity, type Item, type Player, WorlddError } from "worldd";
import type { Commands, Queries, Realm, Views } from "./game.js";
import { type Guide, type Look, lookOf } from "./guide.js";
import { explain, OUTAGE } from "./messages.js";
import type { Log } from "./panels/log.js";
import { type Watched, Watches } from "./watches.js";

export type Being = Entity<Realm>;

const EMPTY: Container = { balances: new Map(), items: [] };

export const isAlive = (e: Being): boolean => (e.components.vitals?.health ?? 0) > 0;

/** One session, and what all parts of the page share of it. */
export class Play {
  /** These are as of this frame. */
  self: Being;
  beings: Being[] = [];
  target?: Being;
  /** The commands that have succeeded. */
  readonly done = new Set<string>();
  readonly watches: Watches;
  /** It rises with each deployment, after which the answer to any query may be different. */
  revision = 0;

  constructor(
    readonly player: Player<Realm>,
    public guide: Guide,
    readonly log: Log,
  ) {
    this.self = player.self();
    this.watches = new Watches(player);
  }

  look(now: number): void {
    [this.self, this.beings] = [this.player.self(now), this.player.entities(now)];
    this.target &&= this.beings.find((e) => e.id === this.target?.id);
  }

  select(e?: Being): void {
    this.target = e;
    this.player.target(e?.id ?? 0n);
  }

  container(name = ""): Container {
    return this.player.containers.get(name) ?? EMPTY;
  }

  get bag(): readonly Item[] {
    return this.container().items;
  }

  count(kind: string): bigint {
    return this.bag.reduce((sum, item) => sum + (item.kind === kind ? item.quantity : 0n), 0n);
  }

  itemLook(kind: string): Look {
    return lookOf(this.guide, "items", kind);
  }

  /** As in "3 × Pelt". */
  describe(kind: string, quantity: bigint | number | string = 1): string {
    return `${BigInt(quantity) === 1n ? "" : `${quantity} × `}${this.itemLook(kind).title}`;
  }

  nameOf(e?: Being): string {
    const { name, mob } = e?.components ?? {};
    return name ?? (mob ? lookOf(this.guide, "mobs", mob).title : "Somebody");
  }

  /** Returns the seconds until any of those cooldowns is over. */
  waitFor(...names: string[]): number {
    const cooldowns = (this.self.components.cooldowns ?? []).filter((c) => names.includes(c.ability));
    const ticks = cooldowns.map((c) => Number(c.ready) - this.player.now);
    return Math.max(0, ...ticks) / this.player.tickRate;
  }

  /**
   * Runs a command. It shows a refusal, unless that has one of the quiet codes, and then gives nothing.
   * During an outage it sends nothing, because the client would keep the command and run it at some later time.
   */
  async run<C extends keyof Commands>(
    command: C,
    args?: Commands[C]["args"],
    ...quiet: string[]
  ): Promise<Commands[C]["result"] | undefined> {
    if (!this.player.connected) return void this.log.warn(OUTAGE);
    try {
      const result = await this.player.call(command, args as never);
      this.done.add(command);
      this.watches.retryRefused();
      return result as Commands[C]["result"];
    } catch (error) {
      return this.report(error, quiet);
    }
  }

  /** Runs a query, and treats a refusal as run does. A query changes nothing, so it may wait out an outage. */
  async ask<Q extends keyof Queries>(
    query: Q,
    args?: Queries[Q]["args"],
    ...quiet: string[]
  ): Promise<Queries[Q]["result"] | undefined> {
    try {
      return (await this.player.query(query, args as never)) as Queries[Q]["result"];
    } catch (error) {
      return this.report(error, quiet);
    }
  }

  /** Returns what a view shows now. The first call subscribes, and the first frame without such a call unsubscribes. */
  watch<V extends keyof Views>(view: V, args?: Views[V]["args"]): Watched<Views[V]["row"]> {
    return this.watches.get(view, args) as Watched<Views[V]["row"]>;
  }

  private report(error: unknown, quiet: string[]): undefined {
    if (!(error instanceof WorlddError)) throw error;
    if (!quiet.includes(error.details.gameCode ?? error.code)) this.log.warn(explain(error));
  }
}
