import { type Child, h } from "../dom.js";

const MAX_LINES = 200;

/** What the player is told. It outlasts a session. */
export class Log {
  readonly element = h("div.log.scrolls", { role: "log", tabIndex: 0, ariaLabel: "Chat and news" });
  readonly warning = h("div", { role: "alert" });

  add(kind: string, ...children: Child[]): void {
    const { element } = this;
    // It is laid out from the bottom, so it stays at the newest line without being measured.
    element.prepend(h(`p.${kind}`, {}, ...children));
    if (element.childElementCount > MAX_LINES) element.lastElementChild?.remove();
  }

  tell(text: string, kind = "news"): void {
    this.add(kind, text);
  }

  warn(text: string): void {
    this.flash("refusal", text);
  }

  /** Shows for a moment something that is no refusal, such as an item's name. */
  hint(text: string): void {
    this.flash("hint", text);
  }

  private flash(kind: string, text: string): void {
    this.warning.replaceChildren(h(`p.${kind}`, {}, text)); // it fades by itself
  }
}
