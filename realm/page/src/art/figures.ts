// Figures are drawn in metres, with their feet at 0, 0, and look east.
import type { Look } from "../guide.js";
import { drawIcon } from "./icons.js";
import { arc, box, glow, line, oval, type Pen, pick, polygon, SHADOW, tint } from "./paint.js";

export interface Stance {
  /** -1 or 1 in a stride, and 0 between. */
  readonly step: number;
  readonly striking: boolean;
  readonly fromBehind: boolean;
}

const TUNICS = ["#d1495b", "#3d7dca", "#edae49", "#8f5fc9", "#2fa58d", "#e07b39", "#d96fa8", "#5667c9"];
const SKINS = ["#f6d0ac", "#dfa877", "#a86f47", "#f6d0ac", "#7a4e33"];
const HAIRS = ["#4a3026", "#e3b955", "#25202c", "#b8502f", "#4a3026", "#d9d6d0", "#25202c"];

/** There are so many kinds of person, which bounds the sprites of a crowd. */
export const PEOPLE = 24;

/** Draws one of the {@link PEOPLE}, with the looks of what it wears by slot. */
export function drawPerson(pen: Pen, which: number, worn: ReadonlyMap<string, Look>, { step, striking, fromBehind }: Stance): void {
  const [tunic, skin, hair] = [TUNICS, SKINS, HAIRS].map((all) => pick(all, (which + 0.5) / all.length)) as [string, string, string];
  const held = (slot: string, x: number, y: number, reach: number, turn = 0): void => {
    const look = worn.get(slot);
    if (look) drawIcon(pen, look, x, y, reach, turn);
  };
  for (const side of [-1, 1]) {
    const [x, y] = [0.15 * side + 0.14 * step * side, step * side > 0 ? -0.14 : -0.06];
    line(pen, worn.get("legs")?.colour ?? "#45405a", 0.22, 0.13 * side, -0.5, x, y - 0.06);
    oval(pen, worn.get("feet")?.colour ?? "#3a2c2a", x + 0.04, y, 0.16, 0.1);
  }
  pen.translate(striking ? 0.12 : 0, step ? -0.05 : 0);
  box(pen, tunic, -0.36, -1.14, 0.72, 0.72, [0.26, 0.26, 0.08, 0.08]);
  if (worn.has("chest")) box(pen, worn.get("chest")?.colour ?? "", -0.26, -1.12, 0.52, 0.6, 0.1);
  box(pen, "#4d3423", -0.36, -0.68, 0.72, 0.1);
  const [handX, handY] = striking ? [0.66, -0.95] : [0.42 - 0.08 * step, -0.7];
  if (striking) held("main_hand", handX + 0.36, handY, 0.5, 0.8);
  else held("main_hand", handX + 0.2, handY - 0.32, 0.5, -0.25);
  for (const [x, y] of [[handX, handY], [-0.42 + 0.08 * step, -0.7]] as const) {
    line(pen, tint(tunic, -0.2), 0.18, Math.sign(x) * 0.3, -0.98, x, y);
    oval(pen, worn.get("hands")?.colour ?? skin, x, y + 0.03, 0.1);
  }
  held("off_hand", -0.42, -0.72, 0.42);
  if (which % 3 === 0) box(pen, hair, -0.44, -1.6, fromBehind ? 0.88 : 0.5, 0.66, 0.18);
  oval(pen, hair, 0, -1.5, 0.44, 0.42);
  if (!fromBehind) {
    box(pen, skin, -0.26, -1.6, 0.66, 0.52, [0.1, 0.1, 0.26, 0.26]);
    oval(pen, hair, -0.05, -1.66, 0.38, 0.15, -0.2);
    for (const x of [-0.02, 0.24]) oval(pen, "#2a2233", x, -1.37, 0.045, 0.07);
  }
  if (worn.get("head")?.shape === "crown") held("head", 0, -2, 0.45);
  else held("head", 0, -1.78, 0.6);
}

