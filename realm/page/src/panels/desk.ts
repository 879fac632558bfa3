import type { Item } from "worldd";
import { button, h, setText, show } from "../dom.js";

/** Something that the player does with the bag at hand, such as a trade. */
export interface Sheet {
  readonly title: string;
  readonly body: HTMLElement;
  /** Marks its button. */
  readonly hasNews?: boolean;
  update(now: number): void;
  opened?(): void;
  /** The player has closed it, or opened another. */
  dismissed?(): void;
  /** Replaces what a click on an item of the bag does. With shift it is about one of the stack. */
  take?(item: Item, one: boolean): void;
}

/** Shows one sheet at a time. */
export class Desk {
  private readonly heading = h("h2");
  private readonly content = h("div.content");
  private readonly buttons = new Map<Sheet, HTMLElement>();
  readonly element = h("section.panel.desk", { hidden: true, role: "dialog" }, h("header", {}, this.heading, button("×", () => this.dismiss(), { ariaLabel: "Close" })), this.content);
  sheet?: Sheet;

  open(sheet: Sheet): void {
    if (this.sheet === sheet) return;
    this.dismiss();
    this.sheet = sheet;
    this.content.replaceChildren(sheet.body);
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

  /** Returns buttons for sheets, which are by their keys' codes. */
  menu(sheets: Record<string, Sheet>): { element: HTMLElement; shortcut(code: string): (() => void) | undefined } {
    const toggle = (sheet: Sheet): void => void (this.sheet === sheet ? this.dismiss() : this.open(sheet));
    for (const [code, sheet] of Object.entries(sheets)) this.buttons.set(sheet, h("button", { onclick: () => toggle(sheet) }, h("kbd", { ariaHidden: "true" }, code.slice(-1)), sheet.title));
    const shortcut = (code: string): (() => void) | undefined => {
      const sheet = sheets[code];
      return sheet && (() => toggle(sheet));
    };
    return { element: h("nav.row", {}, ...this.buttons.values()), shortcut };
  }

  update(now: number): void {
    this.sheet?.update(now);
    show(this.element, this.sheet !== undefined);
    for (const [sheet, element] of this.buttons) element.classList.toggle("news", sheet.hasNews === true);
    if (!this.sheet || this.element.ariaLabel === this.sheet.title) return;
    setText(this.heading, (this.element.ariaLabel = this.sheet.title));
  }
}
