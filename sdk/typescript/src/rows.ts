import type { QueryRequest } from "./api.js";
import { type Details, WorlddError } from "./errors.js";
import { toJSON } from "./json.js";

function faultOf(value: unknown): string | undefined {
  if (value instanceof Date && Number.isNaN(value.getTime())) return "is an invalid date";
  if (typeof value !== "number") return undefined;
  if (!Number.isFinite(value)) return `is ${value}`;
  return Math.abs(value) > Number.MAX_SAFE_INTEGER ? "is beyond 2^53, so it must be a bigint or a string" : undefined;
}

/**
 * Refuses the values of fields that the server would take for others. A large number may have lost digits, and JSON
 * spells NaN and an invalid date as null, which a row takes as zero.
 */
export function requireExact(fields: Record<string, unknown>, details: Details = {}): void {
  for (const [name, value] of Object.entries(fields)) {
    const fault = faultOf(value);
    if (fault) throw new WorlddError("invalid_request", `${name} ${fault}`, details);
  }
}

/** Returns the body of a query. */
export function spellQuery(query: QueryRequest): string {
  requireExact({ from: query.from, to: query.to, limit: query.limit });
  for (const [i, value] of (query.equal ?? []).entries()) requireExact({ [`equal[${i}]`]: value });
  return toJSON(query);
}
