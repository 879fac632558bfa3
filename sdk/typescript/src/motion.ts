import { type BitReader, unzigzag } from "./bytes.js";

/** A position, a direction or a velocity, in millimetres. Y is up. */
export interface Vec {
  readonly x: number;
  readonly y: number;
  readonly z: number;
}

export const METRE = 1000;
export const ZERO: Vec = { x: 0, y: 0, z: 0 };

/** Division as the server has it: toward zero, and never to -0. */
const divide = (a: number, b: number): number => Math.trunc(a / b) + 0;

const each = (part: (axis: keyof Vec) => number): Vec => ({ x: part("x"), y: part("y"), z: part("z") });

export const add = (a: Vec, b: Vec): Vec => each((axis) => a[axis] + b[axis]);
export const subtract = (a: Vec, b: Vec): Vec => each((axis) => a[axis] - b[axis]);
export const times = (v: Vec, factor: number): Vec => each((axis) => v[axis] * factor + 0);
export const scale = (v: Vec, numerator: number, denominator: number): Vec => each((axis) => divide(v[axis] * numerator, denominator));
export const length = (v: Vec): number => Math.hypot(v.x, v.y, v.z);
export const equal = (a: Vec, b: Vec): boolean => a.x === b.x && a.y === b.y && a.z === b.z;
export const flat = (v: Vec): Vec => ({ x: v.x, y: 0, z: v.z });

/** Returns a direction as whole millimetres, at most a metre long. With full, it is made that long. */
export function direction(v: Vec, full: boolean): Vec {
  const size = length(v);
  return size > 0 && Number.isFinite(size) ? scale(v, METRE, full ? size : Math.max(size, METRE)) : ZERO;
}

/** Gives a position at every time. Times are milliseconds of the game's clock. */
export interface Motion {
  readonly position: Vec;
  readonly velocity: Vec;
  readonly acceleration: Vec;
  /** How long it accelerates. */
  readonly ramp: number;
  /** How long it moves; 0 for ever. */
  readonly for: number;
  readonly start: number;
}

export interface Track {
  readonly motion: Motion;
  /** Zero for along the motion. */
  readonly facing: Vec;
}

const FARTHEST = 500_000 * METRE;

/** Is exact for a whole millisecond that is not before the start. */
export function positionAt(m: Motion, time: number): Vec {
  const t = Math.min(time - m.start, m.for || Infinity);
  const r = Math.min(t, m.ramp);
  return each((axis) => {
    const gained = divide(m.acceleration[axis] * r, 1000);
    const position = m.position[axis] + divide(m.velocity[axis] * t + gained * (t - r) + divide(gained * r, 2), 1000);
    return Math.min(Math.max(position, -FARTHEST), FARTHEST);
  });
}

export const cruise = (m: Motion): Vec => add(m.velocity, scale(m.acceleration, m.ramp, 1000));

export function velocityAt(m: Motion, time: number): Vec {
  const t = time - m.start;
  return m.for > 0 && t >= m.for ? ZERO : subtract(cruise(m), scale(m.acceleration, Math.max(m.ramp - t, 0), 1000));
}

/** Returns the motion that goes from one velocity to exactly another. */
export function ramp(position: Vec, from: Vec, to: Vec, millis: number, start: number, duration = 0): Motion {
  const ramped = millis > 0 && !equal(from, to);
  const acceleration = ramped ? scale(subtract(to, from), 1000, millis) : ZERO;
  return { position, velocity: subtract(to, scale(acceleration, millis, 1000)), acceleration, ramp: ramped ? millis : 0, for: duration, start };
}

export const STILL: Track = { motion: ramp(ZERO, ZERO, ZERO, 0, 0), facing: ZERO };

export function readSample(bits: BitReader, baseline: Track, start: number): Track {
  const [unit, velocityOrder, facingOrder] = bits.flag() ? [50, 6, 4] : [10, 8, 6];
  let position: Vec;
  if (bits.flag()) {
    const expected = positionAt(baseline.motion, Math.max(start, baseline.motion.start));
    position = add(bits.vec(0), each((axis) => divide(expected[axis] + (expected[axis] < 0 ? -unit : unit) / 2, unit)));
  } else {
    const width = bits.bits(5);
    position = { x: unzigzag(bits.bits(width)), y: bits.signed(0), z: unzigzag(bits.bits(width)) };
  }
  let [from, to, millis, duration] = [ZERO, ZERO, 0, 0];
  if (bits.flag()) {
    to = bits.vec(velocityOrder);
    if (bits.flag()) [millis, from] = [bits.code(8), bits.vec(velocityOrder)];
    if (bits.flag()) duration = bits.code(8);
  }
  const facing = bits.flag() ? times(bits.vec(facingOrder), unit) : ZERO;
  return { motion: ramp(times(position, unit), times(from, unit), times(to, unit), millis, start, duration), facing };
}

/** The player's own, exact. */
export interface Body {
  readonly track: Track;
  readonly steer: Vec;
  readonly speed: number;
  readonly acceleration: number;
  /** The number of the last input that it reflects. */
  readonly input: number;
  readonly flying: boolean;
}

export function readBody(bits: BitReader, start: number): Body {
  const [position, velocity, acceleration, facing, steer] = [bits.vec(0), bits.vec(0), bits.vec(0), bits.vec(0), bits.vec(0)];
  const motion = { position, velocity, acceleration, ramp: bits.code(0), for: bits.code(0), start };
  return { track: { motion, facing }, steer, speed: bits.code(0), acceleration: bits.code(0), input: bits.code(0), flying: bits.flag() };
}
