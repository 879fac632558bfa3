import type { Vec } from "./motion.js";

// These are the bodies of the HTTP API, which docs/api.md explains. A reply has each 64-bit number as a string.

/** A whole number. One beyond 2^53 has to be a bigint or a string. */
export type Amount = number | bigint | string;

/** An item's id, or "$0" for the item that op 0 gave. */
export type ItemRef = Amount;

type Which = { item: ItemRef; kind?: never } | { kind: string; item?: never };

export type Op =
  | { op: "create_account"; account: string; system?: boolean; if_missing?: boolean }
  | { op: "delete_account" | "freeze" | "unfreeze" | "leave"; account: string }
  | { op: "create_container"; holder: string; capacity?: Amount; if_missing?: boolean }
  | { op: "update_container"; holder: string; capacity?: Amount }
  | { op: "delete_container"; holder: string }
  | { op: "mint"; to: string; currency: string; amount: Amount; up_to?: boolean }
  | { op: "burn"; from: string; currency: string; amount: Amount; up_to?: boolean }
  | { op: "transfer"; from: string; to: string; currency: string; amount: Amount; up_to?: boolean }
  | { op: "create_item"; to: string; kind: string; quantity?: Amount; attrs?: object; slot?: string | number }
  | ({
      op: "move_item";
      from: string;
      to: string;
      quantity?: Amount;
      slot?: string | number;
      onto?: ItemRef;
      /** Fills the receiver's stacks of the same kind and attrs first. It goes with neither `slot` nor `onto`. */
      top_up?: boolean;
    } & Which)
  | ({ op: "destroy_item"; from: string; quantity?: Amount; up_to?: boolean } & Which)
  | { op: "update_item"; from: string; item: ItemRef; attrs: object; if_version?: Amount }
  | { op: "hold"; hold: string; from: string; expires_in: Amount; currency: string; amount: Amount }
  | ({ op: "hold"; hold: string; from: string; expires_in: Amount; quantity?: Amount } & Which)
  | { op: "capture"; hold: string; from: string; to: string; amount?: Amount }
  | { op: "release"; hold: string; from: string }
  | { op: "put_doc"; account: string; name: string; value: unknown; if_version?: Amount }
  | { op: "delete_doc"; account: string; name: string; if_version?: Amount }
  | { op: "put_row"; table: string; key: string; value: object; owner?: string; if_version?: Amount }
  | { op: "update_row"; table: string; key: string; set?: object; add?: Record<string, Amount>; if_version?: Amount }
  | { op: "delete_row"; table: string; key: string; if_version?: Amount }
  | { op: "claim_name"; account: string; name: string }
  | { op: "expect"; account: string; revision: Amount }
  | ({ op: "expect"; holder: string; at_least: Amount } & ({ currency: string } | { kind: string }))
  | { op: "call"; command: string; as?: string; args?: unknown }
  | { op: "join"; account: string; character?: string; assets?: Amount };

/** All its ops happen, in order, or none. */
export interface Tx {
  /**
   * Names this attempt. Without one the client makes a dated key, which is safe across its own retries, but not across a
   * crash of the caller. A world remembers a dated key for its key_days, and any other for ever.
   */
  key?: string;
  /** Dates a key of your own with the time at which it was first sent, as a Date or in RFC 3339. Give the same time with each resend. */
  issued_at?: Date | string;
  /** Names a deed, such as a store receipt. Only success uses it up. */
  once?: string;
  reason?: string;
  meta?: unknown;
  ops: readonly Op[];
}

export interface Result {
  amount?: string;
  item?: string;
  items?: { id: string; quantity: string }[];
  version?: string;
  created?: boolean;
  value?: unknown;
  entity?: string;
}

export interface Receipt {
  key: string;
  seq: string;
  /** Whether an earlier attempt with this key was the one that was committed. */
  replayed: boolean;
  results: Result[];
}

export interface StoredItem {
  id: string;
  kind: string;
  quantity: string;
  attrs: Record<string, unknown>;
  slot: string;
  version: string;
}

export interface StoredContainer {
  balances: Record<string, string>;
  items: StoredItem[];
  capacity: string | null;
}

export interface Account extends StoredContainer {
  seq: string;
  revision: string;
  name: string;
  system: boolean;
  frozen: boolean;
  containers: Record<string, StoredContainer>;
  docs: Record<string, { version: string; value: unknown }>;
}

