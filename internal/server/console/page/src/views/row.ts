import type { Api } from "../api.js";
import { card, type Child, dim, facts, h, holderLink, link, tableLink, text } from "../dom.js";
import { fieldInFull } from "../fields.js";
import { whole } from "../format.js";
import type { Table } from "../replies.js";
import { history } from "../history.js";
import { later } from "../tasks.js";
import type { View } from "../view.js";
import { readTables } from "./tables.js";

/** Links to the row's place in each index. */
function places({ name, indexes }: Table, key: string): Child {
  const links = indexes.filter(({ ready }) => ready).map((index) => link("table", { name, index: index.name, around: key }, text(index.name)));
  return links.length > 0 && h("div.row", {}, dim("Its neighbours in"), ...links);
}

async function present(api: Api, table: string, key: string): Promise<Child[]> {
  // The key goes in a query's body, since a URL would take "." and ".." as steps.
  const [all, { rows }] = await Promise.all([readTables(api), api.query({ table, from: key, to: key })]);
  const [definition, row] = [all.find(({ name }) => name === table), rows[0]];
  if (!definition || !row) return [dim("The table has no such row: it was deleted, or never written.")];
  return [
    facts(Object.fromEntries(definition.fields.map((field) => [field.name, fieldInFull(field, row.value)]))),
    h("div.row", {}, dim(`Version ${whole(row.version)}`), row.owner ? dim("Owned by ", holderLink(row.owner)) : dim("No owner")),
    places(definition, key),
  ];
}

export const row: View = ({ api, param }) => {
  const [table, key] = [param("table"), param("key")];
  return [
    h("h1", {}, "Row ", text(key), " of ", tableLink(table)),
    card("Now", later(api, () => present(api, table, key))),
    history(api, { table, row: key }, "Oldest first, in UTC."),
  ];
};
