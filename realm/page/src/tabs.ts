import { h, localButton, show } from "./dom.js";

/** A row of buttons, each of which shows one page. The first is shown at first. */
export class Tabs<Name extends string> {
  readonly element: HTMLElement;
  current: Name;
  private readonly buttons = new Map<Name, HTMLElement>();

  constructor(private readonly pages: Record<Name, HTMLElement>) {
    const names = Object.keys(pages) as Name[];
    for (const name of names) this.buttons.set(name, localButton(name, () => this.select(name)));
    this.element = h("div", {}, h("div.tabs", {}, ...this.buttons.values()), ...names.map((name) => pages[name]));
    this.current = names[0] as Name;
    this.select(this.current);
  }

  select(chosen: Name): void {
    this.current = chosen;
    for (const [name, element] of this.buttons) {
      element.ariaPressed = String(name === chosen);
      show(this.pages[name], name === chosen);
    }
  }
}
