import { decodeText, type Reader, Writer } from "./bytes.js";
import { malformed } from "./errors.js";
import { parseJSON } from "./json.js";
import { type Channel, encodeCall, requestMessage, unknownName } from "./requests.js";

const SUBSCRIBE = 68;
const UNSUBSCRIBE = 69;
const FIRST_PART = 1;
const LAST_PART = 2;
const MAX_ARGS = 1 << 10;
const MAX_ROWS = 1000;

/** What a view shows at one moment. It never changes, and later ones share its rows, so do not write to them. */
export interface ViewRows<Row = unknown> {
  /** They are in the view's order, and are cut at 1,000 rows or 256 KiB. */
  readonly rows: readonly Row[];
  /** The number of rows in the view's whole range, which can be more than the list has. */
  readonly count: number;
  /** The rank of the first row, so rows[i] has rank + i. It is 0 unless the view shows ranks. */
  readonly rank: number;
}

/** What a subscription's owner is told, as the session takes a packet. */
export interface ViewListener {
  rows(rows: ViewRows): void;
  ended(json: string): void;
}

/** The text is kept, to tell whether a new connection has brought anything new. */
interface Row {
  readonly text: string;
  readonly value: unknown;
}

interface View {
  readonly name: string;
  readonly message: Uint8Array;
  readonly listener: ViewListener;
  shown?: ViewRows<Row>;
  /** The next list, while more of its parts are to come. */
  pending?: Row[];
}

/** A session's subscriptions. Each is sent again on every new connection, and keeps its rows meanwhile. */
export class Views {
  private channel?: Channel;
  private readonly live = new Map<number, View>();

  /** Keeps a subscription until it ends. The listener may be told of its end at once. */
  subscribe(id: number, name: string, json: string, listener: ViewListener): void {
    const view = { name, message: requestMessage(SUBSCRIBE, id, encodeCall("view", name, json, MAX_ARGS)), listener };
    this.live.set(id, view);
    this.send(id, view);
  }

  unsubscribe(id: number): void {
    if (this.live.delete(id)) this.channel?.write(new Writer().uint(UNSUBSCRIBE, id).done());
  }

  /** Begins on a new connection, whose node may have another schema. */
  resume(channel: Channel): void {
    this.channel = channel;
    for (const [id, view] of this.live) {
      view.pending = undefined;
      this.send(id, view);
    }
  }

  /** Sends nothing more until the next resume. */
  pause(): void {
    this.channel = undefined;
  }

  private send(id: number, view: View): void {
    if (!this.channel) return;
    if (this.channel.schema.views?.some(({ name }) => name === view.name)) this.channel.write(view.message);
    else this.takeEnd(id, unknownName("view", view.name));
  }

  takeEnd(id: number, json: string): void {
    const view = this.live.get(id);
    this.live.delete(id);
    view?.listener.ended(json);
  }

  /** Takes one part of a list. The list is shown once its last part has come. */
  takeRows(r: Reader): void {
    const view = this.live.get(r.uint());
    if (!view) return; // it has been unsubscribed
    const flags = r.uint();
    const count = r.uint();
    const rank = r.uint();
    if (flags & FIRST_PART) view.pending = [];
    const rows = view.pending;
    if (!rows) throw malformed();
    applyEdits(r, view.shown?.rows ?? [], rows);
    if (!(flags & LAST_PART)) return;

    const before = view.shown;
    view.pending = undefined;
    if (before?.count === count && before.rank === rank && haveSameText(before.rows, rows)) return;
    view.shown = { rows, count, rank };
    view.listener.rows({ rows: rows.map(({ value }) => value), count, rank });
  }
}

/** Appends to the pending list the rows that the edits name. */
function applyEdits(r: Reader, shown: readonly Row[], pending: Row[]): void {
  while (r.left > 0) {
    const head = r.uint();
    const size = Math.floor(head / 2);
    if (head % 2 === 1) {
      const text = decodeText(r.take(size));
      pending.push({ text, value: parseJSON(text) });
    } else {
      const start = r.uint();
      if (start + size > shown.length) throw malformed();
      pending.push(...shown.slice(start, start + size));
    }
    if (pending.length > MAX_ROWS) throw malformed();
  }
}

function haveSameText(a: readonly Row[], b: readonly Row[]): boolean {
  return a.length === b.length && a.every(({ text }, i) => text === b[i]?.text);
}
