import type { Receipt, Tx } from "./api.js";
import { type ErrorJSON, fromJSON, WorlddError } from "./errors.js";
import { toJSON } from "./json.js";
import { requireExact } from "./rows.js";

// One request stays well within the server's limits on a batch, and within the 1 MiB that nginx takes by default.
const BATCH_TXS = 2000;
const BATCH_OPS = 20_000;
const BATCH_LENGTH = 512 << 10;

export type Reply = Omit<Receipt, "key"> & { status: number; error?: ErrorJSON };

/** A number that has lost digits must not become an amount. */
function spell(tx: Tx): string {
  for (const [i, op] of tx.ops.entries()) {
    const [field] = Object.entries(op).find(([name, v]) => name !== "value" && name !== "args" && typeof v === "number" && !Number.isSafeInteger(v)) ?? [];
    if (field) throw new WorlddError("invalid_request", `${field} must be a whole number, and beyond 2^53 a bigint or a string`, { op: i, key: tx.key });
    if (op.op === "put_row") requireExact({ ...op.value }, { op: i, key: tx.key });
    if (op.op === "update_row") for (const fields of [op.set, op.add]) requireExact({ ...fields }, { op: i, key: tx.key });
  }
  return toJSON(tx);
}

/** A transaction on its way to the server. */
export class Call {
  readonly key: string;
  readonly ops: number;
  readonly json: string;
  outcome: Receipt | WorlddError | undefined;
  /** Whether an attempt that got no answer may have been committed. */
  uncertain = false;

  constructor(tx: Tx) {
    this.key = tx.key ?? crypto.randomUUID();
    this.ops = tx.ops.length;
    this.json = spell({ ...tx, key: this.key });
  }

  /** Whether it has yet to be sent, or to be sent again. */
  get open(): boolean {
    return this.outcome === undefined || (this.outcome instanceof WorlddError && this.outcome.temporary);
  }

  answer({ status, error, ...receipt }: Reply): void {
    this.outcome = error ? fromJSON(error, { status, key: this.key }) : { key: this.key, ...receipt };
    this.uncertain ||= error?.code === "outcome_unknown";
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
