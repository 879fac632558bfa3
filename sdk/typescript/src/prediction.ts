import { Blend, place, type Pose, shifted, speedOf } from "./drawing.js";
import type { Land } from "./ground.js";
import { add, type Body, cruise, direction, equal, flat, length, METRE, type Motion, ramp, scale, STILL, subtract, type Track, type Vec, ZERO } from "./motion.js";

export interface Input {
  readonly number: number;
  readonly tick: number;
  readonly steer: Vec;
  readonly facing: Vec;
}

/** So many inputs are kept while the server does not answer. */
const MAX_PENDING = 64;
const STEP = 1000;
const MAX_STEPS = 5;

/** The player's own motion: the server's last word, and then the inputs that this does not reflect yet. Times are the game's. */
export class Prediction {
  rate = 20;
  body?: Body;
  inputs: Input[] = [];

  private bodyTick = 0;
  private wish: Input = { number: 0, tick: 0, steer: ZERO, facing: ZERO };
  private mustHalt = false;
  private tracks: Track[] = [];
  private correction = new Blend(0);

  constructor(private readonly land: Land) {}

  get lastInput(): number {
    return this.wish.number;
  }

  /** Goes on from another client's last input. That may have been a step, so the first new input halts the player. */
  takeOver(lastInput: number): void {
    this.wish = { ...this.wish, number: lastInput };
    this.mustHalt = true;
  }

  timeOf(tick: number): number {
    return Math.floor((tick * 1000) / this.rate);
  }

  private tickAt(time: number): number {
    return Math.ceil((Math.ceil(time) * this.rate) / 1000);
  }

  steer(toward: Vec, look: Vec, time: number): void {
    const [steer, facing] = [direction(flat(toward), false), direction(look, true)];
    if (!this.body || (equal(steer, this.wish.steer) && equal(facing, this.wish.facing))) return;
    this.wish = { ...this.wish, steer, facing };
    const drawn = this.at(time).position;
    this.addInput(time);
    this.predict(this.body, time, drawn);
  }

  private addInput(time: number): void {
    this.wish = { ...this.wish, number: this.wish.number + 1, tick: this.tickAt(time) + 1 };
    this.inputs = [...this.inputs.filter((input) => input.tick < this.wish.tick).slice(-MAX_PENDING), this.wish];
  }

  /** Takes the server's word, and plays the later inputs over it again. */
  reconcile(body: Body, tick: number, time: number): void {
    const drawn = this.body ? this.at(time).position : undefined;
    [this.body, this.bodyTick, this.inputs] = [body, tick, this.inputs.filter((input) => input.number > body.input)];
    if (this.mustHalt) this.addInput(time);
    this.mustHalt = false;
    // A teleport or a silence has halted the player, whose key is still down.
    if (this.inputs.length === 0 && equal(body.steer, ZERO) && !equal(this.wish.steer, ZERO)) this.addInput(time);
    this.predict(body, time, drawn);
  }

  /** Moves all times along with a new tick rate. */
  shift(by: number, time: number): void {
    if (!this.body) return;
    this.body = { ...this.body, track: shifted(this.body.track, by) };
    this.tracks = this.tracks.map((track) => shifted(track, by));
    this.correction.from += by;
    if (this.inputs.length === 0) return;
    // At a lower rate, the ticks of the pending inputs could be a long way off.
    const drawn = this.at(time).position;
    this.addInput(time);
    this.predict(this.body, time, drawn);
  }

  private predict(body: Body, time: number, drawn?: Vec): void {
    let track = body.track;
    const landing = body.flying ? this.timeOf(this.tickAt(track.motion.start + track.motion.for)) : 0;
    this.tracks = [track];
    for (const input of this.inputs) {
      let { motion } = track;
      const start = Math.max(this.timeOf(Math.max(input.tick - 1, this.bodyTick)), motion.start, landing);
      const want = scale(input.steer, body.speed, METRE);
      if (!equal(want, cruise(motion)) || motion.for > 0) {
        const from = flat(speedOf(motion, start));
        const millis = body.acceleration > 0 ? Math.floor((Math.ceil(length(subtract(want, from))) * 1000) / body.acceleration) + 1 : 0;
        motion = ramp(this.walked(motion, start), from, want, Math.min(millis, 60_000), start);
      }
      this.tracks.push((track = { motion, facing: equal(input.facing, ZERO) ? track.facing : input.facing }));
    }
    this.correction = new Blend(0);
    if (drawn) this.correction = new Blend(time, drawn, this.at(time).position);
  }

  /** The server has seen to the walls before its last word, which in an outage is seconds ago. A slide is short, so that time is walked in steps. */
  private walked(motion: Motion, time: number): Vec {
    if (this.body?.flying) return place(motion, time);
    let steps = Math.min(Math.max(Math.ceil((time - this.timeOf(this.bodyTick)) / STEP), 1), MAX_STEPS);
    let from = place(motion, time - steps * STEP);
    let at = from;
    while (steps-- > 0) {
      const to = place(motion, time - steps * STEP);
      [at, from] = [this.land.slide(at, add(at, subtract(to, from))), to];
    }
    return at;
  }

  at(time: number): Pose {
    const { motion } = this.tracks.findLast((track, i) => i === 0 || time >= track.motion.start) ?? STILL;
    return { position: add(this.walked(motion, time), this.correction.left(time)), velocity: speedOf(motion, time), facing: (this.tracks.at(-1) ?? STILL).facing };
  }
}
