import { icon } from "../art/icons.js";
import { type Child, h } from "../dom.js";
import type { Amounts } from "../game.js";
import type { Play } from "../play.js";

/** Returns what an item does, as in "+4 power". */
export function effectOf({ guide }: Play, kind: string): string {
  return Object.entries(guide.gear[kind]?.stats ?? guide.potions[kind] ?? {}).filter(([name]) => name !== "cooldown").map(([name, n]) => `${n > 0 ? "+" : ""}${n} ${name}`).join(", ");
}

export function tile(play: Play, kind: string, quantity: bigint, onclick?: (event: MouseEvent) => unknown): HTMLElement {
  const name = play.describe(kind, quantity);
  const title = [name, effectOf(play, kind)].filter(Boolean).join("\n");
  const content = [icon(play.itemLook(kind)), quantity > 1n && h("small", {}, String(quantity))];
  return onclick ? h("button.tile", { type: "button", title, ariaLabel: name, onclick }, ...content) : h("span.tile", { role: "img", title, ariaLabel: name }, ...content);
}

/** A line of a list: an item, a note under its name, and what can be done with it. */
export function entry(play: Play, kind: string, quantity: bigint, note: string, ...actions: Child[]): HTMLElement {
  return h("li", {}, tile(play, kind, quantity), h("div", {}, h("b", {}, play.describe(kind, quantity)), h("small", {}, note)), ...actions);
}

export const money = (currency: string, amount: bigint | number | string): string => `${BigInt(amount).toLocaleString("en")} ${currency}`;

export const prices = (amounts: Amounts = {}): string[] => Object.entries(amounts).map(([currency, amount]) => money(currency, amount));

/** The currency that a form asks for. */
export const coin = (play: Play): string => play.guide.auction.currency ?? "gold";
