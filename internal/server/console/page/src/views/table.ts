// One table's rows in the order of an index. The address holds the query, with "equal.FIELD" for each field that it fixes.
import type { Api, Query } from "../api.js";
import { card, type Child, dim, form, h, holderLink, href, link, notice, rowLink, setOptions, table as grid, text } from "../dom.js";
import { type Field, fieldInBrief } from "../fields.js";
import { whole } from "../format.js";
import type { QueryRequest, RankedRow, Table } from "../replies.js";
import { later } from "../tasks.js";
import type { Context, View } from "../view.js";
import { readTables } from "./tables.js";

const PAGE_ROWS = 50;
/** Fewer are shown around a row, so that it is in sight without scrolling. */
const AROUND_ROWS = 21;
const KEY: Field = { name: "key", type: "text" };
const HINTS = { text: "text", int: "a whole number", bool: "true or false", time: "2027-01-05T14:30:00Z", json: "" };

/** The fields of an index, in its order. It is empty for the order by key. */
function indexFields(definition: Table, index: string): Field[] {
  const names = definition.indexes.find(({ name }) => name === index)?.fields ?? [];
  return names.flatMap((name) => definition.fields.filter((field) => field.name === name.replace(/^-/, "")));
}

/** Turns what an operator has typed into a field's value. The server names what does not fit. */
function valueOf({ type }: Field, typed: string): string | boolean {
  if (type === "text") return typed;
  if (type === "bool" && /^(true|false)$/.test(typed.trim())) return typed.trim() === "true";
  return type === "int" ? typed.replace(/[,\s]/g, "") : typed.trim();
}

/** Makes the query that the address describes, or says why there is none. */
function requestOf(definition: Table, param: Context["param"]): QueryRequest | string {
  const index = param("index");
  const fields = indexFields(definition, index);
  const typed = fields.map((field) => param(`equal.${field.name}`));
  const fixed = typed.includes("") ? typed.indexOf("") : typed.length;
  if (typed.slice(fixed).some(Boolean)) return `An index is narrowed from its first field on, so give ${fields[fixed]?.name} too.`;
  const bounded = index === "" ? KEY : fields[fixed];
  const bound = (name: string): string | boolean | undefined => (param(name) === "" ? undefined : valueOf(bounded ?? KEY, param(name)));
  return {
    table: definition.name,
    index: index || undefined,
    equal: fields.slice(0, fixed).map((field, i) => valueOf(field, typed[i] ?? "")),
    from: bound("from"),
    to: bound("to"),
    after: param("after") || undefined,
    around: param("around") || undefined,
    limit: param("around") ? AROUND_ROWS : PAGE_ROWS,
  };
}

function controls(definition: Table, param: Context["param"]): HTMLElement {
  const { name } = definition;
  const index = param("index");
  const menu = h("select", { ariaLabel: "Index", onchange: () => (location.hash = href("table", { name, index: menu.value })) });
  setOptions(menu, [["", "By key"], ...definition.indexes.map((i): [string, string] => [i.name, `${i.name} (${i.fields.join(", ")})`])], index);
  const inputs: HTMLInputElement[] = [];
  const input = (parameter: string, label: string, placeholder: string): HTMLElement => {
    const field = h("input", { name: parameter, value: param(parameter), placeholder, size: 14 });
    inputs.push(field);
    return h("label", {}, `${label} `, field);
  };
  const show = (): string => (location.hash = href("table", { name, index, ...Object.fromEntries(inputs.map((field) => [field.name, field.value])) }));
  const bounded = index === "" ? "a key" : "the next field";
  return form(
    show,
    menu,
    ...indexFields(definition, index).map((field) => input(`equal.${field.name}`, `${field.name} is`, HINTS[field.type])),
    input("from", "From", bounded),
    input("to", "To", bounded),
    input("around", "Around", "a row's key"),
    h("button", {}, "Show"),
  );
}

function rowsOf({ name, fields }: Table, rows: RankedRow[], around: string): HTMLElement {
  const cells = (row: RankedRow): Child[] => [whole(row.rank), rowLink(name, row.key), ...fields.map((field) => fieldInBrief(field, row.value)), !!row.owner && holderLink(row.owner)];
  const list = grid(["Rank", "Key", ...fields.map((field) => field.name), "Owner"], rows.map(cells));
  for (const [i, line] of list.querySelectorAll("tbody tr").entries()) if (rows[i]?.key === around) line.ariaCurrent = "true";
  return list;
}

async function page(api: Api, definition: Table, param: Context["param"]): Promise<Child[]> {
  const request = requestOf(definition, param);
  if (typeof request === "string") return [notice("warn", request)];
  const { count, next, rows } = await api.query(request);
  const kept = ["name", "index", "from", "to", ...indexFields(definition, param("index")).map((field) => `equal.${field.name}`)];
  const first: Query = Object.fromEntries(kept.map((name) => [name, param(name)]));
  const total = dim(count === "1" ? "1 row" : `${whole(count)} rows`);
  const isFirst = !request.after && !request.around;
  return [h("div.row", {}, total, !isFirst && link("table", first, "First page"), !!next && link("table", { ...first, after: next }, "Next page")), rows.length > 0 && rowsOf(definition, rows, param("around"))];
}

async function browse({ api, param }: Context): Promise<Child[]> {
  const definition = (await readTables(api)).find(({ name }) => name === param("name"));
  if (!definition) return [notice("warn", "The world has no such table.")];
  return [controls(definition, param), card("Rows", later(api, () => page(api, definition, param)))];
}

export const table: View = (context) => [h("h1", {}, "Table ", text(context.param("name"))), later(context.api, () => browse(context))];