/** Goods that are set aside until they are captured or released, or the hold expires. */
export interface Hold {
  /** Its name, which is unique within the account. */
  hold: string;
  /** The holder that the goods came from, and go back to. */
  from: string;
  /** In RFC 3339. */
  expires_at: string;
  balances: Record<string, string>;
  items: StoredItem[];
}

/**
 * The beginning or the end of a hold, in the feed. The goods move by changes of their own, to and from the holder
 * "ACCOUNT/hold/NAME", after the beginning and before the end. Onto is the stack that a held part was split from.
 */
export type HoldChange =
  | { op: "hold"; hold: string; from: string; holder: string; expires_at: string; onto?: string }
  | { op: "capture" | "release" | "expire"; hold: string; from: string; holder: string };

/** What one of the game's queries gave, in the world as it was at seq. */
export interface QueryResult<Value = unknown> {
  seq: string;
  value: Value;
}

/** Describes one of an account's documents, without its value. */
export interface DocInfo {
  name: string;
  version: string;
  bytes: string;
}

/** The transaction that used up a once. */
export interface UsedOnce {
  seq: string;
  /** It is missing if the transaction had no key, or if history no longer has it. */
  key?: string;
}

/** A table's definition and size. */
export interface Table {
  name: string;
  /** How many rows it has. */
  rows: string;
  fields: { name: string; type: "text" | "int" | "bool" | "time" | "json" }[];
  /** A field of an index has "-" before it if it descends. An index refuses queries until it is ready. */
  indexes: { name: string; fields: string[]; unique: boolean; ready: boolean }[];
}

/** A row of a table. In its value an int field is a decimal string, and a time field is RFC 3339 text. */
export interface Row<Value = Record<string, unknown>> {
  key: string;
  version: string;
  /** The account whose deletion takes the row along, or null. */
  owner: string | null;
  value: Value;
}

export interface RankedRow<Value = Record<string, unknown>> extends Row<Value> {
  /** Its place in the index, counted from 1 among the rows that match the query's equal. */
  rank: string;
}

/** A value of an indexed field. */
export type IndexValue = Amount | boolean | Date;

/** Asks for rows in the order of an index. */
export interface QueryRequest {
  table: string;
  /** Without one the rows go by key, and from and to bound the key. */
  index?: string;
  /** Fixes the index's first fields. */
  equal?: readonly IndexValue[];
  /** With to, it bounds the field after those. Both are inclusive, and in the index's own order. */
  from?: IndexValue;
  to?: IndexValue;
  /** The next of an earlier page. */
  after?: string;
  /** The key of a row, which then is in the middle of the page. */
  around?: string;
  /** The most rows in a page, up to 1,000. */
  limit?: number;
}

export interface RowPage<Value = Record<string, unknown>> {
  seq: string;
  /** How many rows match, on all pages together. */
  count: string;
  /** It is null on the last page. */
  next: string | null;
  rows: RankedRow<Value>[];
}

/** A row as it was before a change. */
export interface OldRow {
  owner?: string;
  version: string;
  value: Record<string, unknown>;
}

/**
 * A change of a row, in the feed. An update_row appears as a put_row with the whole new value. A new row has no old.
 * A value lacks the fields that its table has gained since it was written, and those are zero.
 */
export type RowChange =
  | { op: "put_row"; table: string; key: string; owner?: string; value: Record<string, unknown>; version: string; old?: OldRow }
  | { op: "delete_row"; table: string; key: string; owner?: string; old: OldRow };

/** A condition that an operator should look into. A newer server may give other codes. */
export interface Alarm {
  code: string;
  message: string;
}

export interface Status {
  node: string;
  role: "leader" | "follower";
  world: string;
  timeline: string;
  seq: string;
  supply: Record<string, string>;
  accounts: { awake: string; hibernated: string };
  players: string;
  /** It is empty when all is well on the node that answered. */
  alarms: Alarm[];
  /** How far back that node has the ledger's history, in RFC 3339. */
  history_since: string;
  /** The same for every event, motion too. */
  journal_since: string;
  disk_free_bytes: string;
}

export interface TicketRequest {
  account: string;
  character?: string;
  /** In seconds. */
  expires_in?: number;
  position?: Pick<Vec, "x" | "z"> & Partial<Vec>;
}

/** A committed transaction, as the change feed has it. */
export interface Change {
  seq: string;
  at: string;
  key: string;
  reason: string;
  actor: string;
  once?: string;
  meta?: unknown;
  changes: ({ op: string } & Record<string, unknown>)[];
}