function legs(pen: Pen, colour: string, step: number, length: number, ...hips: number[]): void {
  hips.forEach((x, i) => line(pen, tint(colour, i % 2 ? -0.1 : -0.32), 0.17, x, -length, x + 0.17 * step * (i % 2 ? 1 : -1), -0.07));
}

/** realm/looks.go lists them too. */
export const creatures: Record<string, (pen: Pen, colour: string, stance: Stance) => void> = {
  wolf(pen, c, { step, striking }) {
    legs(pen, c, step, 0.6, -0.42, -0.58, 0.46, 0.28);
    oval(pen, tint(c, -0.12), -0.98, -0.86 + 0.05 * step, 0.38, 0.15, 0.6);
    oval(pen, c, -0.1, -0.72, 0.7, 0.31);
    oval(pen, tint(c, -0.2), -0.15, -0.9, 0.5, 0.12);
    oval(pen, tint(c, 0.4), 0.42, -0.7, 0.28, 0.32);
    pen.translate(striking ? 0.22 : 0, striking ? 0.16 : 0);
    for (const x of [0.4, 0.62]) polygon(pen, tint(c, -0.25), x, -1.16, x + 0.08, -1.54, x + 0.24, -1.2);
    oval(pen, c, 0.64, -1.04, 0.32, 0.27);
    polygon(pen, tint(c, 0.35), 0.76, -1.08, 1.18, -1, 1.14, -0.86, 0.68, -0.8);
    oval(pen, "#201a2a", 1.15, -0.98, 0.06);
    oval(pen, "#ffd23f", 0.76, -1.1, 0.06, 0.045);
  },
  boar(pen, c, { step, striking }) {
    legs(pen, c, step, 0.4, -0.34, -0.5, 0.4, 0.22);
    polygon(pen, tint(c, -0.4), -0.6, -0.85, -0.4, -1.12, -0.25, -1, -0.05, -1.22, 0.1, -1.04, 0.3, -1.2, 0.5, -0.85);
    oval(pen, c, -0.05, -0.62, 0.72, 0.44);
    pen.translate(striking ? 0.2 : 0, 0);
    oval(pen, tint(c, -0.15), 0.6, -0.58, 0.36, 0.31);
    oval(pen, "#dd9c8e", 0.95, -0.5, 0.11, 0.15);
    line(pen, "#fff6e0", 0.08, 0.72, -0.38, 0.84, -0.46, 0.84, -0.66);
    oval(pen, "#201a2a", 0.66, -0.7, 0.05);
  },
  spider(pen, c, { step, striking }) {
    [-1.05, -0.7, -0.3, 0.3, 0.7, 1.05].forEach((x, i) => line(pen, tint(c, -0.3), 0.09, 0, -0.45, 0.7 * x, -0.85, x + 0.12 * step * (i % 2 ? 1 : -1), -0.04));
    oval(pen, c, -0.28, -0.7, 0.52, 0.44);
    polygon(pen, "#e0485a", -0.46, -0.96, -0.14, -0.96, -0.44, -0.56, -0.14, -0.56);
    oval(pen, tint(c, 0.15), 0.36, striking ? -0.7 : -0.5, 0.3, 0.26);
    for (const x of [0.36, 0.54]) oval(pen, "#d7ff6b", x, striking ? -0.74 : -0.54, 0.06);
  },
  skeleton(pen, c, { step, striking }) {
    for (const side of [-1, 1]) line(pen, c, 0.11, 0.1 * side, -0.6, 0.16 * side + 0.15 * step * side, -0.06, 0.16 * side + 0.15 * step * side + 0.1, -0.06);
    line(pen, c, 0.1, 0, -0.6, 0, -1.2);
    for (let rib = 0; rib < 3; rib++) line(pen, c, 0.08, -0.26 + 0.04 * rib, -1.08 + 0.15 * rib, 0.26 - 0.04 * rib, -1.08 + 0.15 * rib);
    line(pen, c, 0.09, -0.44, -0.66, -0.28, -1.1, 0.28, -1.1, striking ? 0.68 : 0.46, striking ? -1 : -0.76);
    drawIcon(pen, { shape: "sword", colour: "#a8917a" }, striking ? 1 : 0.66, striking ? -1 : -1.08, 0.48, striking ? 0.8 : -0.25);
    oval(pen, c, 0.02, -1.56, 0.36, 0.32);
    box(pen, c, -0.12, -1.36, 0.38, 0.18, 0.05);
    for (const x of [-0.04, 0.22]) oval(pen, "#3a2233", x, -1.53, 0.085, 0.1);
  },
  wraith(pen, c, { step, striking }) {
    pen.translate(0, -0.2 + 0.06 * step);
    polygon(pen, c, -0.38, -1.4, 0.38, -1.4, 0.5, -0.15, 0.25, -0.35, 0.05, 0, -0.2, -0.32, -0.62, -0.05);
    line(pen, tint(c, -0.2), 0.2, 0.2, -1.1, 0.68, striking ? -1.3 : -0.85);
    oval(pen, c, 0, -1.5, 0.42, 0.44);
    oval(pen, "#1b2440", 0.1, -1.46, 0.26, 0.28);
    for (const x of [0.02, 0.22]) oval(pen, "#ffffff", x, -1.48, 0.045, 0.06);
  },
};

