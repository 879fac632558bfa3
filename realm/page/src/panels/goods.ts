import { icon } from "../art/icons.js";
import { busyWith, type Child, h, isTouch } from "../dom.js";
import type { Amounts } from "../game.js";
import type { Play } from "../play.js";

/** Returns what an item does, as in "+4 power". */
export function effectOf({ guide }: Play, kind: string): string {
  const stats = Object.entries(guide.gear[kind]?.stats ?? guide.potions[kind] ?? {});
  const effects = stats.filter(([name]) => name !== "cooldown");
  return effects.map(([name, n]) => `${n > 0 ? "+" : ""}${n} ${name.replaceAll("_", " ")}`).join(", ");
}

/** Reports whether a click came from a finger, which cannot hover for a tooltip or hold Shift. */
export const isTap = (event: MouseEvent): boolean => isTouch() || (event as PointerEvent).pointerType === "touch";

/** An item's picture. It is a button if it has something to do, and otherwise a click or a tap names the item. */
export function tile(play: Play, kind: string, quantity: bigint, act?: (event: MouseEvent) => unknown): HTMLElement {
  const name = play.describe(kind, quantity);
  const lines = [name, effectOf(play, kind)].filter(Boolean);
  const labels = { title: lines.join("\n"), ariaLabel: name };
  const content = [icon(play.itemLook(kind)), quantity > 1n && h("small", {}, String(quantity))];
  const tellName = (): void => play.log.hint(lines.join(": "));
  if (!act) return h("span.tile", { ...labels, role: "img", onclick: tellName }, ...content);
  const element = h("button.tile", { ...labels, type: "button" }, ...content);
  element.onclick = (event) => busyWith(element, act(event));
  return element;
}

/** A line of a list: an item, a note under its name, and what can be done with it. */
export function entry(play: Play, kind: string, quantity: bigint, note: string, ...actions: Child[]): HTMLElement {
  const text = h("div", {}, h("b", {}, play.describe(kind, quantity)), h("small", {}, note));
  const element = h("li", {}, tile(play, kind, quantity), text, ...actions);
  element.dataset.key = kind;
  return element;
}

export const money = (currency: string, amount: bigint | number | string): string =>
  `${BigInt(amount).toLocaleString("en")} ${currency}`;

export const prices = (amounts: Amounts = {}): string[] =>
  Object.entries(amounts).map(([currency, amount]) => money(currency, amount));

/** The currency that a form asks for. */
export const coin = (play: Play): string => play.guide.auction.currency ?? "gold";
