import { button, h, isTouch, localButton, quoted, setText, show } from "../dom.js";
import { stored } from "../login.js";
import type { Play } from "../play.js";

/** A newcomer's steps, each with the command that completes it, and with its words for a keyboard and for a finger. */
const LESSONS: readonly { command: string; keys: string; touch?: string }[] = [
  {
    command: "combat.use",
    keys: "W A S D walks. Find a wolf beyond the east gate, and press Space.",
    touch: "Tap the ground to walk. Find a wolf beyond the east gate, and tap it.",
  },
  {
    command: "mobs.loot",
    keys: "Stay until it falls, and press E to loot it.",
    touch: "Stay until it falls, and tap it again to loot it.",
  },
  {
    command: "trade.done",
    keys: "Open this page in a second tab for a second player. Walk up to them, and press T to trade.",
    touch: "Open this page in a second tab for a second player. Walk up to them, tap them, and choose Trade.",
  },
  { command: "restart", keys: "Now kill the server with SIGKILL, and start it again. Nothing will be lost." },
];

const LOST = "The connection is lost. Looking for the server…";

const closeButton = (ariaLabel: string, close: () => void): HTMLElement =>
  localButton("×", close, { ariaLabel, className: "close" });

/** What waits for the player: a lost connection, its death, an announcement, others' offers, and the next lesson. */
export class Prompts {
  private readonly outage = h("div.panel.outage", { role: "status" }, LOST);
  private readonly rise = button("Rise again", () => this.play.run("combat.respawn"));
  private readonly death = h("div.panel", {}, h("span", {}, "You have fallen."), this.rise);
  private readonly announcement = h("div.panel.announcement", { role: "status", ariaLabel: "Announcement" });
  private readonly lessonText = h("span");
  private readonly lesson = h("div.panel.lesson", {}, this.lessonText);
  private learnt: number;
  readonly element: HTMLElement;

  /** The others are those of the modules. */
  constructor(
    private readonly play: Play,
    ...others: HTMLElement[]
  ) {
    const { player } = play;
    const rest = h("div.rest.scrolls", {}, ...others, this.announcement, this.lesson);
    this.element = h("div.prompts", {}, this.outage, this.death, rest);
    this.lesson.append(closeButton("Hide the hints", () => this.learn(LESSONS.length)));
    show(this.announcement, false);
    this.learnt = Number(stored("localStorage", `lessons.${player.account}`)) || 0;
    player.onNotice("worldd.broadcast", ({ text }) => this.announce(text));
    let lost = false;
    player.on("connection", (connected) => {
      if (connected && lost) play.log.tell("You are connected again.");
      if (connected && lost && this.learnt === LESSONS.length - 1) this.learn(LESSONS.length);
      lost = !connected;
    });
  }

  /** It stays until it is closed, since the player may be away. The log keeps one that the next replaces. */
  private announce(text: string): void {
    const { announcement } = this;
    announcement.replaceChildren(quoted(text), closeButton("Close the announcement", () => show(announcement, false)));
    show(announcement, true);
    this.play.log.add("announced", quoted(text));
  }

  private learn(count: number): void {
    this.learnt = count;
    stored("localStorage", `lessons.${this.play.player.account}`, String(count));
  }

  update(): void {
    const { player, self, done, guide } = this.play;
    show(this.outage, !player.connected);
    show(this.death, self.components.vitals?.health === 0);
    const reached = LESSONS.findLastIndex(({ command }) => done.has(command)) + 1;
    if (reached > this.learnt) this.learn(reached);
    // They are about the stock data.
    const lesson = guide.name === "demo" ? LESSONS[this.learnt] : undefined;
    show(this.lesson, lesson !== undefined);
    if (lesson) setText(this.lessonText, (isTouch() && lesson.touch) || lesson.keys);
  }
}
