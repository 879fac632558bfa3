// These change each name of first.ts, and only the command "grow" still fits.
import { command, component, notice, query, table, view } from "worldd/rules";

const tallies = table("tallies", { count: "int" });
const badge = component("badge", { rank: "int" }, "owner");
const ping = notice("ping", { rank: "int" });

view("tallies", {}, tallies.byKey, { fields: ["count"] }, () => ({}));
query("count", {}, (tx) => String(tallies.count(tx)), { result: "text" });

command("tally", { amount: "int" }, (tx, args) => {
  tallies.put(tx, tx.account, { count: args.amount });
  badge.set(tx, tx.player(), {});
});

command("grow", { times: "int" }, (tx) => {
  ping.send(tx, { player: tx.account }, {});
  badge.set(tx, tx.player(), {});
  return { size: 2, colour: "green" };
}, { result: { size: "int", colour: "text" } });
