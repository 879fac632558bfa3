import { type Api, ignoring } from "../api.js";
import { card, type Child, dim, h, holderLink, itemLink, link, text } from "../dom.js";
import type { Item } from "../replies.js";
import { later } from "../tasks.js";
import type { View } from "../view.js";

/** What has exactly this name, id or key. */
async function matches(api: Api, q: string): Promise<Child[]> {
  // Text that cannot be a name or a key gets 400.
  const find = <T>(kind: string): Promise<T | undefined> => api.get<T>(`${kind}/${encodeURIComponent(q)}`).catch(ignoring(400, 404));
  const id = /^#?([1-9]\d{0,17})$/.exec(q)?.[1];
  const [named, tx, item] = await Promise.all([find<{ account: string }>("names"), find("tx"), id ? api.get<Item>(`items/${id}`).catch(ignoring(404)) : undefined]);
  return [
    named && card("Name", h("p", {}, text(q), " is the name of ", holderLink(named.account))),
    id && card("Item", h("p", {}, itemLink(id), ...(item ? [" is ", text(item.kind), ", held by ", holderLink(item.holder)] : [" is held by nobody now, but may have a story"]))),
    tx !== undefined && card("Transaction", link("transaction", { key: q }, text(q))),
  ].filter(Boolean);
}

async function ids(api: Api, q: string, after: string): Promise<Child[]> {
  const { accounts, next } = await api.get<{ accounts: string[]; next?: string }>("accounts", { prefix: q, after });
  if (accounts.length === 0) return [dim(q ? "No account's id begins with that. Ids are case-sensitive, and a name must be whole." : "The world has no accounts yet.")];
  return [h("ul.columns", {}, ...accounts.map((id) => h("li", {}, holderLink(id)))), next !== undefined && link("search", { q, after: next }, "Next page")];
}

export const search: View = ({ api, param }) => {
  const q = param("q");
  return [
    h("h1", {}, ...(q ? ["Search for ", text(q)] : ["Accounts"])),
    q === "" ? dim("The search box above takes the start of an id, or a whole display name.") : later(api, () => matches(api, q)),
    card("Accounts by id", later(api, () => ids(api, q, param("after")))),
  ];
};
