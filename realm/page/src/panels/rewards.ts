import type { Amounts } from "../game.js";
import type { Play } from "../play.js";
import { prices } from "./goods.js";

export interface Reward {
  money?: Amounts;
  items?: Amounts;
}

/** As in "20 gold, 2 × Ether". It is "" for an empty reward. */
export function describeReward(play: Play, { money, items = {} }: Reward): string {
  const goods = Object.entries(items).map(([kind, quantity]) => play.describe(kind, quantity));
  return [...prices(money), ...goods].join(", ");
}
