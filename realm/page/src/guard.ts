// Decides which presses count. It watches the whole screen, so that no panel has to.
//
// A button's meaning is its label, with the data-key of the row that it is in. data-meaning replaces both.

/** For so many milliseconds after a button has left a place, a press there may still be meant for it. */
const REACTION = 500;

interface Box {
  readonly left: number;
  readonly top: number;
  readonly right: number;
  readonly bottom: number;
}

/** The visible part of a button. */
interface Spot extends Box {
  readonly meaning: string;
  /** The area that it scrolls in, with that area's offset and the size of its content. */
  readonly scroller: Element | null;
  readonly offset: string;
  readonly extent: string;
}

function meaningOf(button: HTMLElement): string {
  const key = button.closest<HTMLElement>("[data-key]")?.dataset.key;
  return button.dataset.meaning ?? `${key}\n${button.ariaLabel ?? button.textContent}`;
}

const offsetOf = (scroller: Element | null): string => `${scroller?.scrollLeft} ${scroller?.scrollTop}`;
const extentOf = (scroller: Element | null): string => `${scroller?.scrollWidth} ${scroller?.scrollHeight}`;

function intersect(a: Box, b: Box): Box | undefined {
  const box = {
    left: Math.max(a.left, b.left),
    top: Math.max(a.top, b.top),
    right: Math.min(a.right, b.right),
    bottom: Math.min(a.bottom, b.bottom),
  };
  return box.left < box.right && box.top < box.bottom ? box : undefined;
}

const contains = (box: Box, { clientX: x, clientY: y }: MouseEvent): boolean =>
  x >= box.left && x <= box.right && y >= box.top && y <= box.bottom;

function spotOf(button: HTMLElement): Spot | undefined {
  if (button.closest("[inert]")) return undefined;
  const scroller = button.closest(".scrolls");
  const box = intersect(button.getBoundingClientRect(), (scroller ?? button).getBoundingClientRect());
  const scrolling = { scroller, offset: offsetOf(scroller), extent: extentOf(scroller) };
  return box && { ...box, ...scrolling, meaning: meaningOf(button) };
}

const signature = ({ meaning, left, top, right, bottom }: Spot): string => [left, top, right, bottom, meaning].join();

/** The player knows of a move that it has made itself. */
const hasBeenScrolled = ({ scroller, offset, extent }: Spot): boolean =>
  offset !== offsetOf(scroller) && extent === extentOf(scroller);

/** Meters and the map's caption change all the time, and move nothing. */
const movesButtons = ({ target }: MutationRecord): boolean =>
  !(target instanceof Element && target.closest(".meter, .minimap"));

/**
 * Makes a button wait while the server is away, while its last press has no answer, and just after it has taken the
 * place of a button with another meaning.
 */
export class Guard {
  private spots = new Map<HTMLElement, Spot | undefined>();
  private vacated: (Spot & { until: number })[] = [];
  private lastPress?: Spot & { until: number };

  constructor(
    private readonly root: HTMLElement,
    private readonly isConnected: () => boolean,
    signal: AbortSignal,
  ) {
    // It runs before any event can follow the change.
    const observer = new MutationObserver((records) => records.some(movesButtons) && this.measure());
    const attributeFilter = ["hidden", "class", "inert", "data-key", "aria-label"];
    observer.observe(root, { subtree: true, childList: true, characterData: true, attributeFilter });
    signal.addEventListener("abort", () => observer.disconnect());
    const options = { capture: true, signal };
    addEventListener("resize", () => this.measure(), options);
    root.addEventListener("scroll", () => this.measure(), options);
    root.addEventListener("click", (event) => this.checkClick(event), options);
    root.addEventListener("pointerdown", (event) => this.checkWalk(event), options);
    root.addEventListener("submit", (event) => (event.target as Element).ariaBusy && stop(event), options);
  }

  private measure(): void {
    const before = [...this.spots.values()];
    this.spots = new Map([...this.root.querySelectorAll("button")].map((button) => [button, spotOf(button)]));
    const present = new Set([...this.spots.values()].map((spot) => spot && signature(spot)));
    const until = performance.now() + REACTION;
    for (const spot of before) {
      if (spot && !present.has(signature(spot)) && !hasBeenScrolled(spot)) this.vacated.push({ ...spot, until });
    }
    this.update();
  }

  private mustWait(button: HTMLElement): boolean {
    if (!this.isConnected() && !button.classList.contains("local")) return true;
    if (button.closest("[aria-busy]")) return true;
    const spot = this.spots.get(button);
    return spot !== undefined && this.vacated.some((old) => old.meaning !== spot.meaning && intersect(old, spot));
  }

  /** Marks the buttons that wait. It is called at every frame. */
  update(): void {
    const now = performance.now();
    this.vacated = this.vacated.filter(({ until }) => until > now);
    this.root.classList.toggle("offline", !this.isConnected());
    for (const button of this.spots.keys()) {
      const mark = this.mustWait(button) ? "true" : null;
      if (button.ariaDisabled !== mark) button.ariaDisabled = mark;
    }
  }

  private checkClick(event: MouseEvent): void {
    const button = (event.target as Element).closest("button");
    if (!button) return;
    const last = this.lastPress;
    // A system's double click can be slower than REACTION.
    const isStray = event.detail > 1 && last && contains(last, event) && last.meaning !== meaningOf(button);
    if (isStray || this.mustWait(button)) return stop(event);
    const spot = spotOf(button);
    this.lastPress = spot && { ...spot, until: performance.now() + REACTION };
  }

  /** The second half of a double click must not send the player walking, if the first has taken the button away. */
  private checkWalk(event: PointerEvent): void {
    const last = this.lastPress;
    const isStray = last && last.until > performance.now() && contains(last, event);
    if (isStray && event.target instanceof HTMLCanvasElement) stop(event);
  }
}

function stop(event: Event): void {
  event.preventDefault();
  event.stopPropagation();
}
