// What the server's schema says of the stock game. Ids and amounts are bigints in components, and strings in commands.
// A module's panel adds its own entries to the interfaces at the end, with `declare module`.

export interface Vitals {
  health: number;
  max_health: number;
  mana: number;
  max_mana: number;
}

export interface Stack<N = bigint> {
  item: N;
  quantity: N;
  kind: string;
}

export interface Goods {
  money: { currency: string; amount: bigint }[];
  items: { item: bigint; quantity?: bigint }[];
}

export interface Drop {
  kind: string;
  currency: string;
  amount: number;
}

export interface Hit {
  by: bigint;
  target: bigint;
  ability: string;
  change: number;
  /** Why it has had no effect, or "". */
  evaded: string;
}

export type Amounts = Record<string, number | bigint>;

export type Command<Args = undefined, Result = object> = { args: Args; result: Result };
export type Query<Args, Result> = { args: Args; result: Result };
export type View<Args, Row> = { args: Args; row: Row };

export interface Components {
  name: string;
  vitals: Vitals;
  cast: { ability: string; began: bigint; ends: bigint };
  cooldowns: { ability: string; ready: bigint }[];
  gear: string[];
  mob: string;
  loot: { for: bigint; drops: Drop[] };
  party: { group: string; leader: bigint };
}

export interface Notices {
  "combat.hit": Hit;
  "worldd.broadcast": { text: string };
}

export interface Commands {
  "combat.use": Command<{ ability: string; target?: bigint }>;
  "combat.drink": Command<{ kind: string; item?: bigint }>;
  "combat.respawn": Command;
  "mobs.loot": Command<{ corpse: bigint }, Drop[]>;
  "gear.equip": Command<{ item: bigint }>;
  "gear.unequip": Command<{ item: bigint }>;
  "portal.use": Command;
}

/* eslint-disable @typescript-eslint/no-empty-object-type -- all of their entries come from the panels */
export interface Queries {}
export interface Views {}
/* eslint-enable @typescript-eslint/no-empty-object-type */

export interface Realm {
  components: Components;
  notices: Notices;
  commands: Commands;
  queries: Queries;
  views: Views;
}
