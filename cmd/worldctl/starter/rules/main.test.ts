// Run this with: worldctl test
import { equal, refuses, test } from "worldd/test";
import { rewards } from "./main.ts";

test("the daily reward is paid once a day, even after a crash", (world) => {
  const alice = world.join("alice");
  const gold = () => world.do((tx) => tx.balance("alice", "gold"));
  const before = gold();
  const reward: bigint = alice.call("daily_reward").gold;

  world.crash();
  refuses("too_soon", () => alice.call("daily_reward"));

  world.skip(24 * 60 * 60 * 1000);
  alice.call("daily_reward");
  equal(gold(), before + 2n * reward);
  equal(world.do((tx) => rewards.get(tx, "alice")?.count), 2n);
});
