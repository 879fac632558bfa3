import type { Api } from "../api.js";
import { button, type Child, dim, form, h, href, link } from "../dom.js";
import type { Line } from "../replies.js";
import { entry, isTx, story } from "../story.js";
import { Tail } from "../tail.js";
import { poll } from "../tasks.js";
import type { View } from "../view.js";

const MAX_ROWS = 300;

function live(api: Api, browse: HTMLElement): Child[] {
  const [tail, list, empty] = [new Tail(api), h("div.story"), dim("Loading…")];
  /** What the filter searches, which has the changes that a row folds away too. */
  const words = new WeakMap<Element, string>();
  let paused = false;
  const sift = (): void => {
    const wanted = filter.value.trim().toLowerCase();
    const rows = [...list.children] as HTMLElement[];
    for (const row of rows) row.hidden = words.get(row)?.includes(wanted) === false;
    empty.hidden = rows.some((row) => !row.hidden);
    empty.textContent = rows.length > 0 ? `None of the last ${rows.length} has that text.` : "No recent transactions. New ones appear here.";
  };
  const filter = h("input", { type: "search", ariaLabel: "Filter", placeholder: "Filter these by text", oninput: sift });
  const pause = button("Pause", () => {
    paused = !paused;
    pause.textContent = paused ? "Resume" : "Pause";
  });
  const waiting: Line[] = [];
  const failure = poll(api, async () => {
    if (!paused) waiting.push(...(await tail.next()));
    if (paused) return; // it may have been pressed during the read
    for (const line of waiting.splice(0).slice(-MAX_ROWS)) {
      const row = entry(line);
      if (isTx(line)) words.set(row, `${row.textContent} ${JSON.stringify(line)}`.toLowerCase());
      list.prepend(row);
    }
    for (const row of [...list.children].slice(MAX_ROWS)) row.remove();
    sift();
  });
  return [h("div.row", {}, h("h1", {}, "Feed"), filter, pause, browse), failure, h("section.card", { ariaLabel: "Transactions" }, dim("Newest first, in UTC."), list, empty)];
}

export const feed: View = ({ api, param }) => {
  const after = param("after");
  const field = h("input", { ariaLabel: "After seq", placeholder: "After seq", inputMode: "numeric", pattern: " *[0-9][0-9,]* *", size: 12, required: true, value: after });
  const browse = form(() => (location.hash = href("feed", { after: field.value.replace(/\D/g, "") })), field, h("button", {}, "Browse"));
  if (after === "") return live(api, browse);
  return [
    h("div.row", {}, h("h1", {}, "Feed"), link("feed", {}, "Back to the live feed"), browse),
    h("section.card", { ariaLabel: "Transactions" }, dim("Oldest first, in UTC."), story(api, "events", { after }, "There is none after that.")),
  ];
};
