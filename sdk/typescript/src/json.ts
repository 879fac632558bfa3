import { isInteger, parse, stringify } from "lossless-json";

/** JSON.parse, but an integer that a number cannot hold is a bigint. */
export function parseJSON(text: string): unknown {
  // Only such a text needs the slower parser.
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  return parse(text, null, (digits) => (isInteger(digits) && !Number.isSafeInteger(Number(digits)) ? BigInt(digits) : Number(digits)));
}

/** JSON.stringify, but a bigint is written with all its digits. */
export function toJSON(value: unknown): string {
  return stringify(value) ?? "null";
}
