import { button, form, h, quoted, show, textField } from "../dom.js";
import { List } from "../list.js";
import type { Play } from "../play.js";

/** The names and the words of one way to ignore a player. */
export interface Ignoring {
  readonly query: "friends.blocked" | "chat.muted";
  readonly add: "friends.block" | "chat.mute";
  readonly remove: "friends.unblock" | "chat.unmute";
  /** As in "Block", "Unblock" and "blocked". */
  readonly words: readonly [add: string, remove: string, state: string];
  /** It is called after each change. */
  changed?(): void;
}

/** The players whom this one has blocked, or those whom it has muted, with a form to add another. */
export class Ignored {
  readonly element: HTMLElement;
  private readonly list: List<string>;
  private names: readonly string[] = [];
  private isStale = true;
  private isLoading = false;

  constructor(
    private readonly play: Play,
    private readonly how: Ignoring,
  ) {
    const [addLabel, removeLabel, state] = how.words;
    this.list = new List<string>({
      label: `Players you have ${state}`,
      empty: `You have ${state} nobody.`,
      key: (name) => name,
      draw: (name) => h("li", {}, h("div", {}, quoted(name)), button(removeLabel, () => this.remove(name))),
    });
    const field = textField(`Name to ${addLabel.toLowerCase()}`, 128, { required: true });
    const submit = async (): Promise<void> => {
      if (await this.add(field.value.trim())) adding.reset();
    };
    const adding = form(submit, h("div.row", {}, field, h("button", {}, addLabel)));
    this.element = h("div.roll", {}, adding, this.list.element);
    show(this.list.element, false);
  }

  async add(name: string): Promise<boolean> {
    return this.report(await this.play.run(this.how.add, { name }), this.how.words[2], name);
  }

  async remove(name: string): Promise<boolean> {
    return this.report(await this.play.run(this.how.remove, { name }), `un${this.how.words[2]}`, name);
  }

  private report(result: unknown, done: string, name: string): boolean {
    this.reload();
    if (!result) return false;
    this.play.log.add("news", `You have ${done} `, quoted(name), ".");
    this.how.changed?.();
    return true;
  }

  /** Has the list read again when it is next shown. */
  reload(): void {
    this.isStale = true;
  }

  update(): void {
    if (this.isStale && !this.isLoading && this.play.player.connected) void this.load();
    this.list.show(this.names);
  }

  private async load(): Promise<void> {
    this.isStale = false;
    this.isLoading = true;
    const names: string[] = [];
    let page = await this.play.ask(this.how.query, {});
    while (page) {
      names.push(...page.names);
      if (page.next === 0n) break;
      page = await this.play.ask(this.how.query, { after: page.next });
    }
    this.isLoading = false;
    if (!page) return;
    this.names = names;
    show(this.list.element, true);
  }
}