/** By the class of their object on the map. */
export const landmarks: Record<string, (pen: Pen, colour: string) => void> = {
  shop(pen, c) {
    oval(pen, SHADOW, 0.15, 0, 2, 0.45);
    for (const x of [-1.5, 1.5]) line(pen, "#6b4a32", 0.16, x, 0, x, -2.7);
    pen.save();
    pen.translate(0, -0.45);
    drawPerson(pen, parseInt(c.slice(1), 16) % PEOPLE, new Map(), { step: 0, striking: false, fromBehind: false });
    pen.restore();
    box(pen, "#7d5833", -1.6, -0.8, 3.2, 0.8, 0.06);
    box(pen, "#b5854f", -1.7, -1, 3.4, 0.35, 0.06);
    for (const x of [-1.05, 1.05]) drawIcon(pen, { shape: x < 0 ? "sack" : "flask", colour: c }, x, -1.15, 0.4);
    for (let i = 0; i < 7; i++) box(pen, i % 2 ? "#f6ecd4" : c, -1.82 + 0.52 * i, -3.5, 0.52, 1.05, [0, 0, 0.26, 0.26]);
  },
  portal(pen) {
    oval(pen, "#6f6d7c", 0, 0, 1.4, 0.75);
    oval(pen, "#a8a6b0", 0, -0.1, 1.35, 0.68);
    arc(pen, "#8ff0ff", 0.07, 0, -0.1, 1.05, 0.5);
    glow(pen, "#8ff0ff", 0, -1.3, 1.9);
    polygon(pen, "#5f6784", -0.55, -0.1, -0.42, -2.1, 0, -2.7, 0.42, -2.1, 0.55, -0.1, 0, 0.08);
    polygon(pen, "#7e88a8", -0.55, -0.1, -0.42, -2.1, 0, -2.7, 0, 0.08);
    line(pen, "#b8f6ff", 0.09, 0, -0.6, 0, -1.9, 0.24, -1.6, -0.22, -1.25, 0.22, -0.95);
  },
  dungeon(pen) {
    box(pen, "#5e5b6c", -1.8, -3.3, 3.6, 3.4, [1.8, 1.8, 0, 0]);
    arc(pen, "#a8a6b0", 0.45, 0, -1.5, 1.45, 1.45, Math.PI, 2 * Math.PI);
    for (const x of [-1.68, 1.23]) box(pen, "#a8a6b0", x, -1.5, 0.45, 1.55);
    box(pen, "#14121c", -1.1, -2.6, 2.2, 2.7, [1.1, 1.1, 0, 0]);
    for (let i = 0; i < 3; i++) box(pen, tint("#6c6884", -0.25 * i), -1.1, -0.2 - 0.32 * i, 2.2, 0.26);
    glow(pen, "#b07cff", 0, -1.3, 1.5);
  },
};
