import type { Reader } from "./bytes.js";
import { malformed } from "./errors.js";

/** How a component or a notice is encoded. */
export interface Shape {
  readonly kind: "bool" | "int" | "uint" | "float" | "string" | "list" | "struct";
  readonly name?: string;
  readonly bits?: number;
  readonly len?: number;
  readonly elem?: Shape;
  readonly fields?: readonly Shape[];
}

export interface Declaration {
  readonly name: string;
  readonly version: number;
  readonly audience?: string;
  readonly shape: Shape;
}

/** What a server publishes of its game. Each args, result and row is JSON Schema. */
export interface Schema {
  readonly components: readonly Declaration[];
  readonly notices: readonly Declaration[];
  readonly commands: readonly { readonly name: string; readonly args: unknown; readonly result: unknown }[];
  /** These two are missing if the game has none. */
  readonly queries?: readonly { readonly name: string; readonly args: unknown; readonly result: unknown }[];
  readonly views?: readonly { readonly name: string; readonly args: unknown; readonly of: "rows" | "container"; readonly row: unknown }[];
}

/** Decodes a value. An integer of 64 bits, such as an entity's id, is a bigint. */
export function decode(shape: Shape | undefined, r: Reader): unknown {
  switch (shape?.kind) {
    case "bool":
      return r.uint() !== 0;
    case "int":
      return shape.bits === 64 ? r.bigInt() : r.int();
    case "uint":
      return shape.bits === 64 ? r.bigUint() : r.uint();
    case "float":
      return r.float();
    case "string":
      return r.text();
    case "list":
      return r.list(() => decode(shape.elem, r));
    case "struct":
      return Object.fromEntries((shape.fields ?? []).map((field) => [field.name, decode(field, r)]));
    default:
      throw malformed();
  }
}
