import { type Api, ignoring } from "./api.js";
import type { Line, Status, Tx } from "./replies.js";

/** One read takes no more, so that a busy world costs the server and the tab no more than a quiet one. */
const MAX_LINES = 500;
const ENOUGH_LINES = 50;
const MAX_EVENTS = 200_000n;
/** How far back to look, in turn. Most events of a living world are motion, which the feed leaves out. */
const LOOK_BACK_EVENTS = [200n, 2000n, 20_000n, MAX_EVENTS];

/** Follows the end of the feed. It skips what it cannot keep up with, and says so. */
export class Tail {
  private cursor: bigint | undefined;
  private timeline = "";

  constructor(private readonly api: Api) {}

  /** Returns what has come since the last call, the oldest first. */
  async next(): Promise<Line[]> {
    const { seq, timeline } = await this.api.get<Status>("status");
    const head = BigInt(seq);
    const cursor = timeline === this.timeline ? this.cursor : undefined;
    const whole = cursor === undefined || head - cursor > MAX_EVENTS ? undefined : await this.read(cursor, head);
    const [from, txs] = whole ? [cursor, whole] : await this.latest(cursor ?? 0n, head);
    [this.cursor, this.timeline] = [head, timeline];
    if (cursor === undefined || from === cursor) return txs;
    return [{ gap: { first_seq: String(cursor + 1n), last_seq: String(from), cause: "the console skipped them to keep up" } }, ...txs];
  }

  /** Returns all the transactions between two seqs, or undefined if they are too many or pruned. */
  private async read(after: bigint, head: bigint): Promise<Tx[] | undefined> {
    if (after >= head) return [];
    const lines = await this.api.lines<Tx>("events", { after: String(after), limit: MAX_LINES }).catch(ignoring(410));
    const wanted = lines?.filter((tx) => BigInt(tx.seq) <= head);
    return wanted?.length === MAX_LINES ? undefined : wanted;
  }

  private async latest(floor: bigint, head: bigint): Promise<[from: bigint, Tx[]]> {
    let found: [bigint, Tx[]] = [head, []];
    for (const events of LOOK_BACK_EVENTS) {
      const from = head - events > floor ? head - events : floor;
      const txs = await this.read(from, head);
      if (txs) found = [from, txs];
      if (!txs || txs.length >= ENOUGH_LINES || from === floor) break;
    }
    return found;
  }
}
