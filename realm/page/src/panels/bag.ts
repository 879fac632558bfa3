import type { Item } from "worldd";
import { type Child, h, localButton, refresh } from "../dom.js";
import { titleOf } from "../guide.js";
import type { Play } from "../play.js";
import type { Desk, Sheet } from "./desk.js";
import type { Dialog } from "./dialog.js";
import { effectOf, isTap, money, tile } from "./goods.js";

const SLOTS = ["head", "neck", "chest", "hands", "legs", "feet", "ring", "main_hand", "off_hand"];
const COLUMNS = 6;
/** layout.css has the same query. */
const SMALL_SCREEN = "(max-width: 900px), (max-height: 520px)";
const MATERIAL = "It is for crafting, trading or selling.";

/**
 * What the player owns and wears. A click uses an item at once. A tap or a right click first shows a card, which names
 * the item and asks how many.
 */
export class Bag {
  private readonly purse = h("div.purse");
  private readonly room = h("small");
  private readonly header = h("header", {}, localButton("Bag", () => this.toggle()), this.room, this.purse);
  private readonly worn = h("div.worn", { role: "group", ariaLabel: "Worn" });
  private readonly items = h("div.items", { role: "group", ariaLabel: "Bag" });
  readonly element = h("section.panel.bag", {}, this.header, h("div.scrolls", {}, this.worn, this.items));

  constructor(
    private readonly play: Play,
    private readonly desk: Desk,
    private readonly dialog: Dialog,
  ) {
    if (matchMedia(SMALL_SCREEN).matches) this.toggle();
  }

  toggle(): void {
    this.element.classList.toggle("shut");
  }

  private card({ kind, quantity }: Item, note = effectOf(this.play, kind)): Child[] {
    return [h("b", {}, this.play.describe(kind, quantity)), h("p.status", {}, note)];
  }

  private async give(sheet: Sheet, item: Item, event: MouseEvent, wantsCard: boolean): Promise<unknown> {
    if (!wantsCard) return sheet.take?.(item, event.shiftKey ? 1n : item.quantity);
    const chosen = await this.dialog.amount(this.card(item), sheet.takeLabel ?? "Add", item.quantity);
    // The sheet may have ended while the card was shown.
    if (chosen === undefined || this.desk.sheet !== sheet) return undefined;
    return sheet.take?.(item, chosen);
  }

  private async use(item: Item, event: MouseEvent, wantsCard: boolean): Promise<unknown> {
    const { play, desk, dialog } = this;
    if (desk.sheet?.take) return this.give(desk.sheet, item, event, wantsCard);
    const agrees = async (verb: string): Promise<boolean> => !wantsCard || dialog.confirm(this.card(item), verb);
    const { id, kind } = item;
    if (play.guide.potions[kind]) return (await agrees("Drink")) && play.run("combat.drink", { kind, item: id });
    if (play.guide.gear[kind]) return (await agrees("Wear")) && play.run("gear.equip", { item: id });
    if (wantsCard) return dialog.confirm(this.card(item, MATERIAL));
    return play.log.hint(`${play.describe(kind, item.quantity)}. ${MATERIAL}`);
  }

  private async takeOff(item: Item, wantsCard: boolean): Promise<unknown> {
    if (wantsCard && !(await this.dialog.confirm(this.card(item), "Take off"))) return undefined;
    return this.play.run("gear.unequip", { item: item.id });
  }

  private tile(item: Item, act: (event: MouseEvent, wantsCard: boolean) => unknown): HTMLElement {
    const element = tile(this.play, item.kind, item.quantity, (event) => act(event, isTap(event)));
    element.dataset.meaning = `item ${item.id} ${item.slot}`;
    element.oncontextmenu = (event) => {
      event.preventDefault();
      if (!element.ariaDisabled) act(event, true);
    };
    return element;
  }

  private drawSlot(slot: string): HTMLElement {
    const { play } = this;
    const item = play.container("gear").items.find((worn) => worn.slot === slot);
    if (item) return this.tile(item, (_, wantsCard) => this.takeOff(item, wantsCard));
    const title = `${titleOf(slot)}: nothing`;
    return h("span.tile.empty", { title, onclick: () => play.log.hint(title) });
  }

  update(): void {
    const { play } = this;
    const causes = [play.player.containers];
    const { balances, items, capacity } = play.container();
    const spare = Math.max(2 * COLUMNS - items.length, (COLUMNS - (items.length % COLUMNS)) % COLUMNS);
    this.element.classList.toggle("lending", this.desk.sheet?.take !== undefined);
    refresh(this.purse, causes, () => [...balances].map((balance) => h("span", {}, money(...balance))));
    refresh(this.room, causes, () => [capacity === undefined ? "" : `${items.length}/${capacity}`]);
    refresh(this.worn, causes, () => SLOTS.map((slot) => this.drawSlot(slot)));
    refresh(this.items, causes, () => [
      ...items.map((item) => this.tile(item, (event, wantsCard) => this.use(item, event, wantsCard))),
      ...Array.from({ length: spare }, () => h("span.tile.empty")),
    ]);
  }
}
