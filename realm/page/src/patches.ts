import { type Cell, type Ground, METRE } from "worldd";
import { drawLand, OVERHANG } from "./art/land.js";
import { type Pen, surface } from "./art/paint.js";

/** A patch is so many metres wide. */
const SIDE = 12;
/** A roof's look depends on so many cells around it. */
const INFLUENCE = OVERHANG + 8;
const BARE: Cell = { kind: "", height: 0, wall: false, edited: false, built: false, tiles: [] };

interface Patch {
  readonly image: HTMLCanvasElement;
  readonly scale: number;
  /** A cell of each chunk that it was drawn from. A chunk that changes has new ones. */
  readonly sources: (Cell | undefined)[];
}

/** The ground, drawn once in squares that a frame only copies. */
export class Patches {
  private held = new Map<string, Patch>();

  constructor(private readonly ground: Ground) {}

  private cell(x: number, z: number): Cell | undefined {
    const { cellSize, legend } = this.ground;
    const cell = this.ground.cell({ x: (x + 0.5) * cellSize, z: (z + 0.5) * cellSize });
    if (!legend) return cell ?? BARE;
    return cell && (cell.kind || cell.wall || cell.tiles.length > 0) ? cell : undefined;
  }

  /** Returns the first cell of a patch along an axis, and the one after its last. */
  private span(index: number): [number, number] {
    const cells = (SIDE * METRE) / this.ground.cellSize;
    return [Math.floor(index * cells), Math.ceil((index + 1) * cells)];
  }

  private sources(column: number, row: number): (Cell | undefined)[] {
    const { cellSize } = this.ground;
    const chunks = ([from, to]: [number, number]): number[] => {
      const first = Math.floor((from - INFLUENCE) / 16);
      return Array.from({ length: Math.floor((to + INFLUENCE) / 16) - first + 1 }, (_, i) => (first + i) * 16 * cellSize);
    };
    return chunks(this.span(column)).flatMap((x) => chunks(this.span(row)).map((z) => this.ground.cell({ x, z })));
  }

  private paint(column: number, row: number, scale: number): HTMLCanvasElement {
    const pen = surface(SIDE * scale, SIDE * scale, false);
    const [[left, right], [top, bottom], unit] = [this.span(column), this.span(row), (scale * this.ground.cellSize) / METRE];
    pen.setTransform(unit, 0, 0, unit, -column * SIDE * scale, -row * SIDE * scale);
    drawLand(pen, (x, z) => this.cell(x, z), left, top, right, bottom);
    return pen.canvas;
  }

  /** Fills the pen's canvas, whose corner is at that pixel of a world with scale pixels to the metre. */
  draw(pen: Pen, left: number, top: number, scale: number): void {
    const [side, { width, height }, kept] = [SIDE * scale, pen.canvas, new Map<string, Patch>()];
    // One patch in a frame is painted ahead of need, or anew, so that walking never has to paint a whole row.
    let spare = true;
    for (const margin of [0, 1]) {
      for (let row = Math.floor(top / side) - margin; row * side < top + height + margin * side; row++) {
        for (let column = Math.floor(left / side) - margin; column * side < left + width + margin * side; column++) {
          const key = `${column},${row}`;
          if (kept.has(key)) continue;
          const sources = this.sources(column, row);
          let patch = this.held.get(key);
          const fresh = patch?.scale === scale && patch.sources.every((cell, i) => cell === sources[i]);
          if (!fresh && (spare || (margin === 0 && !patch))) [patch, spare] = [{ image: this.paint(column, row, scale), scale, sources }, false];
          if (!patch) continue;
          kept.set(key, patch);
          if (margin === 0) pen.drawImage(patch.image, column * side - left, row * side - top, side, side);
        }
      }
    }
    this.held = kept;
  }

  /** Forgets them all, as for another map. */
  clear(): void {
    this.held.clear();
  }
}
