import type { MailSearchQueryResultLettersItem as Letter } from "../bindings.js";
import { button, h, quoted, show } from "../dom.js";
import { List } from "../list.js";
import type { Play } from "../play.js";
import type { Dialog } from "./dialog.js";
import { money, tile } from "./goods.js";

/** How many letters are shown at first, and how many more at each press of Older. */
const PAGE = 20;
/** A search that has failed is tried again after so many milliseconds. */
const RETRY = 2000;

/** The player's letters. The view has no words, so they are asked for again whenever it changes. */
export class Letters {
  private readonly list = new List<Letter>({
    label: "Letters",
    empty: "There are no letters.",
    key: ({ id }) => id,
    draw: (letter) => this.draw(letter),
  });
  private readonly older = button("Older", () => void (this.wanted += PAGE), { hidden: true });
  readonly element = h("div", {}, this.list.element, this.older);
  private wanted = PAGE;
  private letters?: Letter[];
  /** What the last search was for, and when to repeat it if it has failed. */
  private asked?: { inbox: unknown; kind: string; wanted: number; retryAt: number };

  constructor(private readonly play: Play, private readonly dialog: Dialog) {}

  /** The id of the newest letter on the screen. */
  get newest(): bigint | undefined {
    return this.letters?.[0]?.id;
  }

  /** Goes back to the first page. */
  rewind(): void {
    this.wanted = PAGE;
    this.asked = undefined;
  }

  /** Shows the letters that hold a kind of goods, or all letters if the kind is "". Call it at every frame. */
  update(kind: string): void {
    const { play, asked, wanted } = this;
    const inbox = play.watch("mail.inbox");
    const isCurrent = asked?.inbox === inbox && asked.kind === kind && asked.wanted === wanted;
    if (inbox.isLoaded && (!isCurrent || performance.now() >= asked.retryAt)) void this.search(inbox, kind);
    this.list.show(this.letters ?? { ...inbox, rows: [], isLoaded: false }, [play.player.containers]);
  }

  private async search(inbox: unknown, kind: string): Promise<void> {
    const asked = { inbox, kind, wanted: this.wanted, retryAt: Infinity };
    this.asked = asked;
    const letters: Letter[] = [];
    let before: bigint | undefined;
    while (before !== 0n && letters.length < asked.wanted) {
      const page = await this.play.ask("mail.search", { kind, before });
      if (this.asked !== asked) return;
      if (!page) {
        asked.retryAt = performance.now() + RETRY;
        return;
      }
      letters.push(...page.letters);
      before = page.next;
    }
    this.letters = letters;
    show(this.older, before !== 0n);
  }

  private draw({ id, from, subject, body, container }: Letter): HTMLElement {
    const { play } = this;
    const goods = container ? play.container(container) : undefined;
    const enclosed = [
      ...(goods?.items ?? []).map((item) => tile(play, item.kind, item.quantity)),
      ...[...(goods?.balances ?? [])].map((held) => h("span.coins", {}, money(...held))),
    ];
    const hasGoods = enclosed.length > 0;
    const text = h("div", {},
      h("b", {}, quoted(subject)),
      h("small", {}, from ? "From " : "From the realm", quoted(from)),
      body !== "" && h("p.letter", {}, quoted(body)),
      hasGoods && h("div.items", {}, ...enclosed));
    if (!hasGoods) return h("li", {}, text, button("Delete", () => play.run("mail.delete", { id })));
    const isSenderGone = from === "(deleted)";
    return h("li", {}, text,
      button("Take", () => this.claim(id)),
      isSenderGone && button("Discard", () => this.discard(id)),
      !isSenderGone && from !== "" && button("Return", () => play.run("mail.return", { id })));
  }

  private async discard(id: bigint): Promise<void> {
    const agrees = await this.dialog.confirm("Destroy this letter and all that is in it?", "Destroy");
    if (agrees) await this.play.run("mail.discard", { id });
  }

  private async claim(id: bigint): Promise<void> {
    const result = await this.play.run("mail.claim", { id });
    if (result?.left) this.play.log.warn("Some of it does not fit, and waits.");
  }
}
