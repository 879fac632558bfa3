import { button, type Child, h, quoted, refresh, setText, show } from "../dom.js";
import { stored } from "../login.js";
import type { Play } from "../play.js";
import type { Trade } from "./trade.js";

/** So many offers are shown at once, so that nobody can bury the screen in them. */
const MAX_OFFERS = 3;

/** A newcomer's steps, each with the command that completes it. */
const LESSONS = [
  ["combat.use", "W A S D walks. Find a wolf beyond the east gate, and press Space."],
  ["mobs.loot", "Stay until it falls, and press E to loot it."],
  ["trade.done", "Open this page in a second tab for a second player. Walk up to them, and press T to trade."],
  ["restart", "Now kill the server with SIGKILL, and start it again. Nothing will be lost."],
] as const;

/** What waits for the player: a lost connection, an operator's announcement, its death, others' offers, and the next lesson. */
export class Prompts {
  private readonly outage = h("div.panel.outage", { role: "status" }, "The connection is lost. Looking for the server…");
  private readonly announcement = h("div.panel.announcement", { role: "status", ariaLabel: "Announcement", hidden: true });
  private readonly death = h("div.panel", {}, "You have fallen.", button("Rise again", () => this.play.run("combat.respawn")));
  private readonly lessonText = h("span");
  private readonly lesson = h("div.panel.lesson", {}, this.lessonText, button("×", () => this.learn(LESSONS.length), { ariaLabel: "Hide the hints" }));
  private readonly offerList = h("div.offers");
  private offers: { key: string; content: Child[]; stands: () => boolean }[] = [];
  private learnt: number;
  readonly element = h("div.prompts", {}, this.outage, this.announcement, this.death, this.offerList, this.lesson);

  constructor(
    private readonly play: Play,
    trade: Trade,
  ) {
    const { player } = play;
    this.learnt = Number(stored("localStorage", `lessons.${player.account}`)) || 0;
    player.onNotice("trade.asked", ({ with: id }) => {
      const stands = (): boolean => player.entity(id) !== undefined && !play.self.components.trade?.open;
      this.offer(`trade ${id}`, play.nameOf(player.entity(id)), " wants to trade.", "Trade", () => trade.ask(player.entity(id)), stands);
    });
    player.onNotice("party.invited", ({ name }) => {
      const until = performance.now() + 60_000;
      this.offer(`party ${name}`, name, " invites you to a party.", "Join", () => play.run("party.accept", { name }), () => performance.now() < until);
    });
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
    announcement.replaceChildren(quoted(text), button("×", () => show(announcement, false), { ariaLabel: "Close the announcement" }));
    show(announcement, true);
    this.play.log.add("announced", quoted(text));
  }

  private offer(key: string, name: string, text: string, yes: string, accept: () => unknown, stands: () => boolean): void {
    const drop = (): void => void (this.offers = this.offers.filter((offer) => offer.key !== key));
    drop();
    const content = [h("span", {}, quoted(name), text), button(yes, () => (drop(), accept()), { className: "yes" }), button("No", drop)];
    this.offers = [...this.offers.slice(1 - MAX_OFFERS), { key, content, stands }];
  }

  private learn(count: number): void {
    stored("localStorage", `lessons.${this.play.player.account}`, String((this.learnt = count)));
  }

  update(): void {
    const { player, self, done, guide } = this.play;
    show(this.outage, !player.connected);
    show(this.death, self.components.vitals?.health === 0);
    this.offers = this.offers.filter((offer) => offer.stands());
    refresh(this.offerList, this.offers, () => this.offers.map(({ content }) => h("div.panel", {}, ...content)));
    const reached = LESSONS.findLastIndex(([command]) => done.has(command)) + 1;
    if (reached > this.learnt) this.learn(reached);
    // They are about the stock data.
    const text = guide.name === "demo" ? LESSONS[this.learnt]?.[1] : undefined;
    show(this.lesson, text !== undefined);
    setText(this.lessonText, text ?? "");
  }
}
