import type { Item } from "worldd";
import type { Play } from "../play.js";

const attrsOf = (item: Item): string[] => Object.keys(item.attrs);

export const isPlain = (item: Item): boolean => attrsOf(item).length === 0;

/** Counts the items of a kind in the bag that have no attributes. */
export const countPlain = (play: Play, kind: string): bigint =>
  play.bag.reduce((sum, item) => sum + (item.kind === kind && isPlain(item) ? item.quantity : 0n), 0n);

/** Reports whether a shop's or a recipe's may_lose lets an item's attributes go. */
export function mayLose(losable: readonly string[] | undefined = [], item: Item): boolean {
  const isLosable = (name: string): boolean =>
    losable.includes(name) || (name === "bound" ? item.attrs.bound !== true : losable.includes("*"));
  return attrsOf(item).every(isLosable);
}

/** As in "level 9, bound". */
export const describeAttrs = (item: Item): string =>
  Object.entries(item.attrs)
    .map(([name, value]) => `${name.replaceAll("_", " ")}${value === true ? "" : ` ${JSON.stringify(value)}`}`)
    .join(", ");
