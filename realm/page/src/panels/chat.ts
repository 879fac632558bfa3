import { form, h, isTouch, quoted } from "../dom.js";
import type { Command } from "../game.js";
import type { Play } from "../play.js";
import type { Screen } from "../screen.js";

interface Line {
  channel: string;
  speaker: bigint;
  from: string;
  to: string;
  text: string;
}

declare module "../game.js" {
  interface Notices {
    "chat.line": Line;
  }
  interface Commands {
    "names.choose": Command<{ name: string }>;
    "chat.send": Command<{ channel: string; to?: string; text: string }>;
  }
}

const HELP = "/p party, /g everyone, /w NAME whisper";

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
    play.player.onNotice("chat.line", (line) => {
      this.print(line);
      screen.effects.hear(line);
    });
    play.player.on("missed", (count) => play.log.tell(`${count} messages were missed.`));
  }

  focus(text?: string): void {
    this.input.value = text ?? this.input.value;
    this.input.focus();
  }

  private print({ channel, speaker, from, to, text }: Line): void {
    const who = channel !== "whisper" ? [channel === "say" ? "" : `[${channel}] `, quoted(from)] : speaker === this.play.self.id ? ["To ", quoted(to)] : [quoted(from), " whispers"];
    this.play.log.add(channel, h("b", {}, ...who, ": "), quoted(text));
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
    const [, command = "s", rest = typed] = /^\/(\S*)\s*(.*)$/s.exec(typed) ?? [];
    const name = rest.replace(/^"(.*)"$/, "$1");
    switch (command.toLowerCase()) {
      case "s":
        return play.run("chat.send", { channel: "say", text: rest });
      case "p":
        return play.run("chat.send", { channel: "party", text: rest });
      case "g":
        return play.run("chat.send", { channel: "global", text: rest });
      case "w": {
        const [, long, short, text = ""] = /^(?:"([^"]*)"|(\S*))\s*(.*)$/s.exec(rest) ?? [];
        return play.run("chat.send", { channel: "whisper", to: long ?? short, text });
      }
      default: {
        const { chatCommands } = this.screen;
        const added = chatCommands.get(command.toLowerCase());
        if (added) return added.run(name);
        play.log.tell([HELP, ...[...chatCommands.values()].map(({ usage }) => usage)].join(", "));
        return true;
      }
    }
  }
}

export function addChat(screen: Screen): void {
  const { play } = screen;
  const chat = new Chat(play, screen);
  screen.place("chat", chat.element);
  screen.startTyping = (text) => chat.focus(text);
  for (const code of ["Enter", "NumpadEnter"]) screen.addKey(code, () => chat.focus());
  screen.addChatCommand("name", "/name NAME", (name) => play.run("names.choose", { name }));
  screen.addPlayerAction({
    label: "Whisper",
    act: (name) => chat.focus(`/w ${name.includes(" ") ? `"${name}"` : name} `),
  });
}
