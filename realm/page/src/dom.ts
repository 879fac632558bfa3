export type Child = Node | string | false | undefined;

/** Makes an element from "tag.class.class". A child that is a string is always text. */
export function h<K extends keyof HTMLElementTagNameMap>(what: K | `${K}.${string}`, properties: Partial<HTMLElementTagNameMap[K]> = {}, ...children: Child[]): HTMLElementTagNameMap[K] {
  const [tag, ...classes] = what.split(".");
  const element = Object.assign(document.createElement(tag as K), properties);
  element.classList.add(...classes.filter(Boolean));
  element.append(...present(children));
  return element;
}

const present = (children: Child[]): (Node | string)[] => children.filter((child) => child !== false && child !== undefined);

export const button = (label: string, onclick: () => unknown, more: Partial<HTMLButtonElement> = {}): HTMLButtonElement => h("button", { type: "button", onclick, ...more }, label);

/** A player's text, which cannot turn the text around it from right to left. */
export const quoted = (text: string): HTMLElement => h("bdi", {}, text);

const builtFrom = new WeakMap<Element, unknown[]>();

/** Fills an element anew if any of the causes differs from the last time, so it can be called at each frame. */
export function refresh(element: Element, causes: unknown[], build: () => Child[]): void {
  const last = builtFrom.get(element);
  if (last?.length === causes.length && last.every((cause, i) => cause === causes[i])) return;
  builtFrom.set(element, causes);
  element.replaceChildren(...present(build()));
}

export const setText = (element: Element, text: string): void => refresh(element, [text], () => [text]);

export function show(element: HTMLElement, shown: boolean): void {
  if (element.hidden === shown) element.hidden = !shown;
}

/** A bar that is so full, with a caption. */
export class Meter {
  private readonly fill = h("i");
  private readonly caption = h("span");
  readonly element: HTMLElement;

  constructor(kind: string) {
    this.element = h(`div.meter.${kind}`, {}, this.fill, this.caption);
  }

  set(share: number, caption: string): void {
    this.fill.style.transform = `scaleX(${Math.min(Math.max(share || 0, 0), 1).toFixed(3)})`;
    setText(this.caption, caption);
  }
}

/** An input for a whole number of any size. */
export const amountField = (label: string, more: Partial<HTMLInputElement> = {}): HTMLInputElement =>
  h("input.amount", { inputMode: "numeric", pattern: " *[0-9]{0,18} *", title: "A whole number", placeholder: label, ariaLabel: label, ...more });

export function form(submit: () => unknown, ...children: Child[]): HTMLFormElement {
  const onsubmit = (event: Event): void => {
    event.preventDefault();
    submit();
  };
  return h("form", { onsubmit, autocomplete: "off" }, ...children);
}
