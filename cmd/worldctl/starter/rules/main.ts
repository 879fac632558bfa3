// Your rules. They run beside the stock game's, and worldd serve --watch deploys them whenever you save.
import { command, refuse, table } from "worldd/rules";

const DAY = 24 * 60 * 60 * 1000;
const REWARD = 10n; // amounts are bigints

/** When each account last took its reward, and how many it has taken. */
export const rewards = table("daily_rewards", { at: "time", count: "int" });

// A command is one transaction: a refusal undoes all that it has done.
command("daily_reward", {}, (tx) => {
  const last = rewards.get(tx, tx.account);
  if (last && Date.now() - last.at.getTime() < DAY) refuse("too_soon", "come back tomorrow");

  const count = (last?.count ?? 0n) + 1n;
  rewards.putOwned(tx, tx.account, tx.account, { at: tx.now(), count });
  tx.do({ op: "mint", to: tx.account, currency: "gold", amount: REWARD });
  return { gold: REWARD };
}, { result: { gold: "int" } });
