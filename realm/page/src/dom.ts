export type Child = Node | string | false | undefined;

/** Makes an element from "tag.class.class". A child that is a string is always text. */
export function h<K extends keyof HTMLElementTagNameMap>(
  what: K | `${K}.${string}`,
  properties: Partial<HTMLElementTagNameMap[K]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[K] {
  const [tag, ...classes] = what.split(".");
  const element = Object.assign(document.createElement(tag as K), properties);
  element.classList.add(...classes.filter(Boolean));
  element.append(...present(children));
  return element;
}

const present = (children: Child[]): (Node | string)[] =>
  children.filter((child) => child !== false && child !== undefined);

/** Marks an element as busy for as long as the work that it has started, if that is a promise, is pending. */
export function busyWith(element: Element, work: unknown): void {
  if (!(work instanceof Promise)) return;
  element.ariaBusy = "true";
  void work.finally(() => (element.ariaBusy = null));
}

export function button(label: string, act: () => unknown, more: Partial<HTMLButtonElement> = {}): HTMLButtonElement {
  const element = h("button", { type: "button", onclick: () => busyWith(element, act()), ...more }, label);
  return element;
}

/** A button that sends nothing to the server, and so works during an outage. */
export function localButton(...args: Parameters<typeof button>): HTMLButtonElement {
  const element = button(...args);
  element.classList.add("local");
  return element;
}

/** Names a control's key. It is not shown on a touch screen. */
export const keyCap = (key: string): HTMLElement => h("kbd", { ariaHidden: "true" }, key);

/** Reports whether the player points with a finger, and so may have no keyboard. */
export const isTouch = (): boolean => matchMedia("(pointer: coarse)").matches;

/** A player's text, which cannot turn the text around it from right to left. */
export const quoted = (text: string): HTMLElement => h("bdi", {}, text);

const builtFrom = new WeakMap<Element, unknown[]>();
let drawing = 0;

/** Has every list and every refreshed element drawn again, since any title or price may have changed. */
export function outdateAll(): void {
  drawing++;
}

/** Returns some causes together with the one that outdateAll changes. */
export const allCauses = (causes: readonly unknown[]): unknown[] => [drawing, ...causes];

/** Fills an element anew if any of the causes differs from the last time, so it can be called at each frame. */
export function refresh(element: Element, ownCauses: unknown[], build: () => Child[]): void {
  const causes = allCauses(ownCauses);
  const last = builtFrom.get(element);
  if (last?.length === causes.length && last.every((cause, i) => cause === causes[i])) return;
  builtFrom.set(element, causes);
  element.replaceChildren(...present(build()));
}

export const setText = (element: Element, text: string): void => refresh(element, [text], () => [text]);

/** Says what the buttons in an element act on, or on which terms. The guard makes them wait after a change. */
export function setKey(element: HTMLElement, key: string): void {
  if (element.dataset.key !== key) element.dataset.key = key;
}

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

export const textField = (label: string, maxLength: number, more: Partial<HTMLInputElement> = {}): HTMLInputElement =>
  h("input", { placeholder: label, ariaLabel: label, maxLength, ...more });

type Choice = readonly [value: string, title: string];

const options = (choices: Choice[], chosen?: string): HTMLElement[] =>
  choices.map(([value, title]) => h("option", { value, selected: value === chosen }, title));

export const choiceField = (label: string, choices: Choice[] = []): HTMLSelectElement =>
  h("select", { ariaLabel: label }, ...options(choices));

/** Fills a field with choices that a deployment can change, and keeps the chosen one. Call it at each frame. */
export const refreshChoices = (field: HTMLSelectElement, choices: () => Choice[]): void =>
  refresh(field, [], () => options(choices(), field.value));

/** An input for a whole number that fits 64 bits. Its form is not submitted with anything else in it. */
export function amountField(label: string, more: Partial<HTMLInputElement> = {}): HTMLInputElement {
  const properties = { inputMode: "numeric", pattern: " *[0-9]{0,18} *", placeholder: label, ariaLabel: label };
  return h("input.amount", { ...properties, title: "A whole number of up to 18 digits, such as 25", ...more });
}

/** Returns the number in an amountField, or 0 if it is empty. If it has anything else, it tells the player instead. */
export function amountOf(field: HTMLInputElement): bigint | undefined {
  return field.reportValidity() ? BigInt(field.value) : undefined;
}

export function form(submit: () => unknown, ...children: Child[]): HTMLFormElement {
  const onsubmit = (event: Event): void => {
    event.preventDefault();
    busyWith(element, submit());
  };
  const element = h("form", { onsubmit, autocomplete: "off" }, ...children);
  return element;
}

/** As in "5 min". It is never less than a minute. */
export function timeLeft(milliseconds: number): string {
  const minutes = Math.max(Math.ceil(milliseconds / 60_000), 1);
  if (minutes < 120) return `${minutes} min`;
  const hours = Math.round(minutes / 60);
  return hours < 72 ? `${hours} h` : `${Math.round(hours / 24)} days`;
}
