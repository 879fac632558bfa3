import { add, cruise, direction, equal, length, type Motion, positionAt, subtract, times, type Track, type Vec, velocityAt, ZERO } from "./motion.js";

/** Where an entity is to be drawn. */
export interface Pose {
  readonly position: Vec;
  readonly velocity: Vec;
  readonly facing: Vec;
}

/** A correction fades to a third in so many milliseconds. One of over SNAP is a teleport. */
const FADE = 100;
const SNAP = 8000;

/** Hides a correction. What is left of it depends on the time alone, so any frame rate is smooth. */
export class Blend {
  private readonly gap: Vec;

  constructor(
    public from: number,
    drawn = ZERO,
    truth = ZERO,
  ) {
    const gap = subtract(drawn, truth);
    this.gap = length(gap) > SNAP ? ZERO : gap;
  }

  left(time: number): Vec {
    return time - this.from > 10 * FADE ? ZERO : times(this.gap, Math.exp(Math.min(this.from - time, 0) / FADE));
  }
}

/** Is positionAt for any time, with its fraction. */
export function place(m: Motion, time: number): Vec {
  const t = Math.max(time, m.start);
  const at = positionAt(m, Math.floor(t));
  return add(at, times(subtract(positionAt(m, Math.floor(t) + 1), at), t - Math.floor(t)));
}

export const facingOf = (track: Track): Vec => (equal(track.facing, ZERO) ? direction(cruise(track.motion), true) : track.facing);

export const speedOf = (m: Motion, time: number): Vec => velocityAt(m, Math.max(Math.floor(time), m.start));

/** Returns a track that begins so much later. */
export function shifted(track: Track, by: number): Track {
  return { ...track, motion: { ...track.motion, start: track.motion.start + by } };
}

interface Segment {
  track: Track;
  readonly blend: Blend;
}

/** The interpolation buffer: the tracks that are still to be drawn. Past the last, it extrapolates. */
export class Path {
  private last: Segment;
  private earlier: Segment[] = [];

  constructor(track: Track) {
    this.last = { track, blend: new Blend(0) };
  }

  get track(): Track {
    return this.last.track;
  }

  /** Takes a track while the entity is being drawn at a time. One that begins later takes over just then. */
  add(track: Track, shown: number): void {
    const from = Math.max(shown, track.motion.start);
    const drawn = add(place(this.track.motion, from), this.last.blend.left(from));
    const all = [...this.earlier, this.last];
    this.earlier = from === shown ? [] : all.slice(Math.max(all.findLastIndex((s) => s.blend.from <= shown), all.length - 32, 0));
    this.last = { track, blend: new Blend(from, drawn, place(track.motion, from)) };
  }

  shift(by: number): void {
    for (const segment of [...this.earlier, this.last]) {
      segment.track = shifted(segment.track, by);
      segment.blend.from += by;
    }
  }

  at(time: number): Pose {
    const { track, blend } = time >= this.last.blend.from ? this.last : (this.earlier.findLast((s, i) => i === 0 || s.blend.from <= time) ?? this.last);
    return { position: add(place(track.motion, time), blend.left(time)), velocity: speedOf(track.motion, time), facing: facingOf(track) };
  }
}

/** A clock runs up to SLEW faster or slower to meet its aim, and is set if that is over JUMP away. */
const SLEW = 0.1;
const JUMP = 300;
/** Nothing is extrapolated for longer after the last packet. */
const COAST = 3000;

class Clock {
  private setAt = 0;
  private base = -Infinity;
  private correction = 0;

  at(now: number): number {
    const most = SLEW * Math.max(now - this.setAt, 0);
    return this.base + now - this.setAt + Math.min(Math.max(this.correction, -most), most);
  }

  shift(by: number): void {
    this.base += by;
  }

  aim(now: number, target: number): void {
    const current = this.at(now);
    [this.setAt, this.base, this.correction] = Math.abs(target - current) > JUMP ? [now, target, 0] : [now, current, target - current];
  }
}

/** The times at which a client draws: others a little in the past, and itself where its inputs will have taken it. */
export class Clocks {
  private readonly forOthers = new Clock();
  private readonly forSelf = new Clock();
  /** The highest of the game's time less the local one, in this second and the last. */
  private offsets: [number, number] = [0, 0];
  private windowAt = -Infinity;
  private newest = 0;
  private late = false;

  constructor(private readonly delay: number) {}

  /** Takes a packet's tick. An input needs lead to reach the leader. */
  observe(tickTime: number, now: number, lead: number): void {
    const [offset, wasLate] = [tickTime - now, this.late];
    // One late packet was delayed. Two mean that the game's clock has stood still, as in a failover.
    [this.newest, this.late] = [tickTime, offset < Math.max(...this.offsets) - JUMP / 2];
    if ((this.late && wasLate) || now - this.windowAt > 3000) [this.offsets, this.windowAt, this.late] = [[offset, offset], now, false];
    else if (now - this.windowAt > 1000) [this.offsets, this.windowAt] = [[offset, this.offsets[0]], now];
    else this.offsets[0] = Math.max(this.offsets[0], offset);
    this.forOthers.aim(now, this.server(now) - this.delay);
    this.forSelf.aim(now, this.server(now) + lead);
  }

  shift(by: number): void {
    this.forOthers.shift(by);
    this.forSelf.shift(by);
    this.offsets = [this.offsets[0] + by, this.offsets[1] + by];
    this.newest += by;
  }

  server(now: number): number {
    return now + Math.max(...this.offsets);
  }

  others(now: number): number {
    return Math.max(Math.min(this.forOthers.at(now), this.newest + COAST), 0);
  }

  own(now: number): number {
    return Math.max(Math.min(this.forSelf.at(now), this.newest + COAST), 0);
  }
}
