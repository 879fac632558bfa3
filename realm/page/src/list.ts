import { allCauses, h, setText } from "./dom.js";
import { explain } from "./messages.js";
import { fingerprint, type Watched } from "./watches.js";

export interface ListOptions<Row> {
  /** Names the list for a screen reader. */
  readonly label: string;
  /** What it says when it has no rows. */
  readonly empty?: string;
  /** Whether a row shows its rank, and so is drawn again when that changes. */
  readonly ranked?: boolean;
  /** Returns what the row's buttons act on, such as a listing's id. */
  key(row: Row): string | bigint;
  /** Returns the row's li. */
  draw(row: Row, rank: number): HTMLElement;
}

const areSame = (a: readonly unknown[], b: readonly unknown[]): boolean =>
  a.length === b.length && a.every((value, i) => value === b[i]);

/** A list whose rows keep their elements while they stay the same, so a change elsewhere loses no press or focus. */
export class List<Row> {
  readonly element: HTMLElement;
  private readonly status = h("li.status");
  /** The rows on the screen, by the fingerprints of what they were drawn from. */
  private drawn = new Map<string, HTMLElement>();
  private source?: Watched<Row> | readonly Row[];
  private causes: readonly unknown[] = [];

  constructor(private readonly options: ListOptions<Row>) {
    this.element = h("ul", { ariaLabel: options.label });
  }

  /** It can be called at every frame. The causes are whatever else the rows are drawn from. */
  show(source: Watched<Row> | readonly Row[], ownCauses: readonly unknown[] = []): void {
    const causes = allCauses(ownCauses);
    if (!areSame(causes, this.causes)) this.drawn.clear();
    else if (source === this.source) return;
    this.source = source;
    this.causes = causes;

    const view: Omit<Watched<Row>, "count"> = "rows" in source ? source : { rows: source, rank: 1, isLoaded: true };
    const elements = this.draw(view.rows, view.rank || 1);
    const status = view.error ? explain(view.error) : view.isLoaded ? this.options.empty : "Loading…";
    if (elements.length === 0 && status) {
      setText(this.status, status);
      elements.push(this.status);
    }
    this.arrange(elements);
  }

  private draw(rows: readonly Row[], firstRank: number): HTMLElement[] {
    const { options, drawn: before } = this;
    this.drawn = new Map();
    return rows.map((row, i) => {
      const key = `${options.label}/${options.key(row)}`;
      const print = fingerprint([key, row, options.ranked && firstRank + i]);
      const element = before.get(print) ?? options.draw(row, firstRank + i);
      before.delete(print); // an equal row needs an element of its own
      element.dataset.key = key;
      this.drawn.set(print, element);
      return element;
    });
  }

  /** Makes the elements the list's children, and leaves alone those that are in order already. */
  private arrange(elements: HTMLElement[]): void {
    const { element: list } = this;
    const wanted = new Set<Element>(elements);
    for (const child of [...list.children]) if (!wanted.has(child)) child.remove();
    for (const [i, element] of elements.entries()) {
      if (list.children[i] !== element) list.insertBefore(element, list.children[i] ?? null);
    }
  }
}
