// What the server's schema says of the stock game. Ids and amounts are bigints in components, and strings in commands.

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

export interface Parcel {
  money: { currency: string; amount: bigint }[];
  items: Stack[];
}

export interface TradeWindow {
  with: bigint;
  open: boolean;
  revision: bigint;
  mine: Parcel;
  theirs: Parcel;
  accepted: boolean;
  they_accepted: boolean;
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
}

export interface Line {
  channel: string;
  speaker: bigint;
  from: string;
  to: string;
  text: string;
}

export type Amounts = Record<string, number | bigint>;

export interface Letter {
  id: string;
  from: string;
  subject: string;
  body: string;
  container: string;
}

export interface Listing {
  id: string;
  item: Stack<string>;
  currency: string;
  bid: string;
  least: string;
  buyout: string;
  ends: string;
  seller?: string;
  bidder?: string;
}

export interface Prize {
  kind: string;
  quantity?: number;
  weight: number;
  rare?: boolean;
}

type Command<A = undefined, R = object> = { args: A; result: R };

export interface Realm {
  components: {
    name: string;
    vitals: Vitals;
    cast: { ability: string; began: bigint; ends: bigint };
    cooldowns: { ability: string; ready: bigint }[];
    gear: string[];
    mob: string;
    loot: { for: bigint; drops: Drop[] };
    party: { group: string; leader: bigint };
    trade: TradeWindow;
  };
  notices: {
    "combat.hit": Hit;
    "chat.line": Line;
    "trade.asked": { with: bigint };
    "trade.done": { with: bigint };
    "party.invited": { name: string };
    "mail.arrived": { id: bigint };
    "worldd.broadcast": { text: string };
  };
  commands: {
    "names.choose": Command<{ name: string }>;
    "combat.use": Command<{ ability: string; target?: bigint }>;
    "combat.drink": Command<{ kind: string }>;
    "combat.respawn": Command;
    "mobs.loot": Command<{ corpse: bigint }, Drop[]>;
    "gear.equip": Command<{ item: bigint }>;
    "gear.unequip": Command<{ item: bigint }>;
    "chat.send": Command<{ channel: string; to?: string; text: string }>;
    "party.invite": Command<{ name: string }>;
    "party.accept": Command<{ name: string }>;
    "party.kick": Command<{ name: string }>;
    "party.leave": Command;
    "party.enter": Command;
    "party.exit": Command;
    "portal.use": Command;
    "trade.ask": Command<{ with: bigint }>;
    "trade.offer": Command<Goods>;
    "trade.accept": Command<{ revision: bigint }, { status: string }>;
    "trade.cancel": Command;
    "shop.prices": Command<{ shop: string }, { currency: string; sells: Amounts | null; buys: Amounts | null }>;
    "shop.buy": Command<{ shop: string; kind: string; quantity: number; total: bigint }>;
    "shop.sell": Command<{ shop: string; item: bigint; quantity: bigint; total: bigint }>;
    "craft.make": Command<{ recipe: string; times: number }>;
    "gacha.odds": Command<{ banner: string }, { misses: number }>;
    "gacha.pull": Command<{ banner: string; pulls: number }, { prizes: Prize[]; mailed: boolean }>;
    "mail.send": Command<{ to: string; subject: string; body: string } & Goods>;
    "mail.list": Command<{ before?: string }, { letters: Letter[]; next: string }>;
    "mail.claim": Command<{ id: string }, { left: boolean }>;
    "mail.delete": Command<{ id: string }>;
    "auction.sell": Command<{ item: bigint; price: bigint; buyout: bigint; hours: number }>;
    "auction.bid": Command<{ id: string; amount: string }>;
    "auction.cancel": Command<{ id: string }>;
    "auction.browse": Command<{ before?: string }, { listings: Listing[]; next: string }>;
  };
}
