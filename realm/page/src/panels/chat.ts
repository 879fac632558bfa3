import { form, h, quoted } from "../dom.js";
import type { Effects } from "../effects.js";
import type { Line } from "../game.js";
import type { Play } from "../play.js";

const HELP = "/p party, /g everyone, /w NAME whisper, /name NAME, /invite NAME, /kick NAME, /leave";

export class Chat {
  private readonly input = h("input", { maxLength: 400, placeholder: "Enter to talk, or /help", ariaLabel: "Say" });
  readonly element: HTMLElement;

  constructor(
    private readonly play: Play,
    effects: Effects,
  ) {
    this.element = h("section.chat", {}, play.log.element, form(() => this.submit(), this.input));
    play.player.onNotice("chat.line", (line) => {
      this.print(line);
      effects.hear(line);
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
      case "name":
        return play.run("names.choose", { name });
      case "invite":
        return this.invite(name);
      case "kick":
        return play.run("party.kick", { name });
      case "leave":
        return play.run("party.leave");
      default:
        play.log.tell(HELP);
        return true;
    }
  }

  async invite(name: string): Promise<unknown> {
    const invited = await this.play.run("party.invite", { name });
    if (invited) this.play.log.add("news", "You have invited ", quoted(name), ".");
    return invited;
  }
}
