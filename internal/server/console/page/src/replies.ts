// The parts of the API's replies that the console shows. openapi.yaml has the whole. A 64-bit number is a string.
import type { Account as Present, OldRow, Status as Summary, StoredItem, Vec } from "worldd";

export type { Hold, QueryRequest, RankedRow, RowPage, StoredContainer as Container, Table } from "worldd";

export interface Span {
  first_seq: string;
  last_seq: string;
}

export interface Sink {
  state: string;
  error?: string;
  seq?: string;
  lost_accounts?: string;
  lag_events?: string;
  lag_seconds?: number;
  gaps?: Span[];
}

export interface Status extends Summary {
  ready: boolean;
  lifecycle: string;
  entities: string;
  instances: string;
  journal_bytes: string;
  zones: { name: string; awake: boolean; entities: string; players: string }[];
  checkpoint?: { checkpoint: string; seq: string };
  sink?: Sink;
}

export interface Cluster {
  leader: string;
  members: { node: string; address: string; voter: boolean; joining: boolean; error?: string; ready?: boolean; diverged?: boolean; seq?: string }[];
}

export interface Timing {
  count: string;
  mean_seconds: number;
  max_seconds: number;
}

export interface Sample {
  millis: string;
  seconds: number;
  events: string;
  transactions: string;
  players: string;
  ticks?: Timing;
  commits?: Timing;
  sink_lag_seconds?: number;
  supply: Record<string, string>;
}

export interface Zone {
  name: string;
  min: Vec;
  max: Vec;
  instance?: boolean;
  retired?: boolean;
}

export interface Catalog {
  tick_rate?: string;
  zones?: Zone[];
}

export interface Account extends Present {
  /** Of an account as it was: the details that history no longer tells. */
  unknown?: string[];
  /** Of a page: where the next one begins. */
  next?: string;
}

export interface Item extends StoredItem {
  holder: string;
}

type Words = "from" | "to" | "account" | "holder" | "currency" | "amount" | "kind" | "item" | "quantity" | "onto" | "new_item" | "slot" | "name" | "capacity" | "table" | "key" | "owner" | "hold" | "expires_at";

export interface Change extends Partial<Record<Words, string>> {
  op: string;
  top_up?: boolean;
  /** Of a deployment: its number, and that of the one that a rollback has brought back. */
  deployment?: string;
  restores?: string;
  attrs?: object;
  value?: unknown;
  /** Of a row: what it was before. */
  old?: OldRow;
}

export interface Tx {
  seq: string;
  at: string;
  key: string;
  reason: string;
  actor: string;
  once?: string;
  meta?: unknown;
  changes: Change[];
}

export interface Gap {
  gap: Span & { cause: string };
}

export type Line = Tx | Gap;

export interface Positions {
  instances?: { name: string; players: string }[];
  entities: { id: string; x: number; z: number; set: number; account?: string }[];
  sets: string[][];
  next?: string;
}

export interface Look {
  kind: string;
  height: number;
  tile: number;
  wall: boolean;
  built: boolean;
}

export interface Square {
  cell_size: number;
  side: number;
  palette: Look[];
  runs: number[];
}

export interface Entity {
  zone: string;
  position: Vec;
  account?: string;
  character?: string;
  components: Record<string, unknown>;
}
