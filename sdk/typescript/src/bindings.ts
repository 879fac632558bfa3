import { WorlddError } from "./errors.js";
import type { Feed } from "./subscription.js";
import { fromPlain, toPlain } from "./typed-json.js";
import { type Misfit, mismatch, Types, type What } from "./types.js";
import type { ViewRows } from "./views.js";

/** What `worldctl generate` writes: a schema, with the types that a player and a service have for it. */
export interface Bindings<G = unknown, S = unknown> {
  /** The JSON of the schema that the program is built for. */
  readonly schema: string;
  /** These two only carry the types, and are never set. */
  readonly game?: G;
  readonly serviceGame?: S;
}

export function parseBindings({ schema }: Bindings): Types {
  try {
    return new Types(JSON.parse(schema) as object);
  } catch {
    throw new WorlddError("invalid_request", "the bindings are not those that worldctl generate writes");
  }
}

/** Whoever waits for a command's answer. */
interface Caller {
  resolve(value: unknown): void;
  reject(error: WorlddError): void;
}

/** Something under way that has to end if its name no longer fits. */
interface Use {
  readonly what: What;
  readonly name: string;
  end(misfit: Misfit): void;
}

/** Holds a player to the schema that its program was built for. With no bindings, it lets everything pass unchanged. */
export class Fit {
  /** It is as of the last schema, and is the same list until it changes. */
  misfits: readonly Misfit[] = [];
  private readonly built?: Types;
  private readonly uses = new Set<Use>();

  constructor(
    bindings?: Bindings,
    private readonly onChange = (): void => undefined,
  ) {
    this.built = bindings && parseBindings(bindings);
  }

  /** Compares a schema that has just come with the bindings, and ends all that no longer fits. */
  adopt(schema: object): void {
    const misfits = this.built?.misfits(new Types(schema), "player") ?? [];
    if (JSON.stringify(misfits) === JSON.stringify(this.misfits)) return;
    this.misfits = misfits;
    for (const use of this.uses) {
      const misfit = this.misfit(use.what, use.name);
      if (misfit) use.end(misfit);
    }
    this.onChange();
  }

  misfit(what: What, name: string): Misfit | undefined {
    return this.misfits.find((misfit) => misfit.what === what && misfit.name === name);
  }

  /** Calls end if a name stops fitting, and returns the function that cancels that. */
  watch(what: What, name: string, end: (misfit: Misfit) => void): () => void {
    const use = { what, name, end };
    this.uses.add(use);
    return () => void this.uses.delete(use);
  }

  /** Returns arguments, ready to be spelled as JSON. It throws if the name does not fit. */
  args(what: What, name: string, args: unknown): unknown {
    const misfit = this.misfit(what, name);
    if (misfit) throw mismatch(misfit);
    return toPlain(this.built?.find(what, name)?.args, args, "args");
  }

  /** Returns a result or a row as the bindings declare it. */
  read(what: What, name: string, json: unknown): unknown {
    const built = this.built?.find(what, name);
    return built ? fromPlain(what, built, json) : json;
  }

  /** Returns an entity's components as an object. With bindings it inherits nothing, since any name can be typed. */
  record(components: ReadonlyMap<string, unknown>): Record<string, unknown> {
    const record = Object.fromEntries(components);
    return this.built ? Object.setPrototypeOf(record, null) : record;
  }

  /** Stands between a command's answer and its caller. It calls withdraw if the command stops fitting before then. */
  guardCall(command: string, caller: Caller, withdraw: () => void): Caller {
    let misfit: Misfit | undefined;
    const unwatch = this.watch("command", command, (found) => {
      misfit = found;
      withdraw();
    });
    return {
      resolve: (value) => {
        unwatch();
        try {
          if (misfit) throw mismatch(misfit, true);
          caller.resolve(this.read("command", command, value));
        } catch (error) {
          caller.reject(error as WorlddError);
        }
      },
      reject: (error) => {
        unwatch();
        caller.reject(misfit && error.code !== "outcome_unknown" ? mismatch(misfit) : error);
      },
    };
  }

  /**
   * Stands between a view's rows and their subscription, which it ends if the view stops fitting. start subscribes, and
   * returns the function that unsubscribes. So does this.
   */
  guardView(view: string, feed: Feed, start: (feed: Feed) => () => void): () => void {
    if (!this.built) return start(feed);
    let hasEnded = false;
    let unwatch = (): void => undefined;
    const end = (why: WorlddError): void => {
      if (hasEnded) return;
      hasEnded = true;
      unwatch();
      feed.end(why);
    };
    const abort = (why: WorlddError): void => {
      end(why);
      // Unsubscribing sends packets, which has to wait until this one has been taken.
      queueMicrotask(unsubscribe);
    };
    // A row that stays in the list stays the same object.
    let known = new Map<unknown, unknown>();
    const rows = (shown: ViewRows): void => {
      if (hasEnded) return;
      try {
        known = new Map(shown.rows.map((row) => [row, known.get(row) ?? this.read("view", view, row)]));
        feed.rows({ ...shown, rows: shown.rows.map((row) => known.get(row)) });
      } catch (error) {
        abort(error as WorlddError);
      }
    };
    const unsubscribe = start({ rows, end });
    if (!hasEnded) unwatch = this.watch("view", view, (misfit) => abort(mismatch(misfit)));
    return () => {
      unwatch();
      unsubscribe();
    };
  }
}
