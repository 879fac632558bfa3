import { button, h } from "../dom.js";

/** A list that the server gives newest first, a page at a time. */
export class Pages<T> {
  entries: T[] = [];
  private next = "0";
  private shown = 1;

  constructor(private readonly fetch: (before?: string) => Promise<{ entries: T[]; next: string } | undefined>) {}

  /** Reads as many pages as are shown, so that the player keeps their place. */
  async load(pages = this.shown): Promise<void> {
    const entries: T[] = [];
    const { shown } = this;
    let next: string | undefined;
    for (let i = 0; i < pages && next !== "0"; i++) {
      const page = await this.fetch(next);
      if (!page) return;
      entries.push(...page.entries);
      next = page.next;
      // The player may have asked for older ones meanwhile.
      if (pages >= shown) pages = Math.max(pages, this.shown);
    }
    [this.entries, this.next, this.shown] = [entries, next ?? "0", pages];
  }

  /** The row that asks for more, if there is more. */
  olderRow(): HTMLElement | false {
    const { next } = this;
    const older = async (): Promise<void> => {
      const page = await this.fetch(next);
      // A second click, or a reload, may have come first.
      if (page && this.next === next) [this.entries, this.next, this.shown] = [[...this.entries, ...page.entries], page.next, this.shown + 1];
    };
    return next !== "0" && h("li", {}, button("Older", older));
  }
}
