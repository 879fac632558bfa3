import { malformed } from "./errors.js";
import { type Channel, encodeCall, requestMessage, unknownName } from "./requests.js";

const QUERY = 67;
const WINDOW = 8;
const MAX_ARGS = 8 << 10;

interface Query {
  readonly name: string;
  readonly message: Uint8Array;
  /** It is missing once the query has been cancelled. */
  onResult?: (json: string) => void;
}

/** A session's queries that have no result yet. Each is sent again on every new connection. */
export class Queries {
  private channel?: Channel;
  /** Those that this connection has carried, and those that wait for room in the window. Both are in order, by id. */
  private readonly sent = new Map<number, Query>();
  private waiting = new Map<number, Query>();

  /** Keeps a query until its result comes. onResult may be called at once. */
  add(id: number, name: string, json: string, onResult: (json: string) => void): void {
    const query = { name, message: requestMessage(QUERY, id, encodeCall("query", name, json, MAX_ARGS)), onResult };
    this.admit(id, query);
    this.send();
  }

  /** Forgets a query. If the node has it already, it keeps its place in the window until its result comes. */
  cancel(id: number): void {
    this.waiting.delete(id);
    delete this.sent.get(id)?.onResult;
  }

  /** Begins on a new connection, whose node may have another schema. */
  resume(channel: Channel): void {
    const unanswered = [...this.sent, ...this.waiting];
    this.channel = channel;
    this.sent.clear();
    this.waiting = new Map();
    for (const [id, query] of unanswered) if (query.onResult) this.admit(id, query);
    this.send();
  }

  /** Sends nothing more until the next resume. */
  pause(): void {
    this.channel = undefined;
  }

  /** Takes the result of the oldest query, and throws for any other. */
  takeResult(id: number, json: string): void {
    const [oldest] = this.sent;
    if (oldest?.[0] !== id) throw malformed();
    this.sent.delete(id);
    oldest[1].onResult?.(json);
    this.send();
  }

  private admit(id: number, query: Query): void {
    const isUnknown = this.channel && !this.channel.schema.queries?.some(({ name }) => name === query.name);
    if (isUnknown) query.onResult?.(unknownName("query", query.name));
    else this.waiting.set(id, query);
  }

  private send(): void {
    for (const [id, query] of this.waiting) {
      if (!this.channel || this.sent.size === WINDOW) return;
      this.channel.write(query.message);
      this.waiting.delete(id);
      this.sent.set(id, query);
    }
  }
}
