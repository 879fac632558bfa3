import { arc, box, type Dice, glow, line, oval, type Pen, pick, polygon, SHADOW, tint } from "./paint.js";

/** Gives the kind of the cell so far to the east and south. */
export type Around = (east: number, south: number) => string;

/** Something that stands in a cell, which reaches from 0 to 1. It may reach one cell beyond that, and two to the north. */
export interface Prop {
  /** For the minimap. */
  readonly colour: string;
  /** Replaces the ground that its neighbours have. */
  readonly floor?: string;
  readonly draw: (pen: Pen, roll: Dice, around: Around) => void;
}

// Neighbours overlap by so much, or a hairline would show between them.
const SEAM = 0.015;

function foliage(pen: Pen, roll: Dice, colour: string, x: number, y: number, size: number): void {
  const clumps = [0, 1, 2, 3, 4, 5, 6].map((i) => [x + 0.55 * size * Math.cos(0.9 * i + roll() / 2), y + 0.45 * size * Math.sin(0.9 * i), size * (0.42 + 0.14 * roll())] as const);
  for (const [cx, cy, r] of clumps) oval(pen, tint(colour, -0.5), cx, cy, r + 0.03);
  for (const [cx, cy, r] of clumps) oval(pen, tint(colour, -0.2), cx, cy, r);
  for (const [cx, cy, r] of clumps) oval(pen, colour, x + 0.8 * (cx - x) - 0.06 * size, y + 0.8 * (cy - y) - 0.12 * size, 0.9 * r);
  oval(pen, colour, x, y, 0.4 * size);
  for (let i = 0; i < 4; i++) oval(pen, tint(colour, 0.16), x - size * (0.55 - 0.7 * roll()), y - size * (0.15 + 0.45 * roll()), size * (0.14 + 0.1 * roll()), size * 0.12);
}

/** A piece of wall, which joins those of its kind. */
export function block(colour: string, height: number, uneven = 0): Prop {
  return {
    colour: tint(colour, -0.15),
    draw(pen, roll, around) {
      const tall = height - uneven * roll();
      const open = (east: number, south: number): boolean => uneven > 0 || around(east, south) !== around(0, 0);
      if (open(0, 1)) box(pen, SHADOW, 0, 1, 1, 0.18);
      if (around(1, 0) !== around(0, 0)) box(pen, SHADOW, 1, 0.1, 0.18, 1);
      box(pen, tint(colour, -0.42), -SEAM, -tall - (open(0, -1) ? 0.03 : SEAM), 1 + 2 * SEAM, 1.03 + tall);
      for (let y = 1 - tall + 0.02, row = 0; y < 0.95; y += 0.22, row++) {
        for (const [x, width] of row % 2 ? [[0, 0.25], [0.25, 0.5], [0.75, 0.25]] as const : [[0, 0.5], [0.5, 0.5]] as const) box(pen, tint(colour, -0.17 - 0.13 * roll()), x + 0.015, y, width - 0.03, Math.min(0.19, 1 - y));
      }
      box(pen, tint(colour, -0.1), 0.02, -tall, 0.96, 1);
      for (let i = 0; i < 4; i++) box(pen, tint(colour, 0.14 * roll()), 0.04 + (i % 2) * 0.47, 0.025 - tall + Math.floor(i / 2) / 2, 0.45, 0.45, 0.05);
      if (uneven > 0 && roll() < 0.6) foliage(pen, roll, "#5c9a4e", 0.2 + 0.6 * roll(), 0.85 - tall, 0.2);
    },
  };
}

const EAVES = 0.2;

