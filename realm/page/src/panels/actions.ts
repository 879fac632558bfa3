import { icon } from "../art/icons.js";
import { h, Meter, refresh, setText, show } from "../dom.js";
import { type Ability, lookOf } from "../guide.js";
import type { Pilot } from "../pilot.js";
import type { Play } from "../play.js";

interface Slot {
  readonly element: HTMLButtonElement;
  readonly act: () => unknown;
  /** Returns the share of its cooldown that is left, and whether it can be paid for. */
  readonly state: () => [number, boolean];
}

function explain({ damage, heal, mana, cast, cooldown }: Ability): string {
  return [damage && `${damage} damage`, heal && `heals ${heal}`, mana && `${mana} mana`, cast && `${cast} s to cast`, cooldown && `every ${cooldown} s`].filter(Boolean).join(", ");
}

/** The abilities and potions on the number keys, the cast bar, and what is at hand. */
export class Actions {
  private readonly cast = new Meter("cast");
  private readonly handLabel = h("span");
  private readonly hand = h("button.hand", { onclick: () => this.pilot.atHand()?.act() }, h("kbd", { ariaHidden: "true" }, "E"), this.handLabel);
  private readonly bar = h("div.panel.bar", { role: "toolbar", ariaLabel: "Abilities" });
  private slots: Slot[] = [];
  readonly element = h("div.actions", {}, this.hand, this.cast.element, this.bar);

  constructor(
    private readonly play: Play,
    private readonly pilot: Pilot,
  ) {}

  shortcut(code: string): (() => unknown) | undefined {
    return this.slots[Number(/^Digit(\d)$/.exec(code)?.[1]) - 1]?.act;
  }

  private build(): HTMLElement[] {
    const { play } = this;
    const slots: Slot[] = (this.slots = []);
    const add = (section: "abilities" | "items", name: string, note: string, act: Slot["act"], state: Slot["state"]): void => {
      const look = lookOf(play.guide, section, name);
      const key = slots.length < 9 && h("kbd", {}, String(slots.length + 1));
      slots.push({ act, state, element: h("button.tile", { onclick: act, ariaLabel: look.title, title: `${look.title}\n${note}` }, icon(look), key) });
    };
    for (const name of play.guide.combat.abilities ?? []) {
      const ability = play.guide.abilities[name] ?? {};
      add("abilities", name, explain(ability), () => this.pilot.use(name), () => [play.waitFor(name) / (ability.cooldown || 1), (play.self.components.vitals?.mana ?? 0) >= (ability.mana ?? 0)]);
    }
    for (const kind of Object.keys(play.guide.potions).sort().reverse().slice(0, 4)) {
      add("items", kind, "Drink one", () => play.run("combat.drink", { kind }), () => [Math.min(play.waitFor("potions"), 1), play.count(kind) > 0n]);
    }
    return slots.map((slot) => slot.element);
  }

  update(): void {
    const { player, guide, self } = this.play;
    refresh(this.bar, [guide], () => this.build());
    for (const { element, state } of this.slots) {
      const [left, affordable] = state();
      element.style.setProperty("--left", left.toFixed(2));
      element.classList.toggle("lacking", !affordable);
    }
    const [{ cast }, hand] = [self.components, this.pilot.atHand()];
    show(this.cast.element, cast !== undefined);
    if (cast) this.cast.set((player.now - Number(cast.began)) / Number(cast.ends - cast.began), lookOf(guide, "abilities", cast.ability).title);
    show(this.hand, hand !== undefined);
    if (hand) setText(this.handLabel, hand.label);
  }
}
