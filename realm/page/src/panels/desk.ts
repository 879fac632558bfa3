import type { Item } from "worldd";
import { h, localButton, setText, show } from "../dom.js";

/** Something that the player does with the bag at hand, such as a trade. */
export interface Sheet {
  readonly title: string;
  readonly body: HTMLElement;
  /** Whether the game has it now, which a deployment can change. By default it has. */
  isOffered?(): boolean;
  /** Marks its button in the menu. It is called at every frame, also while the sheet is closed. */
  hasNews?(): boolean;
  /** It is called at every frame while the sheet is open. */
  update(now: number): void;
  opened?(): void;
  /** The player has closed it, or opened another. */
  dismissed?(): void;
  /** Replaces what choosing an item of the bag does. The quantity is how many of the stack the player has chosen. */
  readonly take?: (item: Item, quantity: bigint) => unknown;
  /** What take does, in a word such as "Offer". */
  readonly takeLabel?: string;
}

const CLOSE = { ariaLabel: "Close", className: "close" };

/** Shows one sheet at a time. */
export class Desk {
  private readonly heading = h("h2");
  private readonly content = h("div.content.scrolls");
  private readonly header = h("header", {}, this.heading, localButton("×", () => this.dismiss(), CLOSE));
  readonly element = h("section.panel.desk", { hidden: true, role: "dialog" }, this.header, this.content);
  sheet?: Sheet;

  open(sheet: Sheet): void {
    if (this.sheet === sheet || sheet.isOffered?.() === false) return;
    this.dismiss();
    this.sheet = sheet;
    this.content.replaceChildren(sheet.body);
    this.content.scrollTop = 0;
    sheet.opened?.();
  }

  /** Takes a sheet away that has ended by itself. */
  close(sheet: Sheet): void {
    if (this.sheet === sheet) this.sheet = undefined;
  }

  /** Reports whether one was open. */
  dismiss(): boolean {
    const { sheet } = this;
    this.sheet = undefined;
    sheet?.dismissed?.();
    return sheet !== undefined;
  }

  toggle(sheet: Sheet): void {
    if (this.sheet === sheet) this.dismiss();
    else this.open(sheet);
  }

  update(now: number): void {
    if (this.sheet?.isOffered?.() === false) this.dismiss();
    this.sheet?.update(now);
    show(this.element, this.sheet !== undefined);
    if (!this.sheet || this.element.ariaLabel === this.sheet.title) return;
    this.element.ariaLabel = this.sheet.title;
    setText(this.heading, this.sheet.title);
  }
}
