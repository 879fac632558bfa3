// The values of rows' fields, as the console shows them.
import { type Child, h, json, text } from "./dom.js";
import { whole } from "./format.js";
import type { Table } from "./replies.js";

type Value = Record<string, unknown>;
export type Field = Table["fields"][number];

/** A field can have kilobytes. A list or a sentence shows only so many characters of it. */
const MAX_BRIEF_CHARACTERS = 80;
const MAX_DIFFERENCES = 4;
/** The zero of each type, as JSON. */
const ZEROS = ['""', '"0"', "false", '"0001-01-01T00:00:00.000000Z"', "null"];

function shorten(value: string): string {
  const characters = [...value];
  return characters.length > MAX_BRIEF_CHARACTERS ? `${characters.slice(0, MAX_BRIEF_CHARACTERS).join("")}…` : value;
}

const spell = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value ?? null));

/** Shows a field of a row in full. */
export function fieldInFull({ name, type }: Field, value: Value): HTMLElement {
  if (type === "json") return json(value[name] ?? null);
  return text(type === "int" ? whole(value[name] as string) : spell(value[name]));
}

/** Shows a field of a row in a list, where a long one is cut short. */
export function fieldInBrief(field: Field, value: Value): HTMLElement {
  if (field.type === "json") return h("code", {}, text(shorten(JSON.stringify(value[field.name] ?? null))));
  return field.type === "text" ? text(shorten(spell(value[field.name]))) : fieldInFull(field, value);
}

/** Says which fields differ between two values of a row, and is empty if none does. A field that a value lacks is zero. */
export function differences(before: Value, after: Value): Child[] {
  const [old, fresh] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  const differs = (name: string): boolean => {
    if (old.has(name) && fresh.has(name)) return JSON.stringify(old.get(name)) !== JSON.stringify(fresh.get(name));
    return !ZEROS.includes(JSON.stringify(old.get(name) ?? fresh.get(name) ?? null));
  };
  const show = (value: unknown): HTMLElement => (value === undefined || value === "" ? h("i", {}, "empty") : h("b", {}, text(shorten(spell(value)))));
  const names = [...new Set([...fresh.keys(), ...old.keys()])].filter(differs);
  const told = names.slice(0, MAX_DIFFERENCES).flatMap((name, i) => [i > 0 && ", ", text(name), " from ", show(old.get(name)), " to ", show(fresh.get(name))]);
  return names.length > MAX_DIFFERENCES ? [...told, `, and ${names.length - MAX_DIFFERENCES} more`] : told;
}
