import { type Child, fold, h, holderLink, itemLink, json, link, rowLink, tableLink, text } from "./dom.js";
import { differences } from "./fields.js";
import { moment, whole } from "./format.js";
import type { Change } from "./replies.js";

const money = (c: Change): Child => h("b", {}, `${whole(c.amount)} `, text(c.currency ?? ""));

/** It says "1 ×" too, or one potion drunk would read as the end of its stack. */
const stack = (c: Change): Child => h("span", {}, h("b", {}, c.quantity && `${whole(c.quantity)} × `, text(c.kind ?? "item")), " ", itemLink(c.item));

const slot = (c: Change): Child[] => (c.slot ? [", in the slot ", text(c.slot)] : []);

const capacity = (c: Change): string => (c.capacity ? ` for ${whole(c.capacity)} stacks` : " with no limit");

const attrs = (c: Change): Child => Object.keys(c.attrs ?? {}).length > 0 && fold("attributes", json(c.attrs));

function fate(c: Change): Child[] {
  if (c.onto) return [", merged into ", itemLink(c.onto)];
  return c.new_item ? [", split off as ", itemLink(c.new_item)] : [];
}

const row = (c: Change): Child[] => ["the row ", rowLink(c.table, c.key), " of ", tableLink(c.table)];

function ownership(c: Change): Child[] {
  const [before, after] = [c.old?.owner, c.owner];
  if (!c.old || (before || "") === (after || "")) return after ? [", owned by ", holderLink(after)] : [];
  return [", whose owner changed from ", before ? holderLink(before) : "nobody", " to ", after ? holderLink(after) : "nobody"];
}

function putRow(c: Change): Child[] {
  const value = fold("value", json(c.value ?? {}));
  if (!c.old) return ["Added ", ...row(c), ...ownership(c), value];
  const changed = differences(c.old.value, c.value as Record<string, unknown>);
  if (changed.length === 0) return ["Rewrote ", ...row(c), ...ownership(c), value];
  return ["Changed ", ...row(c), ...ownership(c), ": ", ...changed, value, fold("old value", json(c.old.value))];
}

/** The goods go into a hold and out of it by changes of their own. */
const hold = (c: Change): Child[] => ["the hold ", h("b", {}, text(c.hold ?? "")), " on ", holderLink(c.from)];

function deploy(c: Change): Child[] {
  const made = link("deployments", {}, `the deployment ${c.deployment}`);
  return ["Made ", made, " live", c.restores && `, which rolls back to ${c.restores}`];
}

const SENTENCES = new Map<string, (c: Change) => Child[]>([
  ["mint", (c) => ["Minted ", money(c), " for ", holderLink(c.to)]],
  ["burn", (c) => ["Burned ", money(c), " of ", holderLink(c.from)]],
  ["transfer", (c) => ["Paid ", money(c), " from ", holderLink(c.from), " to ", holderLink(c.to)]],
  ["create_item", (c) => [c.top_up ? "Topped up " : "Created ", stack(c), " for ", holderLink(c.to), ...slot(c), attrs(c)]],
  ["move_item", (c) => ["Moved ", stack(c), " from ", holderLink(c.from), " to ", holderLink(c.to), ...slot(c), ...fate(c)]],
  ["destroy_item", (c) => ["Destroyed ", stack(c), " of ", holderLink(c.from)]],
  ["update_item", (c) => ["Changed ", stack(c), " of ", holderLink(c.from), attrs(c)]],
  ["hold", (c) => ["Opened ", ...hold(c), ", until ", text(moment(c.expires_at ?? ""))]],
  ["capture", (c) => ["Captured ", ...hold(c)]],
  ["release", (c) => ["Released ", ...hold(c)]],
  ["expire", (c) => ["Time ran out for ", ...hold(c)]],
  ["create_account", (c) => ["Created the account ", holderLink(c.account)]],
  ["delete_account", (c) => ["Deleted the account ", holderLink(c.account)]],
  ["create_container", (c) => ["Created the container ", holderLink(c.holder), capacity(c)]],
  ["update_container", (c) => ["Resized ", holderLink(c.holder), capacity(c)]],
  ["delete_container", (c) => ["Deleted the container ", holderLink(c.holder)]],
  ["put_doc", (c) => ["Wrote the document ", text(c.name ?? ""), " of ", holderLink(c.account), fold("value", json(c.value ?? null))]],
  ["delete_doc", (c) => ["Deleted the document ", text(c.name ?? ""), " of ", holderLink(c.account)]],
  ["put_row", putRow],
  ["delete_row", (c) => ["Deleted ", ...row(c), ...(c.owner ? [", owned by ", holderLink(c.owner)] : []), fold("old value", json(c.old?.value ?? {}))]],
  ["claim_name", (c) => (c.name ? [holderLink(c.account), " took the name ", text(c.name)] : [holderLink(c.account), " gave up its name"])],
  ["deploy", deploy],
  ["freeze", (c) => ["Froze ", holderLink(c.account)]],
  ["unfreeze", (c) => ["Unfroze ", holderLink(c.account)]],
]);

/** Says a change in words, with links to what it touched. */
export const describe = (change: Change): HTMLElement => h("li", {}, ...(SENTENCES.get(change.op)?.(change) ?? [fold(text(change.op), json(change))]));
