import { Fit } from "./bindings.js";
import { BitReader, Reader } from "./bytes.js";
import { Clocks, facingOf, Path, type Pose } from "./drawing.js";
import { malformed } from "./errors.js";
import { Land } from "./ground.js";
import { Holdings } from "./holdings.js";
import { add, readBody, readSample, STILL, type Vec, ZERO } from "./motion.js";
import { Prediction } from "./prediction.js";
import { decode, type Schema } from "./schema.js";

const [ENTERS, PARTIAL, TRACKED, IS_PLAYER] = [1, 2, 4, 8];
const MAX_SLOTS = 1024;
const MAX_TICK_RATE = 120;
/** The most ancestors that an entity has. */
const MAX_DEPTH = 8;

export interface Known {
  readonly id: bigint;
  parent: bigint;
  offset: Vec;
  isPlayer: boolean;
  /** The player's own has none, nor has a member of its groups that is out of sight. */
  path?: Path;
  /** It is replaced and never changed. An entity is not shown before it has that. */
  components?: Readonly<Record<string, unknown>>;
  staged?: Map<string, unknown>;
  /** It is known only from an earlier connection. */
  stale: boolean;
}

/** What a client sees. Local times are milliseconds. */
export class World {
  schema?: Schema;
  fit = new Fit();
  zone = "";
  tick = 0;
  self?: Known;
  readonly entities = new Map<bigint, Known>();
  readonly holdings = new Holdings();
  readonly land = new Land();
  readonly prediction = new Prediction(this.land);
  readonly clocks: Clocks;
  /** Whether this connection has brought the body. */
  hasBody = false;

  private slots: (Known | undefined)[] = [];

  /** onChange is called whenever the entities that are shown, or their components, may have changed. */
  constructor(
    delay: number,
    private readonly onChange: () => void,
  ) {
    this.clocks = new Clocks(delay);
  }

  /** What an earlier connection had shown stays until this one has replaced it, so nothing blinks. */
  begin(): void {
    for (const e of this.entities.values()) e.stale = true;
    this.slots = [];
    this.hasBody = false;
  }

  /**
   * Takes the tick rate that holds from a tick on. A new rate gives that tick another time, so every time that the
   * client keeps is moved along with it, and nothing that is drawn jumps.
   */
  setRate(rate: number, tick: number, now: number): void {
    const { prediction } = this;
    if (rate < 1 || rate > MAX_TICK_RATE) throw malformed();
    if (rate === prediction.rate) return;
    const before = prediction.timeOf(tick);
    prediction.rate = rate;
    const by = prediction.timeOf(tick) - before;
    this.clocks.shift(by);
    for (const e of this.entities.values()) e.path?.shift(by);
    prediction.shift(by, this.clocks.own(now));
  }

  dropStale(): void {
    for (const e of this.entities.values()) if (e.stale && e !== this.self) this.entities.delete(e.id);
    this.onChange();
  }

  private slot(index: number): Known {
    const e = this.slots[index];
    if (!e) throw malformed();
    return e;
  }

  leave(index: number): void {
    this.entities.delete(this.slot(index).id);
    this.slots[index] = undefined;
    this.onChange();
  }

  takeEntity(r: Reader, now: number): void {
    const [index, flags] = [r.uint(), r.uint()];
    if (index >= MAX_SLOTS) throw malformed();
    if (flags & ENTERS) this.slots[index] = this.enter(r, flags, now);
    const e = this.slot(index);
    const components = e.staged ?? new Map(Object.entries(e.components ?? {}));
    r.list(() => {
      const code = r.uint();
      const kind = this.schema?.components[Math.floor(code / 2)];
      if (!kind) throw malformed();
      const data = code % 2 === 1 ? undefined : r.bytes();
      if (!data || this.fit.misfit("component", kind.name)) components.delete(kind.name);
      else components.set(kind.name, decode(kind.shape, new Reader(data)));
    });
    e.staged = flags & PARTIAL ? components : undefined;
    if (!e.staged) {
      e.components = this.fit.record(components);
      if (index === 0) this.self = e;
      this.onChange();
    }
  }

  private enter(r: Reader, flags: number, now: number): Known {
    const [id, parent] = [r.bigUint(), r.bigUint()];
    const entered = { parent, offset: parent ? r.vec() : ZERO, isPlayer: (flags & IS_PLAYER) !== 0, staged: new Map(), stale: false };
    const e: Known = Object.assign(this.entities.get(id) ?? { id }, entered);
    this.entities.set(id, e);
    if (flags & TRACKED) {
      const start = this.prediction.timeOf(r.uint());
      const track = readSample(new BitReader(r.bytes()), STILL, start);
      if (e.path) e.path.add(track, this.clocks.others(now));
      else e.path = new Path(track);
    } else {
      e.path = undefined;
    }
    return e;
  }

  /** Takes the latest-state lane of a packet. */
  takeState(data: Uint8Array, now: number, lead: number): void {
    const r = new Reader(data);
    this.tick = r.uint();
    this.clocks.observe(this.prediction.timeOf(this.tick), now, lead);
    const bits = new BitReader(r.rest());
    const start = (): number => this.prediction.timeOf(this.tick - bits.code(1));
    if (bits.flag()) {
      this.prediction.reconcile(readBody(bits, start()), this.tick, this.clocks.own(now));
      this.hasBody = true;
    }
    const count = bits.code(0);
    const order = count > 0 ? bits.bits(4) : 0;
    for (let i = 0, index = -1; i < count; i++) {
      const { path } = this.slot((index += bits.code(order) + 1));
      const track = readSample(bits, path?.track ?? STILL, start());
      path?.add(track, this.clocks.others(now));
    }
  }

  /** A child is drawn on its parent, if that is known, so that the two never part. */
  pose(own: Known, now: number): Pose {
    let [root, offset] = [own, ZERO];
    for (let depth = 0; depth < MAX_DEPTH; depth++) {
      const parent = this.entities.get(root.parent);
      if (!parent || (!parent.path && parent !== this.self)) break;
      [root, offset] = [parent, add(offset, root.offset)];
    }
    const pose = root === this.self ? this.prediction.at(this.clocks.own(now)) : root.path?.at(this.clocks.others(now));
    if (!pose) return { position: ZERO, velocity: ZERO, facing: ZERO };
    return root === own ? pose : { ...pose, position: add(pose.position, offset), facing: facingOf(own.path?.track ?? STILL) };
  }
}
