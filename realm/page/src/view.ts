import { METRE } from "worldd";
import { creatures, drawPerson, landmarks, PEOPLE, type Stance } from "./art/figures.js";
import { drawIcon } from "./art/icons.js";
import { arc, box, glow, oval, type Pen, SHADOW } from "./art/paint.js";
import { h } from "./dom.js";
import type { Effects } from "./effects.js";
import { distance, isInstance, type Landmark, landmarksIn, landmarkTitle, lookOf, type Point } from "./guide.js";
import { Patches } from "./patches.js";
import { type Being, isAlive, type Play } from "./play.js";
import { type Sprite, Sprites, stamp } from "./sprites.js";

/** The view is at most so many metres wide and high, which is within what a player is sent. */
const [WIDTH, HEIGHT] = [76, 34];
/** On a small screen it shows less, so that a metre has at least so many CSS pixels. */
const MIN_SCALE = 16;
/** A finger selects a figure within so many CSS pixels of it. */
const FINGER = 26;
/** A canvas with more pixels is scaled up. */
const MAX_PIXELS = 2560 * 1600;
/** In a crowd only so many of the nearest have their name over them, and only if it has so many metres to itself. */
const [MAX_NAMES, NAME_WIDTH, NAME_HEIGHT] = [24, 1.9, 0.7];

function withRoomForNames(beings: Being[]): Being[] {
  const named: Being[] = [];
  const clash = (a: Point, b: Point): boolean => Math.abs(a.x - b.x) < NAME_WIDTH * METRE && Math.abs(a.z - b.z) < NAME_HEIGHT * METRE;
  for (const e of beings.slice(0, MAX_NAMES)) if (!named.some((other) => clash(other.position, e.position))) named.push(e);
  return named;
}

/** The world around the player, from above. */
export class View {
  readonly element = h("canvas.view", { role: "img", ariaLabel: "The world around you" });
  /** The players that the last frame has shown. */
  players = 0;

  private readonly pen = this.element.getContext("2d", { alpha: false }) as Pen;
  private readonly patches: Patches;
  private sprites = new Sprites(1);
  private corner = { x: 0, y: 0 };
  private drawnFor: unknown[] = [];

  constructor(
    private readonly play: Play,
    private readonly effects: Effects,
  ) {
    this.patches = new Patches(play.player.ground);
  }

  private fit(): void {
    const { element, play } = this;
    const ratio = Math.min(devicePixelRatio, Math.sqrt(MAX_PIXELS / (innerWidth * innerHeight)));
    const [width, height] = [Math.max(Math.round(innerWidth * ratio), 1), Math.max(Math.round(innerHeight * ratio), 1)];
    if (element.width !== width || element.height !== height) Object.assign(element, { width, height });
    const scale = Math.ceil(Math.max(width / WIDTH, height / HEIGHT, MIN_SCALE * ratio));
    const map = isInstance(play.player.zone) && play.player.zone;
    if (scale !== this.sprites.scale || play.guide !== this.drawnFor[0]) this.sprites = new Sprites(scale);
    if (map !== this.drawnFor[1]) this.patches.clear();
    this.drawnFor = [play.guide, map];
  }

  private readonly onScreen = (at: Point): [number, number] => [(at.x / METRE) * this.sprites.scale - this.corner.x, (at.z / METRE) * this.sprites.scale - this.corner.y];

  /** Returns the point of the ground under the pointer, and who or what stands there. */
  under(event: PointerEvent): { at: Point; being?: Being; landmark?: Landmark } {
    const { beings, self, guide, player } = this.play;
    const toWorld = (pixel: number, corner: number): number => ((pixel * (this.element.width / innerWidth) + corner) / this.sprites.scale) * METRE;
    const at = { x: toWorld(event.clientX, this.corner.x), z: toWorld(event.clientY, this.corner.y) };
    const off = (foot: Point, tall: number): number => distance(at, { x: foot.x, z: foot.z - (tall * METRE) / 2 });
    const slack = event.pointerType === "touch" ? toWorld(FINGER, 0) / METRE : 0;
    const isHit = (e: Being): boolean => off(e.position, 1.6) < Math.max(1.3 * this.sizeOf(e), slack);
    const hit = beings.filter((e) => !e.away && e.id !== self.id && isHit(e));
    const [being] = hit.sort((a, b) => off(a.position, 1.6) - off(b.position, 1.6));
    const landmark = landmarksIn(guide, player.zone).find((l) => l.class !== "place" && off(l, 3) < 2);
    return { at, being, landmark };
  }

  private sizeOf({ components: { mob } }: Being): number {
    return mob ? lookOf(this.play.guide, "mobs", mob).size : 1;
  }

