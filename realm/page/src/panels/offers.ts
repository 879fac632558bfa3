import { button, type Child, h, localButton, refresh } from "../dom.js";

/** So many offers are shown at once, so that nobody can bury the screen in them. The others wait their turn. */
const MAX_SHOWN = 3;
/** Beyond so many, the oldest that waits is forgotten. */
const MAX_KEPT = 50;

/** Something that another player proposes. */
export interface Offer {
  /** A later offer with the same key takes this one's place. */
  readonly key: string;
  readonly text: Child[];
  /** The label of the button that accepts. */
  readonly yes: string;
  accept(): unknown;
  decline?(): unknown;
  /** The offer goes away once this is false. It is called at every frame. */
  stands(): boolean;
}

export class Offers {
  readonly element = h("div.offers");
  private readonly all = new Map<string, Offer>();

  add(offer: Offer): void {
    this.all.set(offer.key, offer);
    if (this.all.size > MAX_KEPT) this.remove([...this.all.keys()][MAX_SHOWN] as string);
  }

  remove(key: string): void {
    this.all.delete(key);
  }

  private draw(offer: Offer): HTMLElement {
    const answer = (act: () => unknown) => (): unknown => {
      this.remove(offer.key);
      return act();
    };
    const yes = button(offer.yes, answer(() => offer.accept()), { className: "yes" });
    const no = (offer.decline ? button : localButton)("No", answer(() => offer.decline?.()));
    const element = h("div.panel", {}, h("span", {}, ...offer.text), yes, no);
    element.dataset.key = offer.key;
    return element;
  }

  update(): void {
    for (const offer of this.all.values()) if (!offer.stands()) this.remove(offer.key);
    const shown = [...this.all.values()].slice(0, MAX_SHOWN);
    refresh(this.element, shown, () => shown.map((offer) => this.draw(offer)));
  }
}
