import { type Container, type Entity, type Item, type Player, WorlddError } from "worldd";
import type { Realm } from "./game.js";
import { type Guide, type Look, lookOf } from "./guide.js";
import type { Log } from "./panels/log.js";

export type Being = Entity<Realm>;
type Commands = Realm["commands"];

const EMPTY: Container = { balances: new Map(), items: [] };

/** The ledger's own messages name accounts and containers, which mean nothing to a player. */
const PLAIN: Record<string, string> = {
  container_full: "A bag has no room for that.",
  insufficient_funds: "You cannot afford that.",
  insufficient_items: "You do not have enough of that.",
  over_cap: "A purse cannot hold that much.",
  not_holder: "You no longer have that.",
};

export const sentence = (text: string): string => `${text.charAt(0).toUpperCase()}${text.slice(1)}${/[.!?]$/.test(text) ? "" : "."}`;

export const isAlive = (e: Being): boolean => (e.components.vitals?.health ?? 0) > 0;

/** One session, and what all parts of the page share of it. */
export class Play {
  /** These are as of this frame. */
  self: Being;
  beings: Being[] = [];
  target?: Being;
  /** The commands that have succeeded. */
  readonly done = new Set<string>();

  constructor(
    readonly player: Player<Realm>,
    public guide: Guide,
    readonly log: Log,
  ) {
    this.self = player.self();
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
    const ticks = (this.self.components.cooldowns ?? []).filter((c) => names.includes(c.ability)).map((c) => Number(c.ready) - this.player.now);
    return Math.max(0, ...ticks) / this.player.tickRate;
  }

  /** Runs a command. It shows a refusal, unless that has one of the quiet codes, and then gives nothing. */
  async run<C extends keyof Commands>(command: C, args?: Commands[C]["args"], ...quiet: string[]): Promise<Commands[C]["result"] | undefined> {
    try {
      const result = (await this.player.call(command, args as never)) as Commands[C]["result"];
      this.done.add(command);
      return result;
    } catch (error) {
      if (!(error instanceof WorlddError)) throw error;
      if (!quiet.includes(error.details.gameCode ?? error.code)) this.log.warn(PLAIN[error.code] ?? sentence(error.message));
      return undefined;
    }
  }
}
