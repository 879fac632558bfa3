import { button, h, refresh } from "../dom.js";
import type { Amounts, Command } from "../game.js";
import { titleOf } from "../guide.js";
import type { Play } from "../play.js";
import type { Screen } from "../screen.js";
import type { Sheet } from "./desk.js";
import { entry, prices } from "./goods.js";

interface Prize {
  kind: string;
  quantity?: number;
  weight: number;
  rare?: boolean;
}

declare module "../game.js" {
  interface Commands {
    "craft.make": Command<{ recipe: string; times: number }>;
    "gacha.odds": Command<{ banner: string }, { misses: number }>;
    "gacha.pull": Command<{ banner: string; pulls: number }, { prizes: Prize[]; mailed: boolean }>;
  }
}

declare module "../guide.js" {
  interface Guide {
    readonly recipes: Readonly<Record<string, { takes?: Amounts; costs?: Amounts; gives: Amounts }>>;
    readonly banners: Readonly<Record<string, { costs: Amounts; pity?: number; prizes: Prize[] }>>;
  }
}

/** Recipes, and the banners with their odds. */
class Workshop implements Sheet {
  readonly title = "Craft";
  readonly body = h("div");
  private misses = new Map<string, number>();

  constructor(private readonly play: Play) {}

  opened(): void {
    for (const banner of Object.keys(this.play.guide.banners)) void this.count(banner);
  }

  private async count(banner: string): Promise<void> {
    const odds = await this.play.run("gacha.odds", { banner });
    if (odds) this.misses = new Map(this.misses).set(banner, odds.misses);
  }

  private async pull(banner: string): Promise<void> {
    const { play } = this;
    const haul = await play.run("gacha.pull", { banner, pulls: 1 });
    if (!haul) return;
    play.log.tell(`You draw ${haul.prizes.map((p) => play.describe(p.kind, p.quantity)).join(", ")}${haul.mailed ? ", which waits in your mail" : ""}.`, "loot");
    await this.count(banner);
  }

  update(): void {
    const { play } = this;
    refresh(this.body, [play.guide, play.player.containers, this.misses], () => [
      h("ul", {}, ...Object.entries(play.guide.recipes).map(([recipe, { takes = {}, costs, gives }]) => {
        const [kind = "", quantity = 1] = Object.entries(gives)[0] ?? [];
        const needs = [...Object.entries(takes).map(([part, n]) => play.describe(part, n)), ...prices(costs)].join(", ");
        const disabled = Object.entries(takes).some(([part, n]) => play.count(part) < BigInt(n));
        return entry(play, kind, BigInt(quantity), needs, button("Make", () => play.run("craft.make", { recipe, times: 1 }), { disabled }));
      })),
      ...Object.entries(play.guide.banners).flatMap(([banner, { costs, pity, prizes }]) => {
        const total = prizes.reduce((sum, p) => sum + p.weight, 0);
        const odds = prizes.map((p) => `${play.describe(p.kind, p.quantity)} ${Number(((100 * p.weight) / total).toPrecision(3))}%${p.rare ? " (rare)" : ""}`).join(", ");
        const promise = pity ? ` A rare one comes within ${Math.max(pity - (this.misses.get(banner) ?? 0), 1)} draws.` : "";
        return [h("h3", {}, titleOf(banner)), h("p.status", {}, `${odds}.${promise}`), button(`Draw for ${prices(costs).join(", ")}`, () => this.pull(banner))];
      }),
    ]);
  }
}

export function addWorkshop(screen: Screen): void {
  screen.addPanel(new Workshop(screen.play), "KeyC");
}
