import { icon } from "../art/icons.js";
import { busyWith, h, keyCap, Meter, refresh, setText, show } from "../dom.js";
import { type Ability, type Look, lookOf } from "../guide.js";
import type { Pilot } from "../pilot.js";
import type { Play } from "../play.js";
import { effectOf, isTap } from "./goods.js";

interface Slot {
  readonly element: HTMLButtonElement;
  readonly act: () => unknown;
  /** Returns the share of its cooldown that is left, and whether it can be paid for. */
  readonly state: () => [number, boolean];
}

function explain({ damage, heal, mana, cast, cooldown }: Ability): string {
  const facts = [
    damage && `${damage} damage`,
    heal && `heals ${heal}`,
    mana && `${mana} mana`,
    cast && `${cast} s to cast`,
    cooldown && `every ${cooldown} s`,
  ];
  return facts.filter(Boolean).join(", ");
}

/** The abilities and potions on the number keys, the cast bar, and what is at hand. */
export class Actions {
  private readonly cast = new Meter("cast");
  private readonly handLabel = h("span");
  private readonly hand = h("button.hand", { onclick: () => this.pilot.atHand()?.act() }, keyCap("E"), this.handLabel);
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
    const add = (look: Look, note: string, act: Slot["act"], state: Slot["state"]): void => {
      const key = slots.length < 9 && keyCap(String(slots.length + 1));
      const element = h("button.tile", { ariaLabel: look.title, title: `${look.title}\n${note}` }, icon(look), key);
      element.onclick = (event) => {
        if (isTap(event)) play.log.hint(`${look.title}: ${note}`);
        busyWith(element, act());
      };
      slots.push({ act, state, element });
    };
    for (const name of play.guide.combat.abilities ?? []) {
      const ability = play.guide.abilities[name] ?? {};
      const canPay = (): boolean => (play.self.components.vitals?.mana ?? 0) >= (ability.mana ?? 0);
      const state: Slot["state"] = () => [play.waitFor(name) / (ability.cooldown || 1), canPay()];
      add(lookOf(play.guide, "abilities", name), explain(ability), () => this.pilot.use(name), state);
    }
    for (const kind of Object.keys(play.guide.potions).sort().reverse().slice(0, 4)) {
      const state: Slot["state"] = () => [Math.min(play.waitFor("potions"), 1), play.count(kind) > 0n];
      add(play.itemLook(kind), effectOf(play, kind), () => this.drink(kind), state);
    }
    return slots.map((slot) => slot.element);
  }

  private drink(kind: string): unknown {
    const { play } = this;
    if (play.count(kind) === 0n) return play.log.warn(`Your bag has no ${play.describe(kind)}.`);
    return play.run("combat.drink", { kind });
  }

  update(): void {
    const { player, guide, self } = this.play;
    refresh(this.bar, [], () => this.build());
    for (const { element, state } of this.slots) {
      const [left, affordable] = state();
      element.style.setProperty("--left", left.toFixed(2));
      element.classList.toggle("lacking", !affordable);
    }
    const [{ cast }, hand] = [self.components, this.pilot.atHand()];
    show(this.cast.element, cast !== undefined);
    if (cast) {
      const share = (player.now - Number(cast.began)) / Number(cast.ends - cast.began);
      this.cast.set(share, lookOf(guide, "abilities", cast.ability).title);
    }
    show(this.hand, hand !== undefined);
    if (hand) setText(this.handLabel, hand.label);
  }
}
