import { h } from "./dom.js";
import { Effects } from "./effects.js";
import { Guard } from "./guard.js";
import { listen } from "./input.js";
import { Actions } from "./panels/actions.js";
import { Bag } from "./panels/bag.js";
import { Desk, type Sheet } from "./panels/desk.js";
import { Dialog } from "./panels/dialog.js";
import { Frames, type OwnAction, type PlayerAction } from "./panels/frames.js";
import { Menu } from "./panels/menu.js";
import { Minimap } from "./panels/minimap.js";
import { Offers } from "./panels/offers.js";
import { Prompts } from "./panels/prompts.js";
import { Pilot } from "./pilot.js";
import type { Play } from "./play.js";
import { View } from "./view.js";

export interface ChatCommand {
  /** As in "/kick NAME". */
  readonly usage: string;
  /** It is given the rest of the line. If it gives something false, the line is put back, to be mended. */
  run(rest: string): unknown;
}

/** One session's screen. It has the parts that every game needs, and the modules add theirs before it runs. */
export class Screen {
  readonly pilot: Pilot;
  readonly effects: Effects;
  readonly desk = new Desk();
  readonly dialog = new Dialog();
  readonly offers = new Offers();
  readonly chatCommands = new Map<string, ChatCommand>();
  /** Puts the cursor in the chat box, after some text. The chat sets it. */
  startTyping: (text?: string) => void = () => undefined;

  private readonly menu = new Menu(this.desk);
  private readonly frames: Frames;
  private readonly keys = new Map<string, () => unknown>();
  private readonly updates: ((now: number) => void)[] = [];
  private readonly places = { chat: h("div.talk"), party: h("div.companions"), prompts: h("div.notes") };

  constructor(readonly play: Play) {
    this.pilot = new Pilot(play);
    this.effects = new Effects(play);
    this.frames = new Frames(play, this.places.party);
  }

  /** Gives a sheet a button in the menu, and perhaps a key, by its code. */
  addPanel(sheet: Sheet, keyCode?: string): void {
    this.menu.add(sheet, keyCode?.slice(-1));
    if (keyCode) this.addKey(keyCode, () => this.desk.toggle(sheet));
  }

  /** Adds a button to the selected player. */
  addPlayerAction(action: PlayerAction): void {
    this.frames.playerActions.push(action);
  }

  /** Adds a button under the player's own health. */
  addOwnAction(action: OwnAction): void {
    this.frames.ownActions.push(action);
  }

  addChatCommand(name: string, usage: string, run: ChatCommand["run"]): void {
    this.chatCommands.set(name, { usage, run });
  }

  addKey(code: string, act: () => unknown): void {
    this.keys.set(code, act);
  }

  everyFrame(update: (now: number) => void): void {
    this.updates.push(update);
  }

  place(where: keyof typeof this.places, element: HTMLElement): void {
    this.places[where].append(element);
  }

  /** Puts the screen on the page, and draws it until the signal ends that. */
  run(signal: AbortSignal): void {
    const { play, pilot, desk, dialog, offers, frames, menu, places } = this;
    const view = new View(play, this.effects);
    const minimap = new Minimap(play, pilot, view);
    const prompts = new Prompts(play, offers.element, places.prompts);
    const actions = new Actions(play, pilot);
    const bag = new Bag(play, desk, dialog);
    this.addKey("Space", () => pilot.use());
    this.addKey("KeyE", () => pilot.atHand()?.act());
    this.addKey("KeyB", () => bag.toggle());
    this.addKey("Escape", () => dialog.dismiss() || desk.dismiss() || play.select());
    listen(pilot, view, (code) => this.keys.get(code) ?? actions.shortcut(code), signal);

    // Every part has a cell of its own, so none can cover another. Only the stage has layers.
    const stage = h("div.stage", {}, desk.element, dialog.element, h("div.warnings", {}, play.log.warning));
    const root = document.getElementById("screen") as HTMLElement;
    const guard = new Guard(root, () => play.player.connected, signal);
    root.replaceChildren(
      view.element,
      h("div.column.left", {}, frames.element, places.chat),
      h("div.column.middle", {}, prompts.element, stage, actions.element),
      h("div.column.right", {}, minimap.element, bag.element, menu.element),
    );

    const frame = (now: number): void => {
      if (signal.aborted) return;
      requestAnimationFrame(frame);
      play.look(now);
      pilot.step(now);
      view.draw(now, pilot.goal);
      for (const update of this.updates) update(now);
      for (const part of [desk, frames, prompts, offers, minimap, actions, bag, menu]) part.update(now);
      root.classList.toggle("occupied", desk.sheet !== undefined || dialog.isOpen);
      desk.element.toggleAttribute("inert", dialog.isOpen);
      play.watches.sweep();
      guard.update();
    };
    frame(performance.now());
  }
}
