import { Reader } from "./bytes.js";
import { malformed } from "./errors.js";
import type { Vec } from "./motion.js";

const SIDE = 16;
const KEPT_CHUNKS = 11;
/** The most that a walker climbs from one cell to the next. */
const MAX_STEP = 500;

/** A square of the ground. */
export interface Cell {
  readonly kind: string;
  readonly height: number;
  readonly wall: boolean;
  /** These mark one whose kind is the game's, and is drawn over its tiles. */
  readonly edited: boolean;
  readonly built: boolean;
  /** The map's: a layer of the legend, and Tiled's global id with the flags that flip it. */
  readonly tiles: readonly { readonly layer: number; readonly id: number }[];
}

/** 16 by 16 cells. It is replaced and never changed, so a drawing of it can be cached by its identity. */
export interface Chunk {
  /** These count chunks. */
  readonly x: number;
  readonly z: number;
  /** 16; or 4 for one that is far away, and has a cell for each four by four. */
  readonly side: number;
  /** They go along X, and then along Z. */
  readonly cells: readonly Cell[];
}

export interface Legend {
  readonly layers: readonly string[];
  readonly tilesets: readonly { readonly name: string; readonly firstgid: number }[];
}

/** What a player has of the terrain where it is. */
export interface Ground {
  readonly cellSize: number;
  /** It is missing where there is no map. */
  readonly legend?: Legend;
  /** Whether all around where the player arrived has come. */
  readonly complete: boolean;
  /** Ground that is flat and bare has none. */
  chunks(): Iterable<Chunk>;
  /** Returns the cell that has a point, coarse or not. */
  cell(at: Pick<Vec, "x" | "z">): Cell | undefined;
}

function readCell(r: Reader): Cell {
  const flags = r.uint();
  const [height, kind, tiles] = [r.int(), r.text(), r.list(() => ({ layer: r.uint(), id: r.uint() }))];
  return { kind, height, wall: (flags & 1) !== 0, edited: (flags & 2) !== 0, built: (flags & 4) !== 0, tiles };
}

function readChunk(x: number, z: number, r: Reader): Chunk {
  const side = r.uint();
  const palette = r.list(() => readCell(r));
  const cells: Cell[] = [];
  if (side !== SIDE && side !== 4) throw malformed();
  while (cells.length < side * side) {
    const [run, cell] = [r.uint(), palette[r.uint()]];
    if (!cell || run > side * side - cells.length) throw malformed();
    cells.push(...Array<Cell>(run).fill(cell));
  }
  return { x, z, side, cells };
}

export class Land implements Ground {
  cellSize = 1000;
  legend?: Legend;
  complete = false;

  private name?: string;
  private readonly held = new Map<string, Chunk>();
  /** Those that only an earlier connection has brought. */
  private stale = new Set<string>();

  begin(r: Reader): void {
    const [cellSize, name, legend] = [r.uint(), r.text(), r.text()];
    if (name !== this.name) {
      this.held.clear();
      this.complete = false;
    }
    [this.cellSize, this.name, this.legend, this.stale] = [cellSize, name, legend ? (JSON.parse(legend) as Legend) : undefined, new Set(this.held.keys())];
  }

  centre(x: number, z: number): void {
    for (const [key, c] of this.held) if (Math.max(Math.abs(c.x - x), Math.abs(c.z - z)) > KEPT_CHUNKS) this.held.delete(key);
  }

  put(x: number, z: number, data: Uint8Array): void {
    this.stale.delete(`${x},${z}`);
    if (data.length > 0) this.held.set(`${x},${z}`, readChunk(x, z, new Reader(data)));
    else this.held.delete(`${x},${z}`);
  }

  finish(): void {
    for (const key of this.stale) this.held.delete(key);
    this.stale.clear();
    this.complete = true;
  }

  chunks(): Iterable<Chunk> {
    return this.held.values();
  }

  cell(at: Pick<Vec, "x" | "z">): Cell | undefined {
    const [x, z] = [at.x / this.cellSize / SIDE, at.z / this.cellSize / SIDE];
    const c = this.held.get(`${Math.floor(x)},${Math.floor(z)}`);
    return c?.cells[Math.floor((z - c.z) * c.side) * c.side + Math.floor((x - c.x) * c.side)];
  }

  /** Returns where a walker gets to: along the ground, and along a wall that is in the way. */
  slide(from: Vec, to: Vec): Vec {
    const steps = Math.ceil((4 * Math.max(Math.abs(to.x - from.x), Math.abs(to.z - from.z))) / this.cellSize);
    if (this.held.size === 0 || steps > 4 * SIDE) return to;
    const at = { x: from.x, z: from.z };
    const blocked = { x: false, z: false };
    for (let step = 1; step <= steps; step++) {
      for (const axis of ["x", "z"] as const) {
        if (blocked[axis]) continue;
        const next = { ...at, [axis]: from[axis] + ((to[axis] - from[axis]) * step) / steps };
        const [left, entered] = [this.cell(at), this.cell(next)];
        const crosses = Math.floor(next[axis] / this.cellSize) !== Math.floor(at[axis] / this.cellSize);
        const isTooSteep = !left?.wall && (entered?.height ?? 0) - (left?.height ?? 0) > MAX_STEP;
        blocked[axis] = crosses && (entered?.wall === true || isTooSteep);
        const edge = Math.floor(at[axis] / this.cellSize) * this.cellSize + (next[axis] > at[axis] ? this.cellSize - 1 : 0);
        at[axis] = blocked[axis] ? edge : next[axis];
      }
    }
    const under = this.cell(at);
    return { ...at, y: under?.wall ? from.y : (under?.height ?? 0) };
  }
}
