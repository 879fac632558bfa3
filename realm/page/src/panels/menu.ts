import { h, keyCap, localButton, show } from "../dom.js";
import type { Desk, Sheet } from "./desk.js";

/** The buttons that open the panels. A small screen shows one button instead, which opens a sheet with the others. */
export class Menu {
  private readonly sheet: Sheet = { title: "Menu", body: h("nav.choices"), update: () => undefined };
  private readonly opener = localButton("Menu", () => this.desk.toggle(this.sheet), { className: "opener" });
  private readonly bar = h("nav.choices", { ariaLabel: "Panels" });
  private readonly buttons = new Map<Sheet, HTMLElement[]>();
  readonly element = h("div.menu", {}, this.bar, this.opener);

  constructor(private readonly desk: Desk) {}

  add(sheet: Sheet, key?: string): void {
    const addTo = (parent: HTMLElement): HTMLElement => {
      const element = localButton(sheet.title, () => this.desk.toggle(sheet));
      if (key) element.prepend(keyCap(key));
      return parent.appendChild(element);
    };
    this.buttons.set(sheet, [this.bar, this.sheet.body].map(addTo));
  }

  update(): void {
    let anyHasNews = false;
    for (const [sheet, buttons] of this.buttons) {
      const hasNews = sheet.hasNews?.() === true;
      anyHasNews ||= hasNews;
      for (const element of buttons) {
        element.classList.toggle("news", hasNews);
        show(element, sheet.isOffered?.() !== false);
      }
    }
    this.opener.classList.toggle("news", anyHasNews);
  }
}
