import { button, h, localButton, Meter, refresh, setText, show } from "../dom.js";
import type { Being, Play } from "../play.js";

/** Something to do with the selected player. */
export interface PlayerAction {
  readonly label: string;
  act(name: string, being: Being): unknown;
  /** It is called at every frame while a player is selected. */
  isShown?(name: string, being: Being): boolean;
}

/** Something that the player can do only at times, such as leaving a dungeon. */
export interface OwnAction {
  readonly label: string;
  act(): unknown;
  isShown(): boolean;
}

/** Somebody's name and vitals. */
export class Frame {
  private readonly name = h("bdi.name");
  private readonly health = new Meter("health");
  private readonly mana = new Meter("mana");
  readonly header = h("header", {}, this.name);
  readonly buttons = h("div.row");
  readonly element: HTMLElement;

  constructor(label: string, kind: string) {
    const parts = [this.header, this.health.element, this.mana.element, this.buttons];
    this.element = h(`div.panel.frame.${kind}`, { role: "group", ariaLabel: label }, ...parts);
  }

  update(play: Play, e: Being): void {
    const { health = 0, max_health = 0, mana = 0, max_mana = 0 } = e.components.vitals ?? {};
    setText(this.name, `${e.components.party?.leader === e.id ? "★ " : ""}${play.nameOf(e)}`);
    this.health.set(health / max_health, health > 0 ? `${health} / ${max_health}` : "Dead");
    this.mana.set(mana / max_mana, `${mana} / ${max_mana}`);
    show(this.mana.element, max_mana > 0);
    this.element.classList.toggle("enemy", !e.isPlayer);
  }
}

/** The player, its target and its companions. */
export class Frames {
  readonly playerActions: PlayerAction[] = [];
  readonly ownActions: OwnAction[] = [];
  readonly element: HTMLElement;
  private readonly own = new Frame("You", "own");
  private readonly target = new Frame("Target", "target");
  private readonly title = document.querySelector("title") as Element;

  constructor(
    private readonly play: Play,
    companions: HTMLElement,
  ) {
    const clear = localButton("×", () => play.select(), { ariaLabel: "Clear the target", className: "close" });
    this.target.header.append(clear);
    const others = h("div.others.scrolls", {}, companions, this.target.element);
    this.element = h("div.company", {}, this.own.element, others);
  }

  update(): void {
    const { play } = this;
    this.own.update(play, play.self);
    setText(this.title, `${play.nameOf(play.self)} · ${play.guide.name}`);
    const actions = this.ownActions.filter((action) => action.isShown());
    refresh(this.own.buttons, actions, () => actions.map((action) => button(action.label, () => action.act())));
    show(this.target.element, play.target !== undefined);
    if (play.target) this.updateTarget(play.target);
  }

  private updateTarget(target: Being): void {
    const { play } = this;
    const { buttons } = this.target;
    const name = play.nameOf(target);
    const isOther = target.isPlayer && target.id !== play.self.id;
    const actions = this.playerActions.filter((action) => isOther && (action.isShown?.(name, target) ?? true));
    const latest = (): Being => play.player.entity(target.id) ?? target;
    this.target.update(play, target);
    refresh(buttons, [target.id, name, ...actions], () => {
      buttons.dataset.key = String(target.id);
      return actions.map((action) => button(action.label, () => action.act(name, latest())));
    });
  }
}
