import { METRE } from "worldd";
import { arc, glow, oval, type Pen } from "./art/paint.js";
import type { CombatHitNotice as Hit } from "./bindings.js";
import { lookOf, type Point } from "./guide.js";
import type { Play } from "./play.js";
import { type Sprites, stamp } from "./sprites.js";

/** These are milliseconds. */
const [STRIKE, FLASH, NUMBER, SPEECH] = [180, 300, 1000, 5000];
const MAX_EFFECTS = 100;

/** What has just happened: blows, their numbers, and words over their speakers. */
export class Effects {
  private hits: (Hit & { at: number })[] = [];
  private readonly speech = new Map<bigint, { text: string; at: number }>();

  constructor(private readonly play: Play) {
    play.player.onNotice("combat.hit", (hit) => {
      this.hits = [...this.hits.slice(1 - MAX_EFFECTS), { ...hit, at: performance.now() }];
      if (hit.evaded && hit.by === play.self.id) play.log.warn(`No effect: ${hit.evaded}.`);
    });
  }

  hear({ channel, speaker, text }: { channel: string; speaker: bigint; text: string }): void {
    const letters = [...text];
    if (channel === "say") this.speech.set(speaker, { text: letters.length > 44 ? `${letters.slice(0, 43).join("")}…` : text, at: performance.now() });
  }

  isStriking(id: bigint, now: number): boolean {
    return this.hits.some((hit) => hit.by === id && hit.change < 0 && now - hit.at < STRIKE);
  }

  /** onScreen gives the pixel of a point. */
  draw(pen: Pen, sprites: Sprites, onScreen: (at: Point) => [number, number], now: number): void {
    const { player, guide, self } = this.play;
    const unit = sprites.scale;
    this.hits = this.hits.filter((hit) => now - hit.at < NUMBER);
    for (const hit of this.hits) {
      const [by, target, age] = [player.entity(hit.by, now), player.entity(hit.target, now), Math.max(now - hit.at, 0)];
      if (!target || target.away) continue;
      const [x, y] = onScreen(target.position);
      if (age < FLASH && by && !by.away) {
        pen.globalAlpha = 1 - (age / FLASH) ** 2;
        const { shape, range = 0, radius = 0, degrees = 60 } = guide.abilities[hit.ability] ?? {};
        const [[fromX, fromY], colour, share] = [onScreen(by.position), guide.looks.abilities?.[hit.ability] ? lookOf(guide, "abilities", hit.ability).colour : "#ffffff", age / FLASH];
        const aim = Math.atan2(target.position.z - by.position.z, target.position.x - by.position.x);
        if (hit.change > 0) glow(pen, "#6fdd8b", x, y - unit, 2 * unit);
        else if (shape === "sphere") arc(pen, colour, 0.3 * unit, range ? x : fromX, range ? y : fromY, radius * share * unit);
        else if (shape) arc(pen, colour, 0.3 * unit, fromX, fromY - unit / 2, range * share * unit, undefined, aim - (degrees * Math.PI) / 360, aim + (degrees * Math.PI) / 360);
        else if (Math.hypot(target.position.x - by.position.x, target.position.z - by.position.z) < 4 * METRE) arc(pen, colour, 0.14 * unit, x, y - 0.8 * unit, 0.8 * unit, undefined, aim - 1.4 + share, aim + 0.4 + share);
        else for (const back of [0, 1, 2, 3]) oval(pen, colour, fromX + (x - fromX) * Math.min(1.6 * share, 1) * (1 - back / 25), fromY + (y - fromY) * Math.min(1.6 * share, 1) * (1 - back / 25) - unit, (0.4 - back / 12) * unit);
      }
      pen.globalAlpha = Math.min(3 * (1 - age / NUMBER), 1);
      const colour = hit.change > 0 ? "#8cf0a5" : hit.target === self.id ? "#ff8577" : "#ffe9a8";
      const text = hit.evaded ? "Evades" : hit.change > 0 ? `+${hit.change}` : String(-hit.change);
      const aside = ((Math.floor(hit.at) % 5) - 2) * 0.25 * unit;
      const above = (2.4 + (1.4 * age) / NUMBER) * unit;
      if (hit.evaded || hit.change !== 0) stamp(pen, sprites.label(text, colour, 0.8), x + aside, y - above);
    }
    pen.globalAlpha = 1;
    for (const [id, { text, at }] of this.speech) {
      const speaker = player.entity(id, now);
      if (!speaker || speaker.away || now - at > SPEECH) this.speech.delete(id);
      else stamp(pen, sprites.label(text, "#fff3c4", 0.58), onScreen(speaker.position)[0], onScreen(speaker.position)[1] - 3.3 * unit);
    }
  }
}
