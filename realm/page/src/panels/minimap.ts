import { type Chunk, METRE } from "worldd";
import { mapColour } from "../art/land.js";
import { box, oval, type Pen, surface } from "../art/paint.js";
import { h, setText } from "../dom.js";
import { landmarksIn, placeName, type Point } from "../guide.js";
import type { Pilot } from "../pilot.js";
import { isAlive, type Play } from "../play.js";
import type { View } from "../view.js";

/** It has so many pixels across, for so many metres, and is drawn every so many milliseconds. */
const [PIXELS, METRES, INTERVAL] = [360, 240, 100];
const MARKS = { shop: "#f2c14e", portal: "#8ff0ff", dungeon: "#c58bff" };

function picture({ side, cells }: Chunk): HTMLCanvasElement {
  const pen = surface(side, side);
  cells.forEach((cell, i) => (cell.kind || cell.wall || cell.tiles.length > 0) && box(pen, mapColour(cell), i % side, Math.floor(i / side), 1, 1));
  return pen.canvas;
}

/** The land around the player. A click walks there. */
export class Minimap {
  private readonly canvas = h("canvas", { width: PIXELS, height: PIXELS, role: "img", ariaLabel: "Map", onpointerdown: (event) => this.travel(event) });
  private readonly place = h("b.place");
  private readonly caption = h("small");
  private readonly pictures = new WeakMap<Chunk, HTMLCanvasElement>();
  private drawnAt = -Infinity;
  readonly element = h("section.panel.minimap", {}, this.canvas, this.place, this.caption);

  constructor(
    private readonly play: Play,
    private readonly pilot: Pilot,
    private readonly view: View,
  ) {}

  private travel({ offsetX, offsetY }: PointerEvent): void {
    const { x, z } = this.play.self.position;
    const away = (pixel: number): number => (pixel / this.canvas.clientWidth - 0.5) * METRES * METRE;
    this.pilot.walkTo({ x: x + away(offsetX), z: z + away(offsetY) });
  }

  update(now: number): void {
    if (now - this.drawnAt < INTERVAL) return;
    this.drawnAt = now;
    const { player, self, beings, guide } = this.play;
    const pen = Object.assign(this.canvas.getContext("2d", { alpha: false }) as Pen, { imageSmoothingEnabled: false });
    const pixel = ({ x, z }: Point): [number, number] => [x - self.position.x, z - self.position.z].map((v) => Math.round(PIXELS / 2 + (v * PIXELS) / (METRES * METRE))) as [number, number];
    const span = 16 * player.ground.cellSize;
    box(pen, player.ground.legend ? "#14121c" : "#79b457", 0, 0, PIXELS, PIXELS);
    for (const chunk of player.ground.chunks()) {
      const [[left, top], [right, bottom]] = [pixel({ x: chunk.x * span, z: chunk.z * span }), pixel({ x: (chunk.x + 1) * span, z: (chunk.z + 1) * span })];
      if (right < 0 || bottom < 0 || left > PIXELS || top > PIXELS) continue;
      if (!this.pictures.has(chunk)) this.pictures.set(chunk, picture(chunk));
      pen.drawImage(this.pictures.get(chunk) as HTMLCanvasElement, left, top, right - left, bottom - top);
    }
    const mark = (at: Point, colour: string, radius: number): void => {
      oval(pen, "#181420", ...pixel(at), radius + 2);
      oval(pen, colour, ...pixel(at), radius);
    };
    for (const l of landmarksIn(guide, player.zone)) if (l.class !== "place") mark(l, MARKS[l.class], 4);
    for (const e of beings) if (!e.away && isAlive(e)) box(pen, !e.isPlayer ? "#e0302a" : e.components.party ? "#2f7bff" : "#ffffff", pixel(e.position)[0] - 3, pixel(e.position)[1] - 3, 6, 6);
    mark(self.position, "#ffffff", 5);
    setText(this.place, placeName(guide, player.zone, self.position));
    setText(this.caption, `${Math.round(self.position.x / METRE)}, ${Math.round(self.position.z / METRE)} · ${this.view.players} on screen`);
  }
}
