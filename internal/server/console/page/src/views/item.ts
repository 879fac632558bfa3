import { type Api, ignoring } from "../api.js";
import { card, type Child, dim, facts, h, holderLink, json, text } from "../dom.js";
import { whole } from "../format.js";
import type { Item } from "../replies.js";
import { story } from "../story.js";
import { later } from "../tasks.js";
import type { View } from "../view.js";

async function present(api: Api, id: string): Promise<Child[]> {
  const i = await api.get<Item>(`items/${encodeURIComponent(id)}`).catch(ignoring(404));
  if (!i) return [dim("Nobody holds it: it was destroyed, merged into another stack, or never made.")];
  return [facts({ Kind: text(i.kind), Quantity: whole(i.quantity), Holder: holderLink(i.holder), Slot: i.slot && text(i.slot), Attributes: Object.keys(i.attrs).length > 0 && json(i.attrs) })];
}

export const item: View = ({ api, param }) => {
  const id = param("id");
  return [h("h1", {}, "Item #", text(id)), card("Now", later(api, () => present(api, id))), card("Life story", story(api, "history", { item: id }, "History has nothing about it."))];
};
