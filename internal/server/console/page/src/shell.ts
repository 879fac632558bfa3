import type { Api } from "./api.js";
import { badge, button, form, h, href, link, notice, text, update } from "./dom.js";
import { clock, visible } from "./format.js";
import type { Health } from "./health.js";
import type { View } from "./view.js";
import { account } from "./views/account.js";
import { deployments } from "./views/deployments.js";
import { feed } from "./views/feed.js";
import { item } from "./views/item.js";
import { map } from "./views/map.js";
import { overview } from "./views/overview.js";
import { row } from "./views/row.js";
import { search } from "./views/search.js";
import { table } from "./views/table.js";
import { tables } from "./views/tables.js";
import { transaction } from "./views/transaction.js";

const VIEWS = new Map<string, View>(Object.entries({ overview, map, search, feed, account, item, transaction, tables, table, row, deployments }));
const TABS = { overview: "Overview", map: "Map", search: "Accounts", tables: "Tables", feed: "Feed", deployments: "Deployments" };

const missing: View = () => [notice("warn", "The console has no such page.")];

function verdict(health: Health): HTMLElement {
  if (health.silent) return badge("bad", "No answer");
  const tones = [...health.troubles()].map(([tone]) => tone);
  if (tones.length === 0) return badge("good", "Healthy");
  return badge(tones.includes("bad") ? "bad" : "warn", tones.length === 1 ? "1 problem" : `${tones.length} problems`);
}

/** The frame around the views. The address names the view, so that a link to it can be shared. */
export function shell(api: Api, health: Health, signOut: () => void): HTMLElement[] {
  const [world, state, nav, content] = [h("strong"), link("overview", {}), h("nav"), h("div.stack")];
  const field = h("input", { type: "search", ariaLabel: "Search", placeholder: "Account, name, item id or transaction key" });
  const find = form(() => (location.hash = href("search", { q: field.value.trim() })), field);
  const outage = h("div.slot.outage");
  health.watch(api, () => {
    document.title = `${visible(health.status.world)} · worldd console`;
    update(world, text(health.status.world));
    update(state, verdict(health));
    update(outage, health.silent && notice("bad", `The server does not answer. This is what it said until ${clock(health.answeredAt)} UTC. The console keeps trying.`));
  });

  let leave = new AbortController();
  const route = (): void => {
    const [, name = "overview", query] = /^#\/([^?]+)\??(.*)/.exec(location.hash) ?? [];
    const params = new URLSearchParams(query);
    leave.abort();
    leave = new AbortController();
    field.value = params.get("q") ?? "";
    update(nav, ...Object.entries(TABS).map(([view, label]) => h("a", { href: href(view), ariaCurrent: view === name ? "page" : null }, label)));
    content.replaceChildren();
    update(content, ...(VIEWS.get(name) ?? missing)({ api: api.until(leave.signal), param: (name) => params.get(name) ?? "", health }));
    scrollTo(0, 0);
  };
  addEventListener("hashchange", route, { signal: api.signal });
  route();
  return [h("header", {}, world, state, nav, find, button("Sign out", signOut)), h("main", {}, outage, health.statusFailure, content)];
}
