import type { Api, Query } from "./api.js";
import { dim, h, setOptions } from "./dom.js";
import { story } from "./story.js";

const PERIODS: [hours: string, label: string][] = [["1", "Last hour"], ["24", "Last day"], ["168", "Last week"], ["all", "All time"]];

/** The history of an account or a row, with a menu for how far back to search. */
export function history(api: Api, subject: Query, hint: string): HTMLElement {
  const place = h("div");
  let search = new AbortController();
  const show = (): void => {
    search.abort(); // the server runs only a few at once
    search = new AbortController();
    const since = period.value === "all" ? undefined : new Date(Date.now() - Number(period.value) * 3_600_000).toISOString();
    place.replaceChildren(story(api.until(search.signal), "history", { ...subject, since }, "Nothing happened to it in this time."));
  };
  const period = setOptions(h("select", { ariaLabel: "Period", onchange: show }), PERIODS, "24");
  show();
  return h("section.card", { ariaLabel: "History" }, h("div.row", {}, h("h2", {}, "History"), dim(hint), period), place);
}
