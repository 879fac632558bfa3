// A schema as bindings read it, and the rule by which it fits. docs/bindings.md states the rule, and sdk/fits.json
// holds every client to it.
import { WorlddError } from "./errors.js";
import type { Shape } from "./schema.js";

/** The part of JSON Schema that a game's schema uses. With no `type`, it stands for any value. */
export interface Type {
  readonly type?: string;
  readonly format?: string;
  readonly nullable?: boolean;
  readonly optional?: boolean;
  readonly items?: Type;
  readonly additionalProperties?: Type | false;
  readonly properties?: Readonly<Record<string, Type>>;
}

/** A command, a query, a view, a component, a notice or a table. It has only the parts that apply to it. */
export interface Named {
  readonly name: string;
  readonly services_only?: boolean;
  readonly args?: Type;
  readonly result?: Type;
  readonly row?: Type;
  readonly shape?: Shape;
}

const LISTS = {
  command: "commands",
  query: "queries",
  view: "views",
  component: "components",
  notice: "notices",
  table: "tables",
} as const;

export type What = keyof typeof LISTS;

/** A name in a program's bindings that the server's schema no longer fits. */
export interface Misfit {
  readonly what: What;
  readonly name: string;
  /** The first difference, as in "args.count was integer (int32), and is string". */
  readonly why: string;
}

/** Returns the error for a name that does not fit. hasRun is set for a command that has run all the same. */
export function mismatch({ what, name, why }: Misfit, hasRun = false): WorlddError {
  const message = `the ${what} "${name}" no longer fits this client: ${why}`;
  if (hasRun) return new WorlddError("result_mismatch", `${message}; the command has run`);
  return new WorlddError("schema_mismatch", message);
}

/** The declarations of a schema, by name. */
export class Types {
  private readonly lists = new Map<What, Map<string, Named>>();

  constructor(schema: object) {
    for (const [what, list] of Object.entries(LISTS)) {
      const all = (schema as Record<string, Named[] | undefined>)[list] ?? [];
      this.lists.set(what as What, new Map(all.map((named) => [named.name, named])));
    }
  }

  find(what: What, name: string): Named | undefined {
    return this.lists.get(what)?.get(name);
  }

  /** Returns those of these declarations that a player or a service uses, and that the server's do not fit. */
  misfits(server: Types, client: "player" | "service"): Misfit[] {
    const isUsed = (what: What, named: Named): boolean =>
      client === "player" ? what !== "table" && !named.services_only : ["command", "query", "table"].includes(what);
    return [...this.lists].flatMap(([what, list]) =>
      [...list.values()].filter((built) => isUsed(what, built)).flatMap((built) => server.misfitOf(what, built) ?? []),
    );
  }

  /** Returns nothing if this schema fits a declaration of a client's bindings. */
  misfitOf(what: What, built: Named): Misfit | undefined {
    const now = this.find(what, built.name);
    const why = now
      ? (difference("args", built.args, now.args, false) ??
        difference("result", built.result, now.result, true) ??
        difference("row", built.row, now.row, true) ??
        difference("value", built.shape && typeOf(built.shape), now.shape && typeOf(now.shape), true))
      : "the server does not have it";
    return why === undefined ? undefined : { what, name: built.name, why };
  }
}

function typeOf({ kind, bits, elem, fields = [] }: Shape): Type {
  switch (kind) {
    case "int":
    case "uint":
      return { type: "integer", format: `${kind}${bits}` };
    case "list":
      return { type: "array", items: elem && typeOf(elem) };
    case "struct":
      return { type: "object", properties: Object.fromEntries(fields.map((field) => [field.name, typeOf(field)])) };
    default:
      return { type: { bool: "boolean", float: "number", string: "string" }[kind] };
  }
}

/** Returns the type of a list's items or of a map's values. */
export const elementOf = (type: Type): Type | undefined => type.items ?? (type.additionalProperties || undefined);

/** Returns an object's own member, and never one that it inherits, such as "constructor". */
export const member = <T>(object: Readonly<Record<string, T>>, name: string): T | undefined =>
  Object.hasOwn(object, name) ? object[name] : undefined;

/** Names a type without its parts, as in "integer (int32) or null". */
export function describe({ type = "any value", format, nullable, properties }: Type): string {
  const name = type === "object" && !properties ? "map" : type;
  return `${name}${format ? ` (${format})` : ""}${nullable ? " or null" : ""}`;
}

/** Describes the first way in which a type does not fit. isRead is set if the client reads it, and does not send it. */
function difference(path: string, built: Type | undefined, now: Type | undefined, isRead: boolean): string | undefined {
  if (!built) return undefined;
  if (!now) return `${path} is gone`;
  if (isRead && now.optional && !built.optional) return `${path} may now be left out`;
  if (!built.type) return undefined;
  if (describe(built) !== describe(now)) return `${path} was ${describe(built)}, and is ${describe(now)}`;
  const fields = built.properties ?? {};
  for (const name of Object.keys(fields).sort()) {
    const why = difference(`${path}.${name}`, fields[name], member(now.properties ?? {}, name), isRead);
    if (why) return why;
  }
  return difference(`${path}[]`, elementOf(built), elementOf(now), isRead);
}