function roof(colour: string): Prop {
  return {
    colour,
    draw(pen, roll, around) {
      const reach = (east: number, south: number, n = 1): number => (n < 8 && around(east * n, south * n) === around(0, 0) ? reach(east, south, n + 1) : n - 1);
      const [north, south] = [reach(0, -1), reach(0, 1)];
      const [left, right] = [reach(-1, 0) ? -SEAM : -0.14, reach(1, 0) ? 1 + SEAM : 1.14];
      if (!reach(1, 0)) box(pen, SHADOW, 1, 0, 0.4, 1);
      const ridge = Math.round((north + south + 1) * 1.5) - 4 * north;
      box(pen, tint(colour, -0.5), left - (reach(-1, 0) ? 0 : 0.03), -EAVES - (north ? 0 : 0.03), right - left + (reach(-1, 0) ? 0 : 0.03) + (reach(1, 0) ? 0 : 0.03), 1.05);
      for (let row = 3; row >= 0; row--) {
        const [y, base] = [row / 4 - EAVES, tint(colour, row < ridge ? -0.2 : 0)];
        box(pen, tint(base, -0.22), left, y - SEAM, right - left, 0.25 + SEAM);
        for (let x = row % 2 ? -0.375 : -0.25; x < right; x += 0.25) {
          const [from, to] = [Math.max(x + 0.01, left), Math.min(x + 0.24, right)];
          const shade = x <= 0 || x >= 0.75 ? 0.05 : 0.13 * roll(); // one on the border is drawn by both cells
          if (to > from + 0.02) box(pen, tint(base, shade), from, y - SEAM, to - from, 0.235, [0, 0, 0.07, 0.07]);
        }
        if (row === ridge) box(pen, tint(colour, 0.28), left, y - 0.04, right - left, 0.1);
      }
      if (north !== 0 || reach(1, 0) !== 1) return;
      box(pen, "#5a5460", 0.28, -0.47, 0.44, 0.75, 0.03);
      box(pen, "#a49c98", 0.31, -0.44, 0.38, 0.3);
      box(pen, "#2c2630", 0.37, -0.38, 0.26, 0.17);
    },
  };
}

function front(feature: (pen: Pen) => void): Prop {
  return {
    colour: "#eadcbc",
    draw(pen) {
      box(pen, SHADOW, 0, 1, 1, 0.14);
      box(pen, "#f0e3c4", -SEAM, -EAVES + 0.02, 1 + 2 * SEAM, 1 + EAVES - 0.02);
      box(pen, "#8e8a88", -SEAM, 0.84, 1 + 2 * SEAM, 0.16);
      for (const x of [-0.04, 0.96]) box(pen, "#6b4a32", x, -EAVES + 0.02, 0.08, 1.16);
      feature(pen);
      box(pen, "#20142855", -SEAM, -EAVES + 0.02, 1 + 2 * SEAM, 0.17);
    },
  };
}

