import type { Api } from "../api.js";
import type { Positions } from "../replies.js";

/** Each page holds up the node's commits for a moment, so a huge world is read only in part. */
const MAX_PAGES = 25;

export interface Dot {
  id: string;
  x: number;
  z: number;
  components: string[];
  /** Of a player. */
  account?: string;
}

export interface Census {
  dots: Dot[];
  instances: string[];
  components: string[];
  partial: boolean;
}

export async function takeCensus(api: Api, instance: string): Promise<Census> {
  const pages: Positions[] = [];
  let after: string | undefined;
  do {
    const page = await api.get<Positions>("positions", { instance, after, stale: true });
    pages.push(page);
    after = page.next;
  } while (after !== undefined && pages.length < MAX_PAGES);
  return {
    dots: pages.flatMap(({ entities, sets }) => entities.map((entity) => ({ ...entity, components: sets[entity.set] ?? [] }))),
    instances: pages[0]?.instances?.map(({ name }) => name) ?? [],
    components: [...new Set(pages.flatMap(({ sets }) => sets.flat()))].sort(),
    partial: after !== undefined,
  };
}
