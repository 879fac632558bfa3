import { METRE } from "worldd";
import { type Ability, distance, type Landmark, landmarksIn, landmarkTitle, type Point } from "./guide.js";
import { findPath, isClear } from "./path.js";
import { type Being, isAlive, type Play } from "./play.js";

/** A place to go to, and what to do there. */
interface Errand {
  /** It gives nothing once the errand has no point. */
  where(): Point | undefined;
  /** In metres. */
  reach(): number;
  /** It reports whether the errand is over. */
  arrive(): Promise<boolean> | boolean;
}

/** A way is searched anew after so many milliseconds. */
const REPLAN = 400;
/** A stop takes effect with a tick, and a command at once. So a cast waits so many ticks after a stop, or the last steps would interrupt it. */
const SETTLE = 4;

const sleep = (milliseconds: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Turns what the player wants into steps and commands: it walks around walls, closes in, and keeps on striking. */
export class Pilot {
  /** The direction of the keys that are down. It overrides any errand. */
  keys: Point = { x: 0, z: 0 };
  /** Where a plain walk ends. */
  goal?: Point;
  onShop?: (shop: Landmark) => void;

  private errand?: Errand;
  private busy = false;
  private queued?: string;
  private path: Point[] = [];
  private plannedAt = 0;
  private heading = { x: 0, z: 0 };
  private steeredAt = -Infinity;
  private lastAt?: Point;
  /** The metres of the last frame. Where frames are few, a walk that had to end nearer than that would swing about its goal. */
  private stride = 0;

  constructor(private readonly play: Play) {}

  private begin(errand?: Errand): void {
    [this.errand, this.goal, this.plannedAt] = [errand, undefined, -Infinity];
  }

  halt(): void {
    this.begin();
    this.queued = undefined;
    this.steer((this.keys = { x: 0, z: 0 }));
  }

  walkTo(goal: Point): void {
    this.begin({ where: () => goal, reach: () => Math.max(0.4, 0.6 * this.stride), arrive: () => true });
    this.goal = goal;
  }

  private nearest(wanted: (e: Being) => boolean, within: number): Being | undefined {
    const far = (e: Being): number => distance(e.position, this.play.self.position);
    return this.play.beings.filter((e) => !e.away && wanted(e) && far(e) <= within).sort((a, b) => far(a) - far(b))[0];
  }

  private hasLoot(e?: Being): boolean {
    return e?.components.loot?.for === this.play.self.id;
  }

  /** Does the plain thing with somebody. */
  approach(e: Being): void {
    this.play.select(e);
    if (this.hasLoot(e)) this.loot(e);
    else if (!e.isPlayer && isAlive(e)) this.fight(e);
  }

  /** Uses an ability: one that needs an enemy on the target or the nearest, and one that heals on a selected player or oneself. */
  use(name = this.play.guide.combat.abilities?.[0] ?? ""): void {
    const { target, self, guide } = this.play;
    const ability = guide.abilities[name];
    if (!ability || !isAlive(self)) return;
    const isEnemy = (e: Being): boolean => !e.isPlayer && isAlive(e);
    const enemy = target && isEnemy(target) ? target : this.nearest(isEnemy, 25);
    if ((self.components.vitals?.mana ?? 0) < (ability.mana ?? 0)) return this.play.log.warn(`It takes ${ability.mana} mana.`);
    if (ability.heal || (ability.shape && (!enemy || !ability.range || distance(enemy.position, self.position) > ability.range))) {
      if (ability.cast) this.halt();
      return void this.order(name, ability.shape ? undefined : target?.isPlayer ? target.id : self.id);
    }
    if (!enemy) return this.play.log.warn("No enemy is near.");
    this.fight(enemy);
    this.queued = name;
  }

  private async order(ability: string, target?: bigint, ...quiet: string[]): Promise<unknown> {
    const { play } = this;
    if (play.guide.abilities[ability]?.cast) await sleep(this.steeredAt + (1000 * SETTLE) / play.player.tickRate - performance.now());
    return play.run("combat.use", { ability, target }, ...quiet);
  }

  private fight(enemy: Being): void {
    const { play } = this;
    const next = (): [string, Ability] => {
      const name = this.queued ?? play.guide.combat.abilities?.[0] ?? "";
      return [name, play.guide.abilities[name] ?? {}];
    };
    play.select(enemy);
    this.begin({
      where: () => (play.target?.id === enemy.id && isAlive(play.target) ? play.target.position : undefined),
      reach: () => 0.8 * (next()[1].range || 2),
      arrive: async () => {
        const [name] = next();
        if (play.waitFor(name) > 1 && this.queued) this.queued = void play.log.warn("It is not ready yet.");
        if (play.waitFor("", name) > 0 || play.self.components.cast) return false;
        this.queued = undefined;
        // The server's clock and places can be a little ahead of these.
        if (!(await this.order(name, enemy.id, "not_ready", "too_far", "bad_target"))) await sleep(150);
        return false;
      },
    });
  }

  private loot(corpse: Being): void {
    const { play } = this;
    this.begin({
      where: () => play.beings.find((e) => e.id === corpse.id && this.hasLoot(e))?.position,
      reach: () => 2.5,
      arrive: async () => {
        const drops = await play.run("mobs.loot", { corpse: corpse.id });
        if (drops) play.log.tell(`You loot ${drops.map((d) => (d.kind ? play.describe(d.kind, d.amount) : `${d.amount} ${d.currency}`)).join(", ")}.`, "loot");
        return true;
      },
    });
  }

  visit(l: Landmark): void {
    this.begin({
      where: () => l,
      reach: () => 3,
      arrive: async () => {
        if (l.class === "shop") this.onShop?.(l);
        else await this.play.run(l.class === "portal" ? "portal.use" : "party.enter");
        return true;
      },
    });
  }

  /** Returns what is at hand to be used, if anything. */
  atHand(): { label: string; act: () => void } | undefined {
    const { guide, player, self } = this.play;
    const corpse = this.nearest((e) => this.hasLoot(e), 20);
    if (corpse) return { label: `Loot the ${this.play.nameOf(corpse).toLowerCase()}`, act: () => this.loot(corpse) };
    const l = landmarksIn(guide, player.zone).find((l) => l.class !== "place" && distance(l, self.position) < 6);
    return l && { label: landmarkTitle(guide, l), act: () => this.visit(l) };
  }

  nearestPlayer(within: number): Being | undefined {
    return this.nearest((e) => e.isPlayer && e.id !== this.play.self.id, within);
  }

  /** Each new heading is an event on the journal, so a slight one is not sent. */
  private steer({ x, z }: Point): void {
    const length = Math.hypot(x, z) || 1;
    const way = { x: (x / length) * METRE, z: (z / length) * METRE };
    if (Math.hypot(way.x - this.heading.x, way.z - this.heading.z) <= 0.12 * METRE) return;
    this.play.player.steer((this.heading = way));
    this.steeredAt = performance.now();
  }

  step(now: number): void {
    const { errand, keys } = this;
    const [at, where] = [this.play.self.position, errand?.where()];
    [this.stride, this.lastAt] = [distance(this.lastAt ?? at, at), at];
    const byHand = keys.x !== 0 || keys.z !== 0;
    if (!isAlive(this.play.self) && this.play.self.components.vitals) return this.halt();
    // An errand does not wait out an outage, after which the player may no longer want it.
    if (!errand || !where || (byHand && this.goal) || !this.play.player.connected) {
      this.begin();
      this.queued = undefined;
      return this.steer(keys);
    }
    // A step would interrupt a cast, also one whose answer is still on its way.
    if (!byHand && (this.busy || this.play.self.components.cast)) return this.steer(keys);
    if (distance(at, where) > errand.reach() || !isClear(this.play.player.ground, at, where, 0)) {
      // Running out of a fight ends it.
      if (byHand) this.begin();
      return this.steer(byHand ? keys : this.follow(at, where, now));
    }
    this.steer(keys);
    if (this.busy) return;
    this.busy = true;
    void Promise.resolve(errand.arrive()).then((over) => {
      this.busy = false;
      if (over && this.errand === errand) this.begin();
    });
  }

  private follow(at: Point, where: Point, now: number): Point {
    const { ground } = this.play.player;
    if (now - this.plannedAt > REPLAN) [this.path, this.plannedAt] = [isClear(ground, at, where) ? [where] : findPath(ground, at, where), now];
    while (this.path[1] && (distance(at, this.path[0] as Point) < 0.4 || isClear(ground, at, this.path[1]))) this.path.shift();
    const next = this.path[0];
    // There is no way to get nearer.
    if (!next) this.begin();
    return next ? { x: next.x - at.x, z: next.z - at.z } : { x: 0, z: 0 };
  }
}
