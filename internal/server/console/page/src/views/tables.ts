import type { Api } from "../api.js";
import { badge, card, type Child, dim, h, link, table, tableLink, text } from "../dom.js";
import { whole } from "../format.js";
import type { Table } from "../replies.js";
import { later } from "../tasks.js";
import type { View } from "../view.js";

export const readTables = async (api: Api): Promise<Table[]> => (await api.get<{ tables: Table[] }>("tables")).tables;

function indexes({ name, indexes }: Table): HTMLElement {
  const lines = indexes.map((index) => [
    link("table", { name, index: index.name }, text(index.name)),
    dim(text(index.fields.join(", "))),
    index.unique && badge("dim", "unique"),
    !index.ready && badge("warn", "being filled"),
  ]);
  return h("div", {}, ...lines.map((line) => h("div.row", {}, ...line)));
}

const fields = ({ fields }: Table): HTMLElement => h("span", {}, ...fields.flatMap(({ name, type }, i) => [i > 0 && ", ", text(name), " ", dim(type)]));

async function list(api: Api): Promise<Child[]> {
  const all = await readTables(api);
  if (all.length === 0) return [dim("The world has no tables. Its manifest or its game declares them.")];
  return [table(["Table", "Rows", "Fields", "Indexes"], all.map((t) => [tableLink(t.name), whole(t.rows), fields(t), indexes(t)]))];
}

export const tables: View = ({ api }) => [h("h1", {}, "Tables"), card("All tables", later(api, () => list(api)))];
