import type { ChatHistoryQueryResultLinesItem as PastLine, ChatLineNotice as Line } from "../bindings.js";
import { button, choiceField, form, h, localButton, quoted, show, textField } from "../dom.js";
import { List } from "../list.js";
import { stored } from "../login.js";
import type { Play } from "../play.js";
import { Tabs } from "../tabs.js";
import { Ignored } from "./ignored.js";
import "./chat.css";

const CHANNELS: [string, string][] = [
  ["whisper", "Whispers"],
  ["guild", "Guild"],
  ["party", "Party"],
  ["say", "Nearby"],
  ["global", "Everyone"],
];

/** The channels whose lines the server keeps. Of the others, the panel has what this session has heard. */
const KEPT = ["whisper", "guild"];
/** A new line cuts a channel's list to so many. */
const MAX_LINES = 200;

const NO_LINES: readonly PastLine[] = [];

const timeOfDay = new Intl.DateTimeFormat(undefined, { dateStyle: "short", timeStyle: "short" });

/** The panel that shows a channel's lines, sends to any channel without a slash command, and lists the muted. */
export class ChatHistory {
  readonly title = "Chat";
  readonly body: HTMLElement;
  readonly muted: Ignored;
  private readonly tabs: Tabs<"Lines" | "Muted">;
  private readonly channel = choiceField("Channel", CHANNELS);
  private readonly to = textField("To", 128, { required: true });
  private readonly text = textField("Message", 600);
  private readonly older = button("Older", () => this.load(this.next));
  private readonly list = new List<PastLine>({
    label: "Lines",
    empty: "Nothing has been said.",
    key: ({ id }) => id,
    draw: (line) => this.draw(line),
  });
  /** Each channel's lines, newest first. */
  private readonly lines = new Map<string, readonly PastLine[]>();
  /** Where the chosen channel's older lines begin, or 0 if there are none. */
  private next = 0n;
  private isStale = true;
  /** Counts the times that the history has been read anew, so that a late answer is known as one. */
  private generation = 0;
  /** A line that the server does not keep has no id, so it is given one below zero. */
  private heardCount = 0n;
  private hasUnread = false;

  constructor(private readonly play: Play) {
    this.muted = new Ignored(play, {
      query: "chat.muted",
      add: "chat.mute",
      remove: "chat.unmute",
      words: ["Mute", "Unmute", "muted"],
      changed: () => this.reload(),
    });
    this.channel.onchange = () => this.reload();
    const composer = form(
      () => this.send(),
      h("div.row", {}, this.channel, this.to),
      h("div.row", {}, this.text, h("button", {}, "Send")),
    );
    const lines = h("div.roll", {}, composer, this.list.element, this.older);
    this.tabs = new Tabs({ Lines: lines, Muted: this.muted.element });
    this.body = this.tabs.element;
  }

  private async send(): Promise<void> {
    const channel = this.channel.value;
    const whispering = channel === "whisper" && { to: this.to.value.trim(), even_if_away: true };
    if (await this.play.run("chat.send", { channel, text: this.text.value, ...whispering })) this.text.value = "";
  }

  private draw({ at, from, to, text }: PastLine): HTMLElement {
    const isOwn = from === this.play.nameOf(this.play.self);
    const reply = (): void => {
      this.to.value = from;
      this.text.focus();
    };
    const heading = h("small", {}, quoted(from), to && " to ", to && quoted(to), `, ${timeOfDay.format(new Date(at))}`);
    return h(
      "li",
      {},
      h("div", {}, heading, quoted(text)),
      !isOwn && to !== "" && localButton("Reply", reply),
      !isOwn && button("Mute", () => this.muted.add(from)),
    );
  }

  /** Adds a line that has just been said. */
  hear({ channel, id, from, to, text, away }: Line): void {
    this.heardCount++;
    const at = new Date().toISOString();
    const line = { id: id || -this.heardCount, at, from, to, text, away };
    const lines = [line, ...(this.lines.get(channel) ?? []).filter((other) => other.id !== line.id)];
    this.lines.set(channel, lines.slice(0, MAX_LINES));
    // The older pages go on from the last line that is left.
    const last = lines[MAX_LINES] && lines[MAX_LINES - 1];
    if (last && channel === this.channel.value && last.id > 0n) this.next = last.id;
  }

  /** Has the history read again when it is next shown. */
  reload(): void {
    this.isStale = true;
  }

  /** Reads the newest lines of the chosen channel, or the page that begins at before. */
  private async load(before?: bigint): Promise<void> {
    const { generation } = this;
    const channel = this.channel.value;
    const known = new Set(before ? [] : this.lines.get(channel));
    const page = await this.play.ask("chat.history", { channel, before });
    if (generation !== this.generation) return;
    // The first page replaces what was known when it was asked for, except for lines that the server does not keep.
    const stays = (line: PastLine): boolean =>
      (!known.has(line) || line.id < 0n) && !page?.lines.some(({ id }) => id === line.id);
    this.lines.set(channel, [...(this.lines.get(channel) ?? []).filter(stays), ...(page?.lines ?? [])]);
    this.next = page?.next ?? 0n;
  }

  /** Passes on the whispers that came while the player was away, unless this browser has shown them before. */
  async catchUp(print: (line: PastLine) => void): Promise<void> {
    const { play } = this;
    const key = `whispers.${play.self.id}`;
    const shownUpTo = BigInt(stored("localStorage", key) ?? 0);
    const { lines = [] } = (await play.ask("chat.history", { channel: "whisper" })) ?? {};
    const missed = lines.filter(({ id, to, away }) => away && to === play.nameOf(play.self) && id > shownUpTo);
    if (!missed[0]) return;
    stored("localStorage", key, String(missed[0].id));
    this.hasUnread = true;
    for (const line of missed.reverse()) print(line);
  }

  hasNews(): boolean {
    return this.hasUnread;
  }

  opened(): void {
    this.hasUnread = false;
    this.reload();
    this.muted.reload();
  }

  update(): void {
    if (this.tabs.current === "Muted") return this.muted.update();
    const channel = this.channel.value;
    if (!this.play.player.connected) {
      this.reload(); // lines may be missed meanwhile
    } else if (this.isStale) {
      this.isStale = false;
      this.generation++;
      this.next = 0n;
      if (KEPT.includes(channel)) void this.load();
    }
    this.to.disabled = channel !== "whisper";
    show(this.to, channel === "whisper");
    show(this.older, this.next !== 0n);
    this.list.show(this.lines.get(channel) ?? NO_LINES);
  }
}
