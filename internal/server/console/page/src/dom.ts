import { type Child, h } from "../../../../../realm/page/src/dom.js";
import { type Query, queryString } from "./api.js";
import { visible } from "./format.js";

export { button, type Child, form, h, refresh } from "../../../../../realm/page/src/dom.js";

export type Tone = "good" | "warn" | "bad" | "dim";

/** Text that a player may have chosen. It cannot turn the text around it from right to left. */
export const text = (value: string): HTMLElement => h("bdi", {}, visible(value));

export const json = (value: unknown): HTMLElement => h("pre", {}, JSON.stringify(value, null, 2).split("\n").map(visible).join("\n"));

export const href = (view: string, query: Query = {}): string => `#/${view}${queryString(query)}`;

export const link = (view: string, query: Query, ...children: Child[]): HTMLElement => h("a", { href: href(view, query) }, ...children);

export const holderLink = (holder = ""): HTMLElement => link("account", { id: holder.split("/")[0] }, text(holder));

export const itemLink = (id = ""): HTMLElement => link("item", { id }, `#${id}`);

export const tableLink = (name = ""): HTMLElement => link("table", { name }, text(name));

export const rowLink = (table = "", key = ""): HTMLElement => link("row", { table, key }, text(key));

export const dim = (...children: Child[]): HTMLElement => h("span.dim", {}, ...children);

export const badge = (tone: Tone, label: string): HTMLElement => h(`span.badge.${tone}`, {}, label);

export const notice = (tone: Tone, message: string): HTMLElement => h(`p.notice.${tone}`, { role: tone === "bad" ? "alert" : "note" }, visible(message));

export const card = (title: string, ...children: Child[]): HTMLElement => h("section.card", { ariaLabel: title }, h("h2", {}, text(title)), ...children);

export const fold = (summary: Child, ...children: Child[]): HTMLElement => h("details", {}, h("summary", {}, summary), ...children);

export function table(heads: string[], rows: Child[][]): HTMLElement {
  const row = (tag: "th" | "td", cells: Child[]): HTMLElement => h("tr", {}, ...cells.map((cell) => h(tag, {}, cell)));
  return h("table", {}, h("thead", {}, row("th", heads)), h("tbody", {}, ...rows.map((cells) => row("td", cells))));
}

/** A list of names and values, less those with no value. */
export const facts = (pairs: Record<string, Child>): HTMLElement =>
  h("dl", {}, ...Object.entries(pairs).flatMap(([name, value]) => (value ? [h("dt", {}, name), h("dd", {}, value)] : [])));

/** Gives a menu these values and labels. An unchanged menu is left alone, since it may be open. */
export function setOptions(menu: HTMLSelectElement, options: [string, string][], chosen = menu.value): HTMLSelectElement {
  if (options.length !== menu.length || options.some(([value], i) => value !== menu.options[i]?.value)) {
    menu.replaceChildren(...options.map(([value, label]) => new Option(visible(label), value, false, value === chosen)));
  }
  return menu;
}

/** Like replaceChildren, but it keeps what is there if that is the same, and with it the selection and the focus. */
export function update(element: Element, ...children: Child[]): void {
  const fresh = [...h("div", {}, ...children).childNodes];
  const old = [...element.childNodes];
  if (old.length !== fresh.length) element.replaceChildren(...fresh);
  else fresh.forEach((node, i) => node.isEqualNode(old[i] ?? null) || old[i]?.replaceWith(node));
}