  private figure(e: Being, now: number): Sprite {
    const { guide } = this.play;
    const { mob, gear = [], cast, vitals } = e.components;
    const [which, dead, west, size] = [Number(e.id % BigInt(PEOPLE)), vitals?.health === 0, e.facing.x < 0, this.sizeOf(e)];
    const step = e.velocity.x === 0 && e.velocity.z === 0 ? 0 : ([0, 1, 0, -1][Math.floor(now / 120 + which) % 4] as number);
    const stance: Stance = dead ? { step: 0, striking: false, fromBehind: false } : { step, striking: !!cast || this.effects.isStriking(e.id, now), fromBehind: !mob && e.facing.z < -1.5 * Math.abs(e.facing.x) };
    const key = `${mob ? `mob/${mob}` : e.isPlayer ? `${which}/${gear.join("/")}` : "thing"} ${dead} ${west} ${stance.step} ${stance.striking} ${stance.fromBehind}`;
    const draw = (pen: Pen): void => {
      pen.scale(west ? -size : size, size);
      const look = lookOf(guide, "mobs", mob ?? "");
      if (dead && ["wolf", "boar", "spider"].includes(look.shape)) pen.transform(1, 0, 0, -0.7, 0, -0.85);
      else if (dead) pen.transform(0, -0.8, 1, 0, 0.95, -0.3);
      if (mob) (creatures[look.shape] ?? creatures.wolf)?.(pen, look.colour, stance);
      else if (e.isPlayer) drawPerson(pen, which, new Map(gear.map((kind) => [guide.gear[kind]?.slot ?? "", this.play.itemLook(kind)])), stance);
      else drawIcon(pen, { shape: "sack", colour: "#c9a36a" }, 0, -0.45, 0.6);
    };
    const side = mob || dead || gear.length > 0 || stance.striking ? 1.7 : 0.75;
    return this.sprites.figure(key, [side * size, 2.45 * size, 0.35 * size], draw, (pen) => oval(pen, SHADOW, 0, -0.03, (mob ? 0.8 : 0.55) * size, 0.26 * size));
  }

  private drawMeter(x: number, y: number, share: number, colour: string): void {
    const unit = this.sprites.scale;
    const [left, top, width, height] = [x - 0.8 * unit, y, 1.6 * unit, Math.max(0.16 * unit, 3)].map(Math.round) as [number, number, number, number];
    box(this.pen, "#181420", left - 1, top - 1, width + 2, height + 2);
    box(this.pen, colour, left, top, width * Math.min(Math.max(share, 0), 1), height);
  }

  private drawPlate(e: Being, named: boolean, now: number): void {
    const { pen, sprites, play } = this;
    const { vitals, cast, loot, party } = e.components;
    const [[x, y], unit] = [this.onScreen(e.position), sprites.scale];
    const top = y - (e.isPlayer ? 2.35 : 2.05 * this.sizeOf(e)) * unit;
    if (loot?.for === play.self.id) {
      const sack = (pen: Pen): void => drawIcon(pen, { shape: "sack", colour: "#d9a441" }, 0, 0, 0.55);
      stamp(pen, sprites.figure("loot", [1.2, 1.2, 1.2], sack, (pen) => glow(pen, "#ffe680", 0, 0, 1.2)), x, y - (1.6 + 0.15 * Math.sin(now / 200)) * unit);
    }
    if (!e.isPlayer && !isAlive(e)) return;
    if (vitals && vitals.health < vitals.max_health) this.drawMeter(x, top, vitals.health / vitals.max_health, e.isPlayer ? "#62c96f" : "#e5534b");
    if (cast) this.drawMeter(x, y + 0.4 * unit, (play.player.now - Number(cast.began)) / Number(cast.ends - cast.began), "#f2c14e");
    const colour = e.id === play.self.id ? "#ffe08a" : party && party.group === play.self.components.party?.group ? "#9fd8ff" : e.isPlayer ? "#ffffff" : "#ffc9b8";
    if (named || e.id === play.target?.id) stamp(pen, sprites.label(play.nameOf(e), colour), x, top - 0.15 * unit);
  }

  /** goal is where the player is walking to. */
  draw(now: number, goal?: Point): void {
    this.fit();
    const { pen, sprites, play, element: { width, height } } = this;
    const { self, target, guide } = play;
    const unit = sprites.scale;
    this.corner = { x: Math.round((self.position.x / METRE) * unit) - (width >> 1), y: Math.round((self.position.z / METRE) * unit) - (height >> 1) };
    this.patches.draw(pen, this.corner.x, this.corner.y, unit);
    const shows = (at: Point): boolean => {
      const [x, y] = this.onScreen(at);
      return x > -2 * unit && x < width + 2 * unit && y > -unit && y < height + 4 * unit;
    };
    if (goal) arc(pen, "#ffffffaa", 0.1 * unit, ...this.onScreen(goal), 0.5 * unit, 0.28 * unit);
    if (target && !target.away) arc(pen, target.isPlayer ? "#9fd8ff" : "#ff6b5e", 0.12 * unit, ...this.onScreen(target.position), 1.1 * this.sizeOf(target) * unit, 0.55 * this.sizeOf(target) * unit);
    const beings = play.beings.filter((e) => !e.away && shows(e.position));
    const sights = landmarksIn(guide, play.player.zone).filter((l) => l.class !== "place" && shows(l));
    const figures: [Point, Sprite][] = beings.map((e) => [e.position, this.figure(e, now)]);
    for (const l of sights) {
      const { colour } = lookOf(guide, "shops", l.name);
      // One who has come through a portal stands in front of it.
      figures.push([{ x: l.x, z: l.z - 1 }, sprites.figure(`${l.class} ${colour}`, [2.3, 3.7, 1], (pen) => landmarks[l.class]?.(pen, colour))]);
    }
    for (const [at, sprite] of figures.sort(([a], [b]) => a.z - b.z)) stamp(pen, sprite, ...this.onScreen(at));
    for (const l of sights) stamp(pen, sprites.label(landmarkTitle(guide, l), "#cdf3d4"), this.onScreen(l)[0], this.onScreen(l)[1] - (l.class === "portal" ? 3 : 3.75) * unit);
    const byDistance = beings.map((e) => [e, distance(e.position, self.position)] as const).sort(([, a], [, b]) => a - b).map(([e]) => e);
    const named = withRoomForNames(byDistance);
    for (const e of byDistance.reverse()) this.drawPlate(e, named.includes(e), now);
    this.effects.draw(pen, sprites, this.onScreen, now);
    this.players = beings.filter((e) => e.isPlayer).length;
  }
}
