import type { QueryRequest, RowPage } from "./replies.js";

/** A search of history has no limit, since it can rightly take minutes. */
const TIMEOUT_MILLIS = 15_000;

export type Query = Record<string, string | number | boolean | undefined>;

export function queryString(query: Query): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value === undefined || value === "" ? [] : [[name, String(value)]]));
  return given.length > 0 ? `?${new URLSearchParams(given)}` : "";
}

/** Its status is 0 if no answer came. */
export class Failure extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** For catch: it turns a failure with one of these statuses into undefined. */
export const ignoring =
  (...statuses: number[]) =>
  (error: unknown): undefined => {
    if (!(error instanceof Failure && statuses.includes(error.status))) throw error;
  };

/** A number in a document that a double would round keeps its digits for JSON.stringify, where the browser can do that. */
function parse(text: string): unknown {
  const { rawJSON } = JSON as { rawJSON?: (source: string) => unknown };
  if (!rawJSON || !/[:,[]-?[\d.]{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_, value: unknown, { source = "" }: { source?: string } = {}) => (typeof value === "number" && source.length > 15 ? rawJSON(source) : value));
}

function messageOf(response: Response, body: string): string {
  try {
    return (JSON.parse(body) as { error: { message: string } }).error.message;
  } catch {
    return `the answer was ${response.status} ${response.statusText}`; // from a proxy
  }
}

/** It can only read. Its requests end with its signal. */
export class Api {
  constructor(
    private readonly token: string,
    readonly signal: AbortSignal,
    private readonly onUnauthenticated: (failure: Failure) => void = () => {},
  ) {}

  /** Returns one that also ends with another signal. */
  until(signal: AbortSignal): Api {
    return new Api(this.token, AbortSignal.any([this.signal, signal]), this.onUnauthenticated);
  }

  async get<T>(path: string, query: Query = {}): Promise<T> {
    return parse(await this.text(path, query)) as T;
  }

  /** Reads a page of a table's rows. It is a POST, but changes nothing. */
  async query(request: QueryRequest): Promise<RowPage> {
    return parse(await this.text("query", {}, JSON.stringify(request))) as RowPage;
  }

  /** Reads JSON lines. A failure on the way is the last of them. */
  async lines<T>(path: string, query: Query): Promise<T[]> {
    const lines = (await this.text(path, query)).split("\n").filter(Boolean).map(parse);
    const { error } = (lines.at(-1) ?? {}) as { error?: { code: string; message: string } };
    if (error) throw new Failure(error.code === "cursor_gone" ? 410 : 503, error.message);
    return lines as T[];
  }

  private async text(path: string, query: Query, posted?: string): Promise<string> {
    const signal = path === "history" || query.at ? this.signal : AbortSignal.any([this.signal, AbortSignal.timeout(TIMEOUT_MILLIS)]);
    const method = posted === undefined ? "GET" : "POST";
    const headers = { Authorization: `Bearer ${this.token}` };
    let response, body;
    try {
      // The path is relative, so that a proxy can put the server under a prefix.
      response = await fetch(`../v1/${path}${queryString(query)}`, { method, headers, body: posted, cache: "no-store", signal });
      body = await response.text();
    } catch {
      throw new Failure(0, "the server does not answer");
    }
    if (response.ok) return body;
    const failure = new Failure(response.status, messageOf(response, body));
    if (response.status === 401) this.onUnauthenticated(failure);
    throw failure;
  }
}
