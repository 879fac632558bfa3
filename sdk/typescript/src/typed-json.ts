// Converts between JSON and the values that bindings declare, in which every 64-bit integer is a bigint.
import { WorlddError } from "./errors.js";
import { describe, elementOf, member, mismatch, type Named, type Type, type What } from "./types.js";

type Members = Record<string, unknown>;

const isInteger = (type: Type): boolean => /^u?int\d+$/.test(type.format ?? "");
const isObject = (value: unknown): value is Members => typeof value === "object" && !!value && !Array.isArray(value);

const mapValues = (object: Members, convert: (value: unknown, name: string) => unknown): Members =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, convert(value, name)]));

/** Returns arguments or a row, ready to be spelled as JSON. It refuses a number that may have lost digits. */
export function toPlain(type: Type | undefined, value: unknown, path: string): unknown {
  if (typeof value === "number" && type?.type) {
    const isExact = isInteger(type) ? Number.isSafeInteger(value) : Number.isFinite(value);
    const advice = isInteger(type) ? "a whole number, and a bigint if it is beyond 2^53" : "a finite number";
    if (!isExact) throw new WorlddError("invalid_request", `${path} is ${value}, and must be ${advice}`);
  }
  if (!type?.type || value === undefined || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => toPlain(type.items, item, `${path}[]`));
  if (isObject(value) && type.type === "object") {
    const typeOf = (name: string): Type | undefined => elementOf(type) ?? member(type.properties ?? {}, name);
    return mapValues(value, (part, name) => toPlain(typeOf(name), part, `${path}.${name}`));
  }
  return isInteger(type) && type.type === "string" ? String(value) : value;
}

/** Returns a result or a row as the bindings declare it. It throws unless all of the JSON has the type. */
export function fromPlain(what: What, built: Named, json: unknown): unknown {
  const fail = (why: string): never => {
    throw mismatch({ what, name: built.name, why }, what === "command");
  };
  const read = (type: Type | undefined, value: unknown, path: string): unknown => {
    if (value === undefined) return fail(`${path} is missing`);
    if (!type?.type) return value;
    if (value === null) return type.nullable ? null : (emptyOf(type) ?? fail(`${path} is null`));
    if (type.type === "array" && Array.isArray(value)) return value.map((item) => read(type.items, item, `${path}[]`));
    if (type.type !== "object" || !isObject(value)) {
      return readScalar(type, value) ?? fail(`${path} is no ${describe(type)}`);
    }
    if (!type.properties) return mapValues(value, (part) => read(elementOf(type), part, `${path}[]`));
    const fields = Object.entries(type.properties)
      .filter(([name, field]) => !field.optional || Object.hasOwn(value, name))
      .map(([name, field]) => [name, read(field, member(value, name), `${path}.${name}`)]);
    return Object.fromEntries(fields);
  };
  return built.result ? read(built.result, json, "result") : read(built.row, json, "row");
}

/** Go spells an empty list, an empty map and no bytes as null. */
function emptyOf(type: Type): unknown {
  if (type.format === "byte") return "";
  if (type.type === "array") return [];
  return type.type === "object" && !type.properties ? {} : undefined;
}

/** Returns nothing if the value has another type. */
function readScalar(type: Type, value: unknown): unknown {
  const isNumber = typeof value === "number" || typeof value === "bigint";
  if (type.type === "number") return isNumber ? Number(value) : undefined;
  if (!isInteger(type)) return typeof value === type.type ? value : undefined;
  const isSpelledRight = type.type === "string" ? typeof value === "string" : isNumber;
  if (!isSpelledRight || !/^-?\d+$/.test(String(value))) return undefined;
  return type.format?.endsWith("64") ? BigInt(String(value)) : Number(value);
}
