import type { Look } from "../guide.js";
import { arc, box, line, outlined, oval, type Pen, polygon, surface, tint } from "./paint.js";

const [WOOD, GOLD] = ["#7d5833", "#f2c14e"];

/** Each is drawn from -1 to 1. realm/looks.go lists them too. */
const shapes: Record<string, (pen: Pen, colour: string) => void> = {
  sword(pen, c) {
    polygon(pen, c, 0.85, -0.85, 0.74, -0.42, -0.22, 0.5, -0.5, 0.22, 0.42, -0.74);
    polygon(pen, tint(c, -0.22), 0.85, -0.85, 0.74, -0.42, -0.22, 0.5, -0.36, 0.36);
    line(pen, WOOD, 0.2, -0.4, 0.4, -0.72, 0.72);
    line(pen, GOLD, 0.18, -0.64, 0.1, -0.1, 0.64);
  },
  shield(pen, c) {
    polygon(pen, "#c9d1d9", 0, -0.85, 0.7, -0.62, 0.64, 0.3, 0, 0.88, -0.64, 0.3, -0.7, -0.62);
    polygon(pen, c, 0, -0.68, 0.54, -0.5, 0.5, 0.22, 0, 0.68, -0.5, 0.22, -0.54, -0.5);
    oval(pen, GOLD, 0, -0.05, 0.17);
  },
  helm(pen, c) {
    box(pen, c, -0.62, -0.6, 1.24, 1, [0.62, 0.62, 0, 0]);
    box(pen, tint(c, -0.3), -0.78, 0.24, 1.56, 0.28, 0.12);
  },
  crown(pen, c) {
    polygon(pen, c, -0.65, 0.55, -0.8, -0.5, -0.35, -0.05, 0, -0.68, 0.35, -0.05, 0.8, -0.5, 0.65, 0.55);
    oval(pen, "#e0485a", 0, 0.22, 0.15);
  },
  shirt(pen, c) {
    polygon(pen, c, -0.25, -0.7, 0, -0.42, 0.25, -0.7, 0.85, -0.4, 0.68, 0.05, 0.46, -0.05, 0.48, 0.75, -0.48, 0.75, -0.46, -0.05, -0.68, 0.05, -0.85, -0.4);
    box(pen, tint(c, -0.35), -0.47, 0.32, 0.94, 0.16);
  },
  glove(pen, c) {
    box(pen, c, -0.3, -0.75, 0.85, 1.3, 0.36);
    line(pen, c, 0.32, -0.2, 0.15, -0.58, -0.2);
    box(pen, tint(c, -0.3), -0.34, 0.42, 0.92, 0.34, 0.06);
  },
  trousers(pen, c) {
    polygon(pen, c, -0.48, -0.75, 0.48, -0.75, 0.62, 0.8, 0.16, 0.8, 0, -0.12, -0.16, 0.8, -0.62, 0.8);
    box(pen, tint(c, -0.35), -0.5, -0.76, 1, 0.2);
  },
  boot(pen, c) {
    polygon(pen, c, -0.55, -0.7, 0.15, -0.7, 0.15, 0.1, 0.7, 0.3, 0.72, 0.7, -0.55, 0.7);
    box(pen, tint(c, 0.25), -0.62, -0.75, 0.84, 0.3, 0.08);
  },
  ring(pen, c) {
    arc(pen, GOLD, 0.2, 0, 0.22, 0.48);
    polygon(pen, c, 0, -0.12, -0.38, -0.5, -0.2, -0.76, 0.2, -0.76, 0.38, -0.5);
  },
  amulet(pen, c) {
    arc(pen, GOLD, 0.1, 0, -0.3, 0.5);
    oval(pen, GOLD, 0, 0.4, 0.44);
    oval(pen, c, 0, 0.4, 0.31);
  },
  flask(pen, c) {
    box(pen, "#d6e8ee", -0.2, -0.62, 0.4, 0.5);
    oval(pen, "#d6e8ee", 0, 0.24, 0.6);
    oval(pen, c, 0, 0.27, 0.49);
    oval(pen, "#ffffffaa", -0.2, 0.08, 0.1, 0.16, 0.6);
    box(pen, WOOD, -0.24, -0.84, 0.48, 0.26, 0.06);
  },
  stone(pen, c) {
    polygon(pen, tint(c, -0.2), -0.75, 0.35, -0.45, -0.45, 0.25, -0.62, 0.75, -0.05, 0.55, 0.58, -0.3, 0.65);
    polygon(pen, tint(c, 0.2), -0.45, -0.45, 0.25, -0.62, 0.3, -0.05, -0.3, 0.15);
  },
  hide(pen, c) {
    polygon(pen, c, 0, -0.85, 0.25, -0.55, 0.75, -0.62, 0.45, -0.05, 0.75, 0.6, 0.2, 0.52, 0, 0.85, -0.2, 0.52, -0.75, 0.6, -0.45, -0.05, -0.75, -0.62, -0.25, -0.55);
    oval(pen, tint(c, -0.2), 0, 0, 0.18, 0.48);
  },
  bone(pen, c) {
    line(pen, c, 0.26, -0.48, 0.48, 0.48, -0.48);
    for (const s of [-1, 1]) for (const [x, y] of [[0.62, -0.38], [0.38, -0.62]] as const) oval(pen, c, s * x, s * y, 0.2);
  },
  sack(pen, c) {
    polygon(pen, tint(c, -0.15), -0.36, -0.75, 0.36, -0.75, 0, -0.1);
    oval(pen, c, 0, 0.24, 0.62, 0.56);
    line(pen, GOLD, 0.12, -0.22, -0.34, 0.22, -0.34);
  },
  arc(pen, c) {
    for (let i = 0; i < 3; i++) arc(pen, tint(c, -0.2 * i), 0.22 - 0.05 * i, -0.5, 0.5, 1.2 - 0.36 * i, 1.2 - 0.36 * i, -1.7, 0.15);
  },
  flame(pen, c) {
    polygon(pen, c, -0.52, 0.2, -0.45, -0.45, -0.18, -0.15, 0.1, -0.9, 0.53, 0.15);
    oval(pen, c, 0, 0.28, 0.54);
    oval(pen, tint(c, 0.65), 0, 0.38, 0.26, 0.34);
  },
  star(pen, c) {
    for (let i = 0; i < 6; i++) {
      line(pen, c, 0.14, 0, 0, 0, -0.8, 0, -0.42, 0.2, -0.6, 0, -0.42, -0.2, -0.6);
      pen.rotate(Math.PI / 3);
    }
  },
  cross(pen, c) {
    box(pen, c, -0.24, -0.72, 0.48, 1.44, 0.12);
    box(pen, c, -0.72, -0.24, 1.44, 0.48, 0.12);
  },
};

/** Draws one around a point, reaching so far from it. */
export function drawIcon(pen: Pen, look: Pick<Look, "shape" | "colour">, x: number, y: number, reach: number, turn = 0): void {
  pen.save();
  pen.translate(x, y);
  pen.scale(reach, reach);
  pen.rotate(turn);
  (shapes[look.shape] ?? shapes.sack)?.(pen, look.colour);
  pen.restore();
}

export function icon(look: Look): HTMLCanvasElement {
  const pen = surface(80, 80);
  drawIcon(pen, look, 40, 40, 38);
  return Object.assign(outlined(pen.canvas, 3), { className: "icon" });
}
