// The rules that the programs are built for.
import { command, component, notice, query, table, view } from "worldd/rules";

const tallies = table("tallies", { count: "int", note: "text" });
const badge = component("badge", { level: "int" }, "owner");
const ping = notice("ping", { level: "int" });

view("tallies", {}, tallies.byKey, { fields: ["count", "note"] }, () => ({}));
query("count", {}, (tx) => tallies.count(tx), { result: "int32" });

command("tally", { by: "int" }, (tx, args) => {
  tallies.put(tx, tx.account, { count: args.by });
  badge.set(tx, tx.player(), {});
});

command("grow", {}, (tx) => {
  ping.send(tx, { player: tx.account }, {});
  badge.set(tx, tx.player(), {});
  return { size: 1 };
}, { result: { size: "int" } });
