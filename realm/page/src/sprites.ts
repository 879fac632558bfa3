import { outlined, type Pen, surface } from "./art/paint.js";

const MAX_SPRITES = 1500;
export const FONT = `system-ui, "Segoe UI", "DejaVu Sans", sans-serif`;

/** An image, and the pixel of it that goes on a point. */
export interface Sprite {
  readonly image: HTMLCanvasElement;
  readonly x: number;
  readonly y: number;
}

export const stamp = (pen: Pen, sprite: Sprite, x: number, y: number): void => pen.drawImage(sprite.image, Math.round(x) - sprite.x, Math.round(y) - sprite.y);

/** Figures and labels, each drawn once for a scale, which is pixels to the metre. */
export class Sprites {
  private readonly held = new Map<string, Sprite>();

  constructor(readonly scale: number) {}

  private get(key: string, make: () => Sprite): Sprite {
    let sprite = this.held.get(key);
    if (sprite) return sprite;
    if (this.held.size >= MAX_SPRITES) this.held.delete(this.held.keys().next().value as string);
    this.held.set(key, (sprite = make()));
    return sprite;
  }

  /** Returns what draw makes, in metres, of a box that reaches so far to each side, up, and down. */
  figure(key: string, [side, up, down]: readonly [number, number, number], draw: (pen: Pen) => void, under?: (pen: Pen) => void): Sprite {
    return this.get(key, () => {
      const [x, y] = [Math.ceil(side * this.scale), Math.ceil(up * this.scale)];
      const place = (pen: Pen): Pen => (pen.setTransform(this.scale, 0, 0, this.scale, x, y), pen);
      const pen = place(surface(2 * x, y + down * this.scale));
      draw(pen);
      if (!under) return { image: pen.canvas, x, y };
      const image = outlined(pen.canvas, Math.max(Math.round(this.scale / 22), 1));
      under(Object.assign(place(image.getContext("2d") as Pen), { globalCompositeOperation: "destination-over" }));
      return { image, x, y };
    });
  }

  /** Returns a line of text that stands on a point. Its height is in metres. */
  label(text: string, colour: string, height = 0.52): Sprite {
    return this.get(`${colour} ${height} ${text}`, () => {
      const size = Math.round(height * this.scale);
      const style = { font: `600 ${size}px ${FONT}`, textAlign: "center", lineJoin: "round", lineWidth: size / 4, strokeStyle: "#181420dd", fillStyle: colour };
      const width = Math.min(Object.assign(ruler, style).measureText(text).width, 24 * size);
      const [x, y] = [Math.ceil(width / 2 + size / 4), Math.ceil(1.15 * size)];
      const pen = Object.assign(surface(2 * x, 1.6 * size), style);
      pen.strokeText(text, x, y, width);
      pen.fillText(text, x, y, width);
      return { image: pen.canvas, x, y };
    });
  }
}

const ruler = surface(1, 1);
