import { type Child, h } from "../dom.js";

const MAX_LINES = 200;

/** What the player is told. It outlasts a session. */
export class Log {
  readonly element = h("div.log", { role: "log", tabIndex: 0, ariaLabel: "Chat and news" });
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
    const line = h("p", { onanimationend: () => line.remove() }, text);
    this.warning.replaceChildren(line);
  }
}
