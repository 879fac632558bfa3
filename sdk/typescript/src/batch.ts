import type { Receipt, Tx } from "./api.js";
import { type ErrorJSON, fromJSON, WorlddError } from "./errors.js";
import { toJSON } from "./json.js";
import { datedKey, undatedKey } from "./keys.js";
import { requireExact } from "./rows.js";

// One request stays well within the server's limits on a batch, and within the 1 MiB that nginx takes by default.
const BATCH_TXS = 2000;
const BATCH_OPS = 20_000;
const BATCH_LENGTH = 512 << 10;

const DATE_CODES = ["key_expired", "key_in_future"];

export type Reply = Omit<Receipt, "key"> & { status: number; error?: ErrorJSON };

/** A number that has lost digits must not become an amount. */
function requireWholeNumbers(tx: Tx): void {
  for (const [i, op] of tx.ops.entries()) {
    const [field] = Object.entries(op).find(([name, v]) => name !== "value" && name !== "args" && typeof v === "number" && !Number.isSafeInteger(v)) ?? [];
    if (field) throw new WorlddError("invalid_request", `${field} must be a whole number, and beyond 2^53 a bigint or a string`, { op: i, key: tx.key });
    if (op.op === "put_row") requireExact({ ...op.value }, { op: i, key: tx.key });
    if (op.op === "update_row") for (const fields of [op.set, op.add]) requireExact({ ...fields }, { op: i, key: tx.key });
  }
}

/** Returns a transaction's issued_at in Unix milliseconds, if it has one. */
function issuedAt({ issued_at, key }: Tx): number | undefined {
  if (issued_at === undefined || issued_at === null) return undefined;
  const time = new Date(issued_at).getTime();
  if (Number.isNaN(time)) throw new WorlddError("invalid_request", "issued_at must be a valid Date, or a time in RFC 3339", { key });
  return time;
}

/** A transaction on its way to the server. */
export class Call {
  key: string;
  readonly ops: number;
  outcome: Receipt | WorlddError | undefined;
  /** Whether an attempt that got no answer may have been committed. */
  uncertain = false;
  /** What kind of key would replace one that the server refuses for its date. The caller's own key or date is never replaced. */
  private spare: "dated" | "undated" | undefined;
  /** The transaction's JSON, without the key and the opening brace. */
  private readonly members: string;

  /** Now is the server's time, in Unix milliseconds. */
  constructor(tx: Tx, now: number) {
    const issued = issuedAt(tx);
    this.key = tx.key ?? datedKey(issued ?? now);
    this.spare = this.key !== tx.key && issued === undefined ? "dated" : undefined;
    this.ops = tx.ops.length;
    requireWholeNumbers(tx);
    this.members = toJSON({ ...tx, key: undefined }).slice(1);
  }

  get json(): string {
    return `{"key":${toJSON(this.key)},${this.members}`;
  }

  /** Whether it has yet to be sent, or to be sent again. */
  get open(): boolean {
    return this.outcome === undefined || (this.outcome instanceof WorlddError && this.outcome.temporary);
  }

  /** Whether the server has refused its key's date. */
  get misdated(): boolean {
    return this.outcome instanceof WorlddError && DATE_CODES.includes(this.outcome.code);
  }

  /** Whether it may get another key, which needs that no attempt with the present one can have run. */
  get replaceable(): boolean {
    return this.spare !== undefined && !this.uncertain && (this.open || this.misdated);
  }

  /** The first new key is dated by now. If that fails too, the client cannot learn the time, so the second has no date. */
  replaceKey(now: number): void {
    this.key = this.spare === "dated" ? datedKey(now) : undatedKey();
    this.spare = this.spare === "dated" ? "undated" : undefined;
    this.outcome = undefined;
  }

  answer({ status, error, ...receipt }: Reply): void {
    this.outcome = error ? fromJSON(error, { status, key: this.key }) : { key: this.key, ...receipt };
    this.uncertain ||= error?.code === "outcome_unknown";
  }

  /** Returns what came of it. A refusal of the key's date does not say what became of an earlier attempt. */
  finish(): Receipt | WorlddError {
    if (!this.misdated || !this.uncertain) return this.outcome as Receipt | WorlddError;
    const cause = this.outcome as WorlddError;
    const message = `an attempt got no answer, and the next got ${cause.code}: ${cause.message}`;
    return Object.assign(new WorlddError("outcome_unknown", message, cause.details), { cause });
  }

  /** Ends the call with an error that is not about its key, and so cannot settle what became of an earlier attempt. */
  fail(error: WorlddError): void {
    this.outcome = new WorlddError(this.uncertain ? "outcome_unknown" : error.code, error.message, { ...error.details, key: this.key });
  }
}

/** Divides calls, in order, into groups that each fit one request. */
export function* pack(calls: readonly Call[]): Generator<Call[]> {
  let group: Call[] = [];
  let ops = 0;
  let length = 0;
  for (const call of calls) {
    const fits = group.length < BATCH_TXS && ops + call.ops <= BATCH_OPS && length + call.json.length <= BATCH_LENGTH;
    if (!fits && group.length > 0) {
      yield group;
      group = [];
      ops = 0;
      length = 0;
    }
    group.push(call);
    ops += call.ops;
    length += call.json.length;
  }
  if (group.length > 0) yield group;
}

/**
 * Returns how many calls go first, to try the date of the client's keys. A call whose key is the caller's must not
 * overtake one that is refused for its date.
 */
export function countBeforeOvertaking(calls: readonly Call[]): number {
  const overtaker = calls.findIndex((call, i) => !call.replaceable && calls[i - 1]?.replaceable);
  return overtaker < 0 ? calls.length : overtaker;
}
