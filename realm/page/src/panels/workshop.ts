import type { Item } from "worldd";
import { button, h } from "../dom.js";
import type { Amounts } from "../game.js";
import { titleOf } from "../guide.js";
import { List } from "../list.js";
import type { Play } from "../play.js";
import type { Screen } from "../screen.js";
import { fingerprint } from "../watches.js";
import { countPlain, describeAttrs, isPlain, mayLose } from "./attrs.js";
import type { Sheet } from "./desk.js";
import { entry, prices } from "./goods.js";

interface Recipe {
  takes?: Amounts;
  costs?: Amounts;
  gives: Amounts;
  may_lose?: string[];
}

interface Prize {
  kind: string;
  quantity?: number;
  weight: number;
  rare?: boolean;
}

interface Banner {
  costs: Amounts;
  pity?: number;
  prizes: Prize[];
}

declare module "../guide.js" {
  interface Guide {
    readonly recipes: Readonly<Record<string, Recipe>>;
    readonly banners: Readonly<Record<string, Banner>>;
  }
}

interface RecipeRow {
  name: string;
  recipe: Recipe;
  /** The stacks with attributes that it would use up. It is missing if the bag has too little even with those. */
  special?: Item[];
}

interface BannerRow {
  name: string;
  banner: Banner;
  misses: number;
}

/** Returns the stacks with attributes that a recipe needs besides the plain ones, or undefined if it cannot be made. */
function findSpecial(play: Play, recipe: Recipe): Item[] | undefined {
  const special: Item[] = [];
  for (const [kind, needed] of Object.entries(recipe.takes ?? {})) {
    let missing = BigInt(needed) - countPlain(play, kind);
    for (const item of play.bag) {
      if (missing <= 0n || item.kind !== kind || isPlain(item) || !mayLose(recipe.may_lose, item)) continue;
      special.push(item);
      missing -= item.quantity;
    }
    if (missing > 0n) return undefined;
  }
  return special;
}

/** Recipes, and the banners with their odds. */
class Workshop implements Sheet {
  readonly title = "Craft";
  private readonly recipes = new List<RecipeRow>({
    label: "Recipes",
    key: ({ name, recipe }) => fingerprint([name, recipe]), // Make means something else once the recipe has changed
    draw: (row) => this.drawRecipe(row),
  });
  private readonly banners = new List<BannerRow>({
    label: "Draws",
    key: ({ name, banner }) => fingerprint([name, banner]),
    draw: (row) => this.drawBanner(row),
  });
  readonly body = h("div", {}, this.recipes.element, this.banners.element);
  private readonly misses = new Map<string, number>();

  constructor(private readonly screen: Screen) {}

  opened(): void {
    for (const banner of Object.keys(this.screen.play.guide.banners)) void this.readMisses(banner);
  }

  update(): void {
    const { play } = this.screen;
    const { guide } = play;
    const recipes = Object.entries(guide.recipes);
    const banners = Object.entries(guide.banners);
    this.recipes.show(recipes.map(([name, recipe]) => ({ name, recipe, special: findSpecial(play, recipe) })));
    this.banners.show(banners.map(([name, banner]) => ({ name, banner, misses: this.misses.get(name) ?? 0 })));
  }

  private drawRecipe({ name, recipe, special }: RecipeRow): HTMLElement {
    const { play } = this.screen;
    const [kind = "", quantity = 1] = Object.entries(recipe.gives)[0] ?? [];
    const parts = Object.entries(recipe.takes ?? {}).map(([part, count]) => play.describe(part, count));
    const make = button("Make", () => this.make(name, special ?? []), { disabled: !special });
    return entry(play, kind, BigInt(quantity), [...parts, ...prices(recipe.costs)].join(", "), make);
  }

  private async make(recipe: string, special: Item[]): Promise<void> {
    const { play, dialog } = this.screen;
    const names = special.map((item) => `${play.describe(item.kind)} (${describeAttrs(item)})`);
    if (special.length > 0 && !(await dialog.confirm([`This uses up your ${names.join(", ")}.`], "Use up"))) return;
    await play.run("craft.make", { recipe, times: 1, items: special.map(({ id }) => id) });
  }

  private drawBanner({ name, banner: { costs, pity, prizes }, misses }: BannerRow): HTMLElement {
    const { play } = this.screen;
    const total = prizes.reduce((sum, prize) => sum + prize.weight, 0);
    const odds = prizes.map(({ kind, quantity, weight, rare }) => {
      const percent = Number(((100 * weight) / total).toPrecision(3));
      return `${play.describe(kind, quantity)} ${percent}%${rare ? " (rare)" : ""}`;
    });
    const promise = pity ? ` A rare one comes within ${Math.max(pity - misses, 1)} draws.` : "";
    const text = h("div", {}, h("h3", {}, titleOf(name)), h("small", {}, `${odds.join(", ")}.${promise}`));
    return h("li", {}, text, button(`Draw for ${prices(costs).join(", ")}`, () => this.pull(name)));
  }

  private async readMisses(banner: string): Promise<void> {
    const odds = await this.screen.play.ask("gacha.odds", { banner });
    if (odds) this.misses.set(banner, odds.misses);
  }

  private async pull(banner: string): Promise<void> {
    const { play } = this.screen;
    const haul = await play.run("gacha.pull", { banner, pulls: 1 });
    if (!haul) return;
    const prizes = haul.prizes.map(({ kind, quantity }) => play.describe(kind, quantity)).join(", ");
    play.log.tell(`You draw ${prizes}${haul.mailed ? ", which waits in your mail" : ""}.`, "loot");
    await this.readMisses(banner);
  }
}

export function addWorkshop(screen: Screen): void {
  screen.addPanel(new Workshop(screen), "KeyC");
}
