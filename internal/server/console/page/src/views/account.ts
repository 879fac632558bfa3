import type { Api } from "../api.js";
import { badge, card, type Child, dim, fold, form, h, href, itemLink, json, link, notice, table, text } from "../dom.js";
import { moment, whole } from "../format.js";
import { history } from "../history.js";
import { holds, isHold } from "../holds.js";
import type { Account, Container } from "../replies.js";
import { later } from "../tasks.js";
import type { View } from "../view.js";

/** A shop or an escrow can hold more than a page can show. */
const MAX_ROWS = 500;

const excess = (all: unknown[]): Child => all.length > MAX_ROWS && dim(`And ${whole(all.length - MAX_ROWS)} more, which worldctl account lists.`);

/** A container on one page of several may have more items on the others. */
function container(name: string, { balances, items, capacity }: Container, isWhole: boolean): HTMLElement {
  const money = Object.entries(balances).map(([currency, amount]) => h("span", {}, h("b", {}, whole(amount)), " ", text(currency)));
  const rows = items.slice(0, MAX_ROWS).map((i) => [itemLink(i.id), text(i.kind), whole(i.quantity), text(i.slot), Object.keys(i.attrs ?? {}).length > 0 && fold("attributes", json(i.attrs))]);
  let fullness: Child;
  if (!isWhole) fullness = dim(`${whole(items.length)} stacks on this page`);
  else if (capacity !== null) fullness = dim(`${whole(items.length)} of ${whole(capacity)} stacks`);
  else if (money.length + items.length === 0) fullness = dim("Empty");
  return card(name, h("div.row", {}, ...money, fullness), rows.length > 0 && table(["Item", "Kind", "Quantity", "Slot", ""], rows), excess(items));
}

async function holdings(api: Api, id: string, at: string, after: string): Promise<Child[]> {
  // An account as it was comes whole.
  const a = await api.get<Account>(`accounts/${encodeURIComponent(id)}`, at ? { at } : { limit: MAX_ROWS, after });
  const isWhole = !after && !a.next;
  const containers = Object.entries(a.containers).filter((entry) => !isHold(entry));
  const held = Object.entries(a.containers).filter(isHold);
  const docs = Object.entries(a.docs);
  return [
    h("div.row", {}, a.name ? h("span", {}, "Named ", h("b", {}, text(a.name))) : dim("No display name"), a.system && badge("dim", "system"), a.frozen && badge("bad", "frozen")),
    !!a.unknown?.length && notice("warn", `History no longer tells these, so they are empty: ${a.unknown.join(", ")}`),
    !isWhole && h("div.row", {}, dim("This account is large, and is shown a page at a time."), !!after && link("account", { id }, "First page"), !!a.next && link("account", { id, after: a.next }, "Next page")),
    h("div.grid", {}, container("Default container", a, isWhole), ...containers.slice(0, MAX_ROWS).map(([name, held]) => container(name, held, isWhole))),
    excess(containers),
    await holds(api, id, held.slice(0, MAX_ROWS), at !== ""),
    excess(held),
    docs.length > 0 && card("Documents", h("div.docs", {}, ...docs.slice(0, MAX_ROWS).map(([name, doc]) => fold(text(name), json(doc.value)))), excess(docs)),
  ];
}

export const account: View = ({ api, param }) => {
  const [id, at] = [param("id"), param("at")];
  const time = h("input", { type: "datetime-local", step: "1", required: true, value: at.slice(0, 19) });
  // The field leaves out seconds that are 0.
  const travel = form(() => (location.hash = href("account", { id, at: `${`${time.value}:00`.slice(0, 19)}Z` })), h("label", {}, "As it was at (UTC) ", time), h("button", {}, "Show"));
  return [
    h("div.row", {}, h("h1", {}, "Account ", text(id)), travel),
    at !== "" && h("p.notice.warn", {}, "This is the account as it was at ", text(moment(at)), ". ", link("account", { id }, "Back to the present")),
    later(api, () => holdings(api, id, at, param("after"))),
    history(api, { account: id }, "Oldest first, in UTC. A time leads to the account as it was then."),
  ];
};
