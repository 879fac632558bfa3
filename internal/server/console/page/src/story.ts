import type { Api, Query } from "./api.js";
import { describe } from "./changes.js";
import { button, type Child, dim, fold, h, json, link, notice, text } from "./dom.js";
import { moment, whole } from "./format.js";
import type { Line, Tx } from "./replies.js";
import { later } from "./tasks.js";

const PAGE_LINES = 100;
/** One transaction can have thousands of changes. */
const CHANGES_AT_FIRST = 8;

export const isTx = (line: Line): line is Tx => !("gap" in line);

function changes(all: Tx["changes"]): HTMLElement {
  // Documents and containers are mostly a game's bookkeeping, and would bury the money and the items.
  const main = all.filter(({ op }) => !/_(doc|container)$/.test(op));
  const first = (main.length > 0 ? main : all).slice(0, CHANGES_AT_FIRST);
  const list = h("ul", {}, ...first.map(describe));
  const showAll = (): void => list.replaceChildren(...all.map(describe));
  if (first.length < all.length) list.append(h("li", {}, button(`Show all ${whole(all.length)} changes`, showAll, { className: "plain dim" })));
  return list;
}

/** When, why and by whom, and what. With an account, its time leads to that account as it was then. */
export function entry(line: Line, account?: string): HTMLElement {
  if (!isTx(line)) return notice("warn", `Events ${whole(line.gap.first_seq)} to ${whole(line.gap.last_seq)} are not shown: ${line.gap.cause}.`);
  const time = account ? link("account", { id: account, at: line.at }, moment(line.at)) : moment(line.at);
  const seq = `seq ${whole(line.seq)}`;
  return h(
    "article.tx",
    {},
    h("div", {}, h("time", { dateTime: line.at, title: line.at }, time), h("div.dim", {}, line.key ? link("transaction", { key: line.key }, seq) : seq)),
    h("div", {}, line.reason ? text(line.reason) : dim("no reason"), line.actor && h("div.dim", {}, "by ", text(line.actor))),
    h("div", {}, changes(line.changes), line.meta !== undefined && fold("meta", json(line.meta))),
  );
}

/** Lines of /v1/history or /v1/events, the oldest first, a page at a time. */
export function story(api: Api, path: "history" | "events", query: Query, ifEmpty: string): HTMLElement {
  const page = (after: Query[string], first: boolean): HTMLElement => {
    const read = async (): Promise<Child[]> => {
      const lines = await api.lines<Line>(path, { ...query, after, limit: PAGE_LINES });
      const last = lines.filter(isTx)[PAGE_LINES - 1];
      const more: HTMLElement = h("p", {}, button("Show later ones", () => more.replaceWith(page(last?.seq, false))));
      if (lines.length === 0) return [dim(first ? ifEmpty : "There are no later ones.")];
      return [h("div.story", {}, ...lines.map((line) => entry(line, query.account?.toString()))), last && more];
    };
    return later(api, read, "Searching history…");
  };
  return page(query.after, true);
}
