export type Pen = CanvasRenderingContext2D;

export function surface(width: number, height: number, alpha = true): Pen {
  const canvas = Object.assign(document.createElement("canvas"), { width: Math.ceil(width), height: Math.ceil(height) });
  return canvas.getContext("2d", { alpha }) as Pen;
}

export function oval(pen: Pen, colour: string, x: number, y: number, rx: number, ry = rx, turn = 0): void {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.ellipse(x, y, rx, ry, turn, 0, 2 * Math.PI);
  pen.fill();
}

export function box(pen: Pen, colour: string, x: number, y: number, width: number, height: number, radius: number | number[] = 0): void {
  pen.fillStyle = colour;
  if (radius === 0) return pen.fillRect(x, y, width, height);
  pen.beginPath();
  pen.roundRect(x, y, width, height, radius);
  pen.fill();
}

function trace(pen: Pen, points: number[]): void {
  pen.beginPath();
  for (let i = 0; i < points.length; i += 2) pen.lineTo(points[i] as number, points[i + 1] as number);
}

/** The points are x and y in turn. */
export function polygon(pen: Pen, colour: string, ...points: number[]): void {
  pen.fillStyle = colour;
  trace(pen, points);
  pen.fill();
}

export function line(pen: Pen, colour: string, width: number, ...points: number[]): void {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineCap: "round", lineJoin: "round" });
  trace(pen, points);
  pen.stroke();
}

export function arc(pen: Pen, colour: string, width: number, x: number, y: number, rx: number, ry = rx, from = 0, to = 2 * Math.PI): void {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineCap: "round" });
  pen.beginPath();
  pen.ellipse(x, y, rx, ry, 0, from, to);
  pen.stroke();
}

/** A light that fades from a colour of six digits. */
export function glow(pen: Pen, colour: string, x: number, y: number, radius: number): void {
  const fade = pen.createRadialGradient(x, y, 0, x, y, radius);
  fade.addColorStop(0, `${colour}66`);
  fade.addColorStop(1, `${colour}00`);
  pen.fillStyle = fade;
  pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
}

/** Takes a colour of six digits toward white, or with a negative amount toward a cool black. */
export function tint(colour: string, amount: number): string {
  const goal = amount > 0 ? [255, 252, 232] : [14, 16, 34];
  return `#${goal.map((to, i) => {
    const from = parseInt(colour.slice(1 + 2 * i, 3 + 2 * i), 16);
    return Math.round(from + (to - from) * Math.abs(amount)).toString(16).padStart(2, "0");
  }).join("")}`;
}

export type Dice = () => number;

/** Gives numbers from 0 to 1 that depend only on a cell, so that it looks the same to all and at each drawing. */
export function dice(x: number, z: number): Dice {
  let state = Math.imul(x, 0x2c1b3c6d) ^ Math.imul(z, 0x297a2d39);
  return () => {
    let mixed = (state += 0x3c6ef372) | 0;
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x2c1b3c6d);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0x297a2d39);
    return ((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32;
  };
}

export const pick = <T>(all: readonly T[], share: number): T => all[Math.floor(share * all.length) % all.length] as T;

/** A colour for something that the page has no art for. */
export function colourOf(name: string): string {
  const roll = dice([...name].reduce((sum, letter) => (31 * sum + letter.charCodeAt(0)) | 0, 0), 0);
  return `#${[0, 1, 2].map(() => Math.floor(90 + 110 * roll()).toString(16)).join("")}`;
}

/** Returns a drawing with a dark line around it, which sets it off from any ground. */
export function outlined(drawing: HTMLCanvasElement, width: number): HTMLCanvasElement {
  const pen = surface(drawing.width, drawing.height);
  for (const [x, y] of [[-width, 0], [width, 0], [0, -width], [0, width]] as const) pen.drawImage(drawing, x, y);
  pen.globalCompositeOperation = "source-in";
  box(pen, "#201a2a", 0, 0, drawing.width, drawing.height);
  pen.globalCompositeOperation = "source-over";
  pen.drawImage(drawing, 0, 0);
  return pen.canvas;
}

export const SHADOW = "#10182838";
