import type { Item } from "worldd";
import { button, h, refresh } from "../dom.js";
import { titleOf } from "../guide.js";
import type { Play } from "../play.js";
import type { Desk } from "./desk.js";
import { money, tile } from "./goods.js";

const SLOTS = ["head", "neck", "chest", "hands", "legs", "feet", "ring", "main_hand", "off_hand"];
const COLUMNS = 6;

/** What the player owns and wears. */
export class Bag {
  private readonly purse = h("div.purse");
  private readonly room = h("small");
  private readonly worn = h("div.worn", { role: "group", ariaLabel: "Worn" });
  private readonly items = h("div.items", { role: "group", ariaLabel: "Bag" });
  readonly element = h("section.panel.bag", {}, h("header", {}, button("Bag", () => this.toggle()), this.room, this.purse), this.worn, this.items);

  constructor(
    private readonly play: Play,
    private readonly desk: Desk,
  ) {
    if (innerWidth < 900) this.toggle();
  }

  toggle(): void {
    this.element.classList.toggle("shut");
  }

  private use(item: Item, one: boolean): void {
    const { play, desk } = this;
    if (desk.sheet?.take) desk.sheet.take(item, one);
    else if (play.guide.potions[item.kind]) void play.run("combat.drink", { kind: item.kind });
    else if (play.guide.gear[item.kind]) void play.run("gear.equip", { item: item.id });
    else play.log.warn("That is for crafting, trading or selling.");
  }

  update(): void {
    const { play } = this;
    const causes = [play.player.containers, play.guide];
    const { balances, items, capacity } = play.container();
    refresh(this.purse, causes, () => [...balances].map(([currency, amount]) => h("span", {}, money(currency, amount))));
    refresh(this.room, causes, () => [capacity === undefined ? "" : `${items.length}/${capacity}`]);
    refresh(this.worn, causes, () => SLOTS.map((slot) => {
      const item = play.container("gear").items.find((worn) => worn.slot === slot);
      return item ? tile(play, item.kind, 1n, () => play.run("gear.unequip", { item: item.id })) : h("span.tile.empty", { title: titleOf(slot) });
    }));
    refresh(this.items, causes, () => [
      ...items.map((item) => tile(play, item.kind, item.quantity, (event) => this.use(item, event.shiftKey))),
      ...Array.from({ length: Math.max(2 * COLUMNS - items.length, (COLUMNS - (items.length % COLUMNS)) % COLUMNS) }, () => h("span.tile.empty")),
    ]);
  }
}
