import type { Api } from "./api.js";
import { card, type Child, dim, h, itemLink, table, text } from "./dom.js";
import { moment, whole } from "./format.js";
import type { Container, Hold } from "./replies.js";

/** An account's read has each of its holds as a container whose name begins so. */
const PREFIX = "hold/";

export const isHold = ([name]: [string, Container]): boolean => name.startsWith(PREFIX);

function contents({ balances, items }: Container): Child {
  const money = Object.entries(balances).map(([currency, amount]) => h("div", {}, h("b", {}, whole(amount)), " ", text(currency)));
  const stacks = items.map((item) => h("div", {}, h("b", {}, `${whole(item.quantity)} × `, text(item.kind)), " ", itemLink(item.id)));
  return h("div", {}, ...money, ...stacks);
}

async function listHolds(api: Api, account: string): Promise<Map<string, Hold>> {
  const byName = new Map<string, Hold>();
  for (let after: string | undefined = ""; after !== undefined; ) {
    const page: { holds: Hold[]; next?: string } = await api.get(`accounts/${encodeURIComponent(account)}/holds`, { after });
    for (const hold of page.holds) byName.set(hold.hold, hold);
    after = page.next;
  }
  return byName;
}

/**
 * Shows the holds among an account's containers. Their contents come from the account's own read, and not from the list
 * of holds, which is of a later moment: goods that moved in between would be shown twice, or not at all.
 */
export async function holds(api: Api, account: string, containers: [string, Container][], isPast: boolean): Promise<Child> {
  if (containers.length === 0) return undefined;
  const named = containers.map(([name, held]) => ({ name: name.slice(PREFIX.length), held }));
  // The list has only the holds that are live now.
  if (isPast) return card("Holds", table(["Hold", "Contents"], named.map(({ name, held }) => [text(name), contents(held)])));

  const live = await listHolds(api, account);
  const rows = named.map(({ name, held }) => {
    const hold = live.get(name);
    if (!hold) return [text(name), "", contents(held), dim("It has just ended")];
    return [text(name), text(hold.from), contents(held), h("time", { dateTime: hold.expires_at, title: hold.expires_at }, moment(hold.expires_at))];
  });
  return card("Holds", table(["Hold", "Source", "Contents", "Expires (UTC)"], rows));
}
