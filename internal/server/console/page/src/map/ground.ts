import type { Api } from "../api.js";
import type { Look, Square, Zone } from "../replies.js";
import type { Camera } from "./camera.js";

/** With more squares in sight, a cell is too small to be worth reading. */
const MAX_IN_SIGHT = 64;
const MAX_KEPT = 256;
/** Players edit the ground, but slowly. */
const STALE_MILLIS = 30_000;

/** A game names its own kinds of ground, so these are guesses. They are dull, so that the dots stand out. */
const COLOURS: [RegExp, string][] = [
  [/water|sea|river|lake|fountain/, "#2d5578"],
  [/tree|pine|forest|bush/, "#24412f"],
  [/grass|moss|flower|meadow/, "#3c5f41"],
  [/sand|path|road|dirt|bridge|crop/, "#786c4f"],
  [/stone|cobble|floor/, "#666b73"],
  [/roof|thatch|house|tent/, "#714a41"],
];

function colour({ kind, tile, height, wall, built }: Look): string {
  if (built) return "#a08458";
  const known = COLOURS.find(([pattern]) => pattern.test(kind));
  if (known) return known[1];
  if (wall) return "#20242c";
  const hue = [...kind].reduce((sum, c) => sum * 31 + c.charCodeAt(0), kind ? 0 : tile * 47) % 360;
  return `hsl(${kind || tile ? hue : 220} 14% ${Math.min(Math.max(30 + height / 500, 18), 55)}%)`;
}

function paint({ side, palette, runs }: Square): OffscreenCanvas {
  const picture = new OffscreenCanvas(side, side);
  const [pen, colours] = [picture.getContext("2d")!, palette.map(colour)];
  for (let i = 0, cell = 0; i < runs.length; i += 2) {
    pen.fillStyle = colours[runs[i + 1]!]!;
    for (const end = cell + runs[i]!; cell < end; ) {
      const length = Math.min(end - cell, side - (cell % side));
      pen.fillRect(cell % side, Math.floor(cell / side), length, 1);
      cell += length;
    }
  }
  return picture;
}

/** Pictures of the ground, a pixel to a cell. */
export class Ground {
  private readonly squares = new Map<string, { x: number; z: number; picture: OffscreenCanvas; readAt: number }>();
  /** Of a square, in millimetres. The first reply tells it. */
  private size = 0;

  constructor(
    private readonly api: Api,
    private readonly instance: string,
    private readonly zones: Zone[],
  ) {}

  /** Reads the squares in sight that are missing or old, one at a time, since the node has few slots for large reads. */
  async fill(camera: Camera, onRead: () => void): Promise<void> {
    if (this.size === 0) await this.read(0, 0).then(onRead);
    for (const [x, z] of this.inSight(camera)) {
      if (performance.now() - (this.squares.get(`${x} ${z}`)?.readAt ?? -Infinity) > STALE_MILLIS) await this.read(x, z).then(onRead);
    }
  }

  /** The pen's units are millimetres. */
  draw(pen: CanvasRenderingContext2D): void {
    for (const { x, z, picture } of this.squares.values()) pen.drawImage(picture, x * this.size, z * this.size, this.size, this.size);
  }

  private async read(x: number, z: number): Promise<void> {
    const square = await this.api.get<Square>("ground", { instance: this.instance, x, z, stale: true });
    this.size = square.side * square.cell_size;
    this.squares.delete(`${x} ${z}`); // so that the oldest is the first
    this.squares.set(`${x} ${z}`, { x, z, picture: paint(square), readAt: performance.now() });
    if (this.squares.size > MAX_KEPT) this.squares.delete(this.squares.keys().next().value!);
  }

  private inSight(camera: Camera): [number, number][] {
    const [near, far] = camera.corners();
    const found = new Map<string, [number, number]>();
    for (const { min, max } of this.zones) {
      for (let z = Math.floor(Math.max(min.z, near.z) / this.size); z * this.size < Math.min(max.z, far.z); z++) {
        for (let x = Math.floor(Math.max(min.x, near.x) / this.size); x * this.size < Math.min(max.x, far.x); x++) {
          if (found.set(`${x} ${z}`, [x, z]).size > MAX_IN_SIGHT) return [];
        }
      }
    }
    return [...found.values()];
  }
}
