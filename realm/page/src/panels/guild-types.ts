// What the server's schema says of guilds. A table's numbers and times are strings.
import type { ContainerViewRow, TableViewRow } from "worldd";
import type { Command, Goods, Query, View } from "../game.js";

export interface Member {
  number: string;
  name: string;
  rank: string;
  level: string;
  online: boolean;
  seen: string;
}

export interface Entry {
  number: string;
  name: string;
  action: string;
  what: string;
  count: string;
  is_money: boolean;
  by: string;
  at: string;
}

export interface Invitation {
  number: string;
  name: string;
  expires: string;
}

export type Received = Invitation & { guild_name: string };
export type Sent = Invitation & { by: string };

export interface Money {
  currency: string;
  amount: string;
}

export interface Rank {
  name: string;
  level: number;
  may: string[];
  money: Money[];
  items: string;
}

export interface Terms {
  cost: Money[];
  max_members: number;
  ranks: Rank[];
}

export interface Allowance {
  unlimited: boolean;
  money: Money[];
  items: string;
  probation_seconds: number;
}

export interface News {
  event: string;
  guild: string;
  name: string;
  rank: string;
}

declare module "../game.js" {
  interface Notices {
    "guilds.news": News;
  }
  interface Commands {
    "guilds.found": Command<{ name: string; cost: Money[] }, string>;
    "guilds.disband": Command;
    "guilds.leave": Command;
    "guilds.kick": Command<{ member: string }>;
    "guilds.set_rank": Command<{ member: string; rank: string }>;
    "guilds.hand_over": Command<{ member: string }>;
    "guilds.invite": Command<{ name: string }, string>;
    "guilds.accept": Command<{ invitation: string }>;
    "guilds.decline": Command<{ invitation: string }>;
    "guilds.cancel": Command<{ invitation: string }>;
    "guilds.deposit": Command<Partial<Goods>>;
    "guilds.withdraw": Command<Partial<Goods>>;
  }
  interface Queries {
    "guilds.terms": Query<undefined, Terms>;
    "guilds.allowance": Query<undefined, Allowance>;
  }
  interface Views {
    "guilds.own": View<undefined, TableViewRow<{ name: string }>>;
    "guilds.membership": View<undefined, TableViewRow<Member>>;
    "guilds.roster": View<undefined, TableViewRow<Member>>;
    "guilds.bank": View<undefined, ContainerViewRow>;
    "guilds.log": View<undefined, TableViewRow<Entry>>;
    "guilds.invitations": View<undefined, TableViewRow<Received>>;
    "guilds.invited": View<undefined, TableViewRow<Sent>>;
  }
}
