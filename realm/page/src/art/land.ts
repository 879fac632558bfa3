import type { Cell } from "worldd";
import { DARK, type Floor, floors, GRASS } from "./floors.js";
import { box, colourOf, dice, oval, type Pen, SHADOW } from "./paint.js";
import { block, type Prop, props } from "./props.js";

/** Gives the cell in a column and a row, if it is known. */
export type Cells = (x: number, z: number) => Cell | undefined;

/** So many cells around a piece of land can show in it. */
export const OVERHANG = 2;

// A kind that the page has no art for is a plain floor or wall, in a colour of its own.
const [plainFloors, plainWalls] = [new Map<string, Floor>(), new Map<string, Prop>()];

function propOf({ kind, wall }: Cell): Prop | undefined {
  if (props.has(kind) || !wall || kind === "water" || kind === "dark") return props.get(kind);
  if (!plainWalls.has(kind)) plainWalls.set(kind, block(floors.has(kind) || !kind ? "#a9a59f" : colourOf(kind), 0.44));
  return plainWalls.get(kind);
}

function ownFloor(cell: Cell | undefined): Floor | undefined {
  if (!cell) return DARK;
  if (propOf(cell)) return floors.get(propOf(cell)?.floor ?? "");
  if (!floors.has(cell.kind) && !plainFloors.has(cell.kind)) plainFloors.set(cell.kind, cell.kind ? { colour: colourOf(cell.kind), paved: true } : GRASS);
  return floors.get(cell.kind) ?? plainFloors.get(cell.kind);
}

/** The colour of a cell on the minimap. */
export const mapColour = (cell: Cell): string => (propOf(cell) ?? ownFloor(cell) ?? GRASS).colour;

/** A cell has one kind, so a prop stands on the ground that most of its neighbours have. */
function floorAt(cells: Cells, x: number, z: number): Floor {
  const own = ownFloor(cells(x, z));
  if (own) return own;
  const near = [0, 1, 2, 3, 5, 6, 7, 8].map((i) => cells(x + (i % 3) - 1, z + Math.floor(i / 3) - 1)).flatMap((c) => (c && !c.wall && ownFloor(c)) || []);
  const votes = (floor: Floor): number => near.filter((other) => other === floor).length;
  return near.sort((a, b) => votes(b) - votes(a))[0] ?? (cells(x, z)?.kind.match(/tree|pine/) ? (floors.get("moss") as Floor) : GRASS);
}

function spread(pen: Pen, floor: Floor, colour: string, x: number, z: number, margin: number): void {
  if (floor.paved) return box(pen, colour, x - margin, z - margin, 1 + 2 * margin, 1 + 2 * margin, margin > 0.05 ? 0.1 : 0);
  const roll = dice(z, x);
  oval(pen, colour, x + 0.44 + 0.12 * roll(), z + 0.44 + 0.12 * roll(), 0.8 + 0.06 * roll() + margin);
}

/** Draws the cells from one corner up to another, with a pen whose unit is a cell. */
export function drawLand(pen: Pen, cells: Cells, left: number, top: number, right: number, bottom: number): void {
  const spots: { x: number; z: number; cell?: Cell; floor: Floor }[] = [];
  for (let z = top - OVERHANG; z < bottom + OVERHANG; z++) for (let x = left - OVERHANG; x < right + OVERHANG; x++) spots.push({ x, z, cell: cells(x, z), floor: floorAt(cells, x, z) });
  const inCell = (x: number, z: number, draw: () => void): void => {
    pen.translate(x, z);
    draw();
    pen.translate(-x, -z);
  };
  box(pen, GRASS.colour, left - 1, top - 1, right - left + 2, bottom - top + 2);
  for (const floor of [...floors.values(), ...plainFloors.values()]) {
    const own = spots.filter((spot) => spot.floor === floor);
    if (floor.rim) for (const { x, z } of own) spread(pen, floor, floor.rim, x, z, 0.1);
    if (floor !== GRASS) for (const { x, z } of own) spread(pen, floor, floor.colour, x, z, 0.02);
    for (const { x, z } of own) inCell(x, z, () => floor.detail?.(pen, dice(x, z)));
  }
  for (const { x, z, cell } of spots) {
    const below = cells(x, z + 1);
    if (cell && below && !cell.wall && !below.wall && cell.height > below.height) box(pen, SHADOW, x, z + 1, 1, Math.min((cell.height - below.height) / 1500, 1));
  }
  for (const { x, z, cell } of spots) if (cell) inCell(x, z, () => propOf(cell)?.draw(pen, dice(x, z), (east, south) => cells(x + east, z + south)?.kind ?? ""));
}
