import type { Ground } from "worldd";
import type { Point } from "./guide.js";

/** One search visits at most so many cells. */
const MAX_SEARCH = 6000;
/** The most that a walker climbs from one cell to the next. */
const MAX_STEP = 500;

/** Reports whether a walker gets from one point to another in a straight line, with room on both sides. */
export function isClear(ground: Ground, from: Point, to: Point, room = ground.cellSize / 5): boolean {
  const length = Math.hypot(to.x - from.x, to.z - from.z);
  const steps = Math.ceil((8 * length) / ground.cellSize);
  const side = { x: ((to.z - from.z) / length) * room, z: ((from.x - to.x) / length) * room };
  for (let i = 1, height = ground.cell(from)?.height ?? 0; i <= steps; i++) {
    const [x, z] = [from.x + ((to.x - from.x) * i) / steps, from.z + ((to.z - from.z) * i) / steps];
    const next = ground.cell({ x, z })?.height ?? 0;
    if (next - height > MAX_STEP || [-1, 0, 1].some((s) => ground.cell({ x: x + s * side.x, z: z + s * side.z })?.wall)) return false;
    height = next;
  }
  return true;
}

interface Step extends Point {
  readonly cost: number;
  readonly left: number;
  readonly before?: Step;
}

/** Returns the middles of the cells on a short way to a goal, or to the nearest cell that it has found. */
export function findPath(ground: Ground, from: Point, goal: Point): Point[] {
  const size = ground.cellSize;
  const middle = (v: number): number => (Math.floor(v / size) + 0.5) * size;
  const step = (x: number, z: number, cost: number, before?: Step): Step => ({ x, z, cost, before, left: Math.hypot(middle(goal.x) - x, middle(goal.z) - z) });
  let best = step(middle(from.x), middle(from.z), 0);
  const [open, seen] = [[best], new Set([`${best.x},${best.z}`])];
  while (open.length > 0 && best.left > 0 && seen.size < MAX_SEARCH) {
    const at = open.pop() as Step;
    if (at.left < best.left) best = at;
    const isOpen = (x: number, z: number): boolean => {
      const cell = ground.cell({ x, z });
      return !cell?.wall && (cell?.height ?? 0) - (ground.cell(at)?.height ?? 0) <= MAX_STEP;
    };
    for (let i = 0; i < 9; i++) {
      const [x, z] = [at.x + ((i % 3) - 1) * size, at.z + (Math.floor(i / 3) - 1) * size];
      if (seen.has(`${x},${z}`) || !isOpen(x, z) || !isOpen(x, at.z) || !isOpen(at.x, z)) continue;
      seen.add(`${x},${z}`);
      // The most promising is last.
      const next = step(x, z, at.cost + Math.hypot(x - at.x, z - at.z), at);
      open.splice(open.findLastIndex((other) => other.cost + other.left > next.cost + next.left) + 1, 0, next);
    }
  }
  const path: Point[] = best.left === 0 ? [goal] : [];
  for (let at: Step | undefined = best; at?.before; at = at.before) path.unshift(at);
  return path;
}
