import type { ChatLineNotice as Line } from "../bindings.js";
import { type Child, form, h, isTouch, quoted, timeLeft } from "../dom.js";
import type { Play } from "../play.js";
import type { Screen } from "../screen.js";
import { ChatHistory } from "./chat-history.js";

const HELP = "/p party, /gu guild, /g everyone, /w NAME whisper";

/** The channel of each slash command that takes only a text. */
const CHANNELS = new Map([
  ["s", "say"],
  ["p", "party"],
  ["gu", "guild"],
  ["g", "global"],
]);

/** Returns what a player types to begin a whisper. */
export const whisperPrefix = (name: string): string => `/w ${name.includes(" ") ? `"${name}"` : name} `;

/** The log, with the box in which the player types. */
class Chat {
  private readonly input = h("input", {
    maxLength: 400,
    placeholder: isTouch() ? "Talk, or /help" : "Enter to talk, or /help",
    ariaLabel: "Say",
  });
  readonly element: HTMLElement;

  constructor(
    private readonly play: Play,
    private readonly screen: Screen,
  ) {
    this.element = h("section.chat", {}, play.log.element, form(() => void this.submit(), this.input));
  }

  focus(text?: string): void {
    this.input.value = text ?? this.input.value;
    this.input.focus();
  }

  print(channel: string, heading: Child[], text: string): void {
    this.play.log.add(channel, h("b", {}, ...heading, ": "), quoted(text));
  }

  headingOf({ channel, speaker, from, to, away }: Line): Child[] {
    if (channel !== "whisper") return [channel !== "say" && `[${channel}] `, quoted(from)];
    return speaker === this.play.self.id ? ["To ", quoted(to), away && ", who is away"] : [quoted(from), " whispers"];
  }

  private async submit(): Promise<void> {
    const typed = this.input.value.trim();
    this.input.value = "";
    this.input.blur();
    // What was refused is put back, to be mended.
    if (typed && !(await this.obey(typed))) this.input.value ||= typed;
  }

  private async obey(typed: string): Promise<unknown> {
    const { play } = this;
    const { chatCommands } = this.screen;
    const [, word = "s", rest = typed] = /^\/(\S*)\s*(.*)$/s.exec(typed) ?? [];
    const command = word.toLowerCase();
    const channel = CHANNELS.get(command);
    if (channel) return play.run("chat.send", { channel, text: rest });
    if (command === "w") {
      const [, long, short, text = ""] = /^(?:"([^"]*)"|(\S*))\s*(.*)$/s.exec(rest) ?? [];
      return play.run("chat.send", { channel: "whisper", to: long ?? short, text, even_if_away: true });
    }
    const added = chatCommands.get(command);
    if (added) return added.run(rest.replace(/^"(.*)"$/, "$1"));
    play.log.tell([HELP, ...[...chatCommands.values()].map(({ usage }) => usage)].join(", "));
    return true;
  }
}

export function addChat(screen: Screen): void {
  const { play } = screen;
  const chat = new Chat(play, screen);
  const history = new ChatHistory(play);
  screen.place("chat", chat.element);
  screen.addPanel(history, "KeyY");
  screen.startTyping = (text) => chat.focus(text);
  for (const code of ["Enter", "NumpadEnter"]) screen.addKey(code, () => chat.focus());
  screen.addChatCommand("name", "/name NAME", (name) => play.run("names.choose", { name }));
  screen.addChatCommand("mute", "/mute NAME", (name) => history.muted.add(name));
  screen.addChatCommand("unmute", "/unmute NAME", (name) => history.muted.remove(name));
  screen.addPlayerAction({ label: "Whisper", act: (name) => chat.focus(whisperPrefix(name)) });

  play.player.onNotice("chat.line", (line) => {
    chat.print(line.channel, chat.headingOf(line), line.text);
    history.hear(line);
    screen.effects.hear(line);
  });
  play.player.onNotice("chat.silenced", ({ seconds, reason }) => {
    if (seconds === 0n) play.log.tell("You may chat again.");
    else play.log.add("announced", `You may not chat for ${timeLeft(1000 * Number(seconds))}. `, quoted(reason));
  });
  play.player.on("missed", (count) => {
    play.log.tell(`${count} messages were missed.`);
    history.reload();
  });
  void history.catchUp(({ from, text }) => {
    chat.print("whisper", [quoted(from), " whispered while you were away"], text);
  });
}
