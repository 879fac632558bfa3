import { h } from "./dom.js";
import { Effects } from "./effects.js";
import { listen } from "./input.js";
import { Actions } from "./panels/actions.js";
import { Auctions } from "./panels/auctions.js";
import { Bag } from "./panels/bag.js";
import { Chat } from "./panels/chat.js";
import { Company } from "./panels/company.js";
import { Desk } from "./panels/desk.js";
import { Mail } from "./panels/mail.js";
import { Minimap } from "./panels/minimap.js";
import { Prompts } from "./panels/prompts.js";
import { Shop } from "./panels/shop.js";
import { Trade } from "./panels/trade.js";
import { Workshop } from "./panels/workshop.js";
import { Pilot } from "./pilot.js";
import type { Play } from "./play.js";
import { View } from "./view.js";

/** Puts a session on the page, and draws it until the signal ends that. */
export function runScreen(play: Play, signal: AbortSignal): void {
  const [pilot, effects, desk] = [new Pilot(play), new Effects(play), new Desk()];
  const view = new View(play, effects);
  const [shop, trade, mail, auctions, workshop] = [new Shop(play, desk), new Trade(play, desk), new Mail(play, desk), new Auctions(play), new Workshop(play)];
  const [bag, chat, actions] = [new Bag(play, desk), new Chat(play, effects), new Actions(play, pilot)];
  const menu = desk.menu({ KeyC: workshop, KeyM: mail, KeyH: auctions });
  const parts = [new Company(play, trade, chat), new Prompts(play, trade), new Minimap(play, pilot, view), desk, actions, bag];
  pilot.onShop = (landmark) => void shop.visit(landmark);
  const shortcuts: Record<string, (() => unknown) | undefined> = {
    Space: () => pilot.use(),
    KeyE: () => pilot.atHand()?.act(),
    KeyT: () => trade.ask(play.target?.isPlayer ? play.target : pilot.nearestPlayer(50)),
    KeyB: () => bag.toggle(),
    Enter: () => chat.focus(),
    NumpadEnter: () => chat.focus(),
    Escape: () => desk.dismiss() || play.select(),
  };
  listen(pilot, view, (code) => shortcuts[code] ?? actions.shortcut(code) ?? menu.shortcut(code), signal);
  bag.element.append(menu.element);
  document.getElementById("screen")?.replaceChildren(view.element, chat.element, ...parts.map((part) => part.element), h("div.warnings", {}, play.log.warning));

  const frame = (now: number): void => {
    if (signal.aborted) return;
    requestAnimationFrame(frame);
    play.look(now);
    pilot.step(now);
    view.draw(now, pilot.goal);
    trade.update(now); // it opens by itself
    for (const part of parts) part.update(now);
  };
  frame(performance.now());
}
