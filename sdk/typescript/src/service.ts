import type { Account, Change, DocInfo, Hold, QueryRequest, QueryResult, RankedRow, Receipt, Row, RowPage, Status, StoredItem, Table, TicketRequest, Tx, UsedOnce } from "./api.js";
import { Call, countBeforeOvertaking, pack, type Reply } from "./batch.js";
import { type ErrorJSON, fromJSON, WorlddError } from "./errors.js";
import { parseJSON, toJSON } from "./json.js";
import { datedKey, ServerClock } from "./keys.js";
import { joinPages } from "./pages.js";
import { spellQuery } from "./rows.js";

export interface ServiceOptions {
  /** The base URLs of the world's nodes, such as "http://127.0.0.1:7700". The client moves on from one that fails. */
  servers: readonly string[];
  /** The admin token. Never give it to a player's browser. */
  token: string;
  /** For how many milliseconds a call is tried again. The default is 30 seconds. */
  retryFor?: number;
}

/** It is above the time in which a server that is alive answers, or says 503. */
const ATTEMPT_TIMEOUT = 10_000;
/** The most entries that the server gives in a page. It also ends one at about 1 MiB. */
const ACCOUNT_PAGE = 10_000;
/** The same for rows and for documents. */
const LIST_PAGE = 1000;
const PROXY_CODES: Record<number, string> = { 413: "too_large", 429: "overloaded" };
/** Node gives these codes when it has made no connection, and so has sent nothing. */
const DIAL_FAILURES = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"];

const sleep = (millis: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, millis));

/** Aborts a request if this step of it takes too long. */
function orAbort<T>(request: AbortController, step: Promise<T>): Promise<T> {
  const timer = setTimeout(() => request.abort(), ATTEMPT_TIMEOUT);
  return step.finally(() => clearTimeout(timer));
}

/** Escapes a part of a path. No id or name is "." or "..", which a URL would take as steps. */
function segment(text: string): string {
  if (["", ".", ".."].includes(text)) throw new WorlddError("invalid_request", `"${text}" names nothing`);
  if (/\p{Surrogate}/u.test(text)) throw new WorlddError("invalid_request", "the text has half of a surrogate pair");
  return encodeURIComponent(text);
}

/** Calls a world from a studio's services. After a failure it sends a transaction again under the same key, so that has one effect. */
export class Service {
  private readonly servers: string[];
  private readonly clock = new ServerClock();
  private turn = 0;
  /** The one request for the server's time, if it has been made. */
  private askedTime: Promise<void> | undefined;

  constructor(private readonly options: ServiceOptions) {
    this.servers = options.servers.map((url) => (url.includes("://") ? url : `http://${url}`).replace(/\/+$/, ""));
    if (this.servers.length === 0 || !options.token.trim()) throw new WorlddError("invalid_request", "a service needs a server and a token");
  }