export const props = new Map<string, Prop>(Object.entries<Prop>({
  tree: {
    colour: "#3c7d43",
    draw(pen, roll) {
      const x = 0.4 + 0.2 * roll();
      oval(pen, SHADOW, x + 0.12, 0.72, 0.75, 0.36);
      polygon(pen, "#5f4129", x - 0.2, 0.8, x - 0.1, 0.55, x - 0.1, 0, x + 0.1, 0, x + 0.1, 0.55, x + 0.2, 0.8);
      foliage(pen, roll, pick(["#4f9c45", "#468f48", "#5fa845", "#4f9c45", "#468f48", "#5fa845", "#93ad3e", "#d39a3c"], roll()), x, -0.22, 0.74 + 0.16 * roll());
    },
  },
  pine: {
    colour: "#2c6248",
    draw(pen, roll) {
      const [x, size, colour] = [0.4 + 0.2 * roll(), 0.9 + 0.25 * roll(), tint("#2f7a57", 0.08 * roll())];
      oval(pen, SHADOW, x + 0.1, 0.74, 0.62, 0.3);
      box(pen, "#543a27", x - 0.08, 0.4, 0.16, 0.42);
      for (let tier = 0; tier < 3; tier++) {
        const [y, half] = [0.52 - 0.45 * tier * size, (0.66 - 0.15 * tier) * size];
        const points = [x - half, y, x, y - 0.85 * size, x + half, y, x, y + 0.1];
        line(pen, tint(colour, -0.5), 0.07, ...points, x - half, y);
        polygon(pen, tint(colour, -0.18), ...points);
        polygon(pen, tint(colour, 0.04 * tier), x - half, y, x, y - 0.85 * size, x + 0.12, y + 0.07, x, y + 0.1);
      }
    },
  },
  bush: {
    colour: "#68a64f",
    draw(pen, roll) {
      oval(pen, SHADOW, 0.54, 0.72, 0.38, 0.16);
      foliage(pen, roll, "#58a24b", 0.5, 0.5, 0.33);
      if (roll() < 0.5) for (let i = 0; i < 5; i++) oval(pen, "#e8566a", 0.3 + 0.4 * roll(), 0.35 + 0.3 * roll(), 0.03);
    },
  },
  rock: {
    colour: "#8b909a",
    draw(pen, roll) {
      const top = 0.05 + 0.2 * roll();
      oval(pen, SHADOW, 0.56, 0.8, 0.52, 0.2);
      const points = [0.08, 0.78, 0.14, 0.4, 0.38, top, 0.72, top + 0.07, 0.92, 0.55, 0.88, 0.82, 0.5, 0.9];
      line(pen, "#4b4d5c", 0.06, ...points, 0.08, 0.78);
      polygon(pen, "#7f8491", ...points);
      polygon(pen, "#aab0b8", 0.14, 0.4, 0.38, top, 0.72, top + 0.07, 0.62, 0.5, 0.28, 0.58);
    },
  },
  fence: {
    colour: "#a07a4a",
    floor: "grass",
    draw(pen, _, around) {
      for (const y of [0.3, 0.5]) if (around(-1, 0) === "fence") line(pen, "#b58c56", 0.07, -0.44, y, 0.5, y);
      if (around(0, -1) === "fence") line(pen, "#b58c56", 0.08, 0.5, -0.4, 0.5, 0.3);
      oval(pen, SHADOW, 0.54, 0.7, 0.14, 0.06);
      box(pen, "#7d5833", 0.43, 0.14, 0.14, 0.56, 0.04);
    },
  },
  rampart: block("#a9a59f", 0.66),
  ruin: block("#a3a79c", 0.7, 0.45),
  masonry: { ...block("#6c6884", 0.44), floor: "dark" },
  roof: roof("#c2573f"),
  thatch: roof("#cfa653"),
  house: front((pen) => line(pen, "#6b4a32", 0.07, 0.04, 0.8, 0.96, -0.1)),
  window: front((pen) => {
    box(pen, "#6b4a32", 0.25, 0.1, 0.5, 0.5, 0.04);
    for (let i = 0; i < 4; i++) box(pen, "#ffdf8a", 0.3 + (i % 2) * 0.215, 0.15 + Math.floor(i / 2) * 0.215, 0.185, 0.185);
    for (let i = 0; i < 5; i++) oval(pen, i % 2 ? "#ee6f86" : "#58a24b", 0.28 + 0.11 * i, 0.6, 0.06);
    box(pen, "#7d5833", 0.22, 0.62, 0.56, 0.09);
  }),
  door: front((pen) => {
    box(pen, "#4d3423", 0.2, 0.08, 0.6, 0.92, [0.3, 0.3, 0, 0]);
    box(pen, "#94633a", 0.25, 0.13, 0.5, 0.87, [0.25, 0.25, 0, 0]);
    for (const x of [0.42, 0.58]) line(pen, "#744b2b", 0.02, x, 0.17, x, 0.98);
    oval(pen, "#f2c14e", 0.67, 0.6, 0.03);
  }),
  fountain: {
    colour: "#7cc4e8",
    draw(pen) {
      oval(pen, SHADOW, 0.56, 0.66, 0.86, 0.56);
      oval(pen, "#77747e", 0.5, 0.58, 0.78, 0.54);
      oval(pen, "#d3d0c8", 0.5, 0.44, 0.78, 0.52);
      oval(pen, "#55a8d8", 0.5, 0.45, 0.63, 0.39);
      arc(pen, "#b4e3ec", 0.03, 0.5, 0.47, 0.38, 0.22);
      box(pen, "#b9b6b2", 0.42, 0, 0.16, 0.5, 0.05);
      oval(pen, "#e2dfd6", 0.5, 0, 0.26, 0.12);
      for (const side of [-1, 1]) arc(pen, "#dff6ffcc", 0.045, 0.5 + 0.19 * side, 0.05, 0.19, 0.4, Math.PI - (side < 0 ? 0.8 : 0), 2 * Math.PI + (side > 0 ? 0.8 : 0));
    },
  },
  pillar: {
    colour: "#c6c3bd",
    draw(pen, roll) {
      const top = roll() < 0.4 ? 0.1 : -0.65;
      oval(pen, SHADOW, 0.6, 0.86, 0.52, 0.18);
      box(pen, "#6f6d7c", 0.1, 0.62, 0.8, 0.32, 0.04);
      box(pen, "#b4b2b2", 0.1, 0.55, 0.8, 0.26, 0.04);
      box(pen, "#8d8b98", 0.24, top, 0.52, 0.72 - top, 0.08);
      for (const x of [0.27, 0.41, 0.55]) box(pen, "#c6c3bd", x, top, 0.11, 0.68 - top);
      if (top < 0) box(pen, "#dedbd2", 0.14, top - 0.16, 0.72, 0.26, 0.04);
      else oval(pen, "#dedbd2", 0.5, top, 0.26, 0.12, 0.25);
    },
  },
  tent: {
    colour: "#e0cfa6",
    draw(pen) {
      oval(pen, SHADOW, 0.6, 0.92, 0.9, 0.2);
      polygon(pen, "#e8d8b0", -0.25, 0.95, 0.5, -0.5, 1.25, 0.95);
      polygon(pen, "#c4b08a", 0.8, 0.95, 0.5, -0.5, 1.25, 0.95);
      polygon(pen, "#47362f", 0.24, 0.95, 0.48, 0.15, 0.68, 0.95);
      line(pen, "#6b4a32", 0.04, -0.25, 0.95, 0.5, -0.5, 0.5, -0.8, 0.5, -0.5, 1.25, 0.95);
      polygon(pen, "#c4553f", 0.52, -0.8, 0.85, -0.7, 0.52, -0.58);
    },
  },
  tomb: {
    colour: "#8d8aa3",
    draw(pen) {
      box(pen, "#3a374c", 0.14, 0.1, 0.72, 0.88, 0.06);
      box(pen, "#8d8aa3", 0.14, -0.14, 0.72, 0.9, [0.3, 0.3, 0.06, 0.06]);
      line(pen, "#5e5b74", 0.06, 0.5, 0.05, 0.5, 0.55, 0.5, 0.22, 0.35, 0.22, 0.65, 0.22);
    },
  },
  torch: {
    colour: "#ffb84d",
    draw(pen) {
      oval(pen, SHADOW, 0.53, 0.8, 0.3, 0.12);
      glow(pen, "#ffc860", 0.5, 0, 1);
      line(pen, "#3e3640", 0.07, 0.32, 0.8, 0.5, 0.5, 0.68, 0.8, 0.5, 0.5, 0.5, 0.2);
      polygon(pen, "#f0782e", 0.32, 0.08, 0.36, -0.18, 0.44, -0.08, 0.52, -0.4, 0.68, -0.04, 0.66, 0.08);
      oval(pen, "#ffe28a", 0.51, -0.02, 0.09, 0.14);
      polygon(pen, "#4d4450", 0.26, 0.06, 0.74, 0.06, 0.6, 0.26, 0.4, 0.26);
    },
  },
}));
