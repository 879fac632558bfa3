import { arc, box, type Dice, line, oval, type Pen, pick, polygon, tint } from "./paint.js";

/** A kind of ground. Its detail is drawn in a cell that reaches from 0 to 1. */
export interface Floor {
  readonly colour: string;
  /** It has a straight edge, where the others are ragged. */
  readonly paved?: boolean;
  readonly rim?: string;
  readonly detail?: (pen: Pen, roll: Dice) => void;
}

function tufts(pen: Pen, roll: Dice, colour: string): void {
  oval(pen, roll() < 0.5 ? "#fff8c00d" : "#0a40200d", roll(), roll(), 0.3 + 0.25 * roll(), 0.2 + 0.15 * roll());
  for (let n = Math.floor(2.6 * roll()); n > 0; n--) {
    const [x, y] = [roll(), roll()];
    line(pen, tint(colour, roll() < 0.65 ? -0.16 : 0.2), 0.03, x - 0.07, y - 0.08, x - 0.025, y, x, y - 0.12, x + 0.025, y, x + 0.07, y - 0.08);
  }
}

function pebbles(pen: Pen, roll: Dice, colour: string): void {
  for (let n = Math.floor(3.5 * roll()); n > 0; n--) oval(pen, tint(colour, roll() < 0.6 ? -0.13 : 0.25), 0.1 + 0.8 * roll(), 0.1 + 0.8 * roll(), 0.03 + 0.05 * roll(), 0.03);
}

function stones(pen: Pen, roll: Dice, colour: string, across: number, worn: number): void {
  const side = 1 / across;
  for (let i = 0; i < across * across; i++) {
    if (roll() < worn) continue;
    const [x, y] = [(i % across) * side + 0.02 * roll(), Math.floor(i / across) * side + 0.02 * roll()];
    box(pen, tint(colour, 0.03 + 0.13 * roll()), x + 0.01, y + 0.01, side - 0.045, side - 0.045, 0.07);
    if (across < 3 && roll() < 0.15) line(pen, tint(colour, -0.18), 0.02, x + 0.1, y + 0.05, x + 0.2, y + 0.2, x + 0.16, y + 0.33);
  }
}

const plain = (colour: string, detail: (pen: Pen, roll: Dice, colour: string) => void, more: Partial<Floor> = {}): Floor => ({ colour, detail: (pen, roll) => detail(pen, roll, colour), ...more });

export const GRASS = plain("#79b457", tufts);
export const DARK: Floor = { colour: "#14121c", paved: true };

/** By kind. A later one overlaps an earlier one. */
export const floors = new Map<string, Floor>(Object.entries({
  grass: GRASS,
  flowers: plain("#7fb959", (pen, roll, colour) => {
    tufts(pen, roll, colour);
    const petals = pick(["#fff6e0", "#ffd95e", "#f6a3c0", "#b9a8f5", "#fff6e0"], roll());
    for (let n = 1 + Math.floor(3 * roll()); n > 0; n--) {
      const [x, y] = [0.1 + 0.8 * roll(), 0.1 + 0.8 * roll()];
      line(pen, "#4f8f43", 0.025, x, y, x, y + 0.11);
      for (let petal = 0; petal < 5; petal++) oval(pen, petals, x + 0.04 * Math.cos(1.26 * petal), y + 0.04 * Math.sin(1.26 * petal), 0.028);
      oval(pen, "#e8962e", x, y, 0.02);
    }
  }),
  moss: plain("#5c9a4e", (pen, roll, colour) => {
    tufts(pen, roll, colour);
    if (roll() > 0.04) return;
    box(pen, "#f1e6cc", 0.47, 0.5, 0.06, 0.11);
    oval(pen, "#d9534a", 0.5, 0.5, 0.1, 0.06);
  }, { rim: "#6aa753" }),
  sand: plain("#e3d29c", pebbles, { rim: "#aebf73" }),
  path: plain("#cfb07a", pebbles, { rim: "#98ab61" }),
  water: plain("#4b9bd0", (pen, roll) => {
    if (roll() < 0.45) arc(pen, "#a5dbf2aa", 0.03, 0.2 + 0.6 * roll(), 0.2 + 0.6 * roll(), 0.14, 0.06, 0.3, 2.8);
  }, { rim: "#b4e3ec" }),
  crops: plain("#8d6842", (pen, roll) => {
    for (let i = 0; i < 8; i++) {
      const [x, y] = [0.12 + (i % 4) / 4, 0.42 + Math.floor(i / 4) / 2];
      line(pen, "#b79b3c", 0.03, x, y, x, y - 0.2);
      oval(pen, tint("#e5c255", 0.25 * roll()), x, y - 0.26, 0.055, 0.12, 0.4 * roll() - 0.2);
    }
  }, { paved: true, rim: "#765636" }),
  flagstone: plain("#8f9a8c", (pen, roll, colour) => stones(pen, roll, colour, 2, 0.25), { rim: "#7da36a" }),
  cobble: plain("#b3a893", (pen, roll, colour) => stones(pen, roll, colour, 3, 0.1), { paved: true, rim: "#8f8672" }),
  bridge: plain("#7b5634", (pen, roll) => {
    for (let i = 0; i < 4; i++) box(pen, tint("#b5854f", 0.15 * roll()), i / 4 + 0.015, -0.02, 0.22, 1.04);
  }, { paved: true, rim: "#5c3f27" }),
  vault: plain("#474459", (pen, roll, colour) => {
    stones(pen, roll, tint(colour, -0.08), 2, 0.1);
    if (roll() < 0.04) polygon(pen, "#cfc6ad", 0.3, 0.5, 0.6, 0.4, 0.62, 0.45, 0.32, 0.55);
  }, { paved: true }),
  dais: plain("#a09ca6", (pen, roll, colour) => stones(pen, roll, colour, 1, 0), { paved: true, rim: "#6b6876" }),
  dark: DARK,
}));