  private async open(path: string, body: string | undefined, signal?: AbortSignal): Promise<Response> {
    const server = this.servers[this.turn % this.servers.length];
    const headers = { Authorization: `Bearer ${this.options.token.trim()}`, "Content-Type": "application/json" };
    const response = await fetch(server + path, { method: body === undefined ? "GET" : "POST", headers, body, signal }).catch((thrown: Error) => {
      const cause = thrown.cause as { code?: string } | undefined;
      throw DIAL_FAILURES.includes(cause?.code ?? "") ? new WorlddError("unavailable", `no answer from ${server}: ${String(cause)}`) : thrown;
    });
    if (response.ok) {
      this.clock.learn(response);
      return response;
    }
    const { status } = response;
    const text = await response.text();
    if (/^\{.*"error":\{"code":/.test(text)) {
      this.clock.learn(response);
      throw fromJSON((parseJSON(text) as { error: ErrorJSON }).error, { status });
    }
    // The reply is not worldd's. A proxy that fails may have passed the request on.
    const code = status >= 500 ? "outcome_unknown" : (PROXY_CODES[status] ?? "invalid_request");
    throw new WorlddError(code, `${status} from ${server}: ${text.slice(0, 100)}`, { status });
  }

  private leave(turn: number): void {
    if (this.turn === turn) this.turn++;
  }

  /** Tries until an attempt gives no temporary error. Silence is the code for one that had no reply. */
  private async retry<T>(silence: string, attempt: () => Promise<T>): Promise<T> {
    let uncertain = false;
    for (let pause = 10, deadline = performance.now() + (this.options.retryFor ?? 30_000); ; pause = Math.min(2 * pause, 250)) {
      const { turn } = this;
      try {
        return await attempt();
      } catch (thrown) {
        const error = thrown instanceof WorlddError ? thrown : new WorlddError(silence, `no answer from ${this.servers[turn % this.servers.length]}: ${String((thrown as Error).cause ?? thrown)}`);
        uncertain ||= error.code === "outcome_unknown";
        if (!error.temporary) throw error;
        // Also after the last attempt, or a caller with little patience would never leave a dead server.
        this.leave(turn);
        if (performance.now() + pause > deadline) throw uncertain ? new WorlddError(silence, error.message, error.details) : error;
        await sleep(pause * (0.5 + Math.random() / 2));
      }
    }
  }

  private async exchange<T>(path: string, body?: string): Promise<T> {
    return parseJSON(await (await this.open(path, body, AbortSignal.timeout(ATTEMPT_TIMEOUT))).text()) as T;
  }

  private read<T>(path: string, body?: string): Promise<T> {
    return this.retry("unavailable", () => this.exchange<T>(path, body));
  }

  /**
   * Learns the server's time from the first node that answers. A key with a wrong date cannot be replaced once a silent
   * node has had it, so a client that could move on to another node does not guess.
   */
  private async askTime(): Promise<void> {
    for (let left = this.servers.length; left > 0; left--) {
      const { turn } = this;
      try {
        await (await this.open("/healthz", undefined, AbortSignal.timeout(ATTEMPT_TIMEOUT))).text();
        return;
      } catch {
        this.leave(turn);
      }
    }
  }

  /**
   * Runs a transaction, and resolves once it is durable. It rejects with a {@link WorlddError} that has its key. After
   * key_expired, as after outcome_unknown, the transaction may have run, so a new key could run it twice.
   */
  async tx(tx: Tx): Promise<Receipt> {
    const [outcome] = await this.batch([tx]);
    if (outcome instanceof WorlddError) throw outcome;
    return outcome as Receipt;
  }

  /** Runs independent transactions, in order, and gives each one's receipt or error. None is sent if one has a number that has lost digits. */
  async batch(txs: readonly Tx[]): Promise<(Receipt | WorlddError)[]> {
    const now = this.clock.now();
    // The calls are made before any wait, since the caller may change the transactions afterwards.
    const calls = txs.map((tx) => new Call(tx, now));
    if (this.clock.isGuessed && this.servers.length > 1 && calls.some((call) => call.replaceable)) {
      this.askedTime ??= this.askTime();
      await this.askedTime;
      const learnt = this.clock.now();
      for (const call of calls) if (call.replaceable) call.key = datedKey(learnt);
    }
    const first = countBeforeOvertaking(calls);
    let failure: WorlddError | undefined;
    for (const group of [...pack(calls.slice(0, first)), ...pack(calls.slice(first))]) failure = await this.send(group, failure, calls);
    return calls.map((call) => call.finish());
  }

  /** Gives a new key to each call that may have one, also to those that have not been sent, whose date is as wrong. */
  private replaceKeys(batch: Call[]): void {
    const now = this.clock.now();
    for (const call of batch) if (call.replaceable) call.replaceKey(now);
  }

  /** Gives each call its outcome, and returns the error of those that got no answer. None overtakes one that has to be sent again. */
  private async send(calls: Call[], before: WorlddError | undefined, batch: Call[]): Promise<WorlddError | undefined> {
    if (before?.temporary) {
      for (const call of calls) call.fail(new WorlddError("unavailable", `not sent, since those before it failed: ${before.code}`));
      return before;
    }
    const unanswered = (): Call[] => calls.filter((call) => call.open);
    try {
      await this.retry("outcome_unknown", () => this.attempt(unanswered(), batch));
      return undefined;
    } catch (thrown) {
      const error = thrown as WorlddError;
      const open = unanswered();
      if (error.code === "too_large" && open.length > 1) {
        // A proxy may take less than the server does.
        const half = Math.floor(open.length / 2);
        const failure = await this.send(open.slice(0, half), undefined, batch);
        return this.send(open.slice(half), failure, batch);
      }
      for (const call of open) call.fail(error);
      return error;
    }
  }

  /** Sends calls in one request, and at once again if that gives them new keys. It throws if any has to be sent again later. */
  private async attempt(calls: Call[], batch: Call[]): Promise<void> {
    try {
      const { replies } = await this.exchange<{ replies: Reply[] }>("/v1/batch", `{"txs":[${calls.map((call) => call.json).join()}]}`);
      for (const [i, call] of calls.entries()) call.answer(replies[i] as Reply);
    } catch (thrown) {
      const mayHaveRun = !(thrown instanceof WorlddError) || thrown.code === "outcome_unknown";
      for (const call of calls) call.uncertain ||= mayHaveRun;
      throw thrown;
    }
    if (calls.some((call) => call.misdated && call.replaceable)) {
      this.replaceKeys(batch);
      return this.attempt(calls.filter((call) => call.open), batch);
    }
    const again = calls.find((call) => call.open);
    if (again) throw again.outcome as WorlddError;
  }

  /** Returns a ticket with which a player logs in once. Give it only to a player whom the service has authenticated as that account. */
  async ticket(request: TicketRequest): Promise<string> {
    return (await this.read<{ ticket: string }>("/v1/tickets", toJSON(request))).ticket;
  }

  /** Reads an account with all that it holds, as it was at one moment. A large one takes several requests. */
  async account(id: string): Promise<Account> {
    const pages: Account[] = [];
    for await (const page of this.accountPages(id)) {
      // The account has changed between pages, and may go on changing. One long reply is always of one state.
      if (pages[0] && page.revision !== pages[0].revision) return this.read(`/v1/accounts/${segment(id)}`);
      pages.push(page);
    }
    return joinPages(pages);
  }

  /**
   * Gives a large account a page at a time. Each page has a part of its items, containers and documents, and a container
   * that spans pages is in each of them. Pages with the same revision are of one state of the account.
   */
  async *accountPages(id: string): AsyncGenerator<Account> {
    const query = new URLSearchParams({ limit: String(ACCOUNT_PAGE) });
    for (;;) {
      const { next, ...page } = await this.read<Account & { next?: string }>(`/v1/accounts/${segment(id)}?${query}`);
      yield page;
      if (next === undefined) return;
      query.set("after", next);
    }
  }

  /** Returns the id of the account that has a display name. */
  async accountByName(name: string): Promise<string> {
    return (await this.read<{ account: string }>(`/v1/names/${segment(name)}`)).account;
  }

  async item(id: bigint | string): Promise<StoredItem & { holder: string }> {
    return this.read(`/v1/items/${segment(String(id))}`);
  }

  async status(): Promise<Status> {
    return this.read("/v1/status");
  }

  /** Gives the ids that begin with a prefix, in order. */
  async *accounts(prefix = ""): AsyncGenerator<string> {
    for (let after: string | undefined = ""; after !== undefined; ) {
      const page: { accounts: string[]; next?: string } = await this.read(`/v1/accounts?${new URLSearchParams({ prefix, after, limit: "1000" })}`);
      yield* page.accounts;
      after = page.next;
    }
  }

  /** Lists an account's documents whose names begin with a prefix, in order and without their values. */
  async *docs(account: string, prefix = ""): AsyncGenerator<DocInfo> {
    for (let after: string | undefined = ""; after !== undefined; ) {
      const query = new URLSearchParams({ prefix, after, limit: String(LIST_PAGE) });
      const page: { docs: DocInfo[]; next?: string } = await this.read(`/v1/accounts/${segment(account)}/docs?${query}`);
      yield* page.docs;
      after = page.next;
    }
  }

  /** Lists an account's live holds, by name. It does not wake a hibernated account. */
  async *holds(account: string): AsyncGenerator<Hold> {
    for (let after: string | undefined = ""; after !== undefined; ) {
      const page: { holds: Hold[]; next?: string } = await this.read(`/v1/accounts/${segment(account)}/holds?${new URLSearchParams({ after })}`);
      yield* page.holds;
      after = page.next;
    }
  }

  /** Runs one of the game's queries, for an account or for none. A query only reads, so it needs no key. */
  async runQuery<Value = unknown>(name: string, args?: unknown, account?: string): Promise<QueryResult<Value>> {
    return this.read(`/v1/query/${segment(name)}`, toJSON({ as: account, args }));
  }

  /** Returns the transaction that used up a once. It rejects with not_found if none has. */
  async once(once: string): Promise<UsedOnce> {
    return this.read(`/v1/onces/${segment(once)}`);
  }

  /** Describes the world's commands, queries, views, components, notices and tables, as bindings need them. */
  async schema(): Promise<object> {
    return this.read("/v1/schema/services");
  }

  /** Returns the world's tables, with their definitions and sizes. */
  async tables(): Promise<Table[]> {
    return (await this.read<{ tables: Table[] }>("/v1/tables")).tables;
  }

  /** Reads one row, as it was at the reply's seq. It rejects with not_found if the table has no such key. */
  async row<Value = Record<string, unknown>>(table: string, key: string): Promise<Row<Value> & { seq: string }> {
    if (key !== "." && key !== "..") return this.read(`/v1/tables/${segment(table)}/rows/${segment(key)}`);
    // A URL would take these two keys as steps, so they go in a query's body.
    const { seq, rows } = await this.query<Value>({ table, from: key, to: key });
    const [row] = rows;
    if (!row) throw new WorlddError("not_found", `the table ${table} has no row "${key}"`, { status: 404 });
    return { seq, key, version: row.version, owner: row.owner, value: row.value };
  }

  /** Reads one page of rows in the order of an index, with their ranks and the count of all that match. */
  async query<Value = Record<string, unknown>>(query: QueryRequest): Promise<RowPage<Value>> {
    return this.read("/v1/query", spellQuery(query));
  }

  /**
   * Gives the rows of a query's page and of all later ones. Its limit is the size of a page. Each page is read at its
   * own moment, so a row that moves in the index meanwhile can be missed or given twice.
   */
  async *rows<Value = Record<string, unknown>>(query: QueryRequest): AsyncGenerator<RankedRow<Value>> {
    let request = { ...query, limit: query.limit ?? LIST_PAGE };
    for (;;) {
      const { rows, next } = await this.query<Value>(request);
      yield* rows;
      if (!next) return;
      request = { ...request, around: undefined, after: next };
    }
  }

  /** Gives the committed transactions after a seq, each once. With follow it waits for more, through restarts and failovers, until the signal or the loop ends it. */
  async *events(after: bigint | string, { follow = false, signal }: { follow?: boolean; signal?: AbortSignal } = {}): AsyncGenerator<Change> {
    const query = new URLSearchParams({ after: String(after), follow: String(follow), heartbeat: "true" });
    const stopped = (): boolean => signal?.aborted === true;
    reading: for (; !stopped(); await sleep(100)) {
      let { turn } = this;
      let request = new AbortController();
      const abort = (): void => request.abort();
      signal?.addEventListener("abort", abort);
      try {
        const response = await this.retry("unavailable", async () => {
          [turn, request] = [this.turn, new AbortController()];
          return stopped() ? undefined : orAbort(request, this.open(`/v1/events?${query}`, undefined, request.signal));
        });
        const reader = response?.body?.pipeThrough(new TextDecoderStream()).getReader();
        if (!reader) return;
        query.set("timeline", response?.headers.get("Worldd-Timeline") ?? "");
        for (let rest = "", chunk; (chunk = await orAbort(request, reader.read()).catch(() => undefined)); ) {
          // Through some proxies, a reply that was cut off ends as a whole one does, but inside a line.
          if (chunk.done && !follow && rest === "") return;
          if (chunk.done) break;
          const lines = (rest + chunk.value).split("\n");
          rest = lines.pop() ?? "";
          for (const line of lines.filter((text) => text.trim())) {
            const change = parseJSON(line) as Change & { error?: ErrorJSON };
            if (change.error && fromJSON(change.error).temporary) continue reading;
            if (change.error) throw fromJSON(change.error);
            query.set("after", change.seq);
            yield change;
          }
        }
        if (!stopped()) this.leave(turn);
      } finally {
        signal?.removeEventListener("abort", abort);
        abort();
      }
    }
  }
}
