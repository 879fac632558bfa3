import {
  command, containerView, keepInWorld, notice, onDeployAccounts, query, system, table, view,
} from "worldd/rules";

export const scores = table("scores", { points: "int", at: "time", secret: "text" }, { indexes: { top: ["-points"] } });
const paid = notice("paid", { amount: "int" });

command("pay", { amount: "int" }, (tx, { amount }) => {
  tx.do({ op: "mint", to: tx.account, currency: "gold", amount });
  scores.put(tx, tx.account, { points: amount, at: tx.now(), secret: "hidden" });
  paid.send(tx, { player: tx.account }, { amount });
  return tx.balance(tx.account, "gold");
}, { result: "int" });
command("spend", "int", (tx, amount) => void tx.do({ op: "burn", from: tx.account, currency: "gold", amount }));
command("roll", {}, () => Math.random(), { servicesOnly: true });
command("bug", {}, () => {
  console.log("about to fail");
  throw new Error("a bug");
});
query("gold", {}, (tx) => tx.balance(tx.account, "gold"), { result: "int" });
view("top", {}, scores.index("top"), { fields: ["points", "at"], key: true, rank: true }, () => ({}));
containerView("bag", {}, [], (tx) => tx.account);
keepInWorld((tx) => tx.balance(tx.account, "gold") > 0n);
onDeployAccounts("gift", (tx) => void tx.do({ op: "mint", to: tx.account, currency: "gold", amount: 7 }));

system("act", "watch", (tx) => {
  if (scores.has(tx, "poison")) throw new Error("poisoned");
});
