import type { Api } from "../api.js";
import { badge, card, type Child, dim, facts, h, text } from "../dom.js";
import { whole } from "../format.js";
import type { Tx } from "../replies.js";
import { entry } from "../story.js";
import { later } from "../tasks.js";
import type { View } from "../view.js";

async function answer(api: Api, key: string): Promise<Child[]> {
  const { error, ...tx } = await api.get<Tx & { error?: { code: string; message: string } }>(`tx/${encodeURIComponent(key)}`);
  const outcome = error ? badge("bad", "refused") : badge("good", "committed");
  return [
    card("Answer", facts({ Outcome: outcome, Cause: error && text(`${error.code}: ${error.message}`), Seq: whole(tx.seq), Once: tx.once && text(tx.once) })),
    !error && card("Changes", "changes" in tx ? entry(tx) : dim("The journal no longer has them.")),
  ];
}

export const transaction: View = ({ api, param }) => [h("h1", {}, "Transaction ", text(param("key"))), later(api, () => answer(api, param("key")))];
