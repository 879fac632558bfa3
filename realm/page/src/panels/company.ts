import { button, h, Meter, refresh, setText, show } from "../dom.js";
import { isInstance } from "../guide.js";
import type { Being, Play } from "../play.js";
import type { Chat } from "./chat.js";
import type { Trade } from "./trade.js";

/** Somebody's name and vitals. */
class Frame {
  private readonly name = h("bdi.name");
  private readonly health = new Meter("health");
  private readonly mana = new Meter("mana");
  readonly buttons = h("div.row");
  readonly element: HTMLElement;

  constructor(label: string, kind: string) {
    this.element = h(`div.panel.frame.${kind}`, { role: "group", ariaLabel: label }, this.name, this.health.element, this.mana.element, this.buttons);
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

/** The player, its party and its target. */
export class Company {
  private readonly own = new Frame("You", "own");
  private readonly target = new Frame("Target", "target");
  private readonly party = h("div.party", { role: "group", ariaLabel: "Party" });
  private readonly title = document.querySelector("title") as Element;
  private members: Frame[] = [];
  readonly element = h("div.company", {}, this.own.element, this.party, this.target.element);

  constructor(
    private readonly play: Play,
    private readonly trade: Trade,
    private readonly chat: Chat,
  ) {}

  update(): void {
    const { play, chat } = this;
    const { self, target, beings, player } = play;
    const group = self.components.party?.group;
    this.own.update(play, self);
    setText(this.title, `${play.nameOf(self)} · ${play.guide.name}`);
    refresh(this.own.buttons, [group, isInstance(player.zone)], () => [
      group !== undefined && button("Leave the party", () => play.run("party.leave")),
      isInstance(player.zone) && button("Leave the dungeon", () => play.run("party.exit")),
    ]);
    const members = group ? beings.filter((e) => e.id !== self.id && e.components.party?.group === group) : [];
    refresh(this.party, members.map((e) => e.id), () => {
      this.members = members.map(() => new Frame("Member", "member"));
      return this.members.map(({ element }, i) => Object.assign(element, { onclick: () => play.select(members[i]) }));
    });
    members.forEach((e, i) => this.members[i]?.update(play, e));
    show(this.target.element, target !== undefined);
    if (!target) return;
    const name = play.nameOf(target);
    this.target.update(play, target);
    refresh(this.target.buttons, [target.id, name], () => (!target.isPlayer ? [] : [
      button("Trade", () => this.trade.ask(target)),
      button("Invite", () => chat.invite(name)),
      button("Whisper", () => chat.focus(`/w ${name.includes(" ") ? `"${name}"` : name} `)),
    ]));
  }
}
